//! What EKS would refuse of a cluster, said at plan time.

use trueup_adapter_sdk::{Change, Context, Document, Json, Result, Update, Value, Verdict, cidr};

use super::calls::{AUTO_MODE_SWITCHES, MODE, mode_rank};
use crate::ids::{self, Id};
use crate::{api, group, tags};

const LONGEST_NAME: usize = 100;
const NODE_ROLE: &str = "compute_config.node_role_arn";
const RANGES: &str = "vpc_config.public_access_cidrs";

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            group::check_name(desired, "name", LONGEST_NAME, &mut verdict);
            check_whole(desired, &desired.value, &mut verdict);
            if desired
                .known("version")
                .is_some_and(|it| api::minor(it).is_none())
            {
                verdict.refuse(
                    "version",
                    "version takes a Kubernetes minor, such as \"1.34\"",
                );
            } else if is_replacement(cx, desired)? {
                warn_of_version(cx, desired, &mut verdict);
            }
        }
        Change::Update(update) => {
            check_whole(&update.desired, &update.planned, &mut verdict);
            check_edits(update, &mut verdict);
            if update.touches("version") {
                check_upgrade(cx, update, &mut verdict)?;
            }
        }
        Change::Delete { live, .. } if live.value.flag("deletion_protection") => verdict.refuse(
            "deletion_protection",
            "EKS protects it from deletion; apply deletion_protection = false first",
        ),
        Change::Delete { .. } => {}
    }
    Ok(verdict)
}

/// A create that EKS refuses costs nothing, unless the cluster of that name has been deleted for it.
fn is_replacement(cx: &Context, desired: &Document) -> Result<bool> {
    if desired.known("name").is_none() || !desired.is_known("region") {
        return Ok(false);
    }
    Ok(api::cluster(cx, &Id::cluster_in(cx, &desired.value, "name")?)?.is_some())
}

fn check_whole(desired: &Document, outcome: &Value, verdict: &mut Verdict) {
    tags::check(outcome, verdict);
    group::check_subnets(desired, "vpc_config.subnet_ids", verdict);
    let endpoints = [
        "vpc_config.endpoint_public_access",
        "vpc_config.endpoint_private_access",
    ];
    if (endpoints.iter()).all(|path| desired.is_known(path) && !outcome.flag(path)) {
        verdict.refuse(
            endpoints[0],
            "the public and the private endpoint cannot both be off",
        );
    }
    let ranges = outcome.items(RANGES).iter().filter_map(Value::as_str);
    for range in ranges.filter(|it| !it.contains('/') || !cidr::is_valid(it)) {
        verdict.refuse(
            RANGES,
            format!("{range:?} is not a range such as 192.0.2.0/24"),
        );
    }
    if AUTO_MODE_SWITCHES.iter().all(|path| desired.is_known(path))
        && let Some(on) = AUTO_MODE_SWITCHES.iter().find(|path| outcome.flag(path))
        && let Some(off) = AUTO_MODE_SWITCHES.iter().find(|path| !outcome.flag(path))
    {
        verdict.refuse(
            on,
            format!("Auto Mode is all or nothing, so {off} must equal {on}"),
        );
    }
    if !outcome.items("compute_config.node_pools").is_empty()
        && desired.is_known(NODE_ROLE)
        && outcome.text(NODE_ROLE).is_none()
    {
        verdict.refuse(
            "compute_config.node_pools",
            format!("node pools need {NODE_ROLE}"),
        );
    }
}

fn check_edits(update: &Update, verdict: &mut Verdict) {
    let (live, planned) = (&update.live.value, &update.planned);
    if mode_rank(planned).is_some() && mode_rank(planned) < mode_rank(live) {
        let (from, to) = (live.at(MODE), planned.at(MODE));
        verdict.refuse(MODE, format!("EKS cannot take it back from {from} to {to}"));
    }
    if update.touches("encryption_config") && live["encryption_config"].is_object() {
        verdict.refuse(
            "encryption_config.provider.key_arn",
            "no call changes a cluster's encryption key; put the key back, or ask for a new \
             cluster with -replace",
        );
    }
    if let (Some(old), Some(new)) = (live.text(NODE_ROLE), planned.text(NODE_ROLE))
        && old != new
    {
        verdict.replace.push(NODE_ROLE.into());
    }
}

fn check_upgrade(cx: &Context, update: &Update, verdict: &mut Verdict) -> Result<()> {
    let Some(wanted) = update.desired.known("version") else {
        return Ok(());
    };
    let Some(from) = api::minor(&update.live.value["version"]) else {
        return Ok(());
    };
    if api::minor(wanted) != Some(from + 1) {
        let message = format!(
            "EKS goes up one minor at a time, so 1.{from} cannot become {wanted}; apply \"1.{}\" first",
            from + 1
        );
        verdict.refuse("version", message);
        return Ok(());
    }
    warn_of_version(cx, &update.desired, verdict);
    let behind = group::behind(cx, &Id::new(&update.live.id), from)?;
    if !behind.is_empty() {
        let message = format!(
            "EKS may refuse the upgrade until these node groups are at 1.{from}: {}",
            behind.join(", ")
        );
        verdict.warn("version", message);
    }
    Ok(())
}

/// The list is only advice: a role may not be allowed to read it, and it lags behind releases.
fn warn_of_version(cx: &Context, desired: &Document, verdict: &mut Verdict) {
    let Some(version) = desired.known("version") else {
        return;
    };
    let Ok(region) = ids::region(cx, &desired.value) else {
        return;
    };
    let request = api::get(&Id::new(region), "cluster-versions");
    if let Ok(Some(all)) = api::list(cx, request, "clusterVersions")
        && !all.iter().any(|it| it["clusterVersion"] == *version)
    {
        verdict.warn(
            "version",
            format!("EKS does not list the version {version}"),
        );
    }
}
