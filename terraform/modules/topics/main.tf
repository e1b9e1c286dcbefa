# No IAM here, so that tests can apply this module to Google's emulator.

locals {
  seconds_per_day = 86400
  deletion_policy = var.deletion_protection ? "PREVENT" : "DELETE"

  # Unlike a topic's `id`, these are known at plan, so a plan shows the functions' environment.
  topics       = { for name, topic in google_pubsub_topic.this : name => "projects/${var.project}/topics/${topic.name}" }
  events_topic = var.existing_events_topic == null ? local.topics["events"] : var.existing_events_topic.id
}

resource "google_pubsub_topic" "this" {
  for_each = toset(concat(["notices", "dead-letters"], var.existing_events_topic == null ? ["events"] : []))

  project = var.project
  name    = "${var.prefix}-${each.key}"
  labels  = var.labels
}

# A function's built-in trigger has no dead letters, does not retry by default and keeps a message for one day.
resource "google_pubsub_subscription" "push" {
  project                    = var.project
  name                       = "${var.prefix}-ingest"
  topic                      = local.events_topic
  labels                     = var.labels
  filter                     = var.subscription.filter
  ack_deadline_seconds       = var.push.ack_deadline_seconds
  message_retention_duration = "${var.subscription.retention_days * local.seconds_per_day}s"
  deletion_policy            = local.deletion_policy

  push_config {
    push_endpoint = "${var.push.function_url}/ingest"

    oidc_token {
      service_account_email = var.push.service_account
      audience              = var.push.function_url
    }
  }

  retry_policy {
    minimum_backoff = "10s"
    maximum_backoff = "600s"
  }

  dead_letter_policy {
    # Through its subscription, without which a dead letter would be lost.
    dead_letter_topic     = google_pubsub_subscription.dead_letters.topic
    max_delivery_attempts = var.subscription.max_delivery_attempts
  }

  # By default Pub/Sub deletes a subscription after 31 idle days.
  expiration_policy {
    ttl = ""
  }
}

resource "google_pubsub_subscription" "dead_letters" {
  project                    = var.project
  name                       = "${var.prefix}-dead-letters"
  topic                      = local.topics["dead-letters"]
  labels                     = var.labels
  ack_deadline_seconds       = 60
  message_retention_duration = "${var.subscription.dead_letter_retention_days * local.seconds_per_day}s"
  deletion_policy            = local.deletion_policy

  expiration_policy {
    ttl = ""
  }
}
