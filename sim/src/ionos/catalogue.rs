//! Locations, processors and Kubernetes versions.

use serde_json::{Value, json};

use crate::cloud::Cloud;

pub(super) const LOCATIONS: &[&str] = &[
    "de/fkb", "de/fra", "de/txl", "es/vit", "fr/par", "gb/lhr", "us/ewr", "us/las",
];

pub(super) const CPU_FAMILIES: &[&str] = &["INTEL_SKYLAKE", "INTEL_XEON", "AMD_EPYC"];

/// Oldest first.
pub(super) const VERSIONS: &[&str] = &[
    "1.18.5", "1.18.9", "1.19.8", "1.20.10", "1.21.4", "1.22.8", "1.23.9", "1.24.6", "1.24.8",
    "1.25.5", "1.26.6", "1.27.4", "1.28.6", "1.29.5", "1.30.2", "1.30.5", "1.31.2", "1.31.3",
    "1.32.6", "1.33.3",
];

pub(super) const DEFAULT_VERSION: &str = "1.32.6";

pub(super) fn cpu_architecture(cloud: &Cloud) -> Value {
    let describe = |family: &&str| {
        let vendor = if family.starts_with("AMD") {
            "AuthenticAMD"
        } else {
            "GenuineIntel"
        };
        json!({ "cpuFamily": family, "maxCores": 32, "maxRam": 245_760, "vendor": vendor })
    };
    let families = cloud.offered(("ionoscloud", "cpu_family"), CPU_FAMILIES);
    families.iter().map(describe).collect()
}

/// Oldest first.
pub(super) fn versions(cloud: &Cloud) -> Vec<String> {
    let mut all = cloud.versions("ionoscloud", VERSIONS, "");
    all.reverse();
    all
}

fn numbers(version: &str) -> (u32, u32) {
    let mut parts = (version.split('.').skip(1)).map(|part| part.parse().unwrap_or_default());
    (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    )
}

/// Later patches, and the next minor.
pub(super) fn upgrades(cloud: &Cloud, version: &str) -> Vec<String> {
    let from = numbers(version);
    let reachable = |to: &String| numbers(to) > from && numbers(to).0 <= from.0 + 1;
    versions(cloud).into_iter().filter(reachable).collect()
}

/// What a cluster's pools may run: nothing newer than it, and at most two minors older.
pub(super) fn viable_for_pools(cloud: &Cloud, version: &str) -> Vec<String> {
    let cluster = numbers(version);
    let viable = |pool: &String| numbers(pool) <= cluster && numbers(pool).0 + 2 >= cluster.0;
    versions(cloud).into_iter().filter(viable).rev().collect()
}
