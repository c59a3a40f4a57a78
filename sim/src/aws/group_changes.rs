//! Updates of a node group: of its configuration in place, and of its image by a roll.

use serde_json::{Value, json};

use super::call::{Call, cluster_of, region_of};
use super::ec2::Template;
use super::errors::{existing, invalid, require};
use super::{catalogue, models, updates};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};
use crate::json::Fields;

/// The default quota.
const MOST_NODES: i64 = 450;
const LONGEST_LABEL: usize = 63;

/// Puts a group into the form that EKS returns it in.
pub(super) fn tidy(group: &mut Value) {
    if !group.has("updateConfig.maxUnavailablePercentage") {
        group.or_set("updateConfig.maxUnavailable", 1);
    }
    group.sort_set("taints");
    if group.list("taints").is_empty() {
        group["taints"] = Value::Null;
    }
}

pub(super) fn check_config(group: &Value) -> Result<(), Reply> {
    let [least, desired, most] =
        ["minSize", "desiredSize", "maxSize"].map(|name| group["scalingConfig"].number(name));
    require(
        least <= desired,
        &format!("Minimum capacity {least} can't be greater than desired size {desired}"),
    )?;
    require(
        desired <= most,
        &format!("desired capacity {desired} can't be greater than max size {most}"),
    )?;
    require(
        least >= 0 && (1..=MOST_NODES).contains(&most),
        &format!("maxSize must be from 1 to {MOST_NODES}, and minSize at least 0"),
    )?;
    for count in [
        "updateConfig.maxUnavailable",
        "nodeRepairConfig.maxUnhealthyNodeThreshold",
        "nodeRepairConfig.maxParallelNodesRepaired",
    ] {
        let given = ["", "Count", "Percentage"].map(|ending| format!("{count}{ending}"));
        let given: Vec<_> = given.iter().filter(|path| group.has(path)).collect();
        require(
            given.len() < 2 && (given.iter()).all(|path| (1..=100).contains(&group.number(path))),
            &format!("{count} takes either a count or a percentage, from 1 to 100"),
        )?;
    }
    let mut labels = group["labels"].as_object().into_iter().flatten();
    let fits = |text: &str| (1..=LONGEST_LABEL).contains(&text.len());
    require(
        labels.all(|(key, value)| fits(key) && fits(value.text(""))),
        "The keys and values of labels must have from 1 to 63 characters",
    )?;
    let taints = group.list("taints");
    require(
        taints.len() <= 50 && (taints.iter()).all(|it| fits(it.text("key")) && it.has("effect")),
        "A group takes up to 50 taints, each with a key and an effect",
    )
}

pub(super) fn check_image(cloud: &Cloud, group: &Value, cluster: &str) -> Result<(), Reply> {
    let (version, release) = (group.text("version"), group.text("releaseVersion"));
    require(
        Some(catalogue::offered(cloud, version)?) <= catalogue::minor(cluster),
        &format!(
            "Requested Nodegroup Kubernetes version {version} is higher than the cluster's {cluster}"
        ),
    )?;
    require(
        catalogue::is_release_of(cloud, group.text("amiType"), version, release),
        &format!(
            "Requested release version {release} is not valid for kubernetes version {version}."
        ),
    )
}

pub(super) fn configure(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::GROUP_CONFIG)?;
    let mut group = updates::at_rest(cloud, key)?;
    let parts = sent.as_object().cloned().unwrap_or_default();
    require(!parts.is_empty(), "No changes needed")?;
    if let Some((name, _)) = parts.iter().find(|(_, part)| is_empty(part)) {
        return Err(invalid(&format!("{name} must not be empty")));
    }
    change_labels(&mut group, &sent["labels"])?;
    change_taints(&mut group, &sent["taints"])?;
    group.overlay("scalingConfig", &sent["scalingConfig"]);
    for whole in ["updateConfig", "nodeRepairConfig"] {
        if sent.has(whole) {
            group[whole] = sent[whole].clone();
        }
    }
    tidy(&mut group);
    check_config(&group)?;
    let members: Value = (parts.keys())
        .map(|name| (name.clone(), group[name].clone()))
        .collect();
    updates::begin(cloud, key, "ConfigUpdate", &members)
}

