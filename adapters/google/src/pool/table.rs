use trueup_adapter_sdk::manifest::{Equality, Kind};
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Row, Table};

use super::calls::{
    PUT, SET_AUTOSCALING, SET_MANAGEMENT, SET_NETWORK, SET_SIZE, SET_UPGRADE_SETTINGS, SET_ZONES,
};
use super::groups::ZONE_COUNTS;
use crate::ids::ClusterId;
use crate::node_config::node_config;
use crate::rows::*;
use crate::versions::{DEFAULT, LATEST};

const GROUPS: &[&str] = &["instance_group_urls", "managed_instance_group_urls"];

pub(super) fn table() -> Table {
    let as_id =
        |cluster: &str| ClusterId::parse(cluster).map_or(cluster.into(), |id| id.to_string());
    let mut rows = vec![
        output("id", "Its path in the API.").by_hand(),
        string(
            "cluster",
            "The cluster's name, or its id, which then gives the project and location.",
        )
        .required()
        .equality(Equality::PathSuffix)
        .spelled(as_id)
        .replaces()
        .in_path(),
        text(
            "project",
            "The cluster's project; by default the provider's.",
        )
        .computed()
        .replaces()
        .in_path(),
        text(
            "location",
            "The cluster's zone or region; by default the provider's.",
        )
        .computed()
        .replaces()
        .in_path(),
    ];
    rows.extend(own_rows());
    rows.extend([deletion_policy(), operation()]);
    Table::camel_case(rows)
        .omitted_is_default()
        .unsupported(&["ignore_node_count_changes", "maintenance_policy"])
}

/// What a pool's resource shares with a `node_pool` block in a cluster.
pub(crate) fn own_rows() -> Vec<Row> {
    let management = [
        boolean("auto_repair", "Repair unhealthy nodes."),
        boolean(
            "auto_upgrade",
            "Keep the nodes' version up with the control plane's. It must be on in a release channel.",
        )
        // The sample cluster is in a channel.
        .with(|field| field.samples = vec![true.into()]),
    ];
    let drain = [boolean(
        "respect_pdb_during_node_pool_deletion",
        "Honour disruption budgets when the pool is deleted.",
    )];
    let placement = [
        choice(
            "type",
            "`COMPACT` places nodes close together.",
            "TYPE_UNSPECIFIED",
            &["COMPACT"],
        ),
        text("policy_name", "A resource policy of your own."),
        text("tpu_topology", "The shape of a TPU slice, such as `2x2x2`."),
    ];
    vec![
        text(
            "name",
            "Up to 40 lower-case letters, digits and hyphens. Invented if unset.",
        )
        .computed()
        .replaces(),
        text("name_prefix", "The start of an invented name.")
            .conflicts(&["name"])
            .create_only()
            .in_path(),
        integer(
            "initial_node_count",
            "Nodes in each zone at creation; by default the autoscaler's minimum.",
        )
        .computed()
        .at_least(0)
        .create_only(),
        autoscaling(),
        node_config("The nodes' machines and software.")
            .read_at("config")
            .created_at("config"),
        integer(
            "node_count",
            "Nodes in each zone. While `autoscaling` is on, it owns the count.",
        )
        .computed()
        .at_least(0)
        .samples(2, 3)
        .on_demand()
        .affects(&[ZONE_COUNTS])
        .unread()
        .created_at("initialNodeCount")
        .via(&SET_SIZE),
        block(
            "management",
            "Automatic upkeep.",
            management.map(|row| row.default(true).always()),
        )
        .computed()
        .via(&SET_MANAGEMENT),
        text(
            "version",
            "The nodes' version: `1.32`, a longer one, `latest`, or `-` for the control plane's.",
        )
        .computed()
        .equality(Equality::Version)
        // Only seen while the cluster has yet to be made, and the alias cannot be resolved.
        .with(|field| field.wildcards = vec![LATEST.into(), DEFAULT.into()])
        .rolls_nodes()
        .samples("1.31", "1.32")
        .affects(GROUPS)
        .updated_at("nodeVersion")
        .via(&PUT),
        string_set(
            "node_locations",
            "The nodes' zones; by default the cluster's.",
        )
        .computed()
        .set_typed()
        .unset_if(Vec::<String>::new())
        .json_samples(
            r#"["us-central1-a", "us-central1-b"]"#,
            r#"["us-central1-a", "us-central1-c"]"#,
        )
        .affects(&[GROUPS, &[ZONE_COUNTS]].concat())
        .at("locations")
        .via(&SET_ZONES),
        upgrade_settings(Upgraded::Pool)
            .whole()
            .via(&SET_UPGRADE_SETTINGS),
        network_config(),
        block("node_drain_config", "How nodes are drained.", drain)
            .computed()
            .whole()
            .via(&PUT),
        int64("max_pods_per_node", "The most pods on a node.")
            .computed()
            .replaces()
            .at("maxPodsConstraint.maxPodsPerNode"),
        block(
            "placement_policy",
            "Where nodes are placed within a zone.",
            placement,
        )
        .replaces(),
        feature(
            "queued_provisioning",
            "Get nodes through provisioning requests.",
        )
        .replaces(),
        string_map(
            ZONE_COUNTS,
            "The nodes in each zone. Terraform has only their mean, as `node_count`.",
        )
        .with(|field| field.kind = Kind::Map(Box::new(Kind::Integer)))
        .output()
        .on_demand()
        .by_hand(),
        string_list(
            "instance_group_urls",
            "The managers of its instance groups.",
        )
        .output(),
        string_list("managed_instance_group_urls", "Its instance groups.")
            .output()
            .on_demand()
            .by_hand(),
    ]
}

