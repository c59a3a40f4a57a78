# The edit: -var pool_size=2
variable "pool_size" {
  type    = number
  default = 1
}

resource "scaleway_k8s_cluster" "cluster" {
  name    = "cluster"
  version = "1.23"
  cni     = "cilium"
}

resource "scaleway_k8s_pool" "pool" {
  cluster_id          = scaleway_k8s_cluster.cluster.id
  name                = "pool"
  node_type           = "DEV1-M"
  size                = var.pool_size
  autoscaling         = false
  autohealing         = true
  wait_for_pool_ready = true
}

resource "scaleway_rdb_instance" "rdb" {
  name      = "postgresql"
  node_type = "DB-DEV-S"
  engine    = "PostgreSQL-14"
  user_name = "admin"
  password  = "admin"
}

# One rule for each node, so that only the pool can reach the database.
resource "scaleway_rdb_acl" "main" {
  depends_on  = [scaleway_k8s_pool.pool]
  instance_id = scaleway_rdb_instance.rdb.id

  dynamic "acl_rules" {
    for_each = scaleway_k8s_pool.pool.nodes
    content {
      ip          = "${acl_rules.value["public_ip"]}/32"
      description = "IP of Cluster Node ${acl_rules.value["name"]}"
    }
  }
}
