//! A cluster's networks, address ranges and dataplane.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Call, Json, Method, Result, Row, Update, Value, Via, json};

use super::calls::{Desired, cluster_update};
use crate::ids::{ClusterId, Location};
use crate::pool;
use crate::rows::*;

static SET_POLICY: Via = Via::new("network policy", Method::Post, ":setNetworkPolicy").order(1);
static CHANGE_POD_RANGES: Via = cluster_update("pod ranges").finish(as_deltas);
static SET_IP_RANGES: Via = cluster_update("ip ranges").finish(|update, call| {
    let location = ClusterId::parse(update.live.value.text("id").unwrap_or_default())?.location;
    let ranges = (call.request.body.as_mut()).and_then(|body| {
        body.pointer_mut("/update/desiredAdditionalIpRangesConfig/additionalIpRangesConfigs")?
            .as_array_mut()
    });
    for range in ranges.into_iter().flatten() {
        qualify_subnetwork(location, range, "subnetwork");
    }
    Ok(())
});

/// The API takes the ranges to add and those to remove, not the list.
fn as_deltas(update: &Update, call: &mut Call) -> Result<()> {
    const NAMES: &str = "ip_allocation_policy.additional_pod_ranges_config.pod_range_names";
    let (now, goal) = (update.live.value.items(NAMES), update.planned.items(NAMES));
    let mut body = json!({});
    for (key, from, except) in [
        ("additionalPodRangesConfig", goal, now),
        ("removedAdditionalPodRangesConfig", now, goal),
    ] {
        let names: Vec<_> = from
            .iter()
            .filter(|name| !except.contains(name))
            .cloned()
            .collect();
        if !names.is_empty() {
            body.put(&format!("update.{key}.podRangeNames"), names);
        }
    }
    call.request.body = Some(body);
    call.repeatable = false;
    Ok(())
}

/// Turns a bare name at `path` into the path that the API wants.
pub(super) fn qualify(object: &mut Value, path: &str, collection: &str) {
    if let Some(name) = object.text(path).filter(|name| !name.contains('/')) {
        object.put(path, format!("{collection}/{name}"));
    }
}

pub(super) fn qualify_subnetwork(location: Location, object: &mut Value, path: &str) {
    let collection = format!(
        "projects/{}/regions/{}/subnetworks",
        location.project,
        location.region()
    );
    qualify(object, path, &collection);
}

pub(super) fn rows() -> Vec<Row> {
    let mut rows = vec![
        reference("network", "Its VPC network.")
            .absent("default")
            .replaces()
            .read_at("networkConfig.network"),
        reference("subnetwork", "Its subnetwork.")
            .computed()
            .replaces()
            .read_at("networkConfig.subnetwork"),
        text(
            "networking_mode",
            "How pods get addresses; `VPC_NATIVE` unless only `cluster_ipv4_cidr` is set.",
        )
        .computed()
        .one_of(&["VPC_NATIVE", "ROUTES"])
        .replaces()
        .by_hand(),
        range(
            "cluster_ipv4_cidr",
            "The pods' addresses, in a routes-based cluster.",
        )
        .replaces(),
        output("services_ipv4_cidr", "The services' addresses."),
        ip_allocation_policy(),
        network_policy(),
        dns_config(),
    ];
    rows.extend(dataplane());
    rows
}

