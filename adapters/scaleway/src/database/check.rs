//! What Scaleway would refuse in a database, and what it cannot undo.

use trueup_adapter_sdk::{Change, Context, Json, Result, Value, Verdict};

use super::calls::password;
use super::endpoints::{PRIVATE, PUBLIC};
use crate::api::{self, DATABASE_TYPES, ENGINES};
use crate::check::{Edit, gather, refuse_unoffered};
use crate::ids;

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    let Some(edit) = Edit::of(change) else {
        verdict.warn("", "deleting the instance deletes its databases");
        return Ok(verdict);
    };
    if !edit.is_create() {
        one_way(&edit, &mut verdict);
    } else if edit.lacks("engine") && edit.lacks("snapshot_id") {
        verdict.refuse("engine", "either engine or snapshot_id is needed");
    }
    if edit.desired.is_known("project_id") {
        gather(ids::project(cx, edit.planned), &mut verdict)?;
    }
    volume(&edit, &mut verdict);
    user(&edit, &mut verdict);
    private_address(&edit, &mut verdict);
    public_endpoint(&edit, &mut verdict);
    let schedule = ["backup_schedule_frequency", "backup_schedule_retention"];
    if edit.planned.flag("disable_backup") {
        edit.warn_of_idle(&schedule, "disable_backup is true", &mut verdict);
    }
    if edit.desired.is_known("region") {
        private_network_region(cx, &edit, &mut verdict);
        catalogues(cx, &edit, &mut verdict)?;
    }
    Ok(verdict)
}

fn one_way(edit: &Edit, verdict: &mut Verdict) {
    if edit.touches("engine") {
        let message = "an engine upgrade makes a new instance with a new id, and loses what is \
                       written meanwhile, so trueup does not make it; upgrade in Scaleway's \
                       console, then import the new instance";
        verdict.refuse("engine", message);
    }
    for path in ["is_ha_cluster", "encryption_at_rest"] {
        if edit.touches(path) && edit.desired.is_known(path) && !edit.planned.flag(path) {
            verdict.refuse(
                path,
                format!("{path} cannot be turned off on an existing instance; write {path} = true"),
            );
        }
    }
}

fn volume(edit: &Edit, verdict: &mut Verdict) {
    const PATH: &str = "volume_size_in_gb";
    let is_edited = edit.touches(PATH) || edit.touches("volume_type");
    let Some(size) = (edit.desired.known(PATH).and_then(Value::as_u64)).filter(|_| is_edited)
    else {
        return;
    };
    let is_local = edit
        .planned
        .text("volume_type")
        .is_none_or(|kind| kind == "lssd");
    if is_local && edit.desired.is_known("volume_type") && edit.lacks("snapshot_id") {
        verdict.refuse(
            PATH,
            "a local volume (lssd) has its node type's size; leave this out, or set volume_type \
             to sbs_5k or sbs_15k",
        );
    } else if !size.is_multiple_of(5) {
        verdict.refuse(PATH, format!("{size} is not a multiple of 5"));
    } else if Some(size) < edit.live[PATH].as_u64() {
        verdict.refuse(
            PATH,
            format!(
                "a volume can only grow, and this one has {} GB",
                edit.live[PATH]
            ),
        );
    }
}

fn user(edit: &Edit, verdict: &mut Verdict) {
    let path = if edit.lacks("password") {
        "password_wo"
    } else {
        "password"
    };
    if edit.lacks("user_name") && !edit.lacks(path) {
        verdict.refuse(path, "a password needs the user_name that it is for");
    }
    let is_sent = ["user_name", "password", "password_wo_version"]
        .iter()
        .any(|path| edit.touches(path));
    if is_sent && password(&edit.desired.value).is_some_and(|password| !is_strong(password)) {
        let message = "Scaleway now refuses a password unless it has 8 to 128 characters, with a \
                       digit, a capital, a lower-case letter and a special character";
        verdict.warn(path, message);
    }
}

