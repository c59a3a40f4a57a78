//! Data centers and their LANs.

use serde_json::{Value, json};

use super::envelope::{collection, wrap};
use super::errors::{error, existing, invalid, properties};
use super::requests::queue;
use super::{catalogue, models, pools};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::shape::{Shape, overlay};

pub(super) fn create_datacenter(cloud: &mut Cloud, request: &Request) -> Outcome {
    let sent = properties(cloud, request, &models::NEW_DATACENTER)?;
    let mut properties = json!({
        "description": "",
        "secAuthProtection": false,
        "version": 0,
        "features": ["acronis-api-v2", "cloud-init", "flow-logs", "k8s", "ssd"],
        "cpuArchitecture": catalogue::cpu_architecture(cloud),
        "ipv6CidrBlock": format!("2001:db8:{:x}::/56", cloud.serial() % 0xffff + 1),
    });
    overlay(&mut properties, &sent);
    let key = format!("ionos/datacenters/{}", cloud.uuid());
    let datacenter = wrap(cloud, &key, "datacenter", properties);
    queue(cloud, &key, datacenter, Some(json!({})))
}

pub(super) fn patch(
    cloud: &mut Cloud,
    key: &str,
    request: &Request,
    model: &'static Shape,
) -> Outcome {
    let object = existing(cloud, key)?;
    let change = properties(cloud, request, model)?;
    queue(cloud, key, object, Some(change))
}

pub(super) fn create_lan(cloud: &mut Cloud, datacenter: &str, request: &Request) -> Outcome {
    existing(cloud, datacenter)?;
    let key = |number: u32| format!("{datacenter}/lans/{number}");
    let number = (1..=254)
        .find(|number| cloud.get(&key(*number)).is_none())
        .ok_or_else(|| error(422, "110", "[VDC-5-1100] The data center has no free LAN"))?;
    let mut properties = json!({ "public": false, "ipFailover": [], "ipv6CidrBlock": null });
    let change = lan_change(cloud, &key(number), &properties, request)?;
    overlay(&mut properties, &change);
    let lan = wrap(cloud, &key(number), "lan", properties);
    queue(cloud, &key(number), lan, Some(json!({})))
}

pub(super) fn patch_lan(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let lan = existing(cloud, key)?;
    let change = lan_change(cloud, key, &lan["properties"], request)?;
    queue(cloud, key, lan, Some(change))
}

/// The properties that a request sets, with the ranges that follow from them.
fn lan_change(cloud: &Cloud, key: &str, stored: &Value, request: &Request) -> Result<Value, Reply> {
    let mut change = properties(cloud, request, &models::LAN)?;
    let number = key.rsplit('/').next().unwrap_or_default();
    let after = |name: &str| change.get(name).unwrap_or(&stored[name]);
    let public = after("public") == true;
    if public && after("pcc").is_string() {
        return Err(invalid(
            "pcc",
            "Only a private LAN can join a cross connect",
        ));
    }
    change["ipv4CidrBlock"] = (!public).then(|| format!("10.{number}.222.0/23")).into();
    if change["ipv6CidrBlock"] == "AUTO" {
        change["ipv6CidrBlock"] = format!("2001:db8:0:{number}::/64").into();
    }
    Ok(change)
}

/// The pools with servers in a data center, or only those attached to one of its LANs.
fn tenants<'a>(cloud: &'a Cloud, key: &'a str) -> impl Iterator<Item = &'a Value> {
    let (datacenter, lan) = key.split_once("/lans/").unzip();
    pools::all(cloud).filter(move |pool| {
        let properties = &pool["properties"];
        let mut lans = properties.list("lans").iter();
        pools::datacenter_key(properties) == datacenter.unwrap_or(key)
            && lan
                .is_none_or(|lan| lans.any(|attached| attached["id"].as_i64() == lan.parse().ok()))
    })
}

/// Deletes a data center with its LANs, or one LAN.
pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let object = existing(cloud, key)?;
    if let Some(pool) = tenants(cloud, key).next() {
        let message = format!(
            "Access denied: {} {} is delete-protected by managed Kubernetes node pool {}",
            object.text("type"),
            object.text("id"),
            pool.text("id"),
        );
        return Err(error(403, "452", &message));
    }
    queue(cloud, key, object, None)
}

pub(super) fn nics(cloud: &Cloud, lan: &str, request: &Request) -> Outcome {
    let number = existing(cloud, lan)?.text("id").parse::<u32>().ok();
    let key = format!("{lan}/nics");
    let nic = |pool: &Value| {
        let properties = json!({ "name": pool["properties"]["name"], "lan": number });
        wrap(
            cloud,
            &format!("{key}/{}", pool.text("id")),
            "nic",
            properties,
        )
    };
    let nics: Vec<_> = tenants(cloud, lan).map(nic).collect();
    Ok(Reply::ok(&collection(cloud, &key, nics.iter(), request)?))
}
