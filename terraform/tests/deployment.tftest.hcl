mock_provider "google" { source = "./tests/mocks" }
mock_provider "archive" {}

variables {
  project   = "acme-metrics"
  region    = "us-central1"
  build_dir = "tests/builds/fresh"
}

run "data_is_protected" {
  command = plan

  assert {
    condition     = google_bigtable_instance.this[0].deletion_protection && google_bigtable_materialized_view.this["orders-a"].deletion_protection
    error_message = "The instance and the views must be protected by default."
  }
}

run "conditional_writes_go_to_one_cluster" {
  command = plan

  assert {
    condition = alltrue([
      for name in ["ingest", "limit", "jobs", "commands"] :
      google_bigtable_app_profile.this[name].single_cluster_routing[0] == { cluster_id = "bigtally-c1", allow_transactional_writes = true }
    ])
    error_message = "The ledger is only right if every writer uses the same cluster, transactionally."
  }
  assert {
    condition     = google_bigtable_app_profile.this["commands"].standard_isolation[0].priority == "PRIORITY_LOW"
    error_message = "A backfill must give way to live traffic."
  }
}

run "jobs_are_scheduled" {
  assert {
    condition     = { for job in google_cloud_scheduler_job.this : job.http_target[0].uri => "${job.schedule} ${job.time_zone}" } == { "https://mock.run.app/v1/jobs/recover" = "* * * * * Etc/UTC", "https://mock.run.app/v1/jobs/daily_report" = "15 0 * * * Europe/London" }
    error_message = "recover and each job of the file need a schedule, the file's in its own time zone."
  }
  assert {
    condition = alltrue([
      for job in google_cloud_scheduler_job.this :
      job.retry_config[0].retry_count == 5 && job.http_target[0].oidc_token[0].audience == "https://mock.run.app" &&
      job.http_target[0].oidc_token[0].service_account_email == google_service_account.this["scheduler"].email
    ])
    error_message = "A job needs retries to resume, and a token for the function's base URL."
  }
  assert {
    condition     = strcontains(output.environment, "export BIGTALLY_APP_PROFILE='bigtally-commands'\n")
    error_message = "Commands must be pointed at their own profile."
  }
}

run "a_changed_view_is_unprotected_before_it_is_dropped" {
  command = plan
  variables {
    build_dir = "tests/builds/changed-view"
  }
  expect_failures = [check.build_warnings]

  assert {
    condition     = { for name, view in google_bigtable_materialized_view.this : name => view.deletion_protection } == { orders-a = false, orders-b = true }
    error_message = "The old view must stay, unprotected, beside the new one."
  }
  assert {
    condition     = google_bigtable_materialized_view.this["orders-a"].query == "SELECT 1 FROM `bigtally-records-a`"
    error_message = "The old view's SQL must not change, or the provider would replace it while it is still protected."
  }
}

run "an_existing_instance_and_topic_are_used" {
  command = plan
  variables {
    prefix                = "shop"
    existing_instance     = { name = "acme-main", cluster_id = "acme-main-eu" }
    existing_events_topic = { id = "projects/acme-shop/topics/orders" }
    access                = { publishers = ["group:shop@example.com"] }
    functions             = { limit = { min_instances = 2 } }
  }

  assert {
    condition     = length(google_bigtable_instance.this) == 0 && google_bigtable_app_profile.this["ingest"].single_cluster_routing[0].cluster_id == "acme-main-eu"
    error_message = "No instance may be created, and the profiles must name the given cluster."
  }
  assert {
    condition     = output.events_topic == "projects/acme-shop/topics/orders" && google_pubsub_topic_iam_member.events_publisher["group:shop@example.com"].project == "acme-shop"
    error_message = "The topic, and grants on it, belong to its own project."
  }
  assert {
    condition     = google_bigtable_materialized_view.this["orders-a"].query == "SELECT 1 FROM `shop-records-a`" && output.tables["records-a"] == "shop-records-a"
    error_message = "A view's SQL must name its table with the prefix."
  }
  assert {
    condition     = local.functions.limit.min_instances == 2 && local.functions.limit.concurrency == 250
    error_message = "Overriding one setting of a function must leave its others alone."
  }
}
