output "events_topic" {
  description = "The whole name of the events topic."
  value       = local.events_topic
}

output "notices_topic" {
  description = "The whole name of the notices topic."
  value       = local.topics["notices"]
}

output "dead_letter_topic" {
  description = "The whole name of the dead-letter topic."
  value       = local.topics["dead-letters"]
}

output "push_subscription" {
  description = "The name of the subscription that feeds ingest."
  value       = google_pubsub_subscription.push.name
}

output "dead_letter_subscription" {
  description = "The name of the subscription that holds the dead letters."
  value       = google_pubsub_subscription.dead_letters.name
}
