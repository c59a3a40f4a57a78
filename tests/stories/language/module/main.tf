# A module with the habits of the public ones: pools from a list of loosely typed maps, "" for
# unset, a default pool that is only for creation, and optional blocks made with `dynamic`.

terraform {
  required_version = ">= 1.3"
  required_providers {
    google = { source = "hashicorp/google" }
  }
  provider_meta "google" {
    module_name = "example"
  }
}

data "google_container_engine_versions" "here" {
  location = var.zone
}

locals {
  pools   = zipmap([for pool in var.node_pools : pool.name], var.node_pools)
  latest  = data.google_container_engine_versions.here.latest_master_version
  version = var.kubernetes_version == "latest" ? local.latest : var.kubernetes_version
}

resource "google_container_cluster" "primary" {
  name                     = var.name
  location                 = var.zone
  min_master_version       = local.version
  resource_labels          = var.resource_labels
  remove_default_node_pool = true
  deletion_protection      = false
  from_a_later_provider    = null

  dynamic "also_from_a_later_provider" {
    for_each = []
    content {}
  }

  node_pool {
    name               = "default-pool"
    initial_node_count = 0
  }

  lifecycle {
    ignore_changes = [node_pool, initial_node_count, resource_labels["mesh"]]
  }

  timeouts {
    create = "45m"
  }
}

resource "google_container_node_pool" "pools" {
  for_each = local.pools

  name       = each.key
  location   = var.zone
  cluster    = google_container_cluster.primary.name
  version    = lookup(each.value, "version", "")
  node_count = lookup(each.value, "autoscaling", true) ? null : lookup(each.value, "node_count", 1)

  initial_node_count = lookup(each.value, "autoscaling", true) ? lookup(each.value, "min_count", 1) : null

  dynamic "autoscaling" {
    for_each = lookup(each.value, "autoscaling", true) ? [each.value] : []
    content {
      min_node_count = lookup(autoscaling.value, "min_count", 1)
      max_node_count = lookup(autoscaling.value, "max_count", 3)
    }
  }

  node_config {
    machine_type     = lookup(each.value, "machine_type", "e2-medium")
    min_cpu_platform = lookup(each.value, "min_cpu_platform", "")
    spot             = lookup(each.value, "spot", false)
    tags             = concat(lookup(var.node_pools_tags, "all", []), lookup(var.node_pools_tags, each.key, []))
    labels           = { node_pool = each.key }

    dynamic "taint" {
      for_each = lookup(var.node_pools_taints, each.key, [])
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }
  }

  lifecycle {
    ignore_changes = [initial_node_count]
  }
}

resource "google_compute_firewall" "optional" {
  count   = var.firewall ? 1 : 0
  name    = "${var.name}-nodes"
  network = google_container_cluster.primary.network
}

output "pool_names" {
  value = [for pool in google_container_node_pool.pools : pool.name]
}

output "ca_certificate" {
  sensitive  = true
  value      = concat(google_container_cluster.primary[*].master_auth, [])[0][0].cluster_ca_certificate
  depends_on = [google_container_node_pool.pools]
}
