//! A cluster's canonical spelling, where that depends on settings or on other fields.

use trueup_adapter_sdk::{Context, Document, Json, Result, Value};

use crate::ids::Location;
use crate::versions::{DEFAULT, LATEST, ServerConfig};

pub(super) const ATTRIBUTION_LABEL: &str = "goog-terraform-provisioned";

/// Each field of `protect_config`, the field that it stands in for, and the prefix of its values.
pub(super) const OLDER_POSTURE: [(&str, &str, &str); 2] = [
    (
        "protect_config.workload_config.audit_mode",
        "security_posture_config.mode",
        "",
    ),
    (
        "protect_config.workload_vulnerability_mode",
        "security_posture_config.vulnerability_mode",
        "VULNERABILITY_",
    ),
];

pub(super) fn normalize(cx: &Context, cluster: &mut Document) -> Result<()> {
    merge_default_labels(cx, cluster);
    for (older, newer, prefix) in OLDER_POSTURE {
        if let Some(mode) = cluster.value.text(older)
            && is_unset(cluster, newer)
        {
            cluster.value.put(newer, format!("{prefix}{mode}"));
        }
    }
    // The server forgets the provider of a policy that is off.
    if cluster.value.at("network_policy.enabled") == false {
        cluster.value.pull("network_policy.provider");
    }
    // GKE turns it on for a dual-stack cluster. Holding it to `false` would replace that for ever.
    if cluster.value.at("ip_allocation_policy.stack_type") == "IPV4_IPV6"
        && cluster.value["enable_l4_ilb_subsetting"] == false
    {
        cluster.value.pull("enable_l4_ilb_subsetting");
    }
    // Whatever is missing here is reported by `check`, which needs it.
    if let Ok(Some(location)) = known_location(cx, cluster) {
        let (version, zones) = (
            resolve_version(cx, location, cluster)?,
            other_zones(location, cluster),
        );
        if let Some(version) = version {
            cluster.value.put("min_master_version", version);
        }
        match zones {
            Some(zones) => cluster.value.put("node_locations", zones),
            None if cluster.is_known("node_locations") => {
                drop(cluster.value.pull("node_locations"))
            }
            None => {}
        }
    }
    Ok(())
}

fn is_unset(cluster: &Document, path: &str) -> bool {
    cluster.is_known(path) && cluster.value.at(path).is_null()
}

pub(super) fn known_location<'a>(
    cx: &'a Context,
    cluster: &'a Document,
) -> Result<Option<Location<'a>>> {
    let is_known = cluster.is_known("project") && cluster.is_known("location");
    is_known
        .then(|| Location::of(cx, &cluster.value))
        .transpose()
}

fn merge_default_labels(cx: &Context, cluster: &mut Document) {
    let mut labels = cx.settings["default_labels"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    if cx.settings.flag("add_terraform_attribution_label")
        && cx.setting("terraform_attribution_label_addition_strategy") == Some("PROACTIVE")
    {
        labels.insert(ATTRIBUTION_LABEL.into(), "true".into());
    }
    let own = cluster.value["resource_labels"].as_object();
    if !labels.is_empty() && (own.is_some() || cluster.is_known("resource_labels")) {
        labels.extend(own.cloned().unwrap_or_default());
        cluster.value.put("resource_labels", labels);
    }
}

fn resolve_version(cx: &Context, location: Location, cluster: &Document) -> Result<Option<String>> {
    let Some(alias @ (LATEST | DEFAULT)) = cluster.value.text("min_master_version") else {
        return Ok(None);
    };
    let offer = ServerConfig::fetch(cx, location)?;
    let channel = cluster.value.text("release_channel.channel");
    let version = match alias {
        LATEST => offer.for_control_plane(channel).first().copied(),
        _ => offer.default_for_control_plane(channel),
    };
    Ok(version.map(Into::into))
}

/// `node_locations` without a zonal cluster's own zone. A regional cluster cannot have no zones, so
/// there an empty list means that it is unset.
fn other_zones(location: Location, cluster: &Document) -> Option<Vec<Value>> {
    let mut zones = cluster.known("node_locations")?.items("").to_vec();
    zones.retain(|zone| zone != location.name);
    (location.is_zone() || !zones.is_empty()).then_some(zones)
}
