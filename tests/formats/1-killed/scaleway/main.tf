variable "big" {
  type    = bool
  default = true
}

resource "scaleway_vpc_private_network" "main" {
  name = "main"
}

resource "scaleway_k8s_cluster" "main" {
  name                        = "main"
  version                     = "1.32"
  cni                         = "cilium"
  private_network_id          = scaleway_vpc_private_network.main.id
  delete_additional_resources = false
}

resource "scaleway_k8s_pool" "web" {
  cluster_id  = scaleway_k8s_cluster.main.id
  name        = "web"
  node_type   = var.big ? "GP1-S" : "DEV1-M"
  size        = 2
  autoscaling = true
  min_size    = 1
  max_size    = 5
}
