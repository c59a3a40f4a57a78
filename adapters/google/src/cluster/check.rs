//! What GKE would refuse about a cluster, said at plan time.

use trueup_adapter_sdk::{
    Change, Context, Document, Json, Remark, Result, Update, Value, Verdict, json,
};

use super::normalize::{OLDER_POSTURE, known_location};
use super::rules;
use crate::ids::{ClusterId, Location};
use crate::pool::{check_name, check_settings};
use crate::rules::Subject;
use crate::versions::{ServerConfig, minor, objection, texts};

const VERSION: &str = "min_master_version";

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            let location = known_location(cx, desired)?;
            check_declared(desired, location, &mut verdict);
            rules::check(Subject::New(desired), &mut verdict);
            check_version_is_offered(cx, location, &desired.value, &mut verdict)?;
            check_first_pools(cx, location, desired, &mut verdict)?;
        }
        Change::Update(update) => {
            let location = Some(ClusterId::parse(&update.live.id)?.location);
            check_declared(&update.desired, location, &mut verdict);
            rules::check(Subject::Changed(update), &mut verdict);
            if update.touches(VERSION) {
                check_version_is_offered(cx, location, &update.planned, &mut verdict)?;
                check_upgrade(update, &mut verdict);
            }
            check_one_way_changes(update, &mut verdict);
        }
        Change::Delete { .. } => {}
    }
    Ok(verdict)
}

fn check_declared(cluster: &Document, location: Option<Location>, verdict: &mut Verdict) {
    let value = &cluster.value;
    check_name(value, "name", verdict);
    if value.flag("enable_autopilot") {
        for field in [
            "node_pool",
            "node_config",
            "remove_default_node_pool",
            "network_policy",
            "enable_shielded_nodes",
        ] {
            if ![Value::Null, json!([]), json!(false)].contains(&value[field]) {
                verdict.refuse(
                    field,
                    format!("{field} cannot be used with enable_autopilot"),
                );
            }
        }
    }
    if let Some(region) = location.map(|location| location.region()) {
        for zone in texts(value.items("node_locations")) {
            if zone
                .rsplit_once('-')
                .is_none_or(|(its_region, _)| its_region != region)
            {
                verdict.refuse(
                    "node_locations",
                    format!("{zone:?} is not a zone of {region}"),
                );
            }
        }
    }
    for (older, newer, prefix) in OLDER_POSTURE {
        if let (Some(mode), Some(winner)) = (value.text(older), value.text(newer))
            && winner != format!("{prefix}{mode}")
        {
            verdict.warn(
                older,
                format!("{newer} is the same setting, and its {winner} wins"),
            );
        }
    }
}

fn check_version_is_offered(
    cx: &Context,
    location: Option<Location>,
    cluster: &Value,
    verdict: &mut Verdict,
) -> Result<()> {
    if let (Some(location), Some(version)) = (location, cluster.text(VERSION)) {
        let offer = ServerConfig::fetch(cx, location)?;
        let offered = offer.allowed_for_control_plane(cluster.text("release_channel.channel"));
        let objection = objection(version, &offered);
        verdict
            .errors
            .extend(objection.map(|message| Remark::new(VERSION, message)));
    }
    Ok(())
}

fn check_upgrade(update: &Update, verdict: &mut Verdict) {
    let current = update.live.value.text("master_version").unwrap_or_default();
    let wanted = update.planned.text(VERSION).unwrap_or_default();
    if let (Some(from), Some(to)) = (minor(current), minor(wanted))
        && to > from + 1
    {
        let message = format!(
            "the control plane is at {current} and moves one minor version at a time: apply 1.{} first",
            from + 1
        );
        verdict.refuse(VERSION, message);
    }
}

fn check_one_way_changes(update: &Update, verdict: &mut Verdict) {
    let is_changed = |path| update.touches(path) && update.desired.is_known(path);
    for path in ["enable_l4_ilb_subsetting", "enable_fqdn_network_policy"] {
        if is_changed(path) && update.live.value.flag(path) {
            verdict.replace.push(path.into());
        }
    }
    const VPC_DOMAIN: &str = "dns_config.additive_vpc_scope_dns_domain";
    if update.live.value.flag("enable_autopilot") && is_changed(VPC_DOMAIN) {
        verdict.refuse(
            VPC_DOMAIN,
            "Autopilot takes this only at creation; -replace makes a new cluster",
        );
    }
    const APIS: &str = "enable_k8s_beta_apis.enabled_apis";
    let kept = update.planned.items(APIS);
    if is_changed(APIS)
        && !update
            .live
            .value
            .items(APIS)
            .iter()
            .all(|api| kept.contains(api))
    {
        verdict.refuse(
            APIS,
            "GKE cannot turn a beta API off; -replace makes a new cluster",
        );
    }
}

/// The pools that a cluster is created with get the checks that any pool gets.
fn check_first_pools(
    cx: &Context,
    location: Option<Location>,
    cluster: &Document,
    verdict: &mut Verdict,
) -> Result<()> {
    let value = &cluster.value;
    let pools = value.items("node_pool");
    let needs_default_pool = pools.is_empty()
        && !value.flag("enable_autopilot")
        && ["node_pool", "enable_autopilot", "initial_node_count"]
            .iter()
            .all(|path| cluster.is_known(path));
    if needs_default_pool && value["initial_node_count"].as_i64() < Some(1) {
        let message = "a cluster is created with a pool: set initial_node_count to 1 or more, or write a node_pool block";
        verdict.refuse("initial_node_count", message);
    }
    if let (Some(nodes), Some(control_plane)) = (value.text("node_version"), value.text(VERSION))
        && minor(nodes) > minor(control_plane)
    {
        verdict.refuse(
            "node_version",
            "node_version cannot be ahead of min_master_version",
        );
    }

    let default = Document {
        value: json!({ "node_config": value["node_config"] }),
        unknown: cluster.unknown.clone(),
    };
    check_settings(cx, location, Subject::New(&default), verdict)?;
    for (index, pool) in pools.iter().enumerate() {
        let name = pool.text("name").unwrap_or("(unnamed)");
        if pool["name"].is_string() && pools[..index].iter().any(|other| other["name"] == name) {
            verdict.refuse("node_pool", format!("two pools are named {name:?}"));
        }
        let mut own = Verdict::pass();
        // The host does not say which part of the list is unknown, so any may be.
        let names = pool
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys());
        let unknown = names.filter(|_| !cluster.is_known("node_pool"));
        let pool = Document {
            value: pool.clone(),
            unknown: unknown.cloned().collect(),
        };
        check_settings(cx, location, Subject::New(&pool), &mut own)?;
        let about_pool =
            |remark: Remark| Remark::new("node_pool", format!("pool {name}: {}", remark.message));
        verdict
            .errors
            .extend(own.errors.into_iter().map(about_pool));
        verdict
            .warnings
            .extend(own.warnings.into_iter().map(about_pool));
    }
    Ok(())
}
