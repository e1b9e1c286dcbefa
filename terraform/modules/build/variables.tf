variable "folders" {
  description = "Where to look for what `bigtally build` wrote, in order."
  type        = list(string)
}

variable "prefix" {
  description = "Starts the id of every table and view."
  type        = string
}
