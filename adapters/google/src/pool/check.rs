//! What GKE would refuse about a pool, said at plan time.

use trueup_adapter_sdk::{Change, Context, Error, Json, Remark, Result, Value, Verdict};

use super::{home, rules};
use crate::catalogue::machine_type_objection;
use crate::ids::{ClusterId, Location, project};
use crate::rules::Subject;
use crate::versions::{ServerConfig, objection, texts};

pub(super) const LONGEST_NAME: usize = 40;
const NAME_RULE: &str =
    "lower-case letters, digits and hyphens, with a letter first and no hyphen last";
const MACHINE_TYPE: &str = "node_config.machine_type";
const IMAGE_TYPE: &str = "node_config.image_type";

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            let cluster = ClusterId::of_planned_pool(cx, desired)?;
            let location = cluster.map(|cluster| cluster.location);
            check_settings(cx, location, Subject::New(desired), &mut verdict)?;
            home::check(cx, cluster, Subject::New(desired), &mut verdict)?;
        }
        Change::Update(update) => {
            let cluster = ClusterId::of_pool(cx, &update.live.value)?;
            let subject = Subject::Changed(update);
            check_settings(cx, Some(cluster.location), subject, &mut verdict)?;
            home::check(cx, Some(cluster), subject, &mut verdict)?;
            // An empty list is no list at all on the wire.
            const STORAGE: &str = "node_config.storage_pools";
            if update.touches(STORAGE)
                && update.desired.is_known(STORAGE)
                && update.planned.items(STORAGE).is_empty()
            {
                verdict.refuse(
                    STORAGE,
                    "GKE has no request that empties this; -replace makes a new pool",
                );
            }
        }
        Change::Delete { .. } => {}
    }
    Ok(verdict)
}

/// The catalogues are asked only about what changes.
pub(crate) fn check_settings(
    cx: &Context,
    location: Option<Location>,
    pool: Subject,
    verdict: &mut Verdict,
) -> Result<()> {
    let value = &pool.declared().value;
    check_name(value, "name", verdict);
    if let Some(prefix) = value.text("name_prefix")
        && !is_name(&format!("{prefix}x"))
    {
        verdict.refuse("name_prefix", name_rule(prefix));
    }
    check_counts(value, verdict);
    check_node_config(value, verdict);
    rules::check(pool, verdict);

    let changed = |path| value.text(path).filter(|_| pool.changes(path));
    let project = (location.map(|location| location.project)).or_else(|| project(cx, value).ok());
    if let (Some(project), Some(name)) = (project, changed(MACHINE_TYPE)) {
        match machine_type_objection(cx, project, location, value.items("node_locations"), name) {
            Ok(None) => {}
            Ok(Some(message)) => verdict.refuse(MACHINE_TYPE, message),
            // Managing pools takes no right to read the catalogue.
            Err(Error::Vendor(refusal)) if refusal.status == Some(403) => {
                verdict.warn(
                    MACHINE_TYPE,
                    format!("the machine type could not be checked: {}", refusal.message),
                );
            }
            Err(error) => return Err(error),
        }
    }

    let (version, image_type) = (changed("version"), changed(IMAGE_TYPE));
    // A pool whose cluster is not known yet is likely to be in the provider's location. What is
    // missing there may still be offered in its own, so that is only a warning until it is known.
    let likely = location.or_else(|| Location::of(cx, value).ok());
    if let (Some(likely), Some(_)) = (likely, version.or(image_type)) {
        let offer = ServerConfig::fetch(cx, likely)?;
        let remarks = match location {
            Some(_) => &mut verdict.errors,
            None => &mut verdict.warnings,
        };
        let message = version.and_then(|version| objection(version, &offer.for_nodes()));
        remarks.extend(message.map(|message| Remark::new("version", message)));
        let images = texts(offer.0.items("validImageTypes"));
        if let Some(ours) = image_type
            && !images.iter().any(|one| one.eq_ignore_ascii_case(ours))
        {
            let message = format!(
                "there is no image type {ours:?}; there are {}",
                images.join(", ")
            );
            remarks.push(Remark::new(IMAGE_TYPE, message));
        }
    }
    Ok(())
}

/// Clusters and pools have the same rule.
pub(crate) fn check_name(value: &Value, field: &str, verdict: &mut Verdict) {
    let is_stand_in = |name: &str| name.contains('{') && name.ends_with('}');
    if let Some(name) = value.text(field)
        && !is_stand_in(name)
        && !(is_name(name) && name.len() <= LONGEST_NAME)
    {
        verdict.refuse(field, name_rule(name));
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn name_rule(name: &str) -> String {
    format!("{name:?} will not do: a name is at most {LONGEST_NAME} {NAME_RULE}")
}

fn check_counts(pool: &Value, verdict: &mut Verdict) {
    let bound = |name: &str| pool["autoscaling"][name].as_i64();
    let kinds = [
        ("min_node_count", "max_node_count"),
        ("total_min_node_count", "total_max_node_count"),
    ];
    if kinds
        .iter()
        .all(|(least, most)| bound(least).max(bound(most)) > Some(0))
    {
        verdict.refuse(
            "autoscaling",
            "give limits for each zone or total limits, not both",
        );
    }
    for (least, most) in kinds {
        if let (Some(minimum), Some(maximum)) = (bound(least), bound(most))
            && minimum > maximum
        {
            let message = format!("{least} ({minimum}) is above {most} ({maximum})");
            verdict.refuse(&format!("autoscaling.{least}"), message);
        }
    }
    let (initial, count) = (
        pool["initial_node_count"].as_i64(),
        pool["node_count"].as_i64(),
    );
    if initial > Some(0) && count.is_some() && initial != count {
        verdict.warn("initial_node_count", "node_count is set too, and wins");
    }
}

fn check_node_config(pool: &Value, verdict: &mut Verdict) {
    let config = &pool["node_config"];
    let mut refuse =
        |field: &str, message: &str| verdict.refuse(&format!("node_config.{field}"), message);
    if config.flag("spot") && config.flag("preemptible") {
        refuse("spot", "nodes cannot be both spot and preemptible");
    }
    for (plain, nested) in [
        ("disk_type", "boot_disk.disk_type"),
        ("disk_size_gb", "boot_disk.size_gb"),
    ] {
        let (first, second) = (config.at(plain), config.at(nested));
        if !first.is_null() && !second.is_null() && first != second {
            refuse(
                nested,
                &format!("{nested} and {plain} are the same setting, and must agree"),
            );
        }
    }
    if config["resource_manager_tags"]
        .as_object()
        .is_some_and(|tags| tags.len() > 5)
    {
        refuse(
            "resource_manager_tags",
            "a pool can have five Resource Manager tags at most",
        );
    }
    if matches!(
        config.at("kubelet_config.pod_pids_limit").as_i64(),
        Some(1..1024)
    ) {
        refuse(
            "kubelet_config.pod_pids_limit",
            "the limit must be at least 1024, or 0 for none",
        );
    }
    for tag in texts(config.items("tags")) {
        if !is_name(tag) || tag.len() > 63 {
            refuse(
                "tags",
                &format!("{tag:?} is not a network tag: use at most 63 {NAME_RULE}"),
            );
        }
    }
    let taints = config.items("taint");
    for (index, taint) in taints.iter().enumerate() {
        let clashes = |other: &Value| {
            other != taint && ["key", "effect"].iter().all(|key| other[key] == taint[key])
        };
        if let Some(key) = taint.text("key")
            && taints[..index].iter().any(clashes)
        {
            refuse(
                "taint",
                &format!("two taints have the key {key:?} and the same effect"),
            );
        }
    }
}
