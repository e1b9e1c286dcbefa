output "dashboard_url" {
  description = "The dashboard in Google Cloud's console."
  value       = "https://console.cloud.google.com/monitoring/dashboards/builder/${basename(google_monitoring_dashboard.this.id)}?project=${var.project}"

  precondition {
    condition     = length(setsubtract(var.alerts.disabled, keys(local.alerts))) == 0
    error_message = "alerts.disabled names an unknown alert. The alerts are ${join(", ", keys(local.alerts))}."
  }
}