fn is_empty(part: &Value) -> bool {
    match part {
        Value::Object(members) => members.values().all(is_empty),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn change_labels(group: &mut Value, sent: &Value) -> Result<(), Reply> {
    for key in sent.texts("removeLabels") {
        require(
            sent["addOrUpdateLabels"].get(&key).is_none(),
            &format!("The label {key} cannot be both added and removed"),
        )?;
        if let Some(labels) = group["labels"].as_object_mut() {
            labels.remove(&key);
        }
    }
    group.overlay("labels", &sent["addOrUpdateLabels"]);
    Ok(())
}

/// A taint is known by its key and its effect.
fn change_taints(group: &mut Value, sent: &Value) -> Result<(), Reply> {
    let (added, removed) = (sent.list("addOrUpdateTaints"), sent.list("removeTaints"));
    let is_among = |taints: &[Value], taint: &Value| {
        (taints.iter()).any(|it| it["key"] == taint["key"] && it["effect"] == taint["effect"])
    };
    require(
        !added.iter().any(|taint| is_among(removed, taint)),
        "A taint cannot be both added and removed",
    )?;
    let kept = group.list("taints").iter();
    let kept = kept.filter(|taint| !is_among(added, taint) && !is_among(removed, taint));
    group["taints"] = kept.chain(added).cloned().collect();
    Ok(())
}

pub(super) fn upgrade(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let sent = call.body(&models::GROUP_VERSION)?;
    let live = updates::at_rest(cloud, key)?;
    let cluster = existing(cloud, cluster_of(key))?;
    let mut group = live.clone();
    let mut image = Value::Null;
    if let Some(named) = sent.get("launchTemplate") {
        let template = Template::named_in(cloud, region_of(key), named)?;
        require(
            live.text("launchTemplate.id") == template.id,
            "The launch template must be the one that the node group was created with.",
        )?;
        group["launchTemplate"] = template.specification();
        image = template.contents["imageId"].clone();
    }
    if live["amiType"] == "CUSTOM" {
        require(
            !sent.has("version") && !sent.has("releaseVersion") && sent.has("launchTemplate"),
            "A node group with a custom AMI takes a launch template, and no version.",
        )?;
        require(
            cloud.options.lenient || !image.is_null(),
            "The launch template's version must have an image id.",
        )?;
        if !image.is_null() {
            group["releaseVersion"] = image;
        }
    } else {
        require(
            image.is_null(),
            "You cannot specify an image id within the launch template, since your nodegroup is \
             configured to use an EKS optimized AMI.",
        )?;
        group["version"] = sent.get("version").unwrap_or(&cluster["version"]).clone();
        let newest = catalogue::newest_release(group.text("amiType"), group.text("version"));
        group["releaseVersion"] = sent.get("releaseVersion").cloned().unwrap_or(newest.into());
        check_image(cloud, &group, cluster.text("version"))?;
        require(
            age(&group) >= age(&live),
            "A node group cannot go back to an earlier Kubernetes version or AMI version.",
        )?;
    }
    let members = json!({
        "version": group["version"],
        "releaseVersion": group["releaseVersion"],
        "launchTemplate": group["launchTemplate"],
    });
    updates::begin(cloud, key, "VersionUpdate", &members)
}

/// Orders images by their Kubernetes version and then by their release.
fn age(group: &Value) -> (Option<u32>, Vec<u64>) {
    let parts = group.text("releaseVersion").split(['.', '-']);
    let numbers = parts.map_while(|part| part.parse().ok()).collect();
    (catalogue::minor(group.text("version")), numbers)
}
