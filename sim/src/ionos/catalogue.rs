//! Locations, processors and Kubernetes versions.

use serde_json::{Value, json};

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

pub(super) fn cpu_architecture() -> Value {
    let describe = |family: &&str| {
        let vendor = if family.starts_with("AMD") {
            "AuthenticAMD"
        } else {
            "GenuineIntel"
        };
        json!({ "cpuFamily": family, "maxCores": 32, "maxRam": 245_760, "vendor": vendor })
    };
    CPU_FAMILIES.iter().map(describe).collect()
}

fn numbers(version: &str) -> (u32, u32) {
    let mut parts = (version.split('.').skip(1)).map(|part| part.parse().unwrap_or_default());
    (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    )
}

/// Later patches, and the next minor.
pub(super) fn upgrades(version: &str) -> Vec<&'static str> {
    let from = numbers(version);
    let reachable = |to: &&str| numbers(to) > from && numbers(to).0 <= from.0 + 1;
    VERSIONS.iter().copied().filter(reachable).collect()
}

/// What a cluster's pools may run: nothing newer than it, and at most two minors older.
pub(super) fn viable_for_pools(version: &str) -> Vec<&'static str> {
    let cluster = numbers(version);
    let viable = |pool: &&str| numbers(pool) <= cluster && numbers(pool).0 + 2 >= cluster.0;
    VERSIONS.iter().copied().filter(viable).rev().collect()
}
