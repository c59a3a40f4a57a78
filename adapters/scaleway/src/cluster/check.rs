//! What Scaleway would refuse, and what else a change would roll or delete.

use trueup_adapter_sdk::{Change, Context, Json, Object, Result, Value, Verdict};

use crate::api::{self, CLUSTERS};
use crate::check::{Edit, gather, refuse_unoffered, words};
use crate::ids;
use crate::versions::Catalogue;

const CHOICES: [(&str, &str); 3] = [
    ("cni", "available_cnis"),
    ("feature_gates", "available_feature_gates"),
    ("admission_plugins", "available_admission_plugins"),
];

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    if let Change::Delete { live, declared } = change {
        deletion(cx, live, declared, &mut verdict)?;
    }
    let Some(edit) = Edit::of(change) else {
        return Ok(verdict);
    };
    if edit.desired.is_known("region") {
        catalogue(cx, &edit, &mut verdict)?;
    }
    match edit.live.text("id") {
        Some(id) => migration(cx, id, &edit, &mut verdict)?,
        None => network(cx, &edit, &mut verdict)?,
    }
    Ok(verdict)
}

fn catalogue(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    let wanted = edit.new_text("version");
    if wanted.is_none()
        && CHOICES
            .iter()
            .all(|(path, _)| edit.new_value(path).is_none())
    {
        return Ok(());
    }
    let catalogue = Catalogue::fetch(cx, ids::region(cx, edit.planned))?;
    if let Some(wanted) = wanted {
        gather(
            catalogue.hops(edit.live.text("version").unwrap_or(wanted), wanted),
            verdict,
        )?;
    }
    if let Some(version) = edit
        .planned
        .text("version")
        .and_then(|version| catalogue.find(version))
    {
        for (path, offered) in CHOICES {
            let wanted = edit.new_value(path).map(words).unwrap_or_default();
            refuse_unoffered(path, wanted, &words(&version[offered]), verdict);
        }
    }
    Ok(())
}

fn network(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "private_network_id";
    if edit.desired.is_known("project_id") {
        gather(ids::project(cx, edit.planned), verdict)?;
    }
    let is_kosmos = edit
        .planned
        .text("type")
        .is_some_and(|kind| kind.starts_with("multicloud"));
    match edit
        .new_text("cni")
        .filter(|_| edit.desired.is_known("type"))
    {
        Some("kilo") if !is_kosmos => verdict.refuse("cni", "kilo needs a multicloud cluster"),
        Some(cni @ ("cilium" | "cilium_native" | "calico")) if is_kosmos => {
            verdict.refuse("cni", format!("a multicloud cluster takes kilo, not {cni}"));
        }
        _ => {}
    }
    match (is_kosmos, edit.lacks(PATH)) {
        (true, false) => verdict.refuse(PATH, "a multicloud cluster takes no private network"),
        (false, true) if edit.desired.is_known("type") => {
            verdict.warn(
                PATH,
                "since October 2023 Scaleway refuses a Kapsule cluster without a \
                 private_network_id",
            );
        }
        _ => {}
    }
    Ok(())
}

fn migration(cx: &Context, id: &str, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    if let Some(wanted) = edit.new_text("type") {
        let reachable = cx.require(&api::get(CLUSTERS.under(id, "available-types")))?;
        if !reachable
            .items("cluster_types")
            .iter()
            .any(|kind| kind["name"] == wanted)
        {
            // A mistyped name must not cost the cluster.
            let all = api::list(cx, api::get(api::CLUSTER_TYPES.all(id)), "cluster_types")?;
            let names: Vec<_> = all.iter().filter_map(|kind| kind.text("name")).collect();
            refuse_unoffered("type", [wanted], &names, verdict);
            verdict.replace.push("type".into());
        }
    }
    if edit.touches("version")
        && edit.desired.value.flag("upgrade_pools")
        && let Some(pools) = pools(cx, id)?
    {
        let message = format!(
            "the upgrade also replaces every node of {pools}; set upgrade_pools = false to \
             upgrade them one by one"
        );
        verdict.warn("version", message);
    }
    Ok(())
}

fn deletion(cx: &Context, live: &Object, declared: &Value, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "delete_additional_resources";
    if let Some(pools) = pools(cx, &live.id)? {
        verdict.warn("", format!("deleting the cluster also deletes {pools}"));
    }
    if declared.flag(PATH) {
        let network = live
            .value
            .text("private_network_id")
            .map(|id| format!(", and its private network {id} if nothing else uses it"));
        let message = format!(
            "{PATH} also deletes the cluster's volumes, with their data, and its load balancers{}",
            network.unwrap_or_default()
        );
        verdict.warn(PATH, message);
    }
    Ok(())
}

/// Such as `pool web (3 nodes), pool batch (1 node)`, those outside the files included.
fn pools(cx: &Context, id: &str) -> Result<Option<String>> {
    let describe = |pool: &Value| {
        let plural = if pool["size"] == 1 { "" } else { "s" };
        format!(
            "pool {} ({} node{plural})",
            pool.text("name").unwrap_or_default(),
            pool["size"]
        )
    };
    let pools = api::list(cx, api::get(CLUSTERS.under(id, "pools")), "pools")?;
    let pools: Vec<_> = pools.iter().map(describe).collect();
    Ok((!pools.is_empty()).then(|| pools.join(", ")))
}
