//! `verify` after a `terraform apply` that reported success, for each of the five reported bugs.

use serde_json::json;

use super::layouts::{
    gke_cluster, gke_pool, ionos_addresses, made_by_terraform, ovh_labels, resource,
    scaleway_rules, state, stored,
};
use crate::harness::{Project, Run};

fn verify(project: &Project, flags: &str) -> Run {
    let run = project
        .run(&format!("verify --tfstate terraform.tfstate {flags}"))
        .wrote_nothing();
    assert!(!project.path("trueup.state.json").exists());
    run
}

fn repair(project: &Project) -> Run {
    let before = project.read("terraform.tfstate");
    let run = project.ok("apply -auto-approve --tfstate terraform.tfstate");
    project.ok("verify --tfstate terraform.tfstate");
    assert_eq!(project.read("terraform.tfstate"), before);
    assert_eq!(project.ok("state list").stdout, "");
    run
}

#[test]
fn lost_labels_are_a_mismatch() {
    let project = made_by_terraform("ovh-labels-lost");
    project.write("terraform.tfstate", ovh_labels(&project, "disabled"));
    verify(&project, "--strict").exits(0);

    project
        .var("canary", "enabled")
        .write("terraform.tfstate", ovh_labels(&project, "enabled"));
    verify(&project, "")
        .exits(2)
        .shows("nodepool.web")
        .shows("nodepool.batch")
        .shows("template.metadata.labels");
    repair(&project).lacks("differs from Terraform's state");
    for (_, pool) in stored(&project, "ovh", "nodepool") {
        assert_eq!(pool["template"]["metadata"]["labels"]["canary"], "enabled");
    }
}

#[test]
fn the_default_pools_policy_is_a_mismatch() {
    let project = made_by_terraform("gke-default-pool");
    let recorded = json!({"kubelet_config": [{"cpu_manager_policy": ""}]});
    let cluster = resource(
        "google_container_cluster.main",
        gke_cluster("us-central1-f", "main", &recorded),
    );
    project
        .var("cpu_manager_policy", "static")
        .write("terraform.tfstate", state(&[cluster]));

    let found = verify(&project, "--json").exits(2).json();
    let objects = found["folders"][0]["objects"].as_array().unwrap();
    let mismatches: Vec<_> = objects
        .iter()
        .flat_map(|object| object["mismatches"].as_array().unwrap())
        .collect();
    let expected = json!({"path": "node_config.kubelet_config.cpu_manager_policy", "wanted": "static", "got": "none", "sensitive": false});
    assert_eq!(mismatches, [&expected]);
    verify(&project, "--ignore node_config.kubelet_config").exits(0);

    repair(&project)
        .shows("serial 17")
        .shows("holds no Terraform lock")
        .shows("differs from Terraform's state too");
    assert_eq!(
        stored(&project, "google", "nodePools")[0].1["config"]["kubeletConfig"]["cpuManagerPolicy"],
        "static"
    );
}

#[test]
fn stale_rules_are_a_mismatch() {
    let maker = Project::example("scaleway-stale-nodes");
    maker.apply_ok();
    maker
        .var("pool_size", 2)
        .ok("apply -auto-approve -target=scaleway_k8s_pool.pool");
    let project = maker.neighbour();
    project
        .write("main.tf", maker.read("main.tf"))
        .var("pool_size", 2)
        .write("terraform.tfstate", scaleway_rules(&project));

    verify(&project, "")
        .exits(2)
        .shows("scaleway_rdb_acl.main does not match")
        .shows("password not checked")
        .lacks("scaleway_k8s_pool.pool does not");
    assert_eq!(repair(&project).writes.len(), 1);
    let rules = project
        .sim
        .objects("scaleway")
        .into_iter()
        .find(|(key, _)| key.contains("instances") && key.ends_with("/acls"))
        .unwrap()
        .1;
    assert_eq!(rules["rules"].as_array().unwrap().len(), 2);
}

#[test]
fn leftover_addresses_are_a_mismatch_and_go_once_the_files_say_so() {
    let project = made_by_terraform("ionos-public-ips");
    project
        .var("fixed_addresses", false)
        .write("terraform.tfstate", ionos_addresses(&project));
    verify(&project, "")
        .exits(2)
        .shows("public_ips files: (unset)")
        .shows("1 mismatched, 0 only in the cloud");
    verify(
        &project,
        "--strict --ignore ionoscloud_k8s_node_pool.web.public_ips",
    )
    .exits(0);

    project.edit("main.tf", ": null", ": []");
    repair(&project);
    let addresses = &stored(&project, "ionos", "nodepools")[0].1["properties"]["publicIps"];
    assert!(
        addresses.as_array().is_none_or(Vec::is_empty),
        "{addresses}"
    );
}

#[test]
fn reordered_tags_are_a_match() {
    let project = made_by_terraform("gke-tag-order");
    let recorded = json!({"tags": ["a", "b", "c"]});
    let resources = [
        resource(
            "google_container_cluster.main",
            gke_cluster("us-central1-a", "main", &recorded),
        ),
        resource(
            "google_container_node_pool.web",
            gke_pool("us-central1-a", "main", "web", &recorded),
        ),
    ];
    project
        .var("tags", "c,a,b")
        .write("terraform.tfstate", state(&resources));
    verify(&project, "--strict").exits(0).shows("0 mismatched");
    project
        .run_with_input("verify --tfstate -", &state(&resources))
        .exits(0);
    project.var("tags", "c,a");
    verify(&project, "").exits(2);
}
