variable "project" {
  description = "The id of the Google Cloud project."
  type        = string
}

variable "prefix" {
  description = "Starts every name."
  type        = string
}

variable "labels" {
  description = "Labels for every resource that takes them."
  type        = map(string)
}

variable "deletion_protection" {
  description = "Whether what holds data refuses to be deleted."
  type        = bool
}

variable "existing_events_topic" {
  description = "A topic to subscribe to, or null to create one."
  type        = object({ id = string })
}

variable "subscription" {
  description = "Retention, attempts and filter, as in the root module."
  type = object({
    retention_days             = number
    max_delivery_attempts      = number
    dead_letter_retention_days = number
    filter                     = optional(string)
  })
}

variable "push" {
  description = "The ingest function's base URL, the account that calls it, and how long a call may take."
  type        = object({ function_url = string, service_account = string, ack_deadline_seconds = number })
}