fn autoscaling() -> Row {
    const WITH_MAXIMUM: &str = r#"{"autoscaling.max_node_count": 5}"#;
    let bound = |name, doc| integer(name, doc).at_least(0);
    let rows = [
        bound("min_node_count", "The fewest nodes in each zone.")
            .samples(1, 0)
            .sample_context(WITH_MAXIMUM),
        bound("max_node_count", "The most nodes in each zone.").samples(4, 6),
        bound(
            "total_min_node_count",
            "The fewest nodes in all zones together.",
        )
        .samples(1, 0)
        .sample_context(r#"{"autoscaling.total_max_node_count": 9}"#),
        bound(
            "total_max_node_count",
            "The most nodes in all zones together.",
        )
        .samples(6, 9),
        choice(
            "location_policy",
            "How new nodes are spread over zones.",
            "LOCATION_POLICY_UNSPECIFIED",
            &["ANY", "BALANCED"],
        )
        .computed()
        .releases()
        .sample_context(WITH_MAXIMUM),
    ];
    block(
        "autoscaling",
        "Turns the cluster autoscaler on for this pool.",
        rows,
    )
    .switched_by("enabled")
    .whole()
    .clears()
    .cleared_as(r#"{"enabled": false}"#)
    .via(&SET_AUTOSCALING)
}

/// Whose `upgrade_settings` they are. The provider's two schemas differ in what is Computed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Upgraded {
    Pool,
    AutoProvisioned,
}

pub(crate) fn upgrade_settings(subject: Upgraded) -> Row {
    let computed_for = |only, row: Row| if subject == only { row.computed() } else { row };
    let rollout = [
        integer("batch_node_count", "Nodes drained at a time.")
            .computed()
            .samples(1, 2),
        number(
            "batch_percentage",
            "The share of nodes drained at a time, from 0 to 1.",
        )
        .computed()
        .equality(Equality::Float32)
        .samples(0.2, 0.5),
        computed_for(
            Upgraded::Pool,
            duration("batch_soak_duration", "The pause after each batch.")
                .absent("0s")
                .samples("10s", "20s"),
        ),
    ];
    let blue_green = [
        duration(
            "node_pool_soak_duration",
            "How long the old nodes are kept.",
        )
        .computed()
        .samples("600s", "1200s"),
        block(
            "standard_rollout_policy",
            "How the old nodes are drained.",
            rollout,
        )
        .computed(),
    ];
    let strategy = choice(
        "strategy",
        "How nodes are replaced.",
        "NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED",
        &["BLUE_GREEN", "SURGE", "SHORT_LIVED"],
    )
    .absent("SURGE")
    .clears();
    let rows = [
        match subject {
            // GKE gives these pools `SHORT_LIVED`, which exists for them alone.
            Upgraded::Pool => {
                strategy.computed_if(&["queued_provisioning.enabled", "node_config.flex_start"])
            }
            Upgraded::AutoProvisioned => strategy.computed(),
        },
        computed_for(
            Upgraded::Pool,
            integer("max_surge", "Extra nodes during a surge upgrade."),
        )
        .at_least(0)
        .samples(2, 3),
        computed_for(
            Upgraded::Pool,
            integer("max_unavailable", "Nodes that may be down during one."),
        )
        .at_least(0)
        .samples(1, 2),
        block("blue_green_settings", "For `BLUE_GREEN`.", blue_green).computed(),
    ];
    block("upgrade_settings", "How nodes are rolled.", rows).computed()
}

fn network_config() -> Row {
    let node_network = [
        reference("network", "The VPC network.").computed(),
        reference("subnetwork", "Its subnetwork.").computed(),
    ];
    let pod_network = [
        reference("subnetwork", "The subnetwork."),
        text("secondary_pod_range", "Its secondary range for pods."),
        int64("max_pods_per_node", "The most pods on a node that use it.")
            .computed()
            .at("maxPodsPerNode.maxPodsPerNode"),
    ];
    let rows = [
        boolean(
            "enable_private_nodes",
            "Give the nodes no public addresses.",
        )
        .computed()
        .rolls_nodes(),
        network_performance_config().rolls_nodes(),
        boolean(
            "create_pod_range",
            "Make a range for its pods, unless another pool has the one that is named.",
        )
        .create_only()
        .unread(),
        text("pod_range", "The name of the secondary range for pods.")
            .computed()
            .replaces(),
        range(
            "pod_ipv4_cidr_block",
            "That range's addresses, or only its size.",
        )
        .replaces(),
        reference("subnetwork", "The nodes' subnetwork.")
            .computed()
            .replaces(),
        text(
            "accelerator_network_profile",
            "The network profile for accelerators.",
        )
        .replaces(),
        blocks(
            "additional_node_network_configs",
            "Further interfaces of each node.",
            node_network,
        )
        .computed_if(&["network_config.accelerator_network_profile"])
        .replaces(),
        blocks(
            "additional_pod_network_configs",
            "Further networks for pods.",
            pod_network,
        )
        .replaces(),
        pod_cidr_overprovision_config(),
    ];
    block("network_config", "The pool's networking.", rows)
        .computed()
        .updated_at("nodeNetworkConfig")
        .via(&SET_NETWORK)
}

pub(crate) fn network_performance_config() -> Row {
    let tier = string(
        "total_egress_bandwidth_tier",
        "`TIER_1` raises the nodes' egress bandwidth.",
    )
    .required()
    .one_of(&["TIER_1", "TIER_UNSPECIFIED"])
    .absent("TIER_UNSPECIFIED");
    block("network_performance_config", "Network bandwidth.", [tier]).clears()
}

pub(crate) fn pod_cidr_overprovision_config() -> Row {
    let doc = "Giving each node twice the pod addresses that it needs.";
    block(
        "pod_cidr_overprovision_config",
        doc,
        [disabled().at("disable")],
    )
    .computed()
    .replaces()
}
