//! The file that `discover` writes for a third party's types.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use trueup_core::discovery::{File, Found, file};
use trueup_core::{Health, Observed};

fn found(type_name: &str, schema: Json, live: Json) -> Found {
    Found {
        type_name: type_name.into(),
        schema: Arc::new(serde_json::from_value(schema).unwrap()),
        live: Observed {
            id: live["id"].as_str().unwrap().into(),
            parent: None,
            value: Arc::new(super::value(live)),
            health: Health::Ready,
            raw: "null".into(),
        },
        remarks: Vec::new(),
        managed_at: None,
        children: Vec::new(),
    }
}

fn written(object: Found) -> File {
    file(
        &[object],
        BTreeSet::from(["var.main_token".to_owned()]),
        &[],
    )
}

#[track_caller]
fn assert_has(file: &File, text: &str) {
    assert!(file.text.contains(text), "no {text:?} in\n{}", file.text);
}

#[test]
fn secrets_become_variables() {
    let schema = json!({"fields": {"fields": [
        {"name": "name"},
        {"name": "token", "sensitive": true},
        {"name": "password", "write_only": true, "presence": "required"},
        {"name": "licence", "write_only": true},
        {"name": "login", "block": true, "sensitive": true, "kind": {"object": {"fields": [
            {"name": "keys", "kind": {"map": "string"}},
        ]}}},
    ]}});
    let live =
        json!({"id": "1", "name": "main", "token": "hunter2", "login": {"keys": {"hunter2": "x"}}});
    let file = written(found("acme_cluster", schema, live));
    assert!(!format!("{file:?}").contains("hunter2"), "{file:?}");
    assert_eq!(
        file.variables,
        ["main_token_2", "main_password", "main_login_keys"]
    );
    assert_has(
        &file,
        "  token    = var.main_token_2\n  password = var.main_password\n",
    );
    assert_has(
        &file,
        "variable \"main_login_keys\" {\n  type      = map(string)\n  sensitive = true\n}",
    );
    assert_has(
        &file,
        "# licence is left out, because the vendor never returns it\n",
    );
}

#[test]
fn a_hint_cannot_drop_a_line_whose_omission_would_be_drift() {
    let schema = json!({
        "discovery": {"derived": ["spot", "tags", "zone"]},
        "fields": {"fields": [
            {"name": "spot", "kind": "bool", "omitted": "default"},
            {"name": "tags", "kind": {"list": {"of": "string", "identity": "set"}},
             "on_removal": "clear", "vendor_entries": ["sys-*"]},
            {"name": "zone", "presence": "computed"},
        ]},
    });
    let live = json!({"id": "1", "spot": true, "tags": ["sys-a", "web"], "zone": "z"});
    let file = written(found("acme_cluster", schema, live));
    assert_has(&file, "{\n  spot = true\n  tags = [\"web\"]\n}");
}

#[test]
fn a_vendors_words_stay_in_their_comment() {
    let schema = json!({"fields": {"fields": [], "unsupported": ["audit_log", "mesh"]}});
    let mut object = found("acme_cluster", schema, json!({"id": "${a}"}));
    object.live.health = Health::Failed("down\nresource \"x\" \"y\" {}".into());
    object.live.raw = r#"{"properties": {"auditLog": {"on": true}, "mesh": {"on": false}}}"#.into();
    let file = written(object);
    assert_has(&file, "repaired: down\\u000aresource \"x\" \"y\" {}\n");
    assert_has(
        &file,
        "# audit_log is left out, because trueup does not support it\n",
    );
    assert_has(&file, "id = \"$${a}\"");
    assert_eq!(file.remarks.len(), 2, "{file:?}");
}

#[test]
fn the_pool_that_a_cluster_cannot_do_without_is_written_inside_it() {
    let own = [
        json!({"name": "name", "presence": "required"}),
        json!({"name": "size", "kind": "integer"}),
    ];
    let cluster = json!({
        "embedded": [{"child_type": "acme_pool", "field": "first_pool", "link": {"cluster": "id"}}],
        "fields": {"fields": [
            {"name": "name"},
            {"name": "first_pool", "block": true, "presence": "required", "kind": {"object": {"fields": own}}},
        ]},
    });
    let pool = json!({
        "discovery": {"references": {"cluster": "id"}},
        "fields": {"fields": [own[0], own[1], {"name": "cluster"}]},
    });
    let live = json!({"id": "1", "name": "main", "first_pool": {"name": "system"}});
    let mut object = found("acme_cluster", cluster, live);
    for (name, size) in [("system", 3), ("web", 2)] {
        let live = json!({"id": name, "name": name, "size": size, "cluster": "1"});
        object.children.push(found("acme_pool", pool.clone(), live));
    }
    let file = written(object);
    assert_eq!(file.addresses, ["acme_cluster.main", "acme_pool.main_web"]);
    assert_has(
        &file,
        "  first_pool {\n    name = \"system\"\n    size = 3\n  }\n",
    );
    assert_has(&file, "  cluster = acme_cluster.main.id\n");
}
