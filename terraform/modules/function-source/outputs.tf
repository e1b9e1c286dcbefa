output "build" {
  description = "What a function is built from, by whom, and where its image goes."
  value = {
    bucket          = google_storage_bucket_object.bundle.bucket
    object          = google_storage_bucket_object.bundle.name
    repository      = google_artifact_registry_repository.images.id
    service_account = var.builder.name
  }

  depends_on = [
    google_artifact_registry_repository_iam_member.builder,
    google_storage_bucket_iam_member.builder,
    google_project_iam_member.builder_reads_copies,
    google_project_iam_member.builder_logs,
  ]
}
