resource "google_cloudfunctions2_function" "this" {
  project     = var.project
  location    = var.region
  name        = var.name
  description = "bigtally: ${var.entry_point}"
  labels      = var.labels

  build_config {
    runtime           = "nodejs24"
    entry_point       = var.entry_point
    service_account   = var.build.service_account
    docker_repository = var.build.repository

    source {
      storage_source {
        bucket = var.build.bucket
        object = var.build.object
      }
    }
  }

  service_config {
    service_account_email = var.service_account
    ingress_settings      = var.settings.ingress
    timeout_seconds       = var.settings.timeout_seconds
    # Node uses one CPU, and Cloud Run needs a whole one for a concurrency above 1.
    available_cpu                    = "1"
    available_memory                 = var.settings.memory
    max_instance_request_concurrency = var.settings.concurrency
    min_instance_count               = var.settings.min_instances
    max_instance_count               = var.settings.max_instances
    environment_variables            = var.environment
  }
}

resource "google_cloud_run_v2_service_iam_member" "invoker" {
  for_each = var.invokers

  project  = var.project
  location = var.region
  name     = google_cloudfunctions2_function.this.name
  role     = "roles/run.invoker"
  member   = each.value
}
