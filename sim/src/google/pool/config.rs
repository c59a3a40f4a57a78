//! A pool's `NodeConfig`: its defaults, the entries that GKE adds, and its limits.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::google::catalogue::{self, DEFAULT_IMAGE_TYPE, DISK_TYPES};
use crate::google::error::{Result, require};
use crate::google::names::check_name;
use crate::json::Fields;

const SMALLEST_DISK_GB: i64 = 12;
const SANDBOX: &str = "sandbox.gke.io/runtime";

/// Each disk field and its duplicate.
const DISK_FIELDS: [(&str, &str); 2] = [
    ("diskType", "bootDisk.diskType"),
    ("diskSizeGb", "bootDisk.sizeGb"),
];

pub(super) fn add_defaults(config: &mut Value, cluster: &Value) -> Result<()> {
    let request = config.clone();
    check_reserved_entries(&request)?;
    set_disk(config, &request)?;
    config.or_set("machineType", "e2-medium");
    config.or_set("imageType", DEFAULT_IMAGE_TYPE);
    let has_only_hyperdisk = ["n4", "c4", "m4", "a4"]
        .iter()
        .any(|family| config.text("machineType").starts_with(family));
    let usual = if has_only_hyperdisk {
        "hyperdisk"
    } else {
        "pd"
    };
    config.or_set("diskType", format!("{usual}-balanced"));
    if config.number("diskSizeGb") == 0 {
        config.set("diskSizeGb", 100);
    }
    config.or_set("serviceAccount", "default");
    config.or_set("metadata.disable-legacy-endpoints", "true");
    config.or_set(
        "shieldedInstanceConfig",
        json!({ "enableIntegrityMonitoring": true }),
    );
    config.set("effectiveCgroupMode", "EFFECTIVE_CGROUP_MODE_V2");
    if cluster.has("workloadIdentityConfig.workloadPool") {
        config.or_set("workloadMetadataConfig.mode", "GKE_METADATA");
    }
    config.set("oauthScopes", scopes(config.texts("oauthScopes"), cluster));
    config.or_set("windowsNodeConfig", json!({}));
    config.or_set("kubeletConfig.insecureKubeletReadonlyPortEnabled", false);
    if config.flag("confidentialNodes.enabled") {
        config.or_set("confidentialNodes.confidentialInstanceType", "SEV");
    }
    let has_fast_disk =
        config.has("ephemeralStorageLocalSsdConfig") || config.text("diskType") == "pd-ssd";
    config.or_set(
        "kubeletConfig.maxParallelImagePulls",
        if has_fast_disk { 3 } else { 2 },
    );
    Ok(())
}

/// These are added once: a later write that leaves them out removes them.
pub(super) fn add_taints(config: &mut Value, other_pools: &[Value], is_queued: bool) {
    let has_gpus = |config: &Value| !config.list("accelerators").is_empty();
    // Without another pool, the system's own pods would have nowhere to run.
    let has_plain_pool = (other_pools.iter())
        .any(|pool| !has_gpus(pool.at("config")) && pool.text("status") != "STOPPING");
    let arm = ["t2a-", "c4a-", "n4a-"]
        .iter()
        .any(|family| config.text("machineType").starts_with(family));
    let own_taints = [
        (
            has_gpus(config) && has_plain_pool,
            "nvidia.com/gpu",
            "present",
        ),
        (arm, "kubernetes.io/arch", "arm64"),
        (is_queued, "cloud.google.com/gke-queued", "true"),
    ];
    for (applies, key, value) in own_taints {
        if applies {
            add_taint(config, key, value);
        }
    }
}

fn add_taint(config: &mut Value, key: &str, value: &str) {
    let mut taints = config.list("taints").to_vec();
    if !taints.iter().any(|taint| taint.text("key") == key) {
        taints.push(json!({ "key": key, "value": value, "effect": "NO_SCHEDULE" }));
    }
    config.set("taints", taints);
}

/// For the part of a request that holds `labels` or `taints`.
pub(super) fn check_reserved_entries(request: &Value) -> Result<()> {
    require(
        request["labels"][SANDBOX].is_null(),
        format!("Node label \"{SANDBOX}\" is reserved for gke sandbox."),
    )?;
    require(
        (request.list("taints").iter()).all(|taint| taint.text("key") != SANDBOX),
        format!(
            "Node taints with key \"{SANDBOX}\" are managed by GKE and must not be manually specified."
        ),
    )
}

/// With none asked for, the usual ones. Logging and monitoring bring theirs, unless another covers
/// them.
pub(crate) fn scopes(mut scopes: Vec<String>, cluster: &Value) -> Vec<String> {
    let url = |scope: &str| format!("https://www.googleapis.com/auth/{scope}");
    if scopes.is_empty() {
        let usual = [
            "devstorage.read_only",
            "logging.write",
            "monitoring",
            "service.management.readonly",
            "servicecontrol",
            "trace.append",
        ];
        return usual.map(url).into();
    }
    let needs = [
        ("loggingService", "logging.write", "logging.admin"),
        ("monitoringService", "monitoring", "monitoring.write"),
    ];
    for (service, scope, other) in needs {
        let covered = [scope, other, "cloud-platform"]
            .iter()
            .any(|scope| scopes.contains(&url(scope)));
        if !covered && cluster.text(service) != "none" {
            scopes.push(url(scope));
        }
    }
    scopes
}

