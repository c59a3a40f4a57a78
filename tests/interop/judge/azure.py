"""The row for AKS."""

from .model import Excuse, Json, Vendor

CLUSTER, POOL = "azurerm_kubernetes_cluster", "azurerm_kubernetes_cluster_node_pool"
SURGE = "upgrade_settings.max_surge"
GROUP = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/samples/providers"
NETWORK, COMPUTE = f"{GROUP}/Microsoft.Network", f"{GROUP}/Microsoft.Compute"
SUBNET = f"{NETWORK}/virtualNetworks/main/subnets/nodes"
IDENTITY = f"{GROUP}/Microsoft.ManagedIdentity/userAssignedIdentities/main"
GUID = "11111111-1111-4111-8111-111111111111"
SPOT = {"priority": "Spot", "eviction_policy": "Delete", "upgrade_settings": None}
ENTRA = "azure_active_directory_role_based_access_control"
OWN_IDENTITY: dict[str, Json] = {
    "identity": None,
    "identity.type": "UserAssigned",
    "identity.identity_ids": [IDENTITY],
}
AUTOSCALED = {"auto_scaling_enabled": True, "min_count": 1, "max_count": 5}
WEEKLY = {"frequency": "Weekly", "day_of_week": "Friday", "start_time": "02:00"}
SYSCTLS = {
    "fs_aio_max_nr": 65536,
    "net_ipv4_ip_local_port_range_min": 32000,
    "net_ipv4_ip_local_port_range_max": 60000,
    "net_ipv4_tcp_keepalive_intvl": 30,
}

