variable "big" {
  type    = bool
  default = true
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "web" {
  cluster            = google_container_cluster.main.id
  name               = "web"
  initial_node_count = 2

  autoscaling {
    min_node_count = 1
    max_node_count = 5
  }

  node_config {
    service_account = "${var.big ? "big" : "small"}@sim-project.iam.gserviceaccount.com"
  }
}
