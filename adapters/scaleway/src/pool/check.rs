//! What Scaleway would refuse in a pool.

use trueup_adapter_sdk::{Change, Context, Json, Result, Verdict, segment};

use super::table::size_after;
use crate::api::{self, CLUSTERS, PAGE_SIZE, TOTAL_COUNT};
use crate::check::{Edit, refuse_unoffered, words};
use crate::ids;
use crate::versions::Catalogue;

/// Server types that are on sale and too small for Kubernetes.
const TOO_SMALL: [&str; 3] = ["DEV1-S", "PLAY2-PICO", "STARDUST1-S"];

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
    let region = ids::region(cx, edit.planned);
    if let Some(zone) = edit
        .new_text("zone")
        .filter(|zone| ids::region_of(zone) != region)
    {
        verdict.refuse(
            "zone",
            format!("{zone} is not in the cluster's region, {region}"),
        );
        return Ok(verdict);
    }
    node_type(cx, &edit, &mut verdict)?;
    kubelet_args(cx, &edit, &mut verdict)?;
    Ok(verdict)
}

fn bounds(edit: &Edit, verdict: &mut Verdict) {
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

fn node_type(cx: &Context, edit: &Edit, verdict: &mut Verdict) -> Result<()> {
    const PATH: &str = "node_type";
    let Some(wanted) = edit
        .new_text(PATH)
        .filter(|name| !name.eq_ignore_ascii_case("external"))
    else {
        return Ok(());
    };
    if !edit.desired.is_known("zone") {
        return Ok(());
    }
    // For a cluster that does not exist yet, this is in the provider's region.
    let zone = ids::zone(cx, edit.planned);
    if let Some(names) = api::if_permitted(server_types(cx, &zone), PATH, verdict)? {
        let offered: Vec<_> = names
            .iter()
            .map(String::as_str)
            .filter(|name| !TOO_SMALL.contains(name))
            .collect();
        refuse_unoffered(PATH, [wanted], &offered, verdict);
    }
    Ok(())
}

/// The Instance API pages unlike the others: a map, with the total in a header.
fn server_types(cx: &Context, zone: &str) -> Result<Vec<String>> {
    let path = format!("instance/v1/zones/{}/products/servers", segment(zone));
    let mut request = api::get(path).query("per_page", PAGE_SIZE);
    let mut names = Vec::new();
    loop {
        let response = cx.fetch(&request)?;
        if !response.is_success() {
            return Err(cx.error(&request, &response));
        }
        let page = response.json()?;
        let page = words(&page["servers"]);
        names.extend(page.iter().map(|&name| name.to_owned()));
        let total = response
            .header(TOTAL_COUNT)
            .and_then(|total| total.parse().ok());
        if page.is_empty() || total.is_some_and(|total: usize| names.len() >= total) {
            return Ok(names);
        }
        request = api::next_page(&request);
    }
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