fn ip_allocation_policy() -> Row {
    let pod_ranges = string_set("pod_range_names", "The names of secondary ranges.")
        .required()
        .set_typed()
        .json_samples(r#"["pods-a", "pods-b"]"#, r#"["pods-b", "pods-c"]"#);
    let ip_range = [
        reference("subnetwork", "The subnetwork.").required(),
        string_set("pod_ipv4_range_names", "Its secondary ranges for pods."),
        choice(
            "status",
            "`DRAINING` keeps new pools out of it.",
            "STATUS_UNSPECIFIED",
            &["ACTIVE", "DRAINING"],
        )
        .absent("ACTIVE"),
    ];
    let tier = stated_choice(
        "network_tier",
        "The tier.",
        "NETWORK_TIER_UNSPECIFIED",
        &[
            "NETWORK_TIER_STANDARD",
            "NETWORK_TIER_PREMIUM",
            "NETWORK_TIER_DEFAULT",
        ],
    )
    .absent("NETWORK_TIER_DEFAULT");
    let rows = [
        range(
            "cluster_ipv4_cidr_block",
            "The pods' addresses, or only the range's size.",
        )
        .replaces()
        .conflicts(&["cluster_secondary_range_name"]),
        range(
            "services_ipv4_cidr_block",
            "The services' addresses, or only the range's size.",
        )
        .replaces()
        .conflicts(&["services_secondary_range_name"]),
        text(
            "cluster_secondary_range_name",
            "An existing secondary range for pods.",
        )
        .computed()
        .replaces(),
        text(
            "services_secondary_range_name",
            "An existing secondary range for services.",
        )
        .computed()
        .replaces(),
        pool::pod_cidr_overprovision_config(),
        choice(
            "stack_type",
            "Whether pods get IPv6 addresses too.",
            "STACK_TYPE_UNSPECIFIED",
            &["IPV4_IPV6", "IPV4"],
        )
        .absent("IPV4")
        .desired("/desiredStackType"),
        block(
            "additional_pod_ranges_config",
            "Further ranges for pods.",
            [pod_ranges],
        )
        .clears()
        .after_create()
        .via(&CHANGE_POD_RANGES),
        blocks(
            "additional_ip_ranges_config",
            "Further subnetworks for nodes and pods.",
            ip_range,
        )
        .keyed(&["subnetwork"])
        .clears()
        .json_samples(
            r#"[{"subnetwork": "a", "pod_ipv4_range_names": ["pods"]}]"#,
            r#"[{"subnetwork": "b", "pod_ipv4_range_names": ["pods"]}]"#,
        )
        .at("additionalIpRangesConfigs")
        .updated_at("/desiredAdditionalIpRangesConfig.additionalIpRangesConfigs")
        .after_create()
        .via(&SET_IP_RANGES),
        feature("auto_ipam_config", "Let GKE add ranges as they are needed.")
            .computed()
            .desired("/desiredAutoIpamConfig"),
        block("network_tier_config", "The network service tier.", [tier])
            .computed()
            .desired("/desiredNetworkTierConfig"),
    ];
    block(
        "ip_allocation_policy",
        "The address ranges of a VPC-native cluster.",
        rows,
    )
    .computed()
}

fn network_policy() -> Row {
    const WITH_ADDON: &str = r#"{"addons_config.network_policy_config.disabled": false}"#;
    let rows = [
        enabled().sample_context(WITH_ADDON),
        choice(
            "provider",
            "What enforces them.",
            "PROVIDER_UNSPECIFIED",
            &["CALICO"],
        )
        .sample_context(
            r#"{"network_policy.enabled": true,
                "addons_config.network_policy_config.disabled": false}"#,
        ),
    ];
    block(
        "network_policy",
        "Enforcement of Kubernetes network policies.",
        rows,
    )
    .clears()
    .rolls_nodes()
    .whole()
    .via(&SET_POLICY)
}

fn dns_config() -> Row {
    let rows = [
        choice(
            "cluster_dns",
            "What serves the cluster's DNS.",
            "PROVIDER_UNSPECIFIED",
            &["CLOUD_DNS", "KUBE_DNS", "PLATFORM_DEFAULT"],
        )
        .computed_if(UNDER_AUTOPILOT),
        choice(
            "cluster_dns_scope",
            "Who can resolve its names.",
            "DNS_SCOPE_UNSPECIFIED",
            &["CLUSTER_SCOPE", "VPC_SCOPE"],
        )
        .computed_if(UNDER_AUTOPILOT),
        text("cluster_dns_domain", "The suffix of its names.")
            .computed_if(UNDER_AUTOPILOT)
            .samples("a.example", "b.example"),
        text(
            "additive_vpc_scope_dns_domain",
            "A further suffix that the whole VPC can resolve.",
        )
        .samples("c.example", "d.example"),
    ];
    block("dns_config", "In-cluster DNS.", rows)
        .clears()
        .at("networkConfig.dnsConfig")
        .desired("desiredDnsConfig")
}

