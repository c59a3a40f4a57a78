//! What is on offer: versions, cluster types, server types and database engines.

use serde_json::{Map, Value, json};

use super::call::{Call, GB, page};
use super::errors::not_found;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};

/// Newest first, one patch for each minor. The real list holds only the newest four or so.
const VERSIONS: &[&str] = &[
    "1.36.1", "1.35.3", "1.34.6", "1.33.10", "1.32.11", "1.31.12", "1.30.14", "1.29.15", "1.28.15",
    "1.27.16", "1.26.15", "1.25.16", "1.24.17", "1.23.17",
];
/// Name, processors, and the GB of memory and of local storage.
const SERVER_TYPES: &[(&str, u64, u64, u64)] = &[
    ("DEV1-S", 2, 2, 20),
    ("DEV1-M", 3, 4, 40),
    ("DEV1-L", 4, 8, 80),
    ("DEV1-XL", 4, 12, 120),
    ("GP1-XS", 4, 16, 150),
    ("GP1-S", 8, 32, 300),
    ("GP1-M", 16, 64, 600),
    ("GP1-L", 32, 128, 600),
    ("PLAY2-PICO", 1, 2, 0),
    ("PLAY2-NANO", 2, 4, 0),
    ("PLAY2-MICRO", 4, 8, 0),
    ("POP2-2C-8G", 2, 8, 0),
    ("POP2-4C-16G", 4, 16, 0),
    ("POP2-8C-32G", 8, 32, 0),
    ("PRO2-XXS", 2, 8, 0),
    ("PRO2-XS", 4, 16, 0),
    ("PRO2-S", 8, 32, 0),
    ("PRO2-M", 16, 64, 0),
    ("PRO2-L", 32, 128, 0),
    ("STARDUST1-S", 1, 1, 10),
];
const LEAST_NODE_MEMORY_GB: u64 = 4;
const CLUSTER_SIZES: &[(&str, u64)] = &[
    ("", 4),
    ("-dedicated-4", 4),
    ("-dedicated-8", 8),
    ("-dedicated-16", 16),
];
/// Name, and the size in GB of its local volume if it has one.
const DATABASE_TYPES: &[(&str, Option<u64>)] = &[
    ("db-dev-s", Some(5)),
    ("db-dev-m", Some(25)),
    ("db-dev-l", Some(40)),
    ("db-dev-xl", Some(60)),
    ("db-gp-xs", Some(75)),
    ("db-gp-s", Some(150)),
    ("db-play2-pico", None),
    ("db-play2-nano", None),
    ("db-pro2-xxs", None),
    ("db-pro2-xs", None),
];
const ENGINES: &[(&str, &[&str])] = &[
    ("MySQL", &["8"]),
    ("PostgreSQL", &["17", "16", "15", "14", "13", "12", "11"]),
];
const DISABLED_ENGINES: &[&str] = &["PostgreSQL-12", "PostgreSQL-11"];

fn versions(cloud: &Cloud) -> Vec<String> {
    cloud.versions("scaleway", VERSIONS, "")
}

/// The newest that the files ask for, or else the newest of all.
pub(super) fn likely_version(cloud: &Cloud) -> String {
    let wanted = cloud
        .expected_versions("scaleway")
        .pop()
        .unwrap_or_default();
    let found = versions(cloud)
        .into_iter()
        .find(|it| it.starts_with(wanted));
    found.unwrap_or_default()
}

pub(super) fn version(cloud: &Cloud, region: &str, name: &str) -> Option<Value> {
    let offered = |field, usual: &[&'static str]| cloud.offered(("scaleway", field), usual);
    versions(cloud).iter().any(|it| it == name).then(|| {
        let mut version = json!({
            "region": region, "name": name, "label": format!("Kubernetes {name}"),
            "available_cnis": offered("cni", &["cilium", "cilium_native", "calico", "kilo", "none"]),
            "available_container_runtimes": offered("container_runtime", &["containerd"]),
            "available_feature_gates": offered("feature_gates", &["HPAScaleToZero", "CPUManagerPolicyAlphaOptions", "ImageVolume"]),
            "available_admission_plugins": offered("admission_plugins", &["AlwaysPullImages", "PodNodeSelector", "PodTolerationRestriction"]),
            "available_kubelet_args": {
                "containerLogMaxFiles": "uint16", "containerLogMaxSize": "quantity",
                "cpuCFSQuota": "bool", "cpuManagerPolicy": "enum:none|static",
                "imageGCHighThresholdPercent": "uint32", "imageGCLowThresholdPercent": "uint32",
                "maxPods": "uint16", "serializeImagePulls": "bool",
            },
            "released_at": "2026-01-19T00:00:00Z", "deprecated_at": "2099-01-19T00:00:00Z",
            "end_of_life_at": "2099-03-19T00:00:00Z",
        });
        for argument in cloud.expected("scaleway", "kubelet_args") {
            version["available_kubelet_args"][argument] = "string".into();
        }
        version
    })
}

pub(super) fn is_newest(version: &str) -> bool {
    VERSIONS[0] == version
}

/// Whether `to` is a higher patch of `from`, or of the next minor.
pub(super) fn is_next_version(from: &str, to: &str) -> bool {
    let parts = |version: &str| -> Vec<u32> { version.split('.').flat_map(str::parse).collect() };
    match (&parts(from)[..], &parts(to)[..]) {
        ([_, minor, patch], [_, to_minor, to_patch]) => {
            *to_minor == minor + 1 || (to_minor == minor && to_patch > patch)
        }
        _ => false,
    }
}

pub(super) fn list_versions(call: &Call) -> Reply {
    let versions: Vec<_> = versions(call.cloud)
        .iter()
        .map(|name| version(call.cloud, call.region, name))
        .collect();
    Reply::ok(&json!({ "versions": versions }))
}

pub(super) fn get_version(call: &Call, name: &str) -> Outcome {
    let found = version(call.cloud, call.region, name).ok_or_else(|| not_found("version", name))?;
    Ok(Reply::ok(&found))
}

pub(super) fn cluster_types() -> Vec<Value> {
    let of_family = |family: &'static str| {
        CLUSTER_SIZES.iter().map(move |(size, memory)| {
            let dedicated = !size.is_empty();
            json!({
                "name": format!("{family}{size}"), "availability": "available",
                "max_nodes": if dedicated { 500 } else { 150 }, "commitment_delay": "0s",
                "sla": if dedicated { 99.5 } else { 0.0 }, "memory": memory * GB,
                "resiliency": if dedicated { "high_availability" } else { "standard" },
                "dedicated": dedicated, "audit_logs_supported": dedicated,
            })
        })
    };
    of_family("kapsule")
        .chain(of_family("multicloud"))
        .collect()
}

