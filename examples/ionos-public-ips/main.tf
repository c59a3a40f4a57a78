# The edit: -var fixed_addresses=false
variable "fixed_addresses" {
  type    = bool
  default = true
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/fra"
}

resource "ionoscloud_ipblock" "nodes" {
  name     = "nodes"
  location = "de/fra"
  size     = 3
}

resource "ionoscloud_k8s_cluster" "main" {
  name        = "main"
  k8s_version = "1.31.3"
}

resource "ionoscloud_k8s_node_pool" "web" {
  name              = "web"
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  availability_zone = "AUTO"
  node_count        = 2
  cores_count       = 2
  ram_size          = 2048
  storage_type      = "SSD"
  storage_size      = 40

  # null is the same as deleting the line.
  public_ips = var.fixed_addresses ? ionoscloud_ipblock.nodes.ips : null
}
