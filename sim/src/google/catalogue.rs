//! The regions, machines, disks and images on offer.

use std::sync::LazyLock;

use regex::Regex;

use super::error::{Error, Result, require};
use super::names::region_of;

#[rustfmt::skip]
pub(super) const REGIONS: &[&str] = &[
    "africa-south1", "asia-east1", "asia-east2", "asia-northeast1", "asia-northeast2", "asia-northeast3",
    "asia-south1", "asia-south2", "asia-southeast1", "asia-southeast2", "australia-southeast1",
    "australia-southeast2", "europe-central2", "europe-north1", "europe-north2", "europe-southwest1",
    "europe-west1", "europe-west10", "europe-west12", "europe-west2", "europe-west3", "europe-west4",
    "europe-west6", "europe-west8", "europe-west9", "me-central1", "me-central2", "me-west1",
    "northamerica-northeast1", "northamerica-northeast2", "northamerica-south1", "southamerica-east1",
    "southamerica-west1", "us-central1", "us-east1", "us-east4", "us-east5", "us-south1", "us-west1",
    "us-west2", "us-west3", "us-west4",
];

pub(super) const DEFAULT_IMAGE_TYPE: &str = "COS_CONTAINERD";
pub(super) const IMAGE_TYPES: [&str; 3] = [
    DEFAULT_IMAGE_TYPE,
    "UBUNTU_CONTAINERD",
    "WINDOWS_LTSC_CONTAINERD",
];

/// Those of older versions, which only a lenient cloud has.
pub(super) const RETIRED_IMAGE_TYPES: [&str; 5] = [
    "COS",
    "UBUNTU",
    "WINDOWS_LTSC",
    "WINDOWS_SAC",
    "WINDOWS_SAC_CONTAINERD",
];

#[rustfmt::skip]
pub(super) const DISK_TYPES: [&str; 7] = [
    "pd-standard", "pd-balanced", "pd-ssd", "pd-extreme",
    "hyperdisk-balanced", "hyperdisk-extreme", "hyperdisk-throughput",
];

/// Families and shapes are listed; not every size that this allows exists at Google.
static MACHINE_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    let family = r"e2|n[124][ad]?|c[234][ad]?|t2[ad]|m[1-4]|a[2-4]|g[24]|h[34]d?|z3|ct[4-6][a-z]+";
    let shape = r"standard|highmem|highcpu|ultramem|megamem|highgpu|megagpu|ultragpu|hightpu";
    let pattern = format!(
        r"^(e2-(micro|small|medium)|g1-small|({family})-({shape})-[0-9]+[gt]?(-lssd)?|(({family})-)?custom-[0-9]+-[0-9]+(-ext)?)$"
    );
    Regex::new(&pattern).expect("the pattern is fixed and valid")
});

pub(super) fn is_machine_type(name: &str) -> bool {
    MACHINE_TYPE.is_match(name)
}

pub(super) fn zones(region: &str) -> Vec<String> {
    let letters = match region {
        "us-central1" => "abcf",
        "us-east1" | "europe-west1" => "bcd",
        _ if REGIONS.contains(&region) => "abc",
        _ => "",
    };
    letters
        .chars()
        .map(|letter| format!("{region}-{letter}"))
        .collect()
}

pub(super) fn check_location(location: &str) -> Result<()> {
    let exists = REGIONS.contains(&location)
        || zones(region_of(location))
            .iter()
            .any(|zone| zone == location);
    require(exists, format!("Location \"{location}\" does not exist."))
}

pub(super) fn check_zones(region: &str, wanted: &[String]) -> Result<()> {
    let offered = zones(region);
    match wanted.iter().find(|zone| !offered.contains(zone)) {
        Some(zone) => Err(Error::Invalid(format!(
            "Location \"{zone}\" is not a zone of region \"{region}\"."
        ))),
        None => Ok(()),
    }
}
