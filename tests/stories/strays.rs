//! Pools that are in a declared cluster, and in no file or state.

use serde_json::{Value, json};
use trueup_sim::{Fault, Junk};

use crate::harness::Project;
use crate::survival::clouds::{CLOUDS, Cloud, Pools, one_pool, quick_project};

fn web() -> Pools {
    one_pool(1, "web", false)
}

/// The pool `web`, and `handmade` with two nodes.
fn with_both_pools(cloud: Cloud) -> Project {
    let (project, mut pools) = (quick_project(None), web());
    pools.extend((one_pool(2, "other", false).into_values()).map(|it| ("handmade".into(), it)));
    cloud.write(&project, &pools);
    project.apply_ok();
    project
}

fn forget_handmade(cloud: Cloud, project: &Project) {
    project.ok(&format!("state rm {}.handmade", cloud.pool_type()));
    cloud.write(project, &web());
}

fn strays(project: &Project, flags: &str) -> Vec<Value> {
    let found = project.run(&format!("verify --json {flags}")).json();
    found["folders"][0]["strays"].as_array().unwrap().clone()
}

#[test]
fn verify_names_a_stray_pool_and_apply_leaves_it() {
    for cloud in CLOUDS {
        let project = with_both_pools(cloud);
        project.ok("verify --strict");
        let files = project.read("main.tf");
        forget_handmade(cloud, &project);

        project
            .ok("verify")
            .shows("handmade")
            .shows("in no file or state (2 nodes)")
            .shows("1 only in the cloud");
        project.run("verify --strict").exits(2).wrote_nothing();
        project.apply_ok().wrote_nothing();
        assert_eq!(cloud.pool_keys(&project.sim).len(), 2, "{cloud:?}");

        let [stray] = &strays(&project, "")[..] else {
            panic!("{cloud:?} has one stray");
        };
        assert_eq!(stray["type"], cloud.pool_type());
        let id = stray["id"].as_str().unwrap();
        project.write("main.tf", files);
        project.ok(&format!("import {}.handmade {id}", cloud.pool_type()));
        project.ok("verify --strict");
    }
}

#[test]
fn a_pool_that_is_only_in_the_state_or_outside_the_target_is_no_stray() {
    let cloud = Cloud::Scaleway;
    let project = with_both_pools(cloud);
    project.ok("verify --strict -target scaleway_k8s_cluster.main");
    cloud.write(&project, &web());
    project.run("verify").exits(2).shows("not in the files");
    assert!(strays(&project, "").is_empty());
}

/// trueup's state as Terraform would hold it, without the resource of this name.
fn terraform_state(project: &Project, without: &str) -> String {
    let shown = project.ok("show -json").json();
    let resources = shown["values"]["root_module"]["resources"].as_array();
    let resources = (resources.unwrap().iter())
        .filter(|it| it["name"] != without)
        .map(|it| {
            let instances = [json!({ "attributes": it["values"] })];
            json!({ "mode": "managed", "type": it["type"], "name": it["name"], "instances": instances })
        });
    json!({ "version": 4, "serial": 1, "resources": resources.collect::<Value>() }).to_string()
}

#[test]
fn a_pool_in_terraforms_state_is_no_stray() {
    for cloud in CLOUDS {
        let maker = with_both_pools(cloud);
        let project = maker.neighbour();
        cloud.write(&project, &web());
        project.write("tf.json", terraform_state(&maker, "none"));
        assert!(
            strays(&project, "--tfstate tf.json").is_empty(),
            "{cloud:?}"
        );
        project.write("tf.json", terraform_state(&maker, "handmade"));
        assert_eq!(strays(&project, "--tfstate tf.json")[0]["name"], "handmade");
    }
}

#[test]
fn pools_that_cannot_be_listed_are_not_checked() {
    let project = with_both_pools(Cloud::Ionos);
    project.ok("state rm ionoscloud_k8s_node_pool.web");
    project.ok("state rm ionoscloud_k8s_node_pool.handmade");
    Cloud::Ionos.write(&project, &Pools::new());
    project
        .sim
        .add_fault(Fault::junk(Junk::Html).path("/nodepools"));
    project.ok("verify").shows("its pools could not be listed");
    project.run("verify --strict").exits(2);
}

fn gke_cluster(lines: &str) -> Project {
    let project = Project::new(&format!(
        r#"resource "google_container_cluster" "main" {{
             name                = "main"
             location            = "us-central1"
             deletion_protection = false
             {lines}
           }}"#
    ));
    project.apply_ok();
    project
}

#[test]
fn pools_that_come_with_a_gke_cluster_are_no_strays() {
    for lines in [
        "initial_node_count = 1",
        "enable_autopilot = true",
        "node_pool {\nname = \"inline\"\nnode_count = 1\n}\nnode_pool {\nnode_count = 1\n}",
    ] {
        let project = gke_cluster(lines);
        assert!(!Cloud::Google.pool_keys(&project.sim).is_empty());
        project.ok("verify --strict");
    }
}

#[test]
fn a_pool_that_gke_provisioned_by_itself_is_no_stray() {
    let cloud = Cloud::Google;
    let project = with_both_pools(cloud);
    forget_handmade(cloud, &project);
    for (key, name) in cloud.pool_keys(&project.sim) {
        if name == "handmade" {
            let autoscaling =
                json!({ "enabled": true, "maxNodeCount": 9, "autoprovisioned": true });
            (project.sim).edit(&key, |pool| pool["autoscaling"] = autoscaling);
        }
    }
    project.ok("verify --strict");
}
