use serde_json::json;

use super::fixture::{BLOCK, CLUSTER, LAN, POOL, applied, bounds, files, id};
use crate::harness::Project;

const NAMES: [&str; 5] = ["site", "reserved", "backend", "main", "web"];

/// A folder with the files and no state.
fn unmanaged() -> Project {
    let pool = "lans = [ionoscloud_lan.backend.id]\npublic_ips = ionoscloud_ipblock.reserved.ips\n";
    let files = files("", &(pool.to_owned() + &bounds(1, 2))) + LAN + BLOCK;
    let project = applied(&files).neighbour();
    project.write("main.tf", files);
    project
}

#[test]
fn imported_objects_plan_empty() {
    let project = unmanaged();
    let [site, block, lan, cluster, pool] = NAMES.map(|name| id(&project, name));
    for (address, id) in [
        ("ionoscloud_datacenter.site", site.clone()),
        ("ionoscloud_ipblock.reserved", format!("de/fra:{block}")),
        ("ionoscloud_lan.backend", format!("de/fra:{site}/{lan}")),
        (CLUSTER, cluster.clone()),
        (POOL, format!("{cluster}/{pool}")),
    ] {
        project
            .ok(&format!("import {address} {id}"))
            .wrote_nothing();
    }
    project.assert_empty_plan();
}

#[test]
fn objects_adopted_under_the_old_names_plan_empty() {
    let project = unmanaged();
    project.edit("main.tf", "ionoscloud_", "profitbricks_");
    let kinds = [
        "datacenter",
        "ipblock",
        "lan",
        "k8s_cluster",
        "k8s_node_pool",
    ];
    let resource = |(kind, name): (&str, &str)| {
        let attributes = json!({
            "id": id(&project, name),
            "datacenter_id": id(&project, "site"),
            "k8s_cluster_id": id(&project, "main"),
        });
        json!({
            "mode": "managed",
            "type": format!("profitbricks_{kind}"),
            "name": name,
            "provider": r#"provider["registry.terraform.io/ionos-cloud/profitbricks"]"#,
            "instances": [{ "schema_version": 0, "attributes": attributes }],
        })
    };
    let resources: Vec<_> = kinds.into_iter().zip(NAMES).map(resource).collect();
    let state = json!({ "version": 4, "serial": 1, "lineage": "l", "resources": resources });
    project.write("old.json", state.to_string());
    project.ok("adopt --tfstate old.json").wrote_nothing();
    project.assert_empty_plan();
}

#[test]
fn renaming_the_old_prefix_changes_nothing() {
    let project = applied(&files("", "").replace("ionoscloud_", "profitbricks_"));
    project
        .edit("main.tf", "profitbricks_", "ionoscloud_")
        .apply_ok()
        .wrote_nothing();
    project.assert_empty_plan();
}
