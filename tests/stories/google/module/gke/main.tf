variable "name" { type = string }
variable "labels" { type = map(string) }
variable "common_tags" { type = list(string) }
variable "pools" { type = any }

data "google_compute_zones" "region" {
  region = "us-central1"
}

data "google_container_engine_versions" "region" {
  location = "us-central1"
}

resource "google_container_cluster" "this" {
  provider = google

  name               = var.name
  description        = ""
  location           = "us-central1"
  node_locations     = slice(data.google_compute_zones.region.names, 0, 2)
  network            = "projects/sim-project/global/networks/shop"
  min_master_version = data.google_container_engine_versions.region.default_cluster_version
  resource_labels    = var.labels
  datapath_provider  = "DATAPATH_PROVIDER_UNSPECIFIED"
  cluster_ipv4_cidr  = null

  remove_default_node_pool = true

  network_policy {
    enabled  = false
    provider = null
  }
  database_encryption {
    state    = "DECRYPTED"
    key_name = ""
  }
  notification_config {
    pubsub {
      enabled = false
      topic   = ""
    }
  }
  dynamic "cluster_telemetry" {
    for_each = []
    content { type = "ENABLED" }
  }

  node_pool {
    name               = "default-pool"
    initial_node_count = 0

    node_config {
      machine_type     = lookup(var.pools[0], "machine_type", "e2-medium")
      min_cpu_platform = ""
      storage_pools    = []
    }
  }

  lifecycle {
    ignore_changes = [node_pool, initial_node_count, resource_labels["mesh"]]
  }
}

resource "google_container_node_pool" "this" {
  for_each = { for pool in var.pools : pool.name => pool }

  name       = each.key
  cluster    = google_container_cluster.this.name
  location   = "us-central1"
  version    = ""
  node_count = lookup(each.value, "autoscaling", true) ? null : 1

  initial_node_count = lookup(each.value, "autoscaling", true) ? 1 : null

  dynamic "autoscaling" {
    for_each = lookup(each.value, "autoscaling", true) ? [each.value] : []
    content {
      min_node_count  = 1
      max_node_count  = 10
      location_policy = null
    }
  }

  node_config {
    machine_type      = lookup(each.value, "machine_type", "n1-standard-2")
    min_cpu_platform  = lookup(each.value, "min_cpu_platform", "")
    boot_disk_kms_key = ""
    local_ssd_count   = 0
    logging_variant   = "DEFAULT"
    resource_labels   = {}
    storage_pools     = []
    metadata          = { "disable-legacy-endpoints" = true }
    tags              = concat(var.common_tags, each.value.tags)

    guest_accelerator {
      type  = "nvidia-tesla-t4"
      count = lookup(each.value, "gpus", 0)
    }
  }

  lifecycle {
    ignore_changes = [initial_node_count]
  }
}

output "groups" {
  value = flatten([for pool in google_container_node_pool.this : pool.managed_instance_group_urls])
}
