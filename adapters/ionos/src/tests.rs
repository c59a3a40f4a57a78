use trueup_adapter_sdk::*;

use crate::ADAPTER;

const POOL: &str = "ionoscloud_k8s_node_pool";

fn serving(body: Value) -> Context {
    Context::fake(&ADAPTER, json!({}), move |_| Response::new(200, &body))
}

/// The properties that are sent to make `changes` to a pool that reads as `properties`.
fn sent(properties: Value, changes: Vec<FieldChange>) -> Value {
    let cx = serving(json!({ "id": "p", "properties": properties }));
    let pool = ADAPTER.resource(POOL).unwrap();
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: true,
    };
    let live = pool
        .read(&cx, &["c/p".into()], &options)
        .unwrap()
        .remove(0)
        .unwrap()
        .unwrap();
    let mut calls = pool
        .translate(&cx, &Change::Update(Update::new(live, changes)))
        .unwrap();
    assert_eq!(calls.len(), 1);
    calls.remove(0).request.body.unwrap().pull("properties")
}

#[test]
fn every_updatable_field_has_a_call() {
    assert_eq!(ADAPTER.audit(), Vec::<String>::new());
    assert_eq!(ADAPTER.describe().resources.len(), 5);
}

#[test]
fn a_put_resends_what_can_change_and_nothing_else() {
    let live = json!({
        "name": "pool",
        "ramSize": 4096,
        "nodeCount": 2,
        "autoScaling": {"minNodeCount": 0, "maxNodeCount": 0},
        "publicIps": ["192.0.2.1"],
        "taints": [{"key": "k", "effect": "NoSchedule"}],
        "lans": [{"id": 1, "dhcp": false, "datacenterId": "d", "routes": null}],
    });
    let expected = json!({
        "nodeCount": 2,
        "publicIps": [],
        "taints": [{"key": "k", "effect": "NoSchedule"}],
        "lans": [{"id": 1, "dhcp": false}],
    });
    assert_eq!(sent(live, vec![FieldChange::clear("public_ips")]), expected);
}

#[test]
fn the_autoscaler_is_kept_or_turned_off_with_an_empty_object() {
    let bounds = json!({"minNodeCount": 1, "maxNodeCount": 3});
    let live = json!({ "nodeCount": 2, "autoScaling": bounds });
    assert_eq!(
        sent(live.clone(), vec![FieldChange::clear("labels")])["autoScaling"],
        bounds
    );
    assert_eq!(
        sent(live, vec![FieldChange::clear("auto_scaling")])["autoScaling"],
        json!({})
    );
}

#[test]
fn an_import_id_may_start_with_a_location() {
    let parse = |id: &str| {
        ADAPTER
            .resource(POOL)?
            .parse_id(&serving(json!({})), &IdSource::Import(id.into()))
    };
    assert_eq!(parse("de/fra:c/p").unwrap(), "c/p");
    assert_eq!(parse("c/p").unwrap(), "c/p");
    assert!(parse("de/fra:p").is_err());
}
