variable "region" {
  description = "The region."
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

variable "build_dir" {
  description = "The folder that `bigtally build` wrote."
  type        = string
}

variable "builder" {
  description = "The service account that Cloud Build runs as."
  type        = object({ name = string, member = string, project = string })
}