fn is_strong(password: &str) -> bool {
    let kinds = [
        char::is_numeric,
        char::is_uppercase,
        char::is_lowercase,
        |letter: char| !letter.is_alphanumeric(),
    ];
    (8..=128).contains(&password.chars().count())
        && kinds.iter().all(|kind| password.chars().any(kind))
}

fn private_address(edit: &Edit, verdict: &mut Verdict) {
    const PATH: &str = "private_network.enable_ipam";
    if edit.desired.known(PATH) == Some(&Value::Bool(false)) && edit.lacks("private_network.ip_net")
    {
        verdict.refuse(PATH, "without IPAM the endpoint needs an ip_net");
    }
}

fn private_network_region(cx: &Context, edit: &Edit, verdict: &mut Verdict) {
    const PATH: &str = "private_network.pn_id";
    let region = ids::region(cx, edit.planned);
    if let Some((other, _)) = edit.new_text(PATH).and_then(|id| id.split_once('/'))
        && ids::region_of(other) != region
    {
        let message = format!("the private network is in {other}, and the instance in {region}");
        verdict.refuse(PATH, message);
    }
}

/// Scaleway's provider removes a public endpoint only from an instance that it has just restored.
fn public_endpoint(edit: &Edit, verdict: &mut Verdict) {
    if !edit.lacks(PUBLIC) {
        return;
    }
    let is_removed = edit.touches(PUBLIC) || (edit.is_create() && !edit.lacks("snapshot_id"));
    if is_removed && edit.lacks(PRIVATE) {
        let message = "a restored instance with neither load_balancer nor private_network has no \
                       endpoint, so nothing can connect to it";
        verdict.warn("snapshot_id", message);
    } else if !is_removed && edit.touches(PRIVATE) && edit.live[PUBLIC].is_object() {
        let message = "the instance keeps its public endpoint; to close it, delete that endpoint \
                       in Scaleway's console";
        verdict.warn(PRIVATE, message);
    }
}

fn catalogues(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    let region = ids::region(cx, edit.planned);
    if let Some(wanted) = edit.new_text("engine").filter(|_| edit.is_create()) {
        let engines = api::list(cx, api::get(ENGINES.all(region)), "engines")?;
        let versions = engines.iter().flat_map(|engine| engine.items("versions"));
        refuse_unoffered("engine", [wanted], &enabled(versions), verdict);
    }
    if edit.touches("node_type") || edit.touches("volume_type") {
        let request = api::get(DATABASE_TYPES.all(region)).query("include_disabled_types", "false");
        let types = api::list(cx, request, "node_types")?;
        let wanted = edit.new_text("node_type");
        refuse_unoffered("node_type", wanted, &enabled(types.iter()), verdict);
        local_storage(edit, &types, verdict);
    }
    Ok(())
}

/// Newer node types have only block storage, and a volume is local unless the files say otherwise.
fn local_storage(edit: &Edit, types: &[Value], verdict: &mut Verdict) {
    const PATH: &str = "volume_type";
    let is_local = match edit.planned.text(PATH) {
        Some(kind) => kind == "lssd",
        // A restored instance gets its snapshot's kind of volume.
        None => edit.lacks(PATH) && edit.lacks("snapshot_id"),
    };
    let Some(node_type) = edit.planned.text("node_type").filter(|_| is_local) else {
        return;
    };
    let is_it = |offer: &&Value| {
        (offer.text("name")).is_some_and(|name| name.eq_ignore_ascii_case(node_type))
    };
    let volumes =
        (types.iter().filter(is_it)).flat_map(|offer| offer.items("available_volume_types"));
    let offered: Vec<_> = volumes.filter_map(|volume| volume.text("type")).collect();
    if !offered.is_empty() && !offered.contains(&"lssd") {
        let message = format!(
            "{node_type} has no local volume (lssd, the default); set {PATH} to one of {}",
            offered.join(", ")
        );
        verdict.refuse(PATH, message);
    }
}

fn enabled<'a>(offers: impl Iterator<Item = &'a Value>) -> Vec<&'a str> {
    offers
        .filter(|offer| !offer.flag("disabled"))
        .filter_map(|offer| offer.text("name"))
        .collect()
}