AZURE = Vendor(
    name="azurerm",
    source="registry.terraform.io/hashicorp/azurerm",
    tool="TRUEUP_INTEROP_TOFU_AZURERM",
    provider_block={"features": {}, "use_cli": False, "resource_provider_registrations": "none"},
    # A pool's name has no hyphen, and at most six characters on Windows.
    name_of=lambda label: label.replace("without-", "o").replace("with-", "w").replace("-", "x"),
    # These share their rows with other sysctls, with a pool, or with the other schedule.
    untried=(
        rf"\.sysctl_config\.(?!{'|'.join(SYSCTLS)}|net_ipv4_tcp_tw_reuse|vm_swappiness)"
        r"|default_node_pool\.(?!only_critical|node_labels|tags|zones|upgrade_settings$|\w+_subnet)"
        r"|maintenance_window_node_os\."
    ),
    # The provider sends a count of zero for none, and plans to remove the surge that AKS adds.
    samples={
        CLUSTER: {"default_node_pool.node_count": 1, f"default_node_pool.{SURGE}": "10%"},
        POOL: {"node_count": 1, SURGE: "10%"},
    },
    values=SYSCTLS
    | {
        "vm_size": "Standard_D4s_v5",
        "os_disk_size_gb": 64,
        "max_pods": 50,
        "zones": ["1"],
        "subnet_id": SUBNET,
        "vnet_subnet_id": SUBNET,
        "pod_subnet_id": SUBNET,
        "snapshot_id": f"{GROUP}/Microsoft.ContainerService/snapshots/main",
        "host_group_id": f"{COMPUTE}/hostGroups/main",
        "capacity_reservation_group_id": f"{COMPUTE}/capacityReservationGroups/main",
        "proximity_placement_group_id": f"{COMPUTE}/proximityPlacementGroups/main",
        "disk_encryption_set_id": f"{COMPUTE}/diskEncryptionSets/main",
        "node_public_ip_prefix_id": f"{NETWORK}/publicIPPrefixes/main",
        "outbound_ip_prefix_ids": [f"{NETWORK}/publicIPPrefixes/main"],
        "outbound_ip_address_ids": [f"{NETWORK}/publicIPAddresses/main"],
        "application_security_group_ids": [f"{NETWORK}/applicationSecurityGroups/main"],
        "dns_zone_ids": [f"{NETWORK}/dnsZones/shop.example"],
        "gateway_id": f"{NETWORK}/applicationGateways/main",
        "log_analytics_workspace_id": f"{GROUP}/Microsoft.OperationalInsights/workspaces/main",
        "container_registry_id": f"{GROUP}/Microsoft.ContainerRegistry/registries/main",
        "key_vault_id": f"{GROUP}/Microsoft.KeyVault/vaults/main",
        "identity": {"type": "UserAssigned", "identity_ids": [IDENTITY]},
        "identity_ids": [IDENTITY],
        "min_count": 1,
        "user_assigned_identity_id": IDENTITY,
        "kubelet_identity.client_id": GUID,
        "object_id": GUID,
        "private_dns_zone_id": "None",
        "service_cidr": "10.2.0.0/16",
        "service_cidrs": ["10.2.0.0/16"],
        "dns_service_ip": "10.2.0.10",
        "ip_versions": ["IPv4"],
        "cpu_cfs_quota_period": "200ms",
        "spot_max_price": 0.5,
        "duration": 4,
        "hours": [1],
        "start_time": "03:00",
        "utc_offset": "+01:00",
        "start_date": "2040-01-01T00:00:00Z",
        "not_allowed.start": "2040-12-24T00:00:00Z",
        "not_allowed.end": "2040-12-27T00:00:00Z",
    },
    contexts={
        "eviction_policy": SPOT,
        "spot_max_price": SPOT,
        "priority": {"upgrade_settings": None},
        "min_count": AUTOSCALED,
        "max_count": AUTOSCALED,
        "node_public_ip_prefix_id": {"node_public_ip_enabled": True},
        "upgrade_settings.max_unavailable": {"upgrade_settings.max_surge": None},
        "sysctl_config": {f"sysctl_config.{name}": value for name, value in SYSCTLS.items()},
        "dns_prefix_private_cluster": OWN_IDENTITY
        | {
            "dns_prefix": None,
            "private_cluster_enabled": True,
            "private_dns_zone_id": f"{NETWORK}/privateDnsZones/privatelink.westeurope.azmk8s.io",
        },
        "private_dns_zone_id": {"private_cluster_enabled": True},
        "network_profile": {"network_profile.network_plugin": "azure"},
        "network_profile.service_cidr": {"network_profile.dns_service_ip": "10.2.0.10"},
        "network_profile.dns_service_ip": {"network_profile.service_cidr": "10.2.0.0/16"},
        "identity.identity_ids": {"identity.type": "UserAssigned"},
        "gateway_name": {"subnet_cidr": "10.225.0.0/16"},
        "local_account_disabled": {f"{ENTRA}.tenant_id": GUID},
        "network_profile.advanced_networking": {
            "network_profile.network_data_plane": "cilium",
            "network_profile.advanced_networking.observability_enabled": True,
            "network_profile.advanced_networking.security_enabled": True,
        },
        "node_provisioning_profile": {
            "node_provisioning_profile.mode": "Manual",
            "node_provisioning_profile.default_node_pools": "Auto",
        },
        "network_profile.service_cidrs": {
            "network_profile.service_cidr": "10.2.0.0/16",
            "network_profile.dns_service_ip": "10.2.0.10",
        },
        "kubelet_identity": OWN_IDENTITY
        | {
            "kubelet_identity.client_id": GUID,
            "kubelet_identity.object_id": GUID,
            "kubelet_identity.user_assigned_identity_id": IDENTITY,
        },
        ENTRA: {f"{ENTRA}.tenant_id": GUID, f"{ENTRA}.admin_group_object_ids": [GUID]},
        "maintenance_window_auto_upgrade": {
            f"maintenance_window_auto_upgrade.{name}": value for name, value in WEEKLY.items()
        },
    },
    no_empty_blocks_in=[
        "kubelet_config",
        "linux_os_config",
        "node_network_profile",
        "windows_profile",
        "api_server_access_profile",
        "maintenance_window",
        "http_proxy_config",
        "workload_autoscaler_profile",
        "storage_profile",
        "bootstrap_profile",
        "node_provisioning_profile",
        "load_balancer_profile",
        "nat_gateway_profile",
        "advanced_networking",
        "ingress_application_gateway",
    ],
    excuses=[
        Excuse(
            ["not judged"],
            [
                "*.auto_scaling_enabled",
                "*.max_count",
                "*.min_count",
                "*_port_range_m??",
                "*.dns_service_ip",
                "*.service_cidr",
                "*.dns_prefix",
                "*.dns_prefix_private_cluster",
                "*.identity",
                "*.identity_ids",
                "*.service_principal",
                "*.kubelet_identity.*",
                "*.ingress_application_gateway.*",
                "*.max_surge",
                "*.secret_rotation_*",
                "*.maintenance_window.*",
                "*.max_unavailable",
            ],
            "The provider wants this together with another line, or one of several.",
        ),
        Excuse(
            ["not judged"],
            ["*.start_time"],
            "AKS requires it, though the provider does not.",
        ),
        Excuse(
            ["weaker"],
            ["*.only_critical_addons_enabled"],
            "verify does report it, as a difference in the pool's node_taints.",
        ),
        Excuse(
            ["not made"],
            [f"{POOL}.*_subnet_id", "*.key_vault_network_access"],
            "The provider looks the subnet or the vault up, and the simulator has neither.",
        ),
        Excuse(
            ["weaker"],
            [
                "*.upgrade_settings",
                "*.eviction_policy",
                "*.gpu_driver",
                "*.vnet_subnet_id",
                "*.image_cleaner_interval_hours",
                "*.http_proxy_config.no_proxy",
            ],
            "AKS fills this in by itself, which the provider then shows as a change for ever.",
        ),
        Excuse(
            ["weaker"],
            [
                "*.drain_timeout_in_minutes",
                "*.undrainable_node_behavior",
                "*.http_proxy_config",
                "*.upgrade_override*",
            ],
            "The API has no way to unset it, though the provider plans to.",
        ),
        Excuse(
            ["weaker"],
            ["*.storage_profile"],
            "The provider then sends no profile, and never reads one from the cloud.",
        ),
    ],
)
