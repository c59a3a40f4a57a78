variable "big" {
  type    = bool
  default = true
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/fra"
}

resource "ionoscloud_k8s_cluster" "main" {
  name = "main"
}

resource "ionoscloud_k8s_node_pool" "web" {
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  name              = "web"
  availability_zone = "AUTO"
  node_count        = 2
  cores_count       = 2
  ram_size          = 4096
  storage_type      = var.big ? "SSD" : "HDD"
  storage_size      = 40
  allow_replace     = true

  auto_scaling {
    min_node_count = 1
    max_node_count = 5
  }
}
