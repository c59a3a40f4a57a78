//! Manifests that an earlier release loaded.

use serde_json::{Value, json};

use super::scene::{Bystander, network_names, rogue, rogue_component_with, rogue_manifest};

#[test]
fn a_single_block_in_format_1_stops_only_the_resource_that_writes_it() {
    let mut manifest: Value = serde_json::from_slice(&rogue_manifest()).unwrap();
    let types = &mut manifest["resources"];
    types["rogue_subnet"] = types["rogue_network"].clone();
    types["rogue_subnet"]["parent"] = json!("rogue_network");
    let kind = json!({"object": {"fields": [{"name": "name"}]}});
    let fields = types["rogue_network"]["fields"]["fields"].as_array_mut();
    fields
        .unwrap()
        .push(json!({"name": "subnet", "block": true, "kind": kind}));
    types["rogue_network"]["embedded"] =
        json!([{"child_type": "rogue_subnet", "field": "subnet", "link": {}, "implicit": null}]);

    let project = rogue(&Bystander::new());
    project.write("rogue.wasm", rogue_component_with(&manifest));
    project.ok("adapter add rogue.wasm -auto-approve");
    project.apply_ok();
    assert_eq!(network_names(&project), ["before"]);

    project
        .edit(
            "main.tf",
            "\"before\"",
            "\"before\"\n subnet { name = \"a\" }",
        )
        .refuses("apply -auto-approve")
        .shows("subnet block needs an adapter with manifest format 2");
    project.destroy_ok();
    assert!(network_names(&project).is_empty());
}
