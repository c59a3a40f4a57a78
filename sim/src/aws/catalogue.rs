//! The versions, add-ons and instance types on offer. A lenient cloud takes others too.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::call::Call;
use super::errors::invalid;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};

const MINORS: RangeInclusive<u32> = 30..=35;
pub(super) const DEFAULT_VERSION: &str = "1.34";

/// Each with its namespace.
const ADDONS: &[(&str, &str)] = &[
    ("amazon-cloudwatch-observability", "amazon-cloudwatch"),
    ("aws-ebs-csi-driver", "kube-system"),
    ("aws-efs-csi-driver", "kube-system"),
    ("coredns", "kube-system"),
    ("eks-pod-identity-agent", "kube-system"),
    ("kube-proxy", "kube-system"),
    ("metrics-server", "kube-system"),
    ("vpc-cni", "kube-system"),
];

const FAMILIES: &[&str] = &[
    "t2", "t3", "t3a", "t4g", "m5", "m5a", "m6a", "m6g", "m6i", "m7g", "m7i", "c5", "c6a", "c6g",
    "c6i", "c7g", "c7i", "r5", "r6g", "r6i", "r7i", "g4dn", "g5",
];
const SIZES: &[&str] = &[
    "micro", "small", "medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge",
];

pub(super) fn minor(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.parse().ok()
}

/// Its minor, if it is on offer.
pub(super) fn offered(cloud: &Cloud, version: &str) -> Result<u32, Reply> {
    let minor = minor(version).filter(|it| cloud.options.lenient || MINORS.contains(it));
    minor.ok_or_else(|| invalid(&format!("unsupported Kubernetes version {version}")))
}

pub(super) fn is_instance_type(cloud: &Cloud, name: &str) -> bool {
    let (family, size) = name.split_once('.').unwrap_or_default();
    cloud.options.lenient || (FAMILIES.contains(&family) && SIZES.contains(&size))
}

/// The newest image of that type for a Kubernetes version.
pub(super) fn newest_release(image_type: &str, version: &str) -> String {
    match image_type.split('_').next() {
        Some("BOTTLEROCKET") => "1.50.0-5e8f2a1c".to_owned(),
        Some("WINDOWS") => format!("{version}-2026.11.15"),
        _ => format!("{version}.5-20261115"),
    }
}

/// Bottlerocket's releases are numbered on their own.
pub(super) fn is_release_of(cloud: &Cloud, image_type: &str, version: &str, release: &str) -> bool {
    let rest = release.strip_prefix(version);
    cloud.options.lenient
        || image_type.starts_with("BOTTLEROCKET")
        || rest.is_some_and(|rest| rest.starts_with(['.', '-']))
}

pub(super) fn cluster_versions(cloud: &Cloud, call: &Call) -> Outcome {
    let entry = |minor| {
        let version = format!("1.{minor}");
        json!({
            "clusterVersion": version,
            "clusterType": "eks",
            "defaultPlatformVersion": "eks.1",
            "defaultVersion": version == DEFAULT_VERSION,
            "versionStatus": "STANDARD_SUPPORT",
            "kubernetesPatchVersion": format!("{version}.5"),
        })
    };
    let wanted = cloud.expected_versions("aws").into_iter().filter_map(minor);
    let (oldest, newest) = wanted.fold(MINORS.into_inner(), |(low, high), it| {
        (low.min(it), high.max(it))
    });
    let entries = (oldest..=newest).rev().map(entry);
    let page = call.page("clusterVersions", entries.collect())?;
    Ok(Reply::ok(&page))
}

pub(super) fn addon_namespace(cloud: &Cloud, name: &str) -> Option<&'static str> {
    let known = ADDONS.iter().find(|(known, _)| *known == name);
    (known.map(|(_, namespace)| *namespace)).or(cloud.options.lenient.then_some("kube-system"))
}

/// Every add-on has two builds for each Kubernetes minor, which also run on the next one.
fn addon_build(minor: u32, build: u32) -> String {
    format!("v1.{minor}.0-eksbuild.{build}")
}

pub(super) fn default_addon_version(cluster_version: &str) -> String {
    addon_build(minor(cluster_version).unwrap_or_default(), 1)
}

pub(super) fn addon_runs_on(cloud: &Cloud, addon_version: &str, cluster_version: &str) -> bool {
    let own = minor(cluster_version).unwrap_or_default();
    let is_for = |minor| (1..=2).any(|build| addon_build(minor, build) == addon_version);
    cloud.options.lenient || is_for(own) || is_for(own.saturating_sub(1))
}

pub(super) fn addon_versions(cloud: &Cloud, call: &Call) -> Outcome {
    let wanted = call.request.parameter("kubernetesVersion");
    let wanted = wanted.map(|version| offered(cloud, &version)).transpose()?;
    let minors = wanted.map_or(MINORS, |minor| minor.saturating_sub(1)..=minor);
    let version = |(minor, build): (u32, u32)| {
        let clusters = [minor + 1, minor].into_iter();
        let clusters = clusters.filter(|it| wanted.is_none_or(|wanted| wanted == *it));
        let compatibilities = clusters.map(|cluster| {
            json!({
                "clusterVersion": format!("1.{cluster}"),
                "platformVersions": ["*"],
                "defaultVersion": cluster == minor && build == 1,
            })
        });
        json!({
            "addonVersion": addon_build(minor, build),
            "architecture": ["amd64", "arm64"],
            "compatibilities": compatibilities.collect::<Value>(),
        })
    };
    let builds = minors.rev().flat_map(|minor| [(minor, 2), (minor, 1)]);
    let versions: Value = builds.map(version).collect();
    let names = match call.request.parameter("addonName") {
        Some(name) => vec![name],
        None => ADDONS.iter().map(|(name, _)| (*name).to_owned()).collect(),
    };
    let addons = names.iter().filter_map(|name| {
        let namespace = addon_namespace(cloud, name)?;
        Some(json!({ "addonName": name, "addonVersions": versions, "defaultNamespace": namespace }))
    });
    Ok(Reply::ok(&call.page("addons", addons.collect())?))
}
