//! What a table derives, in each of the vendors' styles.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::*;

static PATCH: Via = Via::new("patch", Method::Patch, "");
static EACH: Via = Via::new("each", Method::Post, "/set")
    .order(-1)
    .separately();
static PUT: Via = Via::new("put", Method::Put, "")
    .envelope("properties")
    .carrying(&[("taints", "taints"), ("publicIps", "publicIps")]);

fn table() -> Table {
    Table::camel_case([
        string("cluster", "").replaces().in_path(),
        string("flavor_name", "")
            .replaces()
            .read_at("flavor")
            .spelled(str::to_lowercase),
        boolean("wait", "").local(),
        string("status", "").output(),
        integer("disk_gb", "")
            .at("disk.bytes")
            .codec(Codec::GB_AS_BYTES)
            .via(&PATCH)
            .rolls_nodes(),
        string_set("tags", "").clears().via(&PATCH),
        string_map("settings", "")
            .codec(Codec::NAME_VALUE_PAIRS)
            .after_create()
            .via(&EACH),
        block("scaling", "", [integer("min", ""), integer("max", "")])
            .switched_by("enabled")
            .via(&EACH),
        block(
            "kubelet",
            "",
            [
                integer("pids", "").codec(Codec::INT64),
                string("policy", ""),
                string("checksum", "").output(),
            ],
        )
        .whole()
        .updated_at("newKubelet")
        .via(&EACH),
        block(
            "window",
            "",
            [string("day", "").always(), integer("hour", "").always()],
        )
        .via(&PATCH),
        integer("node_count", "").always().via(&PUT),
        string_set("public_ips", "").via(&PUT),
    ])
}

fn raw() -> Value {
    json!({
        "flavor": "B2", "status": "UP", "disk": {"bytes": 20_000_000_000_u64}, "tags": ["a"],
        "scaling": {"enabled": true, "min": 1, "max": 3}, "window": {"day": "monday", "hour": 3},
        "kubelet": {"pids": "1024", "policy": "static", "checksum": "c", "unmodelled": 1},
        "nodeCount": 2, "publicIps": ["192.0.2.1"], "taints": [{"key": "theirs"}],
    })
}

fn target() -> Target {
    Target {
        service: "api",
        path: "pool".into(),
        lock: None,
    }
}

fn calls(changes: Vec<FieldChange>) -> Vec<Call> {
    let value = table().decode(&raw());
    let live = Object {
        id: "p".into(),
        parent: None,
        value,
        health: Health::Ready,
        raw: raw(),
    };
    table()
        .update(&Update::new(live, changes), &target())
        .unwrap()
}

fn bodies(changes: Vec<FieldChange>) -> Value {
    calls(changes)
        .into_iter()
        .map(|call| call.request.body)
        .collect()
}

#[test]
fn decoding_converts_and_respells() {
    let value = table().decode(&raw());
    assert_eq!(value["flavor_name"], "b2");
    assert_eq!(value["disk_gb"], 20);
    assert_eq!(
        value["kubelet"],
        json!({"pids": 1024, "policy": "static", "checksum": "c"})
    );
    assert_eq!(table().decode(&json!({"scaling": {"max": 3}})), json!({}));
}

#[test]
fn a_create_sends_what_is_declared_and_previews_the_rest() {
    let desired = json!({
        "cluster": "c", "flavor_name": "b2", "wait": true, "node_count": 0, "scaling": {"min": 0},
        "window": {"hour": 4}, "settings": {"a": "1"},
    });
    let creation = table().create(&desired);
    assert_eq!(
        creation.body,
        json!({
            "flavorName": "b2", "nodeCount": 0, "scaling": {"enabled": true, "min": 0},
            "window": {"day": "", "hour": 4},
        })
    );
    assert_eq!(
        creation.delivers,
        ["cluster", "flavor_name", "scaling", "window", "node_count"]
    );

    let later = table()
        .preview(&desired, &creation.later, &target())
        .unwrap();
    assert_eq!(later[0].delivers, ["settings"]);
    assert_eq!(
        later[0].request.body,
        Some(json!({"settings": [{"name": "a", "value": "1"}]}))
    );
}

#[test]
fn a_partial_update_holds_only_the_changes_and_states_its_effect() {
    let calls = calls(vec![
        FieldChange::clear("tags"),
        FieldChange::set("disk_gb", 1),
    ]);
    assert_eq!(calls.len(), 1);
    assert_eq!(
        calls[0].request.body,
        Some(json!({"disk": {"bytes": 1_000_000_000}, "tags": []}))
    );
    assert_eq!(calls[0].delivers, ["disk_gb", "tags"]);
    assert_eq!(calls[0].effect, Effect::RollsNodes);
}

#[test]
fn fields_that_travel_together_are_sent_together() {
    let sent = bodies(vec![FieldChange::set("window.hour", 5)]);
    assert_eq!(sent, json!([{"window": {"day": "monday", "hour": 5}}]));
}

#[test]
fn a_whole_block_keeps_unmodelled_keys_and_drops_outputs() {
    let sent = bodies(vec![FieldChange::clear("kubelet.policy")]);
    assert_eq!(
        sent,
        json!([{"newKubelet": {"pids": "1024", "unmodelled": 1}}])
    );
}

#[test]
fn a_whole_object_is_carried_over_with_clears_spelled_out() {
    let sent = bodies(vec![FieldChange::clear("public_ips")]);
    let properties = json!({"nodeCount": 2, "publicIps": [], "taints": [{"key": "theirs"}]});
    assert_eq!(sent, json!([{"properties": properties}]));
}

#[test]
fn a_switch_is_sent_in_full_or_turned_off() {
    let on = |min, max| json!([{"scaling": {"enabled": true, "min": min, "max": max}}]);
    assert_eq!(bodies(vec![FieldChange::set("scaling.max", 5)]), on(1, 5));
    assert_eq!(
        bodies(vec![FieldChange::set(
            "scaling",
            json!({"min": 0, "max": 2})
        )]),
        on(0, 2)
    );
    assert_eq!(
        bodies(vec![FieldChange::clear("scaling")]),
        json!([{"scaling": {}}])
    );
}

#[test]
fn calls_go_by_order_then_by_row_and_claim_only_what_they_send() {
    let calls = calls(vec![
        FieldChange::set("flavor_name", "b3"),
        FieldChange::clear("tags"),
        FieldChange::set("kubelet.pids", 2048),
        FieldChange::clear("scaling"),
    ]);
    let delivered: Vec<_> = calls.iter().map(|call| call.delivers.join(" ")).collect();
    assert_eq!(delivered, ["scaling", "kubelet.pids", "tags"]);
}
