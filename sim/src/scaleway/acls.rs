//! The access lists of clusters and of databases, each replaced whole.

use serde_json::{Value, json};

use super::call::{Call, cidr_address, items, text};
use super::errors::{ensure, not_found};
use super::{clusters, databases, shapes};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};

const EVERYONE: &str = "0.0.0.0/0";

fn key(parent: &str) -> String {
    format!("{parent}/acls")
}

fn rules(cloud: &Cloud, parent: &str) -> Vec<Value> {
    cloud
        .get(&key(parent))
        .map_or(&[][..], |list| items(&list["rules"]))
        .to_vec()
}

pub(super) fn list(call: &Call, parent: &str) -> Outcome {
    call.page("rules", &rules(call.cloud, parent))
}

pub(super) fn open_cluster(cloud: &mut Cloud, cluster_key: &str) {
    let rule = json!({
        "id": cloud.uuid(), "region": "", "ip": EVERYONE, "description": "Automatically generated",
    });
    cloud.put(&key(cluster_key), json!({ "rules": [rule] }));
}

pub(super) fn set_for_cluster(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::SET_CLUSTER_ACLS)?;
    let (cluster_key, _) = clusters::load_settled(call, id)?;
    let mut rules = items(&body["acls"]).to_vec();
    for rule in &mut rules {
        let has_ip = rule.get("ip").is_some();
        let one = has_ip != rule.get("scaleway_ranges").is_some();
        ensure(
            one,
            "acls",
            "a rule has exactly one of ip and scaleway_ranges",
        )?;
        if has_ip {
            cidr_address("acls.ip", &rule["ip"])?;
        }
        rule["id"] = call.cloud.uuid().into();
        rule["region"] = "".into();
        rule["description"] = text(&rule["description"]).into();
    }
    Ok(call.store(&key(&cluster_key), json!({ "rules": rules })))
}

fn database_rule(ip: &str, description: &str) -> Value {
    json!({
        "ip": ip, "description": if description.is_empty() { "IP allowed" } else { description },
        "action": "allow", "direction": "inbound", "protocol": "tcp", "port": databases::PUBLIC_PORT,
    })
}

pub(super) fn open_database(cloud: &mut Cloud, database_key: &str) {
    let rules = [database_rule(EVERYONE, "Allow All")];
    cloud.put(&key(database_key), json!({ "rules": rules }));
}

pub(super) fn set_for_database(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::SET_DATABASE_ACLS)?;
    let (database_key, _) = databases::load_settled(call, id)?;
    let mut rules: Vec<Value> = Vec::new();
    for rule in items(&body["rules"]) {
        let is_v4 = cidr_address("rules.ip", &rule["ip"])?.is_ipv4();
        ensure(is_v4, "rules.ip", "value must be an IPv4 range")?;
        let is_new = rules.iter().all(|earlier| earlier["ip"] != rule["ip"]);
        ensure(is_new, "rules.ip", "values must be unique")?;
        rules.push(database_rule(text(&rule["ip"]), text(&rule["description"])));
    }
    rules.sort_by_key(|rule| text(&rule["ip"]).to_owned());
    databases::reconfigure(call.cloud, &database_key);
    Ok(call.store(&key(&database_key), json!({ "rules": rules })))
}

pub(super) fn delete_for_database(call: &mut Call, id: &str) -> Outcome {
    let body = call.body(&shapes::DELETE_DATABASE_ACLS)?;
    let (database_key, _) = databases::load_settled(call, id)?;
    let doomed = items(&body["acl_rule_ips"]);
    let (removed, kept): (Vec<_>, Vec<_>) = rules(call.cloud, &database_key)
        .into_iter()
        .partition(|rule| doomed.contains(&rule["ip"]));
    if let Some(ip) = doomed
        .iter()
        .find(|ip| removed.iter().all(|rule| rule["ip"] != **ip))
    {
        return Err(not_found("acl_rule", text(ip)));
    }
    call.cloud
        .put(&key(&database_key), json!({ "rules": kept }));
    databases::reconfigure(call.cloud, &database_key);
    Ok(Reply::ok(&json!({ "rules": removed })))
}
