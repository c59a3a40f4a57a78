use trueup_adapter_sdk::{Change, Context, Json, Result, Value, Verdict, segment};

use crate::cluster::CLUSTERS;
use crate::datacenter::DATACENTERS;
use crate::kubernetes::{self, VERSION};
use crate::{api, maintenance};

pub(super) fn check(cx: &Context, change: &Change) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    let Some(pool) = change.outcome() else {
        return Ok(verdict);
    };
    maintenance::check(pool, &mut verdict);
    size(pool, &mut verdict);
    if let Change::Create(_) = change {
        kubernetes::check_name(pool, &mut verdict);
        machine(pool, &mut verdict);
        processor(cx, pool, &mut verdict)?;
    }
    if kubernetes::check_version(cx, change, &mut verdict)? {
        viability(cx, pool, &mut verdict)?;
    }
    Ok(verdict)
}

fn size(pool: &Value, verdict: &mut Verdict) {
    let fields = [
        "auto_scaling.min_node_count",
        "node_count",
        "auto_scaling.max_node_count",
    ];
    let counts: Vec<_> = (fields.into_iter())
        .filter_map(|field| Some((field, pool.at(field).as_i64()?)))
        .collect();
    for ((lower, low), (upper, high)) in counts.iter().zip(counts.iter().skip(1)) {
        if low > high {
            verdict.refuse(
                lower,
                format!("{lower} ({low}) is more than {upper} ({high})"),
            );
        }
    }
    // Addresses that are not known yet read `null`, and are taken to differ.
    let ips = pool.items("public_ips");
    let is_new = |(index, ip): &(usize, &Value)| ip.is_null() || !ips[..*index].contains(ip);
    let held = ips.iter().enumerate().filter(is_new).count() as i64;
    if let Some((field, most)) = counts.last()
        && (1..=*most).contains(&held)
    {
        let message = format!(
            "public_ips needs at least {} addresses and has {held}: {field} is {most}, and one is a spare for rebuilding a node",
            most.saturating_add(1)
        );
        verdict.refuse("public_ips", message);
    }
}

fn machine(pool: &Value, verdict: &mut Verdict) {
    let choices: [(_, &[_]); 2] = [
        ("availability_zone", &["AUTO", "ZONE_1", "ZONE_2"]),
        ("storage_type", &["HDD", "SSD", "ESSENTIAL", "PERFORMANCE"]),
    ];
    for (field, choices) in choices {
        if let Some(chosen) = pool[field]
            .as_str()
            .filter(|chosen| !choices.contains(chosen))
        {
            verdict.refuse(
                field,
                format!(
                    "{field} must be one of {}, not {chosen:?}",
                    choices.join(", ")
                ),
            );
        }
    }
    if let Some(ram) = pool["ram_size"].as_i64().filter(|ram| ram % 1024 != 0) {
        verdict.refuse(
            "ram_size",
            format!("ram_size must be a multiple of 1024, not {ram}"),
        );
    }
}

/// Each data center lists the processors that it has.
fn processor(cx: &Context, pool: &Value, verdict: &mut Verdict) -> Result<()> {
    let (Some(id), Some(family)) = (pool.text("datacenter_id"), pool.text("cpu_family")) else {
        return Ok(());
    };
    let datacenter = cx
        .get(&api::get(&DATACENTERS.path(&segment(id))))?
        .unwrap_or_default();
    let offered = datacenter.items("properties.cpuArchitecture");
    let Some(processor) = offered
        .iter()
        .find(|processor| processor["cpuFamily"] == family)
    else {
        let families: Vec<_> = offered
            .iter()
            .filter_map(|one| one.text("cpuFamily"))
            .collect();
        if !families.is_empty() {
            let message = format!(
                "the data center has no {family}; it has {}",
                families.join(", ")
            );
            verdict.refuse("cpu_family", message);
        }
        return Ok(());
    };
    for (field, key) in [("cores_count", "maxCores"), ("ram_size", "maxRam")] {
        if let Some(most) = processor[key]
            .as_i64()
            .filter(|most| pool[field].as_i64() > Some(*most))
        {
            verdict.refuse(field, format!("{field} can be at most {most} on {family}"));
        }
    }
    Ok(())
}

/// Only a warning, because the same plan may upgrade the cluster first.
fn viability(cx: &Context, pool: &Value, verdict: &mut Verdict) -> Result<()> {
    let Some(id) = pool.text("k8s_cluster_id") else {
        return Ok(());
    };
    let cluster = cx
        .get(&api::get(&CLUSTERS.path(&segment(id))))?
        .unwrap_or_default();
    let viable = cluster.items("properties.viableNodePoolVersions");
    if !viable.is_empty() && !viable.contains(&pool[VERSION]) {
        let message = format!(
            "{} will be refused unless the cluster's version changes first; its pools may now have {}",
            pool[VERSION],
            kubernetes::listed(viable)
        );
        verdict.warn(VERSION, message);
    }
    Ok(())
}
