# The edit: -var tags=c,a,b
variable "tags" {
  type    = string
  default = "a,b,c"
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false

  node_config {
    tags = split(",", var.tags)
  }
}

resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.id
  node_count = 1

  node_config {
    tags = split(",", var.tags)
  }
}
