output "url" {
  description = "The function's base URL, which is also the audience of a caller's identity token."
  value       = google_cloudfunctions2_function.this.service_config[0].uri

  depends_on = [google_cloud_run_v2_service_iam_member.invoker]
}