fn is_sandboxed(config: &Value) -> bool {
    config.text("sandboxConfig.type") == "GVISOR"
}

/// Takes the disk's type and size from whichever spelling `request` has; both must agree.
pub(super) fn set_disk(config: &mut Value, request: &Value) -> Result<()> {
    for (plain, nested) in DISK_FIELDS {
        let spelt = |path| match request.number(path) {
            0 => Some(Value::from(request.text(path))).filter(|text| text != "" && text != "0"),
            size => Some(size.into()),
        };
        let (first, second) = (spelt(plain), spelt(nested));
        require(
            first.is_none() || second.is_none() || first == second,
            format!("{plain} and {nested} must agree."),
        )?;
        if let Some(value) = first.or(second) {
            config.set(plain, value);
        }
    }
    if request.has("bootDisk") {
        config.set("bootDisk", request.at("bootDisk").clone());
    }
    Ok(())
}

/// Checks a configuration after any change, and rewrites it as the server would return it.
pub(super) fn settle(config: &mut Value) -> Result<()> {
    config.set("imageType", config.text("imageType").to_uppercase());
    check(config)?;
    config.set("bootDisk.diskType", config.text("diskType").to_owned());
    config.set("bootDisk.sizeGb", config.number("diskSizeGb").to_string());
    if is_sandboxed(config) {
        config.overlay("labels", &json!({ SANDBOX: "gvisor" }));
        add_taint(config, SANDBOX, "gvisor");
    }
    for set in [
        "tags",
        "taints",
        "oauthScopes",
        "reservationAffinity.values",
    ] {
        config.sort_set(set);
    }

    let model = if config.flag("spot") || config.flag("preemptible") {
        "spot"
    } else {
        "on-demand"
    };
    config.set(
        "resourceLabels.goog-gke-node-pool-provisioning-model",
        model,
    );
    if let Some(first) = config.list("accelerators").first() {
        config.set(
            "resourceLabels.goog-gke-accelerator-type",
            first.text("acceleratorType").to_owned(),
        );
    }
    for accelerator in config
        .slot("accelerators")
        .as_array_mut()
        .into_iter()
        .flatten()
    {
        accelerator.or_set(
            "gpuDriverInstallationConfig",
            json!({ "gpuDriverVersion": "DEFAULT" }),
        );
    }
    Ok(())
}

fn check(config: &Value) -> Result<()> {
    let (machine, disk) = (config.text("machineType"), config.text("diskType"));
    require(
        catalogue::is_machine_type(machine),
        format!("Invalid machine type \"{machine}\"."),
    )?;
    require(
        DISK_TYPES.contains(&disk),
        format!("Invalid disk type \"{disk}\"."),
    )?;
    require(
        config.number("diskSizeGb") >= SMALLEST_DISK_GB,
        format!("The boot disk must be at least {SMALLEST_DISK_GB} GB."),
    )?;
    require(
        !(config.flag("spot") && config.flag("preemptible")),
        "Spot and preemptible are mutually exclusive.",
    )?;
    config
        .texts("tags")
        .iter()
        .try_for_each(|tag| check_name("Network tag", tag, 63))?;

    let mut taints = BTreeSet::new();
    for taint in config.list("taints") {
        let (key, effect) = (taint.text("key"), taint.text("effect"));
        require(
            !key.is_empty() && !matches!(effect, "" | "EFFECT_UNSPECIFIED"),
            "A taint needs a key and an effect.",
        )?;
        require(
            taints.insert((key, effect)),
            format!("Found more than one taint with key {key} and effect {effect}."),
        )?;
    }
    let swap = config.at("linuxNodeConfig.swapConfig");
    let mut swap_fields = swap.as_object().into_iter().flatten();
    require(
        swap.flag("enabled") || swap_fields.all(|(key, value)| key == "enabled" || value.is_null()),
        "Swap is disabled, no other swapConfig fields can be set.",
    )?;
    let manager_tags = config
        .at("resourceManagerTags.tags")
        .as_object()
        .map_or(0, |tags| tags.len());
    require(
        manager_tags <= 5,
        "At most 5 resource manager tags can be attached.",
    )?;
    require(
        matches!(
            config.text("kubeletConfig.cpuManagerPolicy"),
            "" | "none" | "static"
        ),
        "cpu_manager_policy must be \"none\" or \"static\".",
    )?;
    require(
        matches!(
            config.number("kubeletConfig.podPidsLimit"),
            0 | 1024..4_194_304
        ),
        "pod_pids_limit must be at least 1024 and less than 4194304.",
    )
}
