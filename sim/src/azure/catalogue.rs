//! The regions, machine sizes and Kubernetes versions on offer.

use serde_json::{Map, Value, json};

use super::error::{Result, from_manager, invalid};
use crate::cloud::Cloud;

/// Oldest first.
const VERSIONS: [&str; 11] = [
    "1.30.12", "1.30.14", "1.31.11", "1.31.13", "1.32.7", "1.32.9", "1.33.3", "1.33.5", "1.34.0",
    "1.34.1", "1.35.0",
];
pub(super) const DEFAULT_VERSION: &str = "1.33";
const PREVIEW_VERSION: &str = "1.35";

const REGIONS: &str = "australiaeast brazilsouth canadacentral centralindia centralus eastasia \
    eastus eastus2 francecentral germanywestcentral japaneast koreacentral northeurope norwayeast \
    southcentralus southeastasia swedencentral switzerlandnorth uksouth westcentralus westeurope \
    westus westus2 westus3";

/// `#` stands for each of the numbers of cores.
const SIZES: [(&str, &[u32]); 4] = [
    ("B#s B#ms B#s_v2 A#_v2 F#s_v2 DS#_v2 D#_v2", &[2, 3, 4, 8]),
    (
        "D#_v3 D#s_v3 D#s_v4 D#ds_v4 D#s_v5 D#ds_v5 D#as_v5 D#ads_v5 D#ps_v5 D#s_v6 D#ds_v6",
        &[2, 4, 8, 16, 32],
    ),
    ("E#s_v3 E#s_v5 E#ds_v5 E#as_v5 DC#s_v3", &[2, 4, 8, 16, 32]),
    ("NC#s_v3 NC#ads_A100_v4 NC#as_T4_v3", &[4, 6, 24]),
];

fn sizes() -> impl Iterator<Item = (String, u32)> {
    SIZES.into_iter().flat_map(|(families, cores)| {
        families.split(' ').flat_map(move |family| {
            let name = move |count: &u32| family.replace('#', &count.to_string());
            (cores.iter()).map(move |count| (format!("Standard_{}", name(count)), *count))
        })
    })
}

/// A lenient simulator takes any size, so it has no list to give.
pub(super) fn size_list(cloud: &Cloud) -> Value {
    let sizes = sizes().filter(|_| !cloud.options.lenient);
    let sizes = sizes.map(|(name, cores)| json!({ "name": name, "numberOfCores": cores }));
    json!({ "value": sizes.collect::<Value>() })
}

pub(super) fn check_size(cloud: &Cloud, size: &str) -> Result<()> {
    if cloud.options.lenient || sizes().any(|(name, _)| name.eq_ignore_ascii_case(size)) {
        return Ok(());
    }
    let message = format!("The VM size of {size} is not allowed in your subscription.");
    Err(invalid("VMSizeNotSupported", message))
}

/// `West Europe` is `westeurope`.
pub(super) fn region(cloud: &Cloud, location: &str) -> Result<String> {
    let region = location.to_lowercase().replace(' ', "");
    let is_known = REGIONS.split(' ').any(|known| known == region);
    if is_known || (cloud.options.lenient && !region.is_empty()) {
        return Ok(region);
    }
    let message = format!("The provided location '{location}' is not available.");
    Err(from_manager(
        400,
        "LocationNotAvailableForResourceType",
        message,
    ))
}

pub(super) fn parts(version: &str) -> Vec<u32> {
    let parts = version.split('.').map(|part| part.parse().ok());
    parts.collect::<Option<_>>().unwrap_or_default()
}

pub(super) fn minor(version: &str) -> u32 {
    parts(version).get(1).copied().unwrap_or_default()
}

/// The patch that `wanted` stands for. The minor version that already runs stands for what runs.
pub(super) fn resolve(cloud: &Cloud, wanted: &str, current: &str) -> Result<String> {
    let asked = parts(wanted);
    let fits =
        |version: &&str| (2..=3).contains(&asked.len()) && parts(version).starts_with(&asked);
    let mut offered = [current].into_iter().chain(VERSIONS.into_iter().rev());
    match (offered.find(fits), asked.len()) {
        (Some(version), _) => Ok(version.to_owned()),
        (None, 2) if cloud.options.lenient => Ok(format!("{wanted}.0")),
        (None, 3) if cloud.options.lenient => Ok(wanted.to_owned()),
        (None, _) => {
            let message = format!("Version {wanted} is not supported in this region.");
            Err(invalid("K8sVersionNotSupported", message))
        }
    }
}

fn upgrades(from: &str) -> Vec<&'static str> {
    let is_next = |to: &&str| parts(to) > parts(from) && minor(to) <= minor(from) + 1;
    VERSIONS.into_iter().filter(is_next).collect()
}

pub(super) fn version_list() -> Value {
    let minors = VERSIONS.chunk_by(|one, other| minor(one) == minor(other));
    let describe = |patches: &[&str]| {
        let version = format!("1.{}", minor(patches[0]));
        let patches: Map<_, _> = (patches.iter())
            .map(|patch| ((*patch).to_owned(), json!({ "upgrades": upgrades(patch) })))
            .collect();
        let mut entry = json!({
            "version": version,
            "capabilities": { "supportPlan": ["KubernetesOfficial", "AKSLongTermSupport"] },
            "patchVersions": patches,
        });
        match version.as_str() {
            DEFAULT_VERSION => entry["isDefault"] = true.into(),
            PREVIEW_VERSION => entry["isPreview"] = true.into(),
            _ => {}
        }
        entry
    };
    json!({ "values": minors.map(describe).collect::<Value>() })
}

/// What a pool may run under a control plane at this version.
pub(super) fn pool_versions(cluster_id: &str, control_plane: &str) -> Value {
    let is_allowed =
        |it: &&str| parts(it) <= parts(control_plane) && minor(it) + 3 >= minor(control_plane);
    let versions = VERSIONS.into_iter().filter(is_allowed);
    let versions = versions.map(|version| json!({ "kubernetesVersion": version }));
    json!({
        "id": format!("{cluster_id}/availableagentpoolversions"),
        "name": "default",
        "type": "Microsoft.ContainerService/managedClusters/availableAgentpoolVersions",
        "properties": { "agentPoolVersions": versions.collect::<Value>() },
    })
}

pub(super) fn upgrade_profile(cluster_id: &str, control_plane: &str) -> Value {
    let upgrades = upgrades(control_plane).into_iter();
    let upgrades = upgrades.map(|version| json!({ "kubernetesVersion": version }));
    json!({
        "id": format!("{cluster_id}/upgradeprofiles/default"),
        "name": "default",
        "type": "Microsoft.ContainerService/managedClusters/upgradeprofiles",
        "properties": {
            "controlPlaneProfile": {
                "kubernetesVersion": control_plane,
                "osType": "Linux",
                "upgrades": upgrades.collect::<Value>(),
            },
            "agentPoolProfiles": null,
        },
    })
}
