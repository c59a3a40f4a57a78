//! What Scaleway would refuse in a pool.

use trueup_adapter_sdk::{Change, Context, Json, Map, Result, Value, Verdict, segment};

use super::table::size_after;
use crate::api::{self, CLUSTERS, PAGE_SIZE, TOTAL_COUNT};
use crate::check::{Edit, refuse_unoffered, words};
use crate::versions::Catalogue;
use crate::{ids, rows};

/// Server types that are on sale and too small for Kubernetes.
const TOO_SMALL: [&str; 3] = ["DEV1-S", "PLAY2-PICO", "STARDUST1-S"];
/// The node type of a pool whose machines are not Scaleway's.
const EXTERNAL: &str = "external";
const LARGEST_BLOCK_VOLUME_GB: u64 = 10_000;

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    let Some(edit) = Edit::of(change) else {
        return Ok(verdict);
    };
    bounds(&edit, &mut verdict);
    if let Change::Update(update) = change
        && update.planned.flag("autoscaling")
        && let Some(size) =
            size_after(update).filter(|size| Some(*size) < edit.live["size"].as_u64())
    {
        verdict.warn(
            "max_size",
            format!(
                "the autoscaler's bounds take the pool from {} nodes to {size}",
                edit.live["size"]
            ),
        );
    }
    if fits_its_cluster(cx, &edit, &mut verdict)? {
        machine(cx, &edit, &mut verdict)?;
        container_runtime(cx, &edit, &mut verdict)?;
        kubelet_args(cx, &edit, &mut verdict)?;
    }
    Ok(verdict)
}

fn is_external(node_type: &str) -> bool {
    node_type.eq_ignore_ascii_case(EXTERNAL)
}

/// Only a multicloud cluster takes nodes from another region or from outside Scaleway. A cluster
/// that does not exist yet is looked at when this runs again, before the pool is made.
fn fits_its_cluster(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<bool> {
    let region = ids::region(cx, edit.planned);
    let far_zone = (edit.new_text("zone")).filter(|zone| ids::region_of(zone) != region);
    let has_external_nodes = edit.new_text("node_type").is_some_and(is_external);
    let Some(id) =
        (edit.planned.text("cluster_id")).filter(|_| far_zone.is_some() || has_external_nodes)
    else {
        return Ok(true);
    };
    let cluster = cx.get(&api::get(CLUSTERS.one(id)))?.unwrap_or_default();
    if (cluster.text("type")).is_none_or(|kind| kind.starts_with("multicloud")) {
        return Ok(true);
    }
    if let Some(zone) = far_zone {
        let message = format!(
            "{zone} is not in the cluster's region, {region}, and the cluster is not multicloud"
        );
        verdict.refuse("zone", message);
    }
    if has_external_nodes {
        verdict.refuse(
            "node_type",
            "only a multicloud cluster takes external nodes",
        );
    }
    Ok(false)
}

fn bounds(edit: &Edit, verdict: &mut Verdict) {
    // Files often move the bounds along with the size, and then the edit does something.
    if edit.desired.is_known("autoscaling")
        && !edit.planned.flag("autoscaling")
        && !edit.touches("size")
    {
        edit.warn_of_idle(&["min_size", "max_size"], "autoscaling is off", verdict);
    }
    // Live bounds that the files leave out matter only to the autoscaler.
    let source = if edit.planned.flag("autoscaling") {
        edit.planned
    } else {
        &edit.desired.value
    };
    if let (Some(least), Some(most)) = (source["min_size"].as_u64(), source["max_size"].as_u64())
        && least > most
    {
        verdict.refuse(
            "min_size",
            format!("min_size ({least}) is above max_size ({most})"),
        );
    }
}

fn machine(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "node_type";
    let Some(wanted) = edit.new_text(PATH).filter(|name| !is_external(name)) else {
        return Ok(());
    };
    if !edit.desired.is_known("zone") {
        return Ok(());
    }
    // For a cluster that does not exist yet, this is in the provider's region.
    let zone = ids::zone(cx, edit.planned);
    let Some(servers) = api::if_permitted(server_types(cx, &zone), PATH, verdict)? else {
        return Ok(());
    };
    let offered: Vec<_> = (servers.keys().map(String::as_str))
        .filter(|name| !TOO_SMALL.contains(name))
        .collect();
    refuse_unoffered(PATH, [wanted], &offered, verdict);
    if let Some(server) = servers.get(&wanted.to_ascii_uppercase().replace('_', "-")) {
        root_volume(edit.planned, wanted, server, verdict);
    }
    Ok(())
}

fn root_volume(pool: &Value, node_type: &str, server: &Value, verdict: &mut Verdict) {
    const TYPE: &str = "root_volume_type";
    const SIZE: &str = "root_volume_size_in_gb";
    let local_bytes = server.at("volumes_constraint.max_size").as_u64();
    let largest = match (pool.text(TYPE), local_bytes) {
        (Some("l_ssd"), Some(0)) => {
            let message =
                format!("{node_type} has no local storage for l_ssd; use sbs_5k or sbs_15k");
            return verdict.refuse(TYPE, message);
        }
        (Some("l_ssd"), Some(bytes)) => bytes / 1_000_000_000,
        _ => LARGEST_BLOCK_VOLUME_GB,
    };
    if pool[SIZE].as_u64() > Some(largest) {
        let message = format!("{SIZE} can be at most {largest} for this volume on {node_type}");
        verdict.refuse(SIZE, message);
    }
}

/// The Instance API pages unlike the others: a map, with the total in a header.
fn server_types(cx: &Context, zone: &str) -> Result<Map<String, Value>> {
    let path = format!("instance/v1/zones/{}/products/servers", segment(zone));
    let mut request = api::get(path).query("per_page", PAGE_SIZE);
    let mut servers = Map::new();
    loop {
        let response = cx.fetch(&request)?;
        if !response.is_success() {
            return Err(cx.error(&request, &response));
        }
        let known = servers.len();
        servers.extend(rows::members(response.json()?.pull("servers")));
        let total = response
            .header(TOTAL_COUNT)
            .and_then(|total| total.parse().ok());
        if servers.len() == known || total.is_some_and(|total: usize| servers.len() >= total) {
            return Ok(servers);
        }
        request = api::next_page(&request);
    }
}

fn container_runtime(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "container_runtime";
    if let Some(wanted) = edit.new_text(PATH).filter(|name| *name != "containerd") {
        let catalogue = Catalogue::fetch(cx, ids::region(cx, edit.planned))?;
        refuse_unoffered(PATH, [wanted], &catalogue.container_runtimes(), verdict);
    }
    Ok(())
}

fn kubelet_args(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "kubelet_args";
    let wanted = edit.new_value(PATH).map(words).unwrap_or_default();
    let Some(cluster) = edit
        .planned
        .text("cluster_id")
        .filter(|_| !wanted.is_empty())
    else {
        return Ok(());
    };
    let runs = cx
        .get(&api::get(CLUSTERS.one(cluster)))?
        .unwrap_or_default();
    let catalogue = Catalogue::fetch(cx, cluster)?;
    let version = edit.planned.text("version").or(runs.text("version"));
    if let Some(version) = version.and_then(|version| catalogue.find(version)) {
        refuse_unoffered(
            PATH,
            wanted,
            &words(&version["available_kubelet_args"]),
            verdict,
        );
    }
    Ok(())
}
