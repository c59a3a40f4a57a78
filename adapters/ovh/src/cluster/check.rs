use trueup_adapter_sdk::{Change, Context, Document, Json, Result, Update, Value, Verdict};

use super::customization::{OPTIONAL_PLUGIN, PLUGIN_BLOCKS};
use super::upgrade;
use crate::{api, duration};

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    match change {
        Change::Create(desired) => {
            idle_settings(desired, &desired.value, |_| true, &mut verdict);
            settings(desired, &mut verdict);
            network(desired, &desired.value, &mut verdict);
            region(cx, desired, &mut verdict)?;
        }
        Change::Update(update) => {
            let is_edited = |path: &str| update.touches(path);
            idle_settings(&update.desired, &update.planned, is_edited, &mut verdict);
            settings(&update.desired, &mut verdict);
            network(&update.desired, &update.planned, &mut verdict);
            if update.touches("version") && update.desired.is_known("version") {
                upgrade_path(update, &mut verdict);
                if let Some(pools) = pools(cx, &update.live.id)? {
                    verdict.warn(
                        "version",
                        format!("the upgrade also rolls the nodes of {pools}"),
                    );
                }
            }
        }
        Change::Delete { live, .. } => {
            if let Some(pools) = pools(cx, &live.id)? {
                verdict.warn("", format!("deleting the cluster also deletes {pools}"));
            }
        }
    }
    Ok(verdict)
}

fn settings(desired: &Document, verdict: &mut Verdict) {
    let value = &desired.value;
    if let Some(version) = value.text("version")
        && upgrade::parse(version)
            .is_none_or(|(major, minor)| version != format!("{major}.{minor}"))
    {
        let message = format!("version must be a major and a minor, such as 1.34, not {version:?}");
        verdict.refuse("version", message);
    }
    for mode in ["iptables", "ipvs"] {
        let block = format!("customization_kube_proxy.{mode}");
        for (name, text) in value.at(&block).as_object().into_iter().flatten() {
            if name != "scheduler"
                && text
                    .as_str()
                    .is_some_and(|text| duration::seconds(text).is_none())
            {
                let message = format!("{text} is not an ISO 8601 duration, such as \"PT30S\"");
                verdict.refuse(&format!("{block}.{name}"), message);
            }
        }
    }
    for block in PLUGIN_BLOCKS {
        let listed = |list| {
            value
                .at(block)
                .items(list)
                .iter()
                .any(|plugin| plugin == OPTIONAL_PLUGIN)
        };
        if listed("enabled") && listed("disabled") {
            verdict.refuse(
                block,
                format!("{OPTIONAL_PLUGIN} is both enabled and disabled"),
            );
        }
    }
}

/// Warns of settings that OVHcloud stores, and that such a cluster never uses.
fn idle_settings(
    desired: &Document,
    planned: &Value,
    is_edited: impl Fn(&str) -> bool,
    verdict: &mut Verdict,
) {
    let mut warn = |path: &str, decider: &str, why: String| {
        let mut members = desired.value.at(path).as_object().into_iter().flatten();
        let says_something = members.any(|(_, value)| *value != "" && *value != false);
        if says_something && is_edited(path) && desired.is_known(decider) {
            verdict.warn(path, format!("{path} has no effect {why}"));
        }
    };
    let mode = planned.text("kube_proxy_mode").unwrap_or("iptables");
    let other = if mode == "ipvs" { "iptables" } else { "ipvs" };
    warn(
        &format!("customization_kube_proxy.{other}"),
        "kube_proxy_mode",
        format!("while kube_proxy_mode is {mode}"),
    );
    if planned.text("private_network_id").is_none() {
        warn(
            "private_network_configuration",
            "private_network_id",
            "without a private_network_id".into(),
        );
    }
}

fn network(desired: &Document, planned: &Value, verdict: &mut Verdict) {
    const NEEDED: &str = "private_network_id";
    for field in ["nodes_subnet_id", "load_balancers_subnet_id"] {
        if desired.known(field).is_some()
            && desired.is_known(NEEDED)
            && planned.text(NEEDED).is_none()
        {
            verdict.refuse(field, format!("{field} needs {NEEDED}"));
        }
    }
}

fn region(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let (Some(region), Some(_)) = (desired.known("region"), desired.known("service_name")) else {
        return Ok(());
    };
    let path = format!(
        "{}/capabilities/kube/regions",
        api::project_path(&desired.value)?
    );
    if let Some(regions) = api::catalogue(cx, path)?
        && !regions.items("").contains(region)
    {
        let known: Vec<_> = regions.items("").iter().filter_map(Value::as_str).collect();
        let message = format!(
            "the project has no region {region}; it has {}",
            known.join(", ")
        );
        verdict.refuse("region", message);
    }
    Ok(())
}

/// The API says only what the next hop can reach, so later hops are checked by being sent.
fn upgrade_path(update: &Update, verdict: &mut Verdict) {
    let live = update.live.value.text("version").unwrap_or_default();
    let span =
        upgrade::span(update).filter(|(from, to)| to.saturating_sub(*from) <= upgrade::MOST_HOPS);
    let Some((from, to)) = span else {
        let planned = &update.planned["version"];
        return verdict.refuse(
            "version",
            format!("there is no upgrade from {live} to {planned}"),
        );
    };
    let next = format!("1.{}", from + 1);
    let offered = update.live.value.items("next_upgrade_versions");
    if !offered.iter().any(|version| *version == next) {
        verdict.refuse(
            "version",
            format!("OVHcloud offers no upgrade from {live} to {next}"),
        );
    } else if to > from + 1 {
        let hops: Vec<_> = (from..=to).map(|minor| format!("1.{minor}")).collect();
        verdict.warn(
            "version",
            format!("the upgrade goes one minor at a time: {}", hops.join(" → ")),
        );
    }
}

/// The cluster's pools in words, if it has any.
fn pools(cx: &Context, cluster: &str) -> Result<Option<String>> {
    let listed = cx
        .get(&api::get(format!("{}/nodepool", api::path(cluster))))?
        .unwrap_or_default();
    let describe = |pool: &Value| {
        let name = pool.text("name").unwrap_or_default();
        match pool["currentNodes"].as_u64().unwrap_or_default() {
            1 => format!("{name} (1 node)"),
            count => format!("{name} ({count} nodes)"),
        }
    };
    let mut pools: Vec<_> = listed.items("").iter().map(describe).collect();
    pools.sort();
    Ok((!pools.is_empty()).then(|| format!("its pools: {}", pools.join(", "))))
}
