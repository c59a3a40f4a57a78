initial_node_count = 1
max_pods_per_node  = 64

placement_policy {
  type         = "COMPACT"
  policy_name  = "close"
  tpu_topology = "2x2"
}

network_config {
  create_pod_range            = true
  pod_range                   = "web-pods"
  pod_ipv4_cidr_block         = "/16"
  subnetwork                  = "projects/sim-project/regions/us-central1/subnetworks/web"
  accelerator_network_profile = "auto"
  pod_cidr_overprovision_config { disabled = true }
  additional_node_network_configs {
    network    = "second"
    subnetwork = "second"
  }
  additional_pod_network_configs {
    subnetwork          = "second"
    secondary_pod_range = "pods"
    max_pods_per_node   = 16
  }
}

node_config {
  machine_type                = "n1-standard-4"
  min_cpu_platform            = "Intel Skylake"
  preemptible                 = true
  flex_start                  = true
  max_run_duration            = "3600.0s"
  boot_disk_kms_key           = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
  enable_confidential_storage = true
  local_ssd_count             = 1
  local_ssd_encryption_mode   = "EPHEMERAL_KEY_ENCRYPTION"
  node_group                  = "tenants"

  shielded_instance_config { enable_secure_boot = true }
  local_nvme_ssd_block_config { local_ssd_count = 1 }
  confidential_nodes {
    enabled                    = true
    confidential_instance_type = "SEV_SNP"
  }
  advanced_machine_features {
    threads_per_core = 1

    enable_nested_virtualization = true
    performance_monitoring_unit  = "STANDARD"
  }
  ephemeral_storage_local_ssd_config {
    local_ssd_count  = 2
    data_cache_count = 1
  }
  secondary_boot_disks {
    disk_image = "global/images/cache"
    mode       = "CONTAINER_IMAGE_CACHE"
  }
  reservation_affinity {
    consume_reservation_type = "SPECIFIC_RESERVATION"
    key                      = "compute.googleapis.com/reservation-name"
    values                   = ["b", "a"]
  }
  sole_tenant_config {
    min_node_cpus = 2
    node_affinity {
      key      = "workload"
      operator = "IN"
      values   = ["web"]
    }
  }
  guest_accelerator {
    type  = "nvidia-l4"
    count = 0
  }
  guest_accelerator {
    type               = "projects/p/zones/us-central1-a/acceleratorTypes/nvidia-tesla-a100"
    count              = 1
    gpu_partition_size = "1g.5gb"
    gpu_driver_installation_config { gpu_driver_version = "LATEST" }
    gpu_sharing_config {
      gpu_sharing_strategy       = "TIME_SHARING"
      max_shared_clients_per_gpu = 2
    }
  }
}
