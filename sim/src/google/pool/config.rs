//! A pool's `NodeConfig`: its defaults, the entries that GKE adds, and its limits.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::google::catalogue::{self, DEFAULT_IMAGE_TYPE, DISK_TYPES, IMAGE_TYPES};
use crate::google::error::{Result, require};
use crate::google::names::check_name;
use crate::json::Fields;

const SMALLEST_DISK_GB: i64 = 12;

/// Each disk field and its duplicate.
const DISK_FIELDS: [(&str, &str); 2] = [
    ("diskType", "bootDisk.diskType"),
    ("diskSizeGb", "bootDisk.sizeGb"),
];

pub(super) fn add_defaults(config: &mut Value, cluster: &Value) -> Result<()> {
    let request = config.clone();
    set_disk(config, &request)?;
    config.or_set("machineType", "e2-medium");
    config.or_set("imageType", DEFAULT_IMAGE_TYPE);
    config.or_set("diskType", "pd-balanced");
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

    // Added once: a later write that leaves them out removes them.
    let arm = ["t2a-", "c4a-", "n4a-"]
        .iter()
        .any(|family| config.text("machineType").starts_with(family));
    let own_taints = [
        (
            !config.list("accelerators").is_empty(),
            "nvidia.com/gpu",
            "present",
        ),
        (is_sandboxed(config), "sandbox.gke.io/runtime", "gvisor"),
        (arm, "kubernetes.io/arch", "arm64"),
    ];
    let mut taints = config.list("taints").to_vec();
    for (applies, key, value) in own_taints {
        if applies && !taints.iter().any(|taint| taint.text("key") == key) {
            taints.push(json!({ "key": key, "value": value, "effect": "NO_SCHEDULE" }));
        }
    }
    config.set("taints", taints);
    Ok(())
}

/// Logging and monitoring bring their scopes, unless a wider one covers them.
fn scopes(mut scopes: Vec<String>, cluster: &Value) -> Vec<String> {
    let url = |scope: &str| format!("https://www.googleapis.com/auth/{scope}");
    let needs = [
        ("loggingService", "logging.write", "logging.admin"),
        ("monitoringService", "monitoring.write", "monitoring"),
    ];
    for (service, scope, wider) in needs {
        let covered = [scope, wider, "cloud-platform"]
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
    if config.text("kubeletConfig.cpuManagerPolicy") == "none" {
        config.pull("kubeletConfig.cpuManagerPolicy");
    }
    if config.text("loggingConfig.variantConfig.variant") == "DEFAULT" {
        config.pull("loggingConfig");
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
    if is_sandboxed(config) {
        config.overlay("labels", &json!({ "sandbox.gke.io/runtime": "gvisor" }));
    }
    Ok(())
}

fn check(config: &Value) -> Result<()> {
    let (machine, image, disk) = (
        config.text("machineType"),
        config.text("imageType"),
        config.text("diskType"),
    );
    require(
        catalogue::is_machine_type(machine),
        format!("Invalid machine type \"{machine}\"."),
    )?;
    require(
        IMAGE_TYPES.contains(&image),
        format!("Unsupported image type \"{image}\"."),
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
