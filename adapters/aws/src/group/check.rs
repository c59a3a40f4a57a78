//! What EKS would refuse of a node group, or do to its nodes, said at plan time.

use trueup_adapter_sdk::{Change, Context, Document, Error, Json, Result, Update, Value, Verdict};

use super::shrink;
use super::table::{DESIRED, MAXIMUM, MINIMUM, TEMPLATE_VERSION};
use super::template::{self, Template};
use crate::ids::{self, Id};
use crate::query::{self, EC2};
use crate::{api, tags};

pub(super) const LONGEST_NAME: usize = 63;
const LONGEST_LABEL: usize = 63;
const OWN_IMAGE: &str = "its launch template has an image of its own, so EKS takes no";

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            check_name(desired, "node_group_name", LONGEST_NAME, &mut verdict);
            check_name(
                desired,
                "node_group_name_prefix",
                LONGEST_NAME,
                &mut verdict,
            );
            check_settings(desired, &desired.value, &mut verdict);
            check_template(cx, desired, &mut verdict)?;
            check_instance_types(cx, desired, &mut verdict)?;
            if desired.is_known("cluster_name") && desired.is_known("region") {
                let cluster = Id::cluster_in(cx, &desired.value, "cluster_name")?;
                check_version(cx, &cluster, desired, &mut verdict)?;
            }
        }
        Change::Update(update) => check_update(cx, update, &mut verdict)?,
        Change::Delete { .. } => {}
    }
    Ok(verdict)
}

pub(crate) fn check_name(desired: &Document, path: &str, longest: usize, verdict: &mut Verdict) {
    let Some(name) = desired.value.text(path) else {
        return;
    };
    if name.len() > longest
        || !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !(name.chars()).all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    {
        let message = format!(
            "{path} takes up to {longest} letters, digits, `-` and `_`, and starts with a letter or a digit"
        );
        verdict.refuse(path, message);
    }
}

pub(crate) fn check_subnets(desired: &Document, path: &str, verdict: &mut Verdict) {
    if desired
        .known(path)
        .is_some_and(|it| it.items("").is_empty())
    {
        verdict.refuse(path, format!("{path} cannot be empty"));
    }
}

fn check_settings(desired: &Document, outcome: &Value, verdict: &mut Verdict) {
    tags::check(outcome, verdict);
    check_subnets(desired, "subnet_ids", verdict);
    let size = |path| outcome.at(path).as_i64();
    for [low, high] in [[MINIMUM, MAXIMUM], [MINIMUM, DESIRED], [DESIRED, MAXIMUM]] {
        if let (Some(less), Some(more)) = (size(low), size(high))
            && less > more
        {
            verdict.refuse(low, format!("{low} ({less}) is above {high} ({more})"));
            break;
        }
    }
    let fits = |text: &str| (1..=LONGEST_LABEL).contains(&text.len());
    for (key, value) in outcome["labels"].as_object().into_iter().flatten() {
        if !fits(key) || !value.as_str().is_none_or(fits) {
            let message =
                format!("the label {key:?} needs a key and a value of 1 to 63 characters");
            verdict.refuse("labels", message);
        }
    }
    let pace = desired.known("update_config");
    if pace.is_some_and(|it| {
        it["max_unavailable"].is_null() && it["max_unavailable_percentage"].is_null()
    }) {
        let message = "update_config needs max_unavailable or max_unavailable_percentage";
        verdict.refuse("update_config", message);
    }
}

/// A role that may not read templates only goes without what they would tell.
fn readable_template(cx: &Context, group: &Value) -> Result<Option<Template>> {
    match template::read(cx, group) {
        Err(Error::Vendor(error)) if error.status == Some(403) => Ok(None),
        other => other,
    }
}

fn check_template(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let value = &desired.value;
    if value["launch_template"].is_null() {
        return Ok(());
    }
    for path in ["disk_size", "remote_access"] {
        if !value[path].is_null() {
            verdict.refuse(
                path,
                format!("with a launch template, {path} belongs in the template"),
            );
        }
    }
    let Some(named) = desired
        .known("launch_template")
        .filter(|_| desired.is_known("region"))
    else {
        return Ok(());
    };
    if named["id"].is_null() && named["name"].is_null() {
        verdict.refuse("launch_template", "launch_template needs an id or a name");
    }
    let Some(Template { contents, .. }) = readable_template(cx, value)? else {
        return Ok(());
    };
    if contents.text("instanceType").is_some() && !value.items("instance_types").is_empty() {
        verdict.refuse(
            "instance_types",
            "its launch template has an instance type already",
        );
    }
    if contents.text("imageId").is_some() {
        let is_set = |path: &&str| value.text(path).is_some_and(|it| it != "CUSTOM");
        for path in ["ami_type", "version", "release_version"]
            .into_iter()
            .filter(is_set)
        {
            verdict.refuse(path, format!("{OWN_IMAGE} {path}"));
        }
    }
    Ok(())
}

