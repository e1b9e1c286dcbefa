# Terraform never parses the metrics file itself: its YAML 1.1 would read `on` and `no` as booleans.

locals {
  folder    = try([for folder in var.folders : folder if fileexists("${folder}/deployment.json")][0], null)
  manifest  = try(jsondecode(file("${local.folder}/deployment.json")), null)
  is_usable = try(local.manifest.format == 1, false)
}
