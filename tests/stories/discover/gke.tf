# Written by `trueup discover google`.

resource "google_container_cluster" "main" {
  name               = "main"
  project            = "sim-project"
  location           = "us-central1-a"
  initial_node_count = 1
}

import {
  to = google_container_cluster.main
  id = "projects/sim-project/locations/us-central1-a/clusters/main"
}

resource "google_container_node_pool" "main_batch" {
  name     = "batch"
  cluster  = google_container_cluster.main.name
  project  = google_container_cluster.main.project
  location = google_container_cluster.main.location

  autoscaling {
    max_node_count  = 5
    location_policy = "ANY"
  }

  node_config {
    oauth_scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    spot         = true

    taint {
      key    = "workload"
      value  = "batch"
      effect = "NO_SCHEDULE"
    }
  }

  lifecycle {
    # Terraform would write this after an import. Delete the line to have edits applied.
    ignore_changes = [node_config[0].taint]
  }
}

import {
  to = google_container_node_pool.main_batch
  id = "projects/sim-project/locations/us-central1-a/clusters/main/nodePools/batch"
}

resource "google_container_node_pool" "main_web" {
  name       = "web"
  cluster    = google_container_cluster.main.name
  project    = google_container_cluster.main.project
  location   = google_container_cluster.main.location
  node_count = 2

  node_config {
    machine_type = "e2-standard-4"
    oauth_scopes = ["https://www.googleapis.com/auth/cloud-platform"]

    labels = {
      team = "web"
    }
  }
}

import {
  to = google_container_node_pool.main_web
  id = "projects/sim-project/locations/us-central1-a/clusters/main/nodePools/web"
}
