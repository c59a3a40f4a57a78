use serde_json::json;

use super::fixture::{CLUSTER, POOL, files, named};
use crate::harness::Project;

const RESTRICTIONS: &str = "ovh_cloud_project_kube_iprestrictions.api";

/// A folder with the files and no state, and the ids of the project, the cluster and the pool.
fn unmanaged() -> (Project, [String; 3]) {
    let pool = "desired_nodes = 2\ntemplate {\n metadata { labels = { a = \"b\" } }\n}";
    let restrictions = r#"resource "ovh_cloud_project_kube_iprestrictions" "api" {
      kube_id = ovh_cloud_project_kube.main.id
      ips     = ["192.0.2.7"]
    }"#;
    let files = files(r#"version = "1.25""#, pool) + restrictions;
    let owner = Project::new(&files);
    owner.apply_ok();
    let key = named(&owner, "web").0;
    let ids = [1, 3, 5].map(|position| key.split('/').nth(position).unwrap().to_owned());
    let project = owner.neighbour();
    project.write("main.tf", files);
    (project, ids)
}

#[test]
fn imported_objects_plan_empty() {
    let (project, [service, cluster, pool]) = unmanaged();
    project
        .refuses(&format!("import {CLUSTER} {cluster}"))
        .shows("<service_name>/<id>");
    project
        .ok(&format!("import {CLUSTER} {service}/{cluster}"))
        .wrote_nothing();
    project
        .ok(&format!("import {POOL} {service}/{cluster}/{pool}"))
        .wrote_nothing();
    project
        .ok(&format!("import {RESTRICTIONS} {service}/{cluster}"))
        .wrote_nothing();
    project.assert_empty_plan();
}

#[test]
fn objects_adopted_from_terraforms_state_plan_empty() {
    let (project, [service, cluster, pool]) = unmanaged();
    let resource = |address: &str, attributes| {
        let (kind, name) = address.split_once('.').unwrap();
        let provider = r#"provider["registry.terraform.io/ovh/ovh"]"#;
        let instances = [json!({ "schema_version": 0, "attributes": attributes })];
        json!({ "mode": "managed", "type": kind, "name": name, "provider": provider, "instances": instances })
    };
    let resources = [
        resource(CLUSTER, json!({ "id": cluster, "service_name": service })),
        resource(
            POOL,
            json!({ "id": pool, "kube_id": cluster, "service_name": service }),
        ),
        resource(
            RESTRICTIONS,
            json!({ "id": cluster, "kube_id": cluster, "service_name": service }),
        ),
    ];
    let state = json!({ "version": 4, "serial": 1, "lineage": "l", "resources": resources });
    project.write("old.json", state.to_string());
    project.ok("adopt --tfstate old.json").wrote_nothing();
    project.assert_empty_plan();
}