fn check_instance_types(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let Some(types) = desired
        .known("instance_types")
        .filter(|_| desired.is_known("region"))
    else {
        return Ok(());
    };
    let numbered = (1..).zip(types.items(""));
    let arguments = numbered.map(|(index, it)| (format!("InstanceType.{index}"), it.clone()));
    let region = ids::region(cx, &desired.value)?;
    let request = EC2.request(region, "DescribeInstanceTypes", arguments.collect());
    // Any other answer, a denial included, leaves the decision to EKS.
    if let Err(Error::Vendor(error)) = query::read(cx, &request)
        && let Some(message) = error.message.strip_prefix("InvalidInstanceType: ")
    {
        verdict.refuse("instance_types", message);
    }
    Ok(())
}

/// The control plane goes first.
fn check_version(cx: &Context, id: &Id, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let Some(version) = desired.known("version") else {
        return Ok(());
    };
    let Some(minor) = api::minor(version) else {
        let message = format!("{version} is not a Kubernetes minor version such as \"1.34\"");
        verdict.refuse("version", message);
        return Ok(());
    };
    if let Some(cluster) = api::cluster(cx, id)?
        && api::minor(&cluster["version"]).is_some_and(|own| own < minor)
    {
        let message = format!(
            "version {version} is ahead of the cluster's {}, which has to be upgraded first",
            cluster["version"]
        );
        verdict.refuse_unless_parent_changes("version", message);
    }
    Ok(())
}

fn check_update(cx: &Context, update: &Update, verdict: &mut Verdict) -> Result<()> {
    let live = &update.live.value;
    check_settings(&update.desired, &update.planned, verdict);
    let status = live.text("status").unwrap_or_default();
    if status.ends_with("_FAILED") && update.changes.iter().any(|it| it.path != "tags") {
        let message = format!("EKS updates no group that is {status}; make it again with -replace");
        verdict.refuse("", message);
    }
    if live["ami_type"] == "CUSTOM" {
        for path in ["version", "release_version"] {
            if update.touches(path) {
                verdict.refuse(
                    path,
                    format!("{OWN_IMAGE} {path}; change the template instead"),
                );
            }
        }
    } else if update.touches("version") {
        check_version(cx, &Id::new(&update.live.id), &update.desired, verdict)?;
    }
    if update.touches(TEMPLATE_VERSION) && update.desired.is_known(TEMPLATE_VERSION) {
        check_new_template(cx, update, verdict)?;
    }
    if shrink::target(update).is_some() && !shrink::can_choose_nodes(cx, update)? {
        let message = "its Auto Scaling group cannot be read, so EKS picks the nodes that go, and \
                       ends them whatever their disruption budgets say";
        verdict.warn(DESIRED, message);
    }
    if update.touches("tags") {
        verdict.warn(
            "tags",
            "a group's tags do not reach its instances; a launch template's do",
        );
    }
    Ok(())
}

fn check_new_template(cx: &Context, update: &Update, verdict: &mut Verdict) -> Result<()> {
    let (live, planned) = (&update.live.value, &update.planned);
    let (Some(from), Some(to)) = (live.text(TEMPLATE_VERSION), planned.text(TEMPLATE_VERSION))
    else {
        let message = "no call takes a group's launch template away; put the block back, or ask \
                       for a new group with -replace";
        verdict.refuse("launch_template", message);
        return Ok(());
    };
    let mut warning = format!("version {to} of its launch template replaces all of its nodes");
    if let Some(new) = readable_template(cx, planned)? {
        let has_image = new.contents.text("imageId").is_some();
        if has_image && live["ami_type"] != "CUSTOM" {
            let message = format!(
                "version {to} of its launch template has an image, which only a new group can take; \
                 use -replace"
            );
            verdict.refuse(TEMPLATE_VERSION, message);
        }
        if has_image && update.desired.value.text("release_version").is_some() {
            verdict.refuse("release_version", format!("{OWN_IMAGE} release_version"));
        }
        // The old version may have been deleted since.
        if matches!(template::read(cx, live), Ok(Some(old)) if old.contents == new.contents) {
            warning += &format!(", although it gives them nothing that version {from} did not");
        }
    }
    verdict.warn(TEMPLATE_VERSION, warning);
    Ok(())
}