fn dataplane() -> [Row; 13] {
    let gateway = stated_choice(
        "channel",
        "The Gateway API's release channel.",
        "CHANNEL_UNSPECIFIED",
        &[
            "CHANNEL_STANDARD",
            "CHANNEL_DISABLED",
            "CHANNEL_EXPERIMENTAL",
        ],
    )
    .absent("CHANNEL_DISABLED");
    [
        choice(
            "datapath_provider",
            "`ADVANCED_DATAPATH` is Dataplane V2.",
            "DATAPATH_PROVIDER_UNSPECIFIED",
            &["LEGACY_DATAPATH", "ADVANCED_DATAPATH"],
        )
        .computed()
        .absent("LEGACY_DATAPATH")
        .replaces()
        .at("networkConfig.datapathProvider"),
        boolean(
            "enable_intranode_visibility",
            "Send traffic between a node's pods through the VPC.",
        )
        .computed()
        .rolls_nodes()
        .at("networkConfig.enableIntraNodeVisibility")
        .desired("desiredIntraNodeVisibilityConfig.enabled"),
        boolean(
            "enable_l4_ilb_subsetting",
            "Subset the backends of internal load balancers. Turning it off replaces the cluster.",
        )
        .computed()
        .samples(false, true)
        .at("networkConfig.enableL4ilbSubsetting")
        .desired("desiredL4ilbSubsettingConfig.enabled"),
        boolean(
            "enable_fqdn_network_policy",
            "Allow network policies by host name. Turning it off replaces the cluster.",
        )
        .samples(false, true)
        .one_way()
        .at("networkConfig.enableFqdnNetworkPolicy")
        .desired("desiredEnableFqdnNetworkPolicy"),
        boolean(
            "enable_cilium_clusterwide_network_policy",
            "Allow Cilium's cluster-wide policies.",
        )
        .at("networkConfig.enableCiliumClusterwideNetworkPolicy")
        .desired("desiredEnableCiliumClusterwideNetworkPolicy"),
        boolean("enable_multi_networking", "Allow pods on several networks.")
            .at("networkConfig.enableMultiNetworking")
            .desired("desiredEnableMultiNetworking"),
        boolean(
            "disable_l4_lb_firewall_reconciliation",
            "Stop GKE making firewall rules for load balancers.",
        )
        .at("networkConfig.disableL4LbFirewallReconciliation")
        .desired("desiredDisableL4LbFirewallReconciliation"),
        choice(
            "in_transit_encryption_config",
            "Encryption of traffic between nodes.",
            "IN_TRANSIT_ENCRYPTION_CONFIG_UNSPECIFIED",
            &[
                "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT",
                "IN_TRANSIT_ENCRYPTION_DISABLED",
            ],
        )
        .absent("IN_TRANSIT_ENCRYPTION_DISABLED")
        .at("networkConfig.inTransitEncryptionConfig")
        .desired("desiredInTransitEncryptionConfig"),
        choice(
            "private_ipv6_google_access",
            "Private IPv6 access to and from Google's services.",
            "PRIVATE_IPV6_GOOGLE_ACCESS_UNSPECIFIED",
            &[
                "PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE",
                "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED",
                "PRIVATE_IPV6_GOOGLE_ACCESS_BIDIRECTIONAL",
            ],
        )
        .computed()
        .absent("PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED")
        .at("networkConfig.privateIpv6GoogleAccess")
        .desired("desiredPrivateIpv6GoogleAccess"),
        block(
            "default_snat_status",
            "Source NAT for pods' traffic.",
            [disabled()],
        )
        .computed()
        .at("networkConfig.defaultSnatStatus")
        .desired("desiredDefaultSnatStatus"),
        block("gateway_api_config", "The Gateway API.", [gateway])
            .computed()
            .at("networkConfig.gatewayApiConfig")
            .desired("desiredGatewayApiConfig"),
        feature(
            "service_external_ips_config",
            "Services with `externalIPs`.",
        )
        .computed()
        .at("networkConfig.serviceExternalIpsConfig")
        .desired("desiredServiceExternalIpsConfig"),
        pool::network_performance_config()
            .at("networkConfig.networkPerformanceConfig")
            .desired("desiredNetworkPerformanceConfig"),
    ]
}
