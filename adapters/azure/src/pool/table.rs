//! A pool's fields. Their places are within its `properties`.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Row, Table};

use super::node_config;
use crate::provisioning;
use crate::rows::*;

pub(super) const AUTOSCALER: &str = "auto_scaling_enabled";
/// AKS's own labels and taints start with this.
pub(super) const RESERVED: &str = "kubernetes.azure.com/";
const AKS_ENTRIES: &[&str] = &["kubernetes.azure.com/*"];
/// AKS's on a Spot pool, and the user's on any other.
pub(super) const SPOT_TAINT: &str = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";
const AUTOSCALED: &str = r#"{"auto_scaling_enabled": true, "min_count": 1, "max_count": 5}"#;

pub(super) fn table() -> Table {
    let rows = shared_rows().into_iter().chain(own_rows());
    let rows: Vec<_> = rows.map(|row| row.via(&PUT)).collect();
    Table::camel_case(rows).omitted_is_default()
}

/// Those that `default_node_pool` lacks.
fn own_rows() -> Vec<Row> {
    let outbound_nat = usually_on("outbound_nat_enabled", "Translate the pods' addresses.")
        .codec(Codec::INVERTED)
        .at("disableOutboundNat");
    vec![
        output("id", "Its resource id.").by_hand(),
        string("kubernetes_cluster_id", "Its cluster's resource id.")
            .equality(Equality::IgnoreCase)
            .required()
            .replaces()
            .in_path(),
        usually_first(
            "mode",
            "Whether it hosts the system's pods.",
            &["User", "System"],
        ),
        string_set(
            "node_taints",
            "Its nodes' taints, each as `key=value:Effect`.",
        )
        .clears()
        .vendor_entries(AKS_ENTRIES)
        .removable_entries(&[SPOT_TAINT])
        .json_samples(
            r#"["tier=web:PreferNoSchedule", "gpu=yes:PreferNoSchedule"]"#,
            r#"["tier=db:PreferNoSchedule"]"#,
        ),
        usually_first("os_type", "The operating system.", &["Linux", "Windows"]).replaces(),
        block(
            "windows_profile",
            "Settings for Windows nodes.",
            [outbound_nat],
        )
        .replaces(),
        usually_first(
            "priority",
            "Whether Azure may take its machines back.",
            &["Regular", "Spot"],
        )
        .replaces()
        .at("scaleSetPriority"),
        choice(
            "eviction_policy",
            "What becomes of a Spot machine then.",
            &["Delete", "Deallocate"],
        )
        .omitted_is_unmanaged()
        .replaces()
        .at("scaleSetEvictionPolicy"),
        number(
            "spot_max_price",
            "The most to pay for an hour in US dollars, or -1 for the usual price.",
        )
        .absent(-1)
        .equality(Equality::Float32)
        .replaces(),
        output("node_image_version", "The image that its nodes run."),
        provisioning::row(),
    ]
}

