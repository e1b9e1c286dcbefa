locals {
  function_defaults = {
    # Requests that are open together share a batch, so ingest's concurrency is what makes it cheap.
    ingest = { timeout_seconds = 60, concurrency = 250, memory = "1Gi", max_instances = 20 }
    query  = { timeout_seconds = 60, concurrency = 40, memory = "1Gi", max_instances = 10 }
    limit  = { timeout_seconds = 30, concurrency = 250, memory = "512Mi", max_instances = 20 }
    jobs   = { timeout_seconds = 540, concurrency = 4, memory = "2Gi", max_instances = 10 }
  }
  functions = {
    for name, defaults in local.function_defaults : name => merge(
      { min_instances = 0, ingress = "ALLOW_ALL" },
      defaults,
      { for setting, value in try(var.functions[name], {}) : setting => value if value != null },
    )
  }

  # How much longer than a function's timeout Pub/Sub and Cloud Scheduler wait for it.
  caller_patience_seconds = 30
  # A job stops this long before its function's timeout, to save its place and answer.
  job_wind_down_seconds = 60

  environment = {
    BIGTALLY_PROJECT       = var.project
    BIGTALLY_INSTANCE      = local.instance
    BIGTALLY_PREFIX        = var.prefix
    BIGTALLY_NOTICES_TOPIC = basename(module.topics.notices_topic)
  }
  command_environment = merge(local.environment, {
    BIGTALLY_APP_PROFILE              = google_bigtable_app_profile.this["commands"].app_profile_id
    BIGTALLY_EVENTS_TOPIC             = module.topics.events_topic
    BIGTALLY_DEAD_LETTER_SUBSCRIPTION = module.topics.dead_letter_subscription
  })
}

data "archive_file" "bundle" {
  type             = "zip"
  source_dir       = "${local.build.folder}/functions"
  output_path      = "${local.build.folder}/functions.zip"
  output_file_mode = "0644"
}

module "function_source" {
  source = "./modules/function-source"

  project = var.project
  region  = var.region
  prefix  = var.prefix
  labels  = var.labels
  zip     = { path = data.archive_file.bundle.output_path, sha256 = data.archive_file.bundle.output_sha256 }
  builder = google_service_account.this["build"]

  depends_on = [google_project_service.this]
}

module "function" {
  source   = "./modules/function"
  for_each = local.functions

  project         = var.project
  region          = var.region
  name            = "${var.prefix}-${each.key}"
  entry_point     = each.key
  labels          = var.labels
  build           = module.function_source.build
  settings        = each.value
  service_account = google_service_account.this[each.key].email
  invokers        = local.invokers[each.key]
  environment = merge(
    local.environment,
    { BIGTALLY_APP_PROFILE = google_bigtable_app_profile.this[each.key].app_profile_id },
    # Node would size its young heap by the instance's memory. A small one costs ingest up to half as much CPU again.
    { NODE_OPTIONS = "--max-semi-space-size=32" },
    each.key == "jobs" ? { BIGTALLY_JOB_SECONDS = each.value.timeout_seconds - local.job_wind_down_seconds } : {},
  )

  # New code starts only once it can use all that it names.
  depends_on = [
    google_bigtable_table_iam_member.this,
    google_bigtable_instance_iam_member.view_reader,
    google_bigtable_materialized_view.this,
    google_pubsub_topic_iam_member.notices_publisher,
  ]
}
