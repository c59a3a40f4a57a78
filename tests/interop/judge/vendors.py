"""One row for each vendor, with every exception to the provider's verdict."""

from .aws import AWS
from .azure import AZURE
from .model import Excuse, Vendor

GKE_CLUSTER = "google_container_cluster"
AUTO_PROVISIONING = {
    "cluster_autoscaling.enabled": True,
    "cluster_autoscaling.resource_limits": [
        {"resource_type": "cpu", "maximum": 8},
        {"resource_type": "memory", "maximum": 32},
    ],
}
ROLLOUT = "upgrade_settings.blue_green_settings.standard_rollout_policy"
DAILY = {"daily_maintenance_window.start_time": "03:00"}

GOOGLE = Vendor(
    name="google",
    source="registry.terraform.io/hashicorp/google",
    tool="TRUEUP_INTEROP_TOFU_GOOGLE_7",
    provider_block={"poll_interval": "100ms"},
    values={
        "node_pool.name": "inline",
        "node_version": "1.32",
        "cluster_ipv4_cidr": "10.96.0.0/14",
        "cluster_ipv4_cidr_block": "10.96.0.0/14",
        "services_ipv4_cidr_block": "10.100.0.0/20",
        "master_ipv4_cidr_block": "172.16.0.0/28",
        "pod_ipv4_cidr_block": "10.104.0.0/16",
        "cidr_block": "192.0.2.0/24",
        "daily_maintenance_window.start_time": "03:00",
        "maintenance_exclusion.start_time": "2030-12-20T00:00:00Z",
        "maintenance_exclusion.end_time": "2030-12-27T00:00:00Z",
        "node_config.oauth_scopes": ["cloud-platform"],
        "node_config.metadata": {"disable-legacy-endpoints": "true", "team": "a"},
        "max_run_duration": "3600s",
        "max_pods_per_node": 32,
        "default_max_pods_per_node": 32,
        "sandbox_config.type": "GVISOR",
        "guest_accelerator.type": "nvidia-tesla-t4",
        "dial_timeout": "30s",
    },
    contexts={
        "node_pool": {
            "node_pool.name": "inline",
            "node_pool.initial_node_count": 1,
            "initial_node_count": None,
        },
        # The provider refuses these blocks when they are empty, so each keeps another line.
        "addons_config": {
            "addons_config.http_load_balancing.disabled": False,
            "addons_config.horizontal_pod_autoscaling.disabled": False,
        },
        "private_cluster_config": {
            "private_cluster_config.enable_private_nodes": True,
            "private_cluster_config.enable_private_endpoint": False,
        },
        "auto_provisioning_defaults.shielded_instance_config": {
            "auto_provisioning_defaults.shielded_instance_config.enable_secure_boot": False,
            "auto_provisioning_defaults.shielded_instance_config.enable_integrity_monitoring": True,
        },
        "node_count": {"initial_node_count": None},
        "node_version": {"min_master_version": "1.32"},
        "node_pool_auto_config.network_tags": AUTO_PROVISIONING,
        "disruption_budget": DAILY,
        "maintenance_exclusion": DAILY | {"maintenance_exclusion.end_time": "2030-12-27T00:00:00Z"},
        "exclusion_options.end_time_behavior": {"end_time": None},
        "upgrade_settings.blue_green_settings": {"upgrade_settings.strategy": "BLUE_GREEN"},
        "upgrade_settings.blue_green_settings.node_pool_soak_duration": {
            f"{ROLLOUT}.batch_node_count": 1
        },
        f"{ROLLOUT}.batch_soak_duration": {f"{ROLLOUT}.batch_node_count": 1},
        "guest_accelerator": {"machine_type": "n1-standard-4"},
        "gpu_sharing_config": {"gpu_sharing_config.gpu_sharing_strategy": "TIME_SHARING"},
        "reservation_affinity": {
            "reservation_affinity.consume_reservation_type": "SPECIFIC_RESERVATION"
        },
        "queued_provisioning": {
            "node_config.reservation_affinity.consume_reservation_type": "NO_RESERVATION",
            "autoscaling.max_node_count": 3,
            "initial_node_count": None,
        },
        "node_pool.management.auto_upgrade": {"release_channel.channel": "UNSPECIFIED"},
        "placement_policy": {"placement_policy.type": "COMPACT"},
    },
    no_empty_blocks_in=[
        "kubelet_config",
        "linux_node_config",
        "containerd_config",
        "blue_green_settings",
        "node_drain_config",
    ],
    excuses=[
        Excuse(
            ["weaker"],
            [f"{GKE_CLUSTER}.min_master_version"],
            "It is a floor that the cloud does not hold. Deleting it changes only the state.",
        ),
        Excuse(
            ["weaker"],
            [f"{GKE_CLUSTER}.resource_labels"],
            "Others label a cluster too. A known gap: trueup does not yet take the keys that were "
            "declared from Terraform's state.",
        ),
        Excuse(
            ["weaker"],
            [f"{GKE_CLUSTER}.node_pool_defaults.node_config_defaults"],
            "All that it always holds is Computed, so the provider plans this change forever.",
        ),
        Excuse(
            ["weaker"],
            [f"{GKE_CLUSTER}.maintenance_policy.maintenance_exclusion.end_time"],
            "GKE fills it in under end_time_behavior, which is the only way to go without it.",
        ),
        Excuse(
            ["stricter", "false alarm"],
            [f"{GKE_CLUSTER}.node_pool.name"],
            "A known gap: trueup cannot tell which pool Terraform made for a block with no name.",
        ),
        Excuse(
            ["not made"],
            ["google_container_node_pool.management.auto_upgrade"],
            "The shared clusters are in a channel, which forbids it. An inline pool tries it.",
        ),
        Excuse(
            ["not made"],
            ["*.node_config.ephemeral_storage_config"],
            "Only the beta provider has it.",
        ),
        Excuse(
            ["not judged"],
            [
                f"{GKE_CLUSTER}.anonymous_authentication_config.mode",
                f"{GKE_CLUSTER}.gateway_api_config.channel",
                f"{GKE_CLUSTER}.gke_auto_upgrade_config.patch_mode",
                f"{GKE_CLUSTER}.master_auth.client_certificate_config",
                f"{GKE_CLUSTER}.pod_autoscaling.hpa_profile",
                "*.auto_monitoring_config.scope",
                "*.blue_green_settings.standard_rollout_policy",
                "*.gpu_driver_installation_config.gpu_driver_version",
                "*.gpu_sharing_config.gpu_sharing_strategy",
                "*.network_tier_config.network_tier",
                "*.placement_policy.type",
                "*.reservation_affinity.consume_reservation_type",
                "*.workload_metadata_config.mode",
            ],
            "The provider requires it in its block, and trueup is more lenient.",
        ),
        Excuse(
            ["not judged"],
            [
                f"{GKE_CLUSTER}.maintenance_policy.daily_maintenance_window",
                f"{GKE_CLUSTER}.maintenance_policy.recurring_window",
                f"*.auto_provisioning_defaults.{ROLLOUT}.batch_node_count",
                f"*.auto_provisioning_defaults.{ROLLOUT}.batch_percentage",
            ],
            "The provider requires exactly one of two, so neither can be left out by itself.",
        ),
        Excuse(
            ["not judged"],
            [f"{GKE_CLUSTER}.node_pool"],
            "Without it a cluster needs initial_node_count, which GKE refuses beside it.",
        ),
        Excuse(
            ["stricter"],
            ["*.node_config.taint"],
            "The provider sees only taints whose keys it once wrote. trueup sees all but GKE's.",
        ),
        Excuse(
            ["stricter", "false alarm"],
            [f"{GKE_CLUSTER}.control_plane_endpoints_config.ip_endpoints_config.enabled"],
            "To the provider an empty block turns the IP endpoints off. trueup has always kept "
            "them on, and following the provider would lock its users out.",
        ),
    ],
)

VENDORS = [GOOGLE, AWS, AZURE]