/// Those that only the files know of have room for anything.
fn all_server_types(cloud: &Cloud) -> Vec<(String, u64, u64, u64)> {
    let usual = SERVER_TYPES.iter();
    let mut all: Vec<_> = usual
        .map(|&(name, cpus, memory, local)| (name.to_owned(), cpus, memory, local))
        .collect();
    for name in cloud.expected("scaleway", "node_type") {
        let name = name.to_uppercase().replace('_', "-");
        if name != "EXTERNAL" && all.iter().all(|(known, ..)| *known != name) {
            all.push((name, 8, 32, 600));
        }
    }
    all
}

/// A node type as pools report it, such as `pro2_xxs`, and the bytes of its local storage, if
/// Kubernetes can run on it.
pub(super) fn node_type(cloud: &Cloud, name: &str) -> Option<(String, u64)> {
    let spell = |name: &str| name.to_lowercase().replace('-', "_");
    let big_enough = all_server_types(cloud)
        .into_iter()
        .filter(|(_, _, memory, _)| *memory >= LEAST_NODE_MEMORY_GB);
    let mut known = big_enough
        .map(|(name, .., local)| (spell(&name), local * GB))
        .chain([("external".into(), 0)]);
    known.find(|(known, _)| *known == spell(name))
}

/// The Instance API pages by `per_page`, and gives its total in a header.
pub(super) fn server_types(cloud: &Cloud, request: &Request) -> Outcome {
    let all = all_server_types(cloud);
    let describe = |(name, cpus, memory, local): &(String, u64, u64, u64)| {
        let server = json!({
            "arch": "x86_64", "ncpus": cpus, "ram": memory << 30, "alt_names": [],
            "volumes_constraint": { "min_size": 0, "max_size": local * GB },
        });
        (name.clone(), server)
    };
    let servers: Map<_, _> = page(request, "per_page", &all)?
        .iter()
        .map(describe)
        .collect();
    let reply = Reply::ok(&json!({ "servers": servers }));
    Ok(reply.with_header("x-total-count", all.len().to_string()))
}

/// A database node type as instances report it, and the size of its local volume.
pub(super) fn database_type(name: &str) -> Option<(&'static str, Option<u64>)> {
    let found = DATABASE_TYPES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(name, local)| (*name, local.map(|size| size * GB)))
}

pub(super) fn database_types(region: &str) -> Vec<Value> {
    let describe = |(name, local): &(&str, Option<u64>)| {
        let kinds = local
            .map(|_| "lssd")
            .into_iter()
            .chain(["sbs_5k", "sbs_15k"]);
        json!({
            "name": name, "stock_status": "available", "disabled": false, "beta": false,
            "is_ha_required": false, "region": region,
            "available_volume_types": kinds.map(|kind| json!({ "type": kind })).collect::<Value>(),
        })
    };
    DATABASE_TYPES.iter().map(describe).collect()
}

/// An engine as instances report it, if new ones can have it.
pub(super) fn engine(name: &str) -> Option<String> {
    let names = ENGINES.iter().flat_map(|(engine, versions)| {
        versions
            .iter()
            .map(move |version| format!("{engine}-{version}"))
    });
    names
        .filter(|known| !DISABLED_ENGINES.contains(&known.as_str()))
        .find(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn engines(region: &str) -> Vec<Value> {
    let describe = |(engine, versions): &(&str, &[&str])| {
        let versions = versions.iter().map(|version| {
            let name = format!("{engine}-{version}");
            json!({
                "version": version, "disabled": DISABLED_ENGINES.contains(&name.as_str()),
                "name": name, "beta": false, "end_of_life": "2099-11-12T00:00:00Z",
                "available_settings": [], "available_init_settings": [],
            })
        });
        json!({ "name": engine, "logo_url": "", "region": region, "versions": versions.collect::<Value>() })
    };
    ENGINES.iter().map(describe).collect()
}
