use trueup_adapter_sdk::{Change, Context, Document, Json, Result, Update, Value, Verdict};

use crate::api;

/// The name becomes the value of a Kubernetes label.
pub(super) const LONGEST_NAME: usize = 63;
const LARGEST_ANTI_AFFINE: i64 = 5;
const THREE_ZONE_REGIONS: [&str; 2] = ["EU-WEST-PAR", "EU-SOUTH-MIL"];

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            name(&desired.value, &mut verdict);
            size(&desired.value, &mut verdict);
            flavor(cx, desired, &mut verdict)?;
            zone(cx, desired, &mut verdict)?;
        }
        Change::Update(update) => {
            size(&update.planned, &mut verdict);
            idle_autoscaler(update, &mut verdict);
        }
        Change::Delete { .. } => {}
    }
    Ok(verdict)
}

fn name(pool: &Value, verdict: &mut Verdict) {
    let Some(name) = pool.text("name") else {
        return;
    };
    let is_valid = name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    if !is_valid {
        let rule = "lower-case letters, digits and `-`, start with a letter and not end with `-`";
        verdict.refuse("name", format!("name must hold only {rule}"));
    } else if name.len() > LONGEST_NAME {
        let message = format!(
            "name has {} characters; the most is {LONGEST_NAME}",
            name.len()
        );
        verdict.refuse("name", message);
    }
}

fn size(pool: &Value, verdict: &mut Verdict) {
    let counts: Vec<_> = (["min_nodes", "desired_nodes", "max_nodes"].into_iter())
        .filter_map(|field| Some((field, pool[field].as_i64()?)))
        .collect();
    for ((lower, low), (upper, high)) in counts.iter().zip(counts.iter().skip(1)) {
        if low > high {
            verdict.refuse(
                lower,
                format!("{lower} ({low}) is more than {upper} ({high})"),
            );
        }
    }
    if let Some((field, count)) = counts.last()
        && pool.flag("anti_affinity")
        && *count > LARGEST_ANTI_AFFINE
    {
        let message =
            format!("{field} is {count}, and anti_affinity allows {LARGEST_ANTI_AFFINE} nodes");
        verdict.refuse(field, message);
    }
}

/// OVHcloud stores the autoscaler's settings whether or not it is on.
fn idle_autoscaler(update: &Update, verdict: &mut Verdict) {
    if update.planned.flag("autoscale") || !update.desired.is_known("autoscale") {
        return;
    }
    let paths = update.changes.iter().map(|change| &change.path);
    for path in paths.filter(|path| path.starts_with("autoscaling_")) {
        verdict.warn(path, format!("{path} has no effect while autoscale is off"));
    }
}

/// A cluster that does not exist yet is looked at when this runs again, before the pool is made.
fn zone(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "availability_zones";
    let zones = desired.value.items(PATH);
    if zones.len() > 1 {
        verdict.refuse(PATH, "a pool can be in one zone only");
    } else if zones.is_empty()
        && [PATH, "service_name", "kube_id"]
            .iter()
            .all(|path| desired.is_known(path))
        && let Some(cluster) = cx.get(&api::get(api::path(&api::cluster_id(&desired.value)?)))?
        && let Some(region) = cluster.text("region")
        && THREE_ZONE_REGIONS.contains(&region)
    {
        let message = format!("{region} has three zones, so {PATH} must name one of them");
        verdict.refuse(PATH, message);
    }
    Ok(())
}

/// Goes by the cluster's catalogue, or by the project's before the cluster exists.
fn flavor(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let (Some(wanted), Some(_)) = (desired.known("flavor_name"), desired.known("service_name"))
    else {
        return Ok(());
    };
    let path = match desired.known("kube_id") {
        Some(_) => format!("{}/flavors", api::path(&api::cluster_id(&desired.value)?)),
        None => format!(
            "{}/capabilities/kube/flavors",
            api::project_path(&desired.value)?
        ),
    };
    let Some(flavors) = api::catalogue(cx, path)? else {
        return Ok(());
    };
    let (available, others): (Vec<_>, Vec<_>) =
        (flavors.items("").iter()).partition(|flavor| flavor["state"] != "unavailable");
    let is_it = |flavor: &&Value| flavor["name"] == *wanted;
    if !available.iter().any(is_it) {
        let problem = if others.iter().any(is_it) {
            "is not available now"
        } else {
            "is not a flavor"
        };
        let names: Vec<_> = available
            .iter()
            .filter_map(|flavor| flavor.text("name"))
            .collect();
        verdict.refuse(
            "flavor_name",
            format!("{wanted} {problem}; there are {}", names.join(", ")),
        );
    }
    Ok(())
}
