use std::time::Duration;

use serde_json::{Value, json};

use super::call::{PROJECT, items, text};
use super::routes::SECRET_KEY;
use crate::{FaultKind, Options, Simulator};

/// A cloud whose operations end only when a test says so.
struct Api {
    sim: Simulator,
    client: reqwest::blocking::Client,
}

impl Api {
    fn new() -> Self {
        let options = Options {
            operation_duration: Duration::from_secs(3600),
            // Some requests here are wrong on purpose, so they are not recorded for validation.
            record: None,
            ..Options::default()
        };
        Self {
            sim: Simulator::start(options).unwrap(),
            client: reqwest::blocking::Client::builder()
                .no_proxy()
                .build()
                .unwrap(),
        }
    }

    /// `line` is a method, a product and a path within the region.
    fn send_as(&self, token: &str, line: &str, body: &Value) -> (u16, Value) {
        let [method, product, path] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("bad request line {line}");
        };
        let url = format!(
            "{}/scaleway/{product}/regions/fr-par/{path}",
            self.sim.url()
        );
        let request = self.client.request(method.parse().unwrap(), url);
        let reply = request
            .header("X-Auth-Token", token)
            .json(body)
            .send()
            .unwrap();
        (reply.status().as_u16(), reply.json().unwrap_or_default())
    }

    fn send(&self, line: &str, body: Value) -> (u16, Value) {
        self.send_as(SECRET_KEY, line, &body)
    }

    fn get(&self, place: &str) -> Value {
        self.send(&format!("GET {place}"), json!({})).1
    }

    /// Creates an object, lets it settle and returns its id.
    fn create(&self, place: &str, body: Value) -> String {
        let (status, reply) = self.send(&format!("POST {place}"), body);
        assert_eq!(status, 200, "{reply}");
        self.sim.finish_operations();
        text(&reply["id"]).to_owned()
    }

    fn cluster(&self) -> String {
        let body =
            json!({ "project_id": PROJECT, "name": "c", "version": "1.23.17", "cni": "cilium" });
        self.create("k8s/v1 clusters", body)
    }

    fn pool(&self, cluster: &str, size: u32) -> String {
        let body = json!({ "name": "p", "node_type": "DEV1-M", "size": size });
        self.create(&format!("k8s/v1 clusters/{cluster}/pools"), body)
    }
}

#[test]
fn a_wrong_key_and_an_unknown_field_are_refused() {
    let api = Api::new();
    let (status, reply) = api.send_as(PROJECT, "GET k8s/v1 clusters", &json!({}));
    assert_eq!(
        (status, text(&reply["type"])),
        (401, "denied_authentication")
    );

    let line = format!("PATCH k8s/v1 clusters/{}", api.cluster());
    let (status, reply) = api.send(&line, json!({ "auto_upgrade": { "enabled": true } }));
    assert_eq!(status, 400);
    assert_eq!(reply["details"][0]["argument_name"], "auto_upgrade.enabled");
}

#[test]
fn a_cluster_needs_a_pool_to_be_ready_and_nodes_follow_the_size() {
    let api = Api::new();
    let cluster = api.cluster();
    let place = format!("k8s/v1 clusters/{cluster}");
    assert_eq!(api.get(&place)["status"], "pool_required");
    let pool = api.pool(&cluster, 1);
    assert_eq!(api.get(&place)["status"], "ready");

    let (_, reply) = api.send(&format!("PATCH k8s/v1 pools/{pool}"), json!({ "size": 25 }));
    assert_eq!(
        (text(&reply["status"]), text(&reply["node_type"])),
        ("scaling", "dev1_m")
    );
    assert_eq!(api.get(&format!("{place}/nodes"))["total_count"], 1);
    api.sim.finish_operations();
    let second_page = api.get(&format!("{place}/nodes?page=2"));
    assert_eq!(items(&second_page["nodes"]).len(), 5);
    assert_eq!(
        api.sim
            .nodes(&format!("scaleway/fr-par/clusters/{cluster}"))
            .len(),
        25
    );
}

#[test]
fn an_upgrade_takes_one_minor_and_replaces_the_nodes() {
    let api = Api::new();
    let cluster = api.cluster();
    let pool = api.pool(&cluster, 1);
    let node = || api.get(&format!("k8s/v1 clusters/{cluster}/nodes"))["nodes"][0]["id"].clone();
    let before = node();
    let upgrade = |version| {
        let body = json!({ "version": version, "upgrade_pools": true });
        api.send(&format!("POST k8s/v1 clusters/{cluster}/upgrade"), body)
            .0
    };
    assert_eq!(
        [upgrade("1.25.16"), upgrade("1.24.17"), upgrade("1.25.16")],
        [400, 200, 409]
    );
    api.sim.finish_operations();
    assert_eq!(
        api.get(&format!("k8s/v1 pools/{pool}"))["version"],
        "1.24.17"
    );
    assert_ne!(node(), before);
}

#[test]
fn a_stock_out_leaves_the_pool_in_warning() {
    let api = Api::new();
    let cluster = api.cluster();
    api.sim.add_fault(FaultKind::FailOperation);
    let body = json!({ "name": "p", "node_type": "DEV1-M", "size": 1 });
    let pool = api.create(&format!("k8s/v1 clusters/{cluster}/pools"), body);
    assert_eq!(
        api.get(&format!("k8s/v1 pools/{pool}"))["status"],
        "warning"
    );
    assert_eq!(
        api.get(&format!("k8s/v1 clusters/{cluster}"))["status"],
        "ready"
    );
}

#[test]
fn a_database_is_busy_after_its_rules_change() {
    let api = Api::new();
    let body = json!({
        "project_id": PROJECT, "name": "db", "engine": "postgresql-14", "node_type": "DB-DEV-S",
        "user_name": "admin", "password": "admin",
    });
    let id = api.create("rdb/v1 instances", body);
    assert_eq!(
        items(&api.get(&format!("rdb/v1 instances/{id}"))["settings"]).len(),
        6
    );
    let rules = json!({ "rules": [{ "ip": "192.0.2.1/32" }] });
    let set = || api.send(&format!("PUT rdb/v1 instances/{id}/acls"), rules.clone());
    assert_eq!(set().1["rules"][0]["description"], "IP allowed");
    assert_eq!(set().1["type"], "transient_state");
}

#[test]
fn a_network_in_use_goes_only_with_its_cluster() {
    let api = Api::new();
    let network = api.create(
        "vpc/v2 private-networks",
        json!({ "project_id": PROJECT, "name": "n" }),
    );
    let body = json!({
        "project_id": PROJECT, "name": "c", "version": "1.36.1", "cni": "cilium",
        "private_network_id": network,
    });
    let cluster = api.create("k8s/v1 clusters", body);
    let place = format!("vpc/v2 private-networks/{network}");
    assert_eq!(api.send(&format!("DELETE {place}"), json!({})).0, 412);
    api.send(
        &format!("DELETE k8s/v1 clusters/{cluster}?with_additional_resources=true"),
        json!({}),
    );
    api.sim.finish_operations();
    assert_eq!(api.get(&place)["type"], "not_found");
}
