locals {
  revisions = "{monitored_resource=\"cloud_run_revision\",service_name=~\"${join("|", values(var.services))}\"}"
  cluster   = "{monitored_resource=\"bigtable_cluster\",instance=\"${var.instance}\"}"

  # Each chart's lines, as PromQL by legend.
  charts = [
    {
      title = "Events a second"
      lines = { for outcome in ["applied", "duplicate", "unmatched", "rejected"] : outcome => "sum(rate(${local.measured[outcome].sum}[5m]))" }
    },
    {
      title = "Milliseconds from publish to the start of a batch"
      lines = { for rank in [50, 99] : "p${rank}" => "histogram_quantile(${rank / 100}, sum by (le) (rate(${local.measured.lag_ms.bucket}[5m])))" }
    },
    { title = "Age of the oldest waiting message, in seconds", lines = { age = local.backlog_seconds } },
    { title = "Dead letters", lines = { messages = local.dead_letters } },
    {
      title = "Log entries a second"
      lines = { "$${labels.event}" = "sum by (event) (rate(${local.entries}}[5m]))" }
    },
    {
      title = "Requests a second"
      lines = { "$${labels.service_name} $${labels.response_code}" = "sum by (service_name, response_code) (rate(run_googleapis_com:request_count${local.revisions}[5m]))" }
    },
    {
      title = "Bigtable CPU"
      lines = {
        average      = "max(bigtable_googleapis_com:cluster_cpu_load${local.cluster})"
        hottest_node = "max(bigtable_googleapis_com:cluster_cpu_load_hottest_node${local.cluster})"
      }
    },
    { title = "Bigtable nodes", lines = { nodes = "sum(bigtable_googleapis_com:cluster_node_count${local.cluster})" } },
    { title = "Delay of views", lines = { delay = "max(bigtable_googleapis_com:materialized_view_max_delay${local.views})" } },
    { title = "Errors of views, in ten minutes", lines = { errors = local.view_errors } },
  ]
}

resource "google_monitoring_dashboard" "this" {
  project = var.project
  dashboard_json = jsonencode({
    displayName = "bigtally: ${var.prefix}"
    gridLayout = {
      columns = "2"
      widgets = [
        for chart in local.charts : {
          title = chart.title
          xyChart = {
            dataSets = [
              for legend, query in chart.lines :
              { plotType = "LINE", targetAxis = "Y1", legendTemplate = legend, timeSeriesQuery = { prometheusQuery = query } }
            ]
          }
        }
      ]
    }
  })
}
