locals {
  creates_instance = var.existing_instance == null
  instance         = local.creates_instance ? google_bigtable_instance.this[0].name : var.existing_instance.name
  cluster_id       = local.creates_instance ? "${var.instance.name}-c1" : var.existing_instance.cluster_id

  # A profile for each caller, so that Bigtable's metrics tell them apart and a backfill gives way to live traffic.
  priorities = { ingest = "HIGH", query = "HIGH", limit = "HIGH", jobs = "MEDIUM", commands = "LOW" }
}

resource "google_bigtable_instance" "this" {
  count = local.creates_instance ? 1 : 0

  project             = var.project
  name                = var.instance.name
  labels              = var.labels
  deletion_protection = var.deletion_protection

  cluster {
    cluster_id   = local.cluster_id
    zone         = coalesce(var.instance.zone, "${var.region}-b")
    storage_type = "SSD"

    autoscaling_config {
      min_nodes  = var.instance.min_nodes
      max_nodes  = var.instance.max_nodes
      cpu_target = var.instance.cpu_target
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_bigtable_app_profile" "this" {
  for_each = local.priorities

  project        = var.project
  instance       = local.instance
  app_profile_id = "${var.prefix}-${each.key}"
  description    = "bigtally: ${each.key}"
  # Bigtable deletes no profile without this.
  ignore_warnings = true

  # Conditional writes are atomic within one cluster only, so every profile names the same one.
  single_cluster_routing {
    cluster_id                 = local.cluster_id
    allow_transactional_writes = each.key != "query"
  }

  standard_isolation {
    priority = "PRIORITY_${each.value}"
  }

  depends_on = [google_project_service.this]
}

module "tables" {
  source = "./modules/tables"

  project             = var.project
  instance            = local.instance
  prefix              = var.prefix
  tables              = local.build.tables
  deletion_protection = var.deletion_protection

  depends_on = [google_project_service.this]
}

# A view's name holds a fingerprint of its definition, so a changed view is a new one and none is ever replaced.
# The provider cannot unprotect and delete in one apply: the build keeps the old view, retired, for one apply more.
resource "google_bigtable_materialized_view" "this" {
  for_each = local.build.views

  project              = var.project
  instance             = local.instance
  materialized_view_id = "${var.prefix}-${each.key}"
  query                = each.value.query
  deletion_protection  = var.deletion_protection && !each.value.retired

  depends_on = [module.tables]
}
