//! Regions, versions and flavors.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::cloud::Cloud;

pub(super) const REGIONS: &[&str] = &[
    "BHS5",
    "DE1",
    "EU-WEST-PAR",
    "GRA5",
    "GRA7",
    "GRA9",
    "GRA11",
    "SBG5",
    "UK1",
    "WAW1",
];

pub(super) const MINORS: RangeInclusive<u32> = 24..=34;

/// Name, virtual CPUs, memory in GB, and whether it can be ordered.
const FLAVORS: &[(&str, u32, u32, bool)] = &[
    ("b2-7", 2, 7, true),
    ("b2-15", 4, 15, true),
    ("b2-30", 8, 30, true),
    ("b3-8", 2, 8, true),
    ("b3-16", 4, 16, true),
    ("b3-32", 8, 32, true),
    ("c2-7", 2, 7, true),
    ("c3-4", 2, 4, true),
    ("c3-8", 4, 8, true),
    ("d2-4", 2, 4, true),
    ("d2-8", 4, 8, true),
    ("r2-15", 2, 15, true),
    ("r3-16", 2, 16, true),
    ("r3-512", 64, 512, false),
];

pub(super) fn flavors(cloud: &Cloud) -> Value {
    let describe = |&(name, cpus, ram, available): &(&str, u32, u32, bool)| {
        let state = if available {
            "available"
        } else {
            "unavailable"
        };
        json!({"name": name, "category": name.get(..1), "vCPUs": cpus, "ram": ram, "gpus": 0, "state": state})
    };
    let expected = cloud.expected("ovh", "flavor_name");
    let usual = FLAVORS.iter().filter(|(name, ..)| !expected.contains(name));
    let more = expected.iter().map(|name| describe(&(name, 8, 32, true)));
    usual.map(describe).chain(more).collect()
}

pub(super) fn offers_flavor(wanted: &str) -> bool {
    (FLAVORS.iter()).any(|&(name, .., available)| name == wanted && available)
}

/// Empty for a region that has only one.
pub(super) fn zones(region: &str) -> &'static [&'static str] {
    match region {
        "EU-WEST-PAR" => &["eu-west-par-a", "eu-west-par-b", "eu-west-par-c"],
        _ => &[],
    }
}

pub(super) fn minor(version: &str) -> Option<u32> {
    version.split('.').nth(1)?.parse().ok()
}

/// The version that a cluster of this minor reports.
pub(super) fn release(minor: u32) -> String {
    match minor {
        ..30 => format!("1.{minor}.4-1"),
        _ => format!("1.{minor}.1"),
    }
}

pub(super) fn next_versions(minor: u32, lenient: bool) -> Vec<String> {
    let next = Some(minor + 1).filter(|next| lenient || MINORS.contains(next));
    next.map(|next| format!("1.{next}")).into_iter().collect()
}
