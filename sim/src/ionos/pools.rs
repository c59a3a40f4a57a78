use serde_json::{Value, json};

use super::clusters::{begin, check_upgrade, respell_window};
use super::envelope::{drop_empty, wrap};
use super::errors::{at_rest, invalid, properties};
use super::{addresses, models};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::shape::overlay;

const LARGEST_POOL: i64 = 100;

/// Every cluster's pools.
pub(super) fn all(cloud: &Cloud) -> impl Iterator<Item = &Value> {
    let objects = cloud.under("ionos/k8s/").map(|(_, object)| object);
    objects.filter(|object| object["type"] == "nodepool")
}

pub(super) fn datacenter_key(properties: &Value) -> String {
    format!("ionos/datacenters/{}", properties.text("datacenterId"))
}

pub(super) fn create(cloud: &mut Cloud, cluster_key: &str, request: &Request) -> Outcome {
    let sent = properties(cloud, request, &models::NEW_POOL)?;
    let cluster = at_rest(cloud, cluster_key)?["properties"].take();
    let ram = sent.number("ramSize");
    if ram < 2048 || ram % 1024 != 0 {
        return Err(invalid(
            "ramSize",
            "Must be a multiple of 1024, and at least 2048",
        ));
    }
    if sent.number("coresCount") < 1 {
        return Err(invalid("coresCount", "Must be at least 1"));
    }
    if sent.number("storageSize") <= 10 {
        return Err(invalid("storageSize", "Must be greater than 10"));
    }
    check_viable(&cluster, &sent)?;
    let defaults = json!({
        "k8sVersion": cluster["k8sVersion"],
        "cpuFamily": "INTEL_SKYLAKE",
        "serverType": "DedicatedCore",
        "autoScaling": autoscaler_off(),
        "maintenanceWindow": { "dayOfTheWeek": "Tuesday", "time": "02:41:00Z" },
    });
    let key = format!("{cluster_key}/nodepools/{}", cloud.uuid());
    let mut pool = wrap(cloud, &key, "nodepool", defaults);
    take_settings(cloud, &mut pool, &sent)?;
    Ok(begin(cloud, &key, pool, "DEPLOYING"))
}

/// What the request leaves out is kept.
pub(super) fn update(cloud: &mut Cloud, cluster: &str, key: &str, request: &Request) -> Outcome {
    let sent = properties(cloud, request, &models::POOL_UPDATE)?;
    let mut pool = at_rest(cloud, key)?;
    let cluster = at_rest(cloud, cluster)?;
    if sent["k8sVersion"] != pool["properties"]["k8sVersion"] {
        check_viable(&cluster["properties"], &sent)?;
        check_upgrade(&pool["properties"], &sent)?;
    }
    take_settings(cloud, &mut pool, &sent)?;
    Ok(begin(cloud, key, pool, "UPDATING"))
}

pub(super) fn delete(cloud: &mut Cloud, cluster: &str, key: &str) -> Outcome {
    let pool = at_rest(cloud, key)?;
    at_rest(cloud, cluster)?;
    Ok(begin(cloud, key, pool, "DESTROYING"))
}

fn check_viable(cluster: &Value, sent: &Value) -> Result<(), Reply> {
    match sent.get("k8sVersion") {
        Some(version) if !cluster.list("viableNodePoolVersions").contains(version) => Err(invalid(
            "k8sVersion",
            &format!("{version} is not viable in this cluster"),
        )),
        _ => Ok(()),
    }
}

/// How a pool without autoscaling reads, though zeros cannot be written.
fn autoscaler_off() -> Value {
    json!({ "minNodeCount": 0, "maxNodeCount": 0 })
}

fn take_settings(cloud: &Cloud, pool: &mut Value, sent: &Value) -> Result<(), Reply> {
    let id = pool["id"].clone();
    let properties = &mut pool["properties"];
    overlay(properties, sent);
    match &sent["autoScaling"] {
        Value::Null => {}
        bounds if *bounds == json!({}) => properties["autoScaling"] = autoscaler_off(),
        bounds => {
            if let Some(bound) = ["minNodeCount", "maxNodeCount"]
                .into_iter()
                .find(|bound| !(1..=LARGEST_POOL).contains(&bounds.number(bound)))
            {
                return Err(invalid(
                    &format!("autoScaling.{bound}"),
                    "Value out of range",
                ));
            }
        }
    }
    let most_nodes = check_count(properties)?;
    let datacenter = (cloud.get(&datacenter_key(properties)))
        .ok_or_else(|| invalid("datacenterId", "The data center does not exist"))?;
    let location = &datacenter["properties"]["location"];
    check_addresses(cloud, properties.list("publicIps"), most_nodes, location)?;
    addresses::check_free(cloud, properties.list("publicIps"), &id)?;
    if properties.list("taints").len() > 50 {
        return Err(invalid("taints", "At most 50 taints are allowed"));
    }
    properties["lans"] = attached_lans(cloud, properties)?;
    respell_window(properties);
    drop_empty(
        properties,
        &["labels", "annotations", "taints", "publicIps", "lans"],
    );
    Ok(())
}

/// The most nodes that the pool can have.
fn check_count(properties: &Value) -> Result<i64, Reply> {
    let count = properties.number("nodeCount");
    let bounds = ["minNodeCount", "maxNodeCount"].map(|key| properties["autoScaling"].number(key));
    match bounds {
        [0, 0] if (1..=LARGEST_POOL).contains(&count) => Ok(count),
        [minimum, maximum] if minimum > 0 && (minimum..=maximum).contains(&count) => Ok(maximum),
        _ => Err(invalid("nodeCount", "Value out of range")),
    }
}

fn check_addresses(
    cloud: &Cloud,
    ips: &[Value],
    most_nodes: i64,
    location: &Value,
) -> Result<(), Reply> {
    if !ips.is_empty() && ips.len() as i64 <= most_nodes {
        let problem = format!("Must hold at least {} addresses", most_nodes + 1);
        return Err(invalid("publicIps", &problem));
    }
    match ips
        .iter()
        .find(|ip| !addresses::is_reserved(cloud, ip, location))
    {
        Some(ip) => Err(invalid(
            "publicIps",
            &format!("{ip} is not reserved in {location}"),
        )),
        None => Ok(()),
    }
}

fn attached_lans(cloud: &Cloud, properties: &Value) -> Result<Value, Reply> {
    let mut lans = properties.list("lans").to_vec();
    lans.sort_by_key(|lan| lan.number("id"));
    let attach = |sent: &Value| {
        let lan = cloud.get(&format!(
            "{}/lans/{}",
            datacenter_key(properties),
            sent["id"]
        ));
        if lan.map_or(!cloud.options.lenient, |lan| {
            lan["properties"]["public"] == true
        }) {
            let problem = format!("The data center has no private LAN {}", sent["id"]);
            return Err(invalid("lans", &problem));
        }
        let mut attached = json!({ "dhcp": true, "routes": [] });
        overlay(&mut attached, sent);
        Ok(attached)
    };
    lans.iter().map(attach).collect()
}
