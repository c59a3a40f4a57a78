resource "acme_cluster" "shop" {
  name = "shop"

  node_pool {
    name       = "web"
    size       = "small"
    node_count = 2
    labels     = { team = "storefront" }
  }
}

output "nodes" {
  value = acme_cluster.shop.node_pool[0].nodes
}
