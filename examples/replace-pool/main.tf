# The edit: -var node_type=GP1-S
variable "node_type" {
  type    = string
  default = "DEV1-M"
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
  cluster_id = scaleway_k8s_cluster.main.id
  name       = "web"
  node_type  = var.node_type
  size       = 2
}

resource "scaleway_rdb_instance" "shop" {
  name      = "shop"
  node_type = "DB-DEV-S"
  engine    = "PostgreSQL-16"
}

# The database admits the new nodes before any pod moves to them.
resource "scaleway_rdb_acl" "shop" {
  instance_id = scaleway_rdb_instance.shop.id

  dynamic "acl_rules" {
    for_each = scaleway_k8s_pool.web.nodes
    content {
      ip          = "${acl_rules.value.public_ip}/32"
      description = acl_rules.value.name
    }
  }
}
