# The build, the APIs, the topics and the monitoring. The other files hold Bigtable, the functions, the jobs and IAM.

module "build" {
  source = "./modules/build"

  folders = var.build_dir != null ? [var.build_dir] : [".bigtally", "${path.module}/..", "${path.module}/../.bigtally"]
  prefix  = var.prefix
}

locals {
  build = module.build.manifest
}

check "build_warnings" {
  assert {
    condition     = length(local.build.warnings) == 0
    error_message = join("\n- ", concat(["Compared with the last build marked with `bigtally build --applied`:"], local.build.warnings))
  }
}

resource "google_project_service" "this" {
  for_each = toset(!var.enable_apis ? [] : [
    "artifactregistry", "bigtable", "bigtableadmin", "cloudbuild", "cloudfunctions", "cloudresourcemanager",
    "cloudscheduler", "iam", "logging", "monitoring", "pubsub", "run", "storage",
  ])

  project            = var.project
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

module "topics" {
  source = "./modules/topics"

  project               = var.project
  prefix                = var.prefix
  labels                = var.labels
  deletion_protection   = var.deletion_protection
  existing_events_topic = var.existing_events_topic
  subscription          = var.subscription
  push = {
    function_url    = module.function["ingest"].url
    service_account = google_service_account.this["push"].email
    # Longer than the function may run, or Pub/Sub would resend a message that is still being counted.
    ack_deadline_seconds = local.functions.ingest.timeout_seconds + local.caller_patience_seconds
  }

  depends_on = [google_project_service.this]
}

module "monitoring" {
  source = "./modules/monitoring"

  project                  = var.project
  prefix                   = var.prefix
  instance                 = local.instance
  services                 = { for name in keys(local.functions) : name => "${var.prefix}-${name}" }
  push_subscription        = module.topics.push_subscription
  dead_letter_subscription = module.topics.dead_letter_subscription
  alerts                   = var.alerts

  # Some alerts fire on silence, so they come after the job that breaks it.
  depends_on = [google_cloud_scheduler_job.this]
}
