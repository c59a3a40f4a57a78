//! A cluster's settings that do not go together.

use trueup_adapter_sdk::{Json, Value, Verdict, cidr};

use super::access::HAS_IP_ENDPOINTS;
use crate::pool::surges_without_surge_strategy;
use crate::rules::{Rule, Subject, enforce};

const AUTOPILOT: &str = "enable_autopilot";
const PROVISIONING: &str = "cluster_autoscaling.enabled";
const COMPUTE_CLASS: &str = "cluster_autoscaling.default_compute_class_enabled";
const LIMITS: &str = "cluster_autoscaling.resource_limits";
const UPGRADES: &str = "cluster_autoscaling.auto_provisioning_defaults.upgrade_settings";
const AUTO_TAGS: &str = "node_pool_auto_config.network_tags.tags";
const POLICY: &str = "network_policy.enabled";
const NO_POLICY_ADDON: &str = "addons_config.network_policy_config.disabled";
const NETWORKS: &str = "master_authorized_networks_config";
const GOOGLE_ADDRESSES: &str = "master_authorized_networks_config.gcp_public_cidrs_access_enabled";
const PRIVATE_ENDPOINT: &str = "private_cluster_config.enable_private_endpoint";
const CONTROL_PLANE_RANGE: &str = "private_cluster_config.master_ipv4_cidr_block";

/// Each has the one value that Autopilot allows.
const FIXED_BY_AUTOPILOT: [(&str, bool); 4] = [
    (PROVISIONING, true),
    ("enable_intranode_visibility", true),
    ("addons_config.dns_cache_config.enabled", true),
    (NO_POLICY_ADDON, true),
];

/// About what the files declare.
const DECLARED: &[Rule] = &[
    Rule {
        fields: &["logging_service", "logging_config"],
        is_broken: |cluster| service_contradicts_components(cluster, "logging"),
        message: "logging_service and logging_config disagree about whether logging is on; write only logging_config",
    },
    Rule {
        fields: &["monitoring_service", "monitoring_config.enable_components"],
        is_broken: |cluster| service_contradicts_components(cluster, "monitoring"),
        message: "monitoring_service and monitoring_config disagree about whether monitoring is on; write only monitoring_config",
    },
    Rule {
        fields: &[GOOGLE_ADDRESSES, PRIVATE_ENDPOINT, HAS_IP_ENDPOINTS],
        is_broken: |cluster| {
            cluster.flag(GOOGLE_ADDRESSES)
                && cluster.flag(PRIVATE_ENDPOINT)
                && cluster.at(HAS_IP_ENDPOINTS) != false
        },
        message: "gcp_public_cidrs_access_enabled cannot be true together with enable_private_endpoint",
    },
    Rule {
        fields: &[CONTROL_PLANE_RANGE],
        is_broken: |cluster| {
            let range = cluster.text(CONTROL_PLANE_RANGE);
            range.is_some_and(|range| !(cidr::is_valid(range) && range.ends_with("/28")))
        },
        message: "master_ipv4_cidr_block must be a /28, such as 172.16.0.0/28",
    },
    Rule {
        fields: &["master_authorized_networks_config.cidr_blocks"],
        is_broken: |cluster| {
            let blocks = cluster[NETWORKS].items("cidr_blocks").iter();
            let mut ranges = blocks.filter_map(|block| block["cidr_block"].as_str());
            ranges.any(|range| !(cidr::is_valid(range) && range.contains('/')))
        },
        message: "each cidr_block must be a range, such as 192.0.2.0/24 or 192.0.2.7/32",
    },
    Rule {
        fields: &[UPGRADES],
        is_broken: |cluster| surges_without_surge_strategy(cluster.at(UPGRADES)),
        message: "max_surge and max_unavailable can only be used with the strategy SURGE",
    },
];

/// About the cluster as it will be.
const OUTCOME: &[Rule] = &[
    Rule {
        fields: &[POLICY, "datapath_provider"],
        is_broken: |cluster| {
            cluster.flag(POLICY) && cluster["datapath_provider"] == "ADVANCED_DATAPATH"
        },
        message: "network_policy cannot be enabled with ADVANCED_DATAPATH, which enforces policies itself",
    },
    Rule {
        fields: &[POLICY, NO_POLICY_ADDON],
        is_broken: |cluster| cluster.flag(POLICY) && cluster.flag(NO_POLICY_ADDON),
        message: "network_policy needs its add-on: set addons_config.network_policy_config.disabled = false",
    },
    Rule {
        fields: &[PROVISIONING, LIMITS, AUTOPILOT, COMPUTE_CLASS],
        is_broken: |cluster| {
            let limits = cluster.items(LIMITS);
            let has = |kind| limits.iter().any(|limit| limit["resource_type"] == kind);
            let is_exempt = cluster.flag(AUTOPILOT) || cluster.flag(COMPUTE_CLASS);
            cluster.flag(PROVISIONING) && !(is_exempt || has("cpu") && has("memory"))
        },
        message: "auto-provisioning needs resource_limits for both cpu and memory",
    },
];

/// An existing cluster keeps such tags when auto-provisioning is turned off.
const AT_CREATION: &[Rule] = &[Rule {
    fields: &[AUTO_TAGS, AUTOPILOT, PROVISIONING],
    is_broken: |cluster| {
        !(cluster.items(AUTO_TAGS).is_empty()
            || cluster.flag(AUTOPILOT)
            || cluster.flag(PROVISIONING))
    },
    message: "node_pool_auto_config.network_tags needs enable_autopilot or cluster_autoscaling.enabled",
}];

fn service_contradicts_components(cluster: &Value, kind: &str) -> bool {
    let components = cluster.at(&format!("{kind}_config.enable_components"));
    match (
        cluster.text(&format!("{kind}_service")),
        components.as_array(),
    ) {
        (Some(service), Some(components)) => (service == "none") != components.is_empty(),
        _ => false,
    }
}

pub(super) fn check(cluster: Subject, verdict: &mut Verdict) {
    let declared = &cluster.declared().value;
    enforce(DECLARED, cluster, declared, verdict);
    enforce(OUTCOME, cluster, cluster.outcome(), verdict);
    if cluster.outcome().flag(AUTOPILOT) {
        for (path, fixed) in FIXED_BY_AUTOPILOT {
            if declared.at(path) == !fixed && cluster.changes(path) {
                verdict.refuse(path, format!("{path} is always {fixed} under Autopilot"));
            }
        }
    }
    if matches!(cluster, Subject::New(_)) {
        enforce(AT_CREATION, cluster, declared, verdict);
        if declared.at(HAS_IP_ENDPOINTS) == false && !declared[NETWORKS].is_null() {
            let message = format!("{NETWORKS} has no effect, because {HAS_IP_ENDPOINTS} is false");
            verdict.warn(NETWORKS, message);
        }
    }
    const STACK: &str = "ip_allocation_policy.stack_type";
    if declared.at(STACK) == "IPV4_IPV6"
        && cluster.changes(STACK)
        && !cluster.outcome().flag("enable_l4_ilb_subsetting")
    {
        let message = "GKE turns enable_l4_ilb_subsetting on for a dual-stack cluster, even if the files say false";
        verdict.warn(STACK, message);
    }
}
