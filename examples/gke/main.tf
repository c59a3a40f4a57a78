variable "team" {
  type    = string
  default = "web"
}

data "google_container_engine_versions" "offered" {
  location       = "us-central1-a"
  version_prefix = "1.32."
}

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  min_master_version = data.google_container_engine_versions.offered.latest_master_version

  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.id
  node_count = 2

  node_config {
    machine_type = "e2-standard-4"
    oauth_scopes = ["cloud-platform"]
    labels       = { team = var.team }
  }
}

resource "google_container_node_pool" "batch" {
  name    = "batch"
  cluster = google_container_cluster.main.id

  autoscaling {
    min_node_count = 0
    max_node_count = 5
  }

  node_config {
    spot         = true
    oauth_scopes = ["cloud-platform"]

    taint {
      key    = "workload"
      value  = "batch"
      effect = "NO_SCHEDULE"
    }
  }
}

output "control_plane_version" {
  value = google_container_cluster.main.master_version
}
