# Each alert has a PromQL `query` or a `log` filter. docs/operating.md says what to do about each.

locals {
  unapplied_ms = 10 * 60 * 1000

  alerts = {
    backlog = {
      title    = "events are waiting"
      severity = "ERROR"
      query    = "${local.backlog_seconds} > ${var.alerts.backlog_minutes * 60}"
      advice   = "Metrics are behind. Look for `batch_failed` and `overloaded` in the log of ${var.services.ingest}, and at Bigtable's CPU."
    }
    dead_letters = {
      title    = "there are dead letters"
      severity = "ERROR"
      query    = "${local.dead_letters} > 0"
      advice   = "These messages are not counted, and will expire. Fix the cause, then run `bigtally rejects retry --dead-letters`."
    }
    rejects = {
      title    = "events were rejected"
      severity = "WARNING"
      log      = "jsonPayload.event=\"batch\" AND jsonPayload.rejected>0"
      advice   = "`bigtally rejects` lists them with their reasons. Fix the publisher or the metrics file, then retry them."
    }
    unapplied_batches = {
      title    = "a committed batch is not applied"
      severity = "CRITICAL"
      log      = "(jsonPayload.event=\"batch_overdue\" OR (jsonPayload.event=\"recover\" AND jsonPayload.oldestAgeMs>${local.unapplied_ms}))"
      advice   = "Counts are short until `recover` can apply it. Look for `row_refused` and `store_error` in the log of ${var.services.jobs}."
    }
    recover_stopped = {
      title    = "the recover job is not running"
      severity = "ERROR"
      query    = "(sum(increase(${local.entries},event=\"recover\"}[15m])) or vector(0)) == 0"
      advice   = "Nothing finishes or reports the batches of a crashed instance. Look at the Cloud Scheduler job ${var.prefix}-recover."
    }
    refused_rows = {
      title    = "Bigtable refused a row"
      severity = "ERROR"
      log      = "jsonPayload.event=\"row_refused\""
      advice   = "The entry names the table and the code. Run `bigtally check` for row sizes, and `terraform plan` for a missing family."
    }
    view_errors = {
      title    = "a view is leaving rows out"
      severity = "ERROR"
      query    = "${local.view_errors} > 0"
      advice   = "A view's totals may be short. Run the view's SQL in Bigtable Studio to see the error."
    }
    degraded_limits = {
      title    = "limit checks are degraded"
      severity = "WARNING"
      log      = "resource.labels.service_name=\"${var.services.limit}\" AND jsonPayload.event=\"store_error\""
      advice   = "Bigtable was slow or failed, so checks were answered by each limit's `on_outage`. The entry gives the code."
    }
    failed_reports = {
      title    = "a report could not be published"
      severity = "ERROR"
      log      = "jsonPayload.event=\"job_failed\""
      advice   = "The entry names the job and the cause. The job has saved its place, and catches up once the notices topic takes it."
    }
    bugs = {
      title    = "a function failed unexpectedly"
      severity = "ERROR"
      log      = "jsonPayload.event=\"bug\""
      advice   = "The entry holds the stack trace. Please report it."
    }
  }
}

resource "google_monitoring_alert_policy" "this" {
  for_each = { for name, alert in local.alerts : name => alert if !contains(var.alerts.disabled, name) }

  project               = var.project
  display_name          = "${var.prefix}: ${each.value.title}"
  severity              = each.value.severity
  combiner              = "OR"
  notification_channels = var.alerts.notification_channels

  conditions {
    display_name = each.value.title

    dynamic "condition_prometheus_query_language" {
      for_each = try([each.value.query], [])

      content {
        query    = condition_prometheus_query_language.value
        duration = "300s"
        # A new log-based metric takes minutes to appear, and would fail the first apply.
        disable_metric_validation = true
      }
    }

    dynamic "condition_matched_log" {
      for_each = try([each.value.log], [])

      content {
        filter = "${local.own_logs} AND ${condition_matched_log.value}"
      }
    }
  }

  # Required with a log filter, and refused without one.
  dynamic "alert_strategy" {
    for_each = try([each.value.log], [])

    content {
      auto_close = "7200s"

      notification_rate_limit {
        period = "3600s"
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = each.value.advice
  }
}
