# A deployment on an instance and a topic that other systems use too, with access and alerts set.

locals {
  project = "acme-shop"
}

resource "google_pubsub_topic" "orders" {
  project = local.project
  name    = "orders"
}

resource "google_monitoring_notification_channel" "on_call" {
  project = local.project
  type    = "email"
  labels  = { email_address = "on-call@example.com" }
}

module "bigtally" {
  source = "../.."

  project = local.project
  region  = "europe-west1"
  prefix  = "shop"

  existing_instance     = { name = "acme-main", cluster_id = "acme-main-eu" }
  existing_events_topic = { id = google_pubsub_topic.orders.id }
  subscription          = { filter = "attributes.environment = \"production\"" }

  # A rate-limit check is on its caller's path, so it must never wait for a cold start.
  functions = { limit = { min_instances = 1 } }

  access = {
    readers        = ["group:analysts@example.com"]
    limit_checkers = ["serviceAccount:gateway@acme-shop.iam.gserviceaccount.com"]
    operators      = ["group:platform@example.com"]
  }
  alerts = { notification_channels = [google_monitoring_notification_channel.on_call.id] }
}

output "environment" {
  description = "Shell lines that point bigtally's commands at this deployment."
  value       = module.bigtally.environment
}
