resource "acme_pool" "web" {
  name       = "web"
  node_count = 2
  labels     = { team = "storefront" }
}

output "nodes" {
  value = acme_pool.web.nodes
}