pub(super) fn shared_rows() -> Vec<Row> {
    let mut rows = vec![
        string(
            "name",
            "A lower-case letter, then letters and digits: at most 12, or 6 on Windows.",
        )
        .required()
        .replaces(),
        text(
            "temporary_name_for_rotation",
            "Accepted for Terraform's sake; trueup names a successor itself.",
        )
        .local(),
        integer(
            "node_count",
            "How many nodes it has. The autoscaler owns this while it is on.",
        )
        .computed()
        .between(0, 1000)
        .samples(2, 3)
        .at("count"),
        boolean(AUTOSCALER, "Let the autoscaler size it.")
            .sample_context(r#"{"min_count": 1, "max_count": 5}"#)
            .at("enableAutoScaling"),
        integer("min_count", "The autoscaler's least.")
            .between(0, 1000)
            .unused_unless(AUTOSCALER)
            .samples(2, 3)
            .sample_context(AUTOSCALED),
        integer("max_count", "The autoscaler's most.")
            .between(0, 1000)
            .unused_unless(AUTOSCALER)
            .samples(7, 9)
            .sample_context(AUTOSCALED),
        usually_first(
            "scale_down_mode",
            "What becomes of a node that is not needed.",
            &["Delete", "Deallocate"],
        ),
        string_map("node_labels", "Its nodes' labels.")
            .computed()
            .clears()
            .vendor_entries(AKS_ENTRIES)
            .json_samples(
                r#"{"role": "front", "stage": "test"}"#,
                r#"{"role": "back"}"#,
            ),
        tags(),
        text(
            "orchestrator_version",
            "Its nodes' Kubernetes version, with or without the patch.",
        )
        .computed()
        .equality(Equality::Version)
        .rolls_nodes()
        .affects(&["node_image_version"])
        .samples("1.32.7", "1.32.9")
        .read_at("currentOrchestratorVersion"),
        text(
            "os_sku",
            "The node image. Any change but one among Ubuntu and AzureLinux replaces the pool.",
        )
        .computed()
        .rolls_nodes()
        .affects(&["node_image_version"])
        .samples("AzureLinux", "Ubuntu2204")
        .at("osSKU"),
        boolean("fips_enabled", "Use an image that meets FIPS 140.")
            .rolls_nodes()
            .affects(&["node_image_version"])
            .at("enableFIPS"),
        upgrade_settings(),
        node_config::network_profile(),
    ];
    rows.extend(machines().into_iter().chain(placement()).map(Row::replaces));
    rows
}

fn machines() -> Vec<Row> {
    let gpu_instances = ["MIG1g", "MIG2g", "MIG3g", "MIG4g", "MIG7g"];
    vec![
        caseless("vm_size", "The machine size.").computed(),
        integer("os_disk_size_gb", "The system disk's size.")
            .computed()
            .unset_if(0)
            .at("osDiskSizeGB"),
        usually_first(
            "os_disk_type",
            "Where the system disk is.",
            &["Managed", "Ephemeral"],
        ),
        choice(
            "kubelet_disk_type",
            "The disk for the kubelet's data.",
            &["OS", "Temporary"],
        )
        .computed(),
        integer("max_pods", "The most pods on a node.")
            .computed()
            .unset_if(0),
        boolean("host_encryption_enabled", "Encrypt disks on the host.")
            .at("enableEncryptionAtHost"),
        boolean("ultra_ssd_enabled", "Allow Ultra disks.").at("enableUltraSSD"),
        caseless("snapshot_id", "The pool snapshot to start from.")
            .at("creationData.sourceResourceId"),
        choice(
            "gpu_instance",
            "How its GPUs are partitioned.",
            &gpu_instances,
        )
        .at("gpuInstanceProfile"),
        choice(
            "gpu_driver",
            "Whether AKS installs the GPU driver.",
            &["Install", "None"],
        )
        .omitted_is_unmanaged()
        .unreported()
        .at("gpuProfile.driver"),
        choice(
            "workload_runtime",
            "What runs its pods.",
            &["OCIContainer", "WasmWasi", "KataVmIsolation"],
        )
        .absent("OCIContainer"),
        node_config::kubelet(),
        node_config::linux(),
    ]
}

fn placement() -> Vec<Row> {
    vec![
        string_set("zones", "Its availability zones.")
            .set_typed()
            .at("availabilityZones"),
        caseless(
            "vnet_subnet_id",
            "Its nodes' subnet; by default the cluster's.",
        )
        .computed()
        .at("vnetSubnetID"),
        caseless("pod_subnet_id", "Its pods' subnet.").at("podSubnetID"),
        boolean("node_public_ip_enabled", "Give each node a public address.")
            .at("enableNodePublicIP"),
        caseless("node_public_ip_prefix_id", "The prefix of those addresses.")
            .at("nodePublicIPPrefixID"),
        caseless("host_group_id", "The dedicated hosts to use.").at("hostGroupID"),
        caseless("capacity_reservation_group_id", "The reservation to use.")
            .at("capacityReservationGroupID"),
        caseless(
            "proximity_placement_group_id",
            "The placement group to join.",
        )
        .at("proximityPlacementGroupID"),
    ]
}

/// AKS fills this in by itself and cannot unset most of it, so what the files leave out stays.
fn upgrade_settings() -> Row {
    let rows = [
        text(
            "max_surge",
            "Extra nodes during an upgrade, as a number or a percentage. Not sent for Spot pools.",
        )
        .omitted_is_unmanaged()
        .absent("0")
        .samples("33%", "2"),
        text(
            "max_unavailable",
            "Nodes that may be down instead. Not sent for Spot pools.",
        )
        .omitted_is_unmanaged()
        .absent("0")
        .samples("25%", "2"),
        integer(
            "drain_timeout_in_minutes",
            "How long AKS waits for a node's pods.",
        )
        .omitted_is_unmanaged()
        .unset_if(0)
        .between(0, 1440)
        .samples(45, 60),
        integer(
            "node_soak_duration_in_minutes",
            "How long it waits after each node.",
        )
        .between(0, 30)
        .samples(5, 15),
        choice(
            "undrainable_node_behavior",
            "What becomes of a node that does not drain.",
            &["Cordon", "Schedule"],
        )
        .omitted_is_unmanaged(),
    ];
    block("upgrade_settings", "How AKS rolls its nodes.", rows).omitted_is_unmanaged()
}

/// What the cluster's data source says of each pool.
pub(crate) fn summary_rows() -> Vec<Row> {
    vec![
        string("name", "Its name."),
        string("type", "What holds its machines."),
        integer("count", "How many nodes it has."),
        boolean(AUTOSCALER, "Whether the autoscaler sizes it.").at("enableAutoScaling"),
        integer("min_count", "The autoscaler's least."),
        integer("max_count", "The autoscaler's most."),
        integer("max_pods", "The most pods on a node."),
        string("vm_size", "The machine size."),
        integer("os_disk_size_gb", "The system disk's size.").at("osDiskSizeGB"),
        string("os_type", "The operating system."),
        string("orchestrator_version", "Its Kubernetes version."),
        string_map("node_labels", "Its nodes' labels."),
        string_list("node_taints", "Its nodes' taints."),
        boolean(
            "node_public_ip_enabled",
            "Whether each node has a public address.",
        )
        .at("enableNodePublicIP"),
        string("node_public_ip_prefix_id", "The prefix of those addresses.")
            .at("nodePublicIPPrefixID"),
        string("vnet_subnet_id", "Its nodes' subnet.").at("vnetSubnetID"),
        string_list("zones", "Its availability zones.").at("availabilityZones"),
        tags(),
        upgrade_settings(),
    ]
}
