# The edit: -var cpu_manager_policy=static
variable "cpu_manager_policy" {
  type    = string
  default = null
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-f"
  network             = "default"
  subnetwork          = "default"
  initial_node_count  = 1
  deletion_protection = false

  node_config {
    kubelet_config {
      cpu_manager_policy = var.cpu_manager_policy
    }
  }
}
