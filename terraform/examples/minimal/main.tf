# Everything new, with the defaults: `bigtally build && terraform init && terraform apply`.

module "bigtally" {
  source = "../.."

  project = "acme-metrics"
  region  = "us-central1"
}

output "events_topic" {
  description = "The topic to publish events to."
  value       = module.bigtally.events_topic
}

output "query_url" {
  description = "The base URL for queries."
  value       = module.bigtally.query_url
}
