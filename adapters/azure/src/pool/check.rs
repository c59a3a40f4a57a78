//! What AKS would refuse of a pool, found at plan time.

use trueup_adapter_sdk::{Change, Context, Json, Result, Update, Verdict};

use super::table::{AUTOSCALER, RESERVED};
use super::wire::is_above_zero;
use crate::catalogue::{self, minor, parts};
use crate::ids::ClusterId;
use crate::outlook::Outlook;
use crate::{arm, provisioning};

pub(super) const LONGEST_NAME: u32 = 12;
pub(super) const LONGEST_WINDOWS_NAME: u32 = 6;
const VERSION: &str = "orchestrator_version";

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    let Some(pool) = Outlook::of(change) else {
        return Ok(verdict);
    };
    check_name(&pool, &mut verdict);
    check_size(&pool, &mut verdict);
    check_scheduling(&pool, &mut verdict);
    check_pairs(&pool, &mut verdict);
    check_in_cluster(cx, &pool, &mut verdict)?;
    if let Change::Update(update) = change {
        check_update(update, &pool, &mut verdict);
    }
    Ok(verdict)
}

pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && (name.bytes()).all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
}

fn check_name(pool: &Outlook, verdict: &mut Verdict) {
    let longest = match pool.value.text("os_type") {
        Some("Windows") => LONGEST_WINDOWS_NAME,
        _ => LONGEST_NAME,
    };
    let name = pool
        .value
        .at("name")
        .as_str()
        .filter(|_| pool.decides(&["name"]));
    // A plan shows a successor's name with a stand-in for its ending.
    let name = name.map(|name| name.trim_end_matches("{..}"));
    if name.is_some_and(|name| !is_plain(name) || name.len() > longest as usize) {
        let message = format!(
            "this pool's name must start with a lower-case letter, and have at most {longest} \
             lower-case letters and digits"
        );
        verdict.refuse("name", message);
    }
}

fn check_size(pool: &Outlook, verdict: &mut Verdict) {
    let number = |path| pool.value.at(path).as_i64();
    let is_system = pool.value["mode"] == "System";
    if !pool.value.flag(AUTOSCALER) {
        if pool.decides(&[AUTOSCALER, "mode", "node_count"])
            && is_system
            && number("node_count") == Some(0)
        {
            verdict.refuse("node_count", "a System pool needs at least one node");
        }
    } else if pool.decides(&[AUTOSCALER, "mode", "min_count", "max_count"]) {
        let [least, most] = ["min_count", "max_count"].map(|path| number(path).unwrap_or_default());
        if most == 0 {
            verdict.refuse("max_count", "the autoscaler needs a max_count above zero");
        } else if least > most {
            verdict.refuse(
                "min_count",
                format!("min_count {least} is above max_count {most}"),
            );
        } else if is_system && least == 0 {
            verdict.refuse("min_count", "a System pool needs a min_count of at least 1");
        }
    }
}

fn check_scheduling(pool: &Outlook, verdict: &mut Verdict) {
    let (value, declared) = (pool.value, &pool.declared.value);
    let is_spot = value["priority"] == "Spot";
    if pool.decides(&["mode"])
        && value["mode"] == "System"
        && (is_spot || value["os_type"] == "Windows")
    {
        verdict.refuse("mode", "a System pool must run Linux on Regular machines");
    }
    if pool.decides(&["priority"]) && !is_spot {
        for (path, usual) in [
            ("eviction_policy", declared["eviction_policy"].is_null()),
            (
                "spot_max_price",
                declared["spot_max_price"]
                    .as_f64()
                    .is_none_or(|it| it <= 0.0),
            ),
        ] {
            if !usual {
                verdict.refuse(
                    path,
                    format!("{path} is only for a pool whose priority is Spot"),
                );
            }
        }
    }
    if pool.decides(&["node_labels", "priority"]) {
        for key in declared["node_labels"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys())
        {
            if key
                .strip_prefix(RESERVED)
                .is_some_and(|own| !is_spot || own != "scalesetpriority")
            {
                verdict.refuse(
                    "node_labels",
                    format!("the label {key} is AKS's own to set"),
                );
            }
        }
    }
    for taint in declared
        .items("node_taints")
        .iter()
        .filter_map(|it| it.as_str())
    {
        let (key, effect) = taint.rsplit_once(':').unwrap_or_default();
        if key.is_empty() || !matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute") {
            let message = format!(
                "the taint {taint} must have the form key=value:NoSchedule, or end in \
                 PreferNoSchedule or NoExecute"
            );
            verdict.refuse("node_taints", message);
        }
    }
}

/// Fields that only make sense together, or only apart.
fn check_pairs(pool: &Outlook, verdict: &mut Verdict) {
    let declared = &pool.declared.value;
    let limits = [
        "upgrade_settings.max_surge",
        "upgrade_settings.max_unavailable",
    ];
    if limits.iter().all(|path| is_above_zero(declared.text(path))) {
        verdict.refuse(
            limits[1],
            "only one of max_surge and max_unavailable can be above zero",
        );
    }
    let ends = [
        "linux_os_config.sysctl_config.net_ipv4_ip_local_port_range_min",
        "linux_os_config.sysctl_config.net_ipv4_ip_local_port_range_max",
    ];
    if pool.decides(&ends) && declared.at(ends[0]).is_null() != declared.at(ends[1]).is_null() {
        verdict.refuse(
            "linux_os_config.sysctl_config",
            "the range of local ports needs both of its ends",
        );
    }
}

fn check_in_cluster(cx: &Context, pool: &Outlook, verdict: &mut Verdict) -> Result<()> {
    if !pool.declared.is_known("kubernetes_cluster_id")
        || pool.value["kubernetes_cluster_id"].is_null()
    {
        return Ok(());
    }
    let id = ClusterId::of_pool(pool.value)?;
    let (size, version) = (pool.new_text("vm_size"), pool.new_text(VERSION));
    if size.is_none() && version.is_none() {
        return Ok(());
    }
    let cluster = cx.get(&arm::get(id.read_path()))?.unwrap_or_default();
    if let Some((size, location)) = size.zip(cluster.text("location")) {
        catalogue::check_size(cx, (id.subscription, location), ("vm_size", size), verdict)?;
    }
    if let Some((version, control_plane)) =
        version.zip(cluster.text("properties.currentKubernetesVersion"))
    {
        if parts(version) > parts(control_plane) {
            let message = format!(
                "nodes cannot be at {version} while the control plane is at {control_plane}; raise \
                 the cluster's kubernetes_version"
            );
            verdict.refuse_unless_parent_changes(VERSION, message);
        } else if minor(version) + 3 < minor(control_plane) {
            let message = format!(
                "nodes at {version} would be more than 3 minor versions behind the control plane \
                 at {control_plane}"
            );
            verdict.refuse(VERSION, message);
        }
    }
    Ok(())
}

fn check_update(update: &Update, pool: &Outlook, verdict: &mut Verdict) {
    provisioning::explain(update, verdict);
    if provisioning::is_stopped(&update.live.raw) && update.touches("node_count") {
        let message = "the pool is stopped, so it has no nodes; start it or its cluster, or list \
                       node_count under ignore_changes";
        verdict.refuse("node_count", message);
    }
    let can_migrate = |sku: &str| sku.starts_with("Ubuntu") || sku.starts_with("AzureLinux");
    if let Some((to, from)) = pool
        .new_text("os_sku")
        .zip(update.live.value.text("os_sku"))
        && !(can_migrate(from) && can_migrate(to))
    {
        verdict.replace.push("os_sku".into());
    }
}
