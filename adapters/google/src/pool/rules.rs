//! A pool's settings that do not go together.

use trueup_adapter_sdk::{Json, Value, Verdict};

use crate::node_config::has_sandbox_marks;
use crate::rules::{Rule, Subject, enforce};

const SWAP: &str = "node_config.linux_node_config.swap_config";
const RESERVATION: &str = "node_config.reservation_affinity.consume_reservation_type";
const STRATEGY: &str = "upgrade_settings.strategy";
const QUEUED: &str = "queued_provisioning.enabled";

/// GKE uses these itself to start a node.
const RESERVED_METADATA: [&str; 19] = [
    "cluster-location",
    "cluster-name",
    "cluster-uid",
    "common-psm1",
    "configure-sh",
    "containerd-configure-sh",
    "disable-address-manager",
    "enable-os-login",
    "gci-ensure-gke-docker",
    "gci-metrics-enabled",
    "gci-update-strategy",
    "install-ssh-psm1",
    "instance-template",
    "k8s-node-setup-psm1",
    "kube-env",
    "startup-script",
    "user-data",
    "user-profile-psm1",
    "windows-startup-script-ps1",
];

/// About what the files declare.
const DECLARED: &[Rule] = &[
    Rule {
        fields: &["autoscaling"],
        is_broken: |pool| {
            let has = |name: &str| pool["autoscaling"][name].as_i64() > Some(0);
            let lacks = |name: &str| pool["autoscaling"][name].is_null();
            (has("min_node_count") && lacks("max_node_count"))
                || (has("total_min_node_count") && lacks("total_max_node_count"))
        },
        message: "a minimum needs its maximum: add max_node_count or total_max_node_count",
    },
    Rule {
        fields: &["upgrade_settings"],
        is_broken: |pool| surges_without_surge_strategy(&pool["upgrade_settings"]),
        message: "max_surge and max_unavailable can only be used with the strategy SURGE",
    },
    Rule {
        fields: &[SWAP],
        is_broken: |pool| {
            let mut members = pool.at(SWAP).as_object().into_iter().flatten();
            !pool.at(SWAP).flag("enabled") && members.any(|(name, _)| name != "enabled")
        },
        message: "swap_config takes no other setting unless it has enabled = true",
    },
];

/// About the pool as it will be.
const OUTCOME: &[Rule] = &[
    Rule {
        fields: &[QUEUED, RESERVATION],
        is_broken: |pool| pool.flag(QUEUED) && pool.at(RESERVATION) != "NO_RESERVATION",
        message: "queued_provisioning needs a reservation_affinity with consume_reservation_type = \"NO_RESERVATION\"",
    },
    Rule {
        fields: &[
            "node_config.labels",
            "node_config.taint",
            "node_config.sandbox_config",
        ],
        is_broken: |pool| {
            let config = &pool["node_config"];
            has_sandbox_marks(config) && config.text("sandbox_config.type").is_none()
        },
        message: "labels and taints under sandbox.gke.io are GKE's own: it adds them to a pool with a sandbox_config",
    },
];

pub(crate) fn surges_without_surge_strategy(settings: &Value) -> bool {
    let surges = ["max_surge", "max_unavailable"].map(|name| settings[name].as_i64() > Some(0));
    surges.contains(&true) && settings.text("strategy").is_some_and(|it| it != "SURGE")
}

pub(super) fn check(pool: Subject, verdict: &mut Verdict) {
    let declared = pool.declared();
    enforce(DECLARED, pool, &declared.value, verdict);
    enforce(OUTCOME, pool, pool.outcome(), verdict);

    const METADATA: &str = "node_config.metadata";
    let keys = declared
        .value
        .at(METADATA)
        .as_object()
        .into_iter()
        .flatten();
    for (key, _) in keys.filter(|(key, _)| RESERVED_METADATA.contains(&key.as_str())) {
        if pool.changes(METADATA) {
            verdict.refuse(METADATA, format!("the metadata key {key:?} is GKE's own"));
        }
    }

    const BLUE_GREEN: &str = "upgrade_settings.blue_green_settings";
    if declared.known(BLUE_GREEN).is_some()
        && pool.changes(BLUE_GREEN)
        && declared.is_known(STRATEGY)
        && pool.outcome().at(STRATEGY) != "BLUE_GREEN"
    {
        let message = "blue_green_settings has no effect unless the strategy is BLUE_GREEN";
        verdict.warn(BLUE_GREEN, message);
    }
    if let Subject::New(declared) = pool {
        check_start(&declared.value, verdict);
    }
}

fn check_start(pool: &Value, verdict: &mut Verdict) {
    let least = pool.at("autoscaling.min_node_count").as_i64().unwrap_or(0);
    if let Some(initial) = pool["initial_node_count"].as_i64()
        && initial < least
        && pool["node_count"].is_null()
    {
        let message = format!(
            "the pool starts below its min_node_count, and the autoscaler adds nodes only for pods \
             that wait; leave initial_node_count out to start at {least}"
        );
        verdict.warn("initial_node_count", message);
    }
}
