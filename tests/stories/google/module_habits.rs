//! A module that is written the way the widely used ones are.

use serde_json::json;
use trueup_sim::Fault;

use super::fixtures::*;
use crate::harness::{Project, repository};

const KEY: &str = "google/projects/sim-project/locations/us-central1/clusters/shop";

fn project() -> Project {
    let project = Project::empty();
    project.copy_from(&repository().join("tests/stories/google/module"));
    converge(&project);
    project
}

fn pools(project: &Project) -> Vec<String> {
    let prefix = format!("{KEY}/nodePools/");
    let keys = project.sim.objects(&prefix).into_keys();
    keys.map(|key| key[prefix.len()..].to_owned()).collect()
}

#[test]
fn empty_strings_are_unset_and_the_default_pool_is_only_for_creation() {
    let project = project();
    assert_eq!(pools(&project), ["api", "jobs"]);
    let api = project.sim.object(&format!("{KEY}/nodePools/api")).unwrap();
    assert_eq!(
        api["version"],
        project.sim.object(KEY).unwrap()["currentMasterVersion"]
    );
    for write in project.sim.writes() {
        let body = write.request_body.to_string();
        assert!(
            !body.contains("minCpuPlatform") && !body.contains(r#""version""#),
            "{body}"
        );
    }
    assert_eq!(project.output("groups").as_array().unwrap().len(), 4);
}

#[test]
fn a_tag_that_moves_between_the_modules_lists_is_no_change() {
    let project = project();
    project.edit(
        "main.tf",
        r#"common_tags = ["ssh", "web"]"#,
        r#"common_tags = ["web"]"#,
    );
    change(&project, "tags = [", "tags = [\"ssh\", ").wrote_nothing();
}

#[test]
fn ignored_parts_stay_as_they_are_through_a_write() {
    let project = project();
    project.sim.edit(KEY, |cluster| {
        cluster["resourceLabels"]["mesh"] = "theirs".into()
    });
    project.assert_empty_plan();

    // The machine type also feeds the inline pool, whose changes are ignored.
    project.edit("main.tf", "e2-standard-2", "e2-standard-4");
    let run = change(&project, "\"dev\"", "\"prod\"");
    assert_eq!(
        writes(&run),
        ["POST /shop:setResourceLabels", "PUT /shop/nodePools/api"]
    );
    assert_eq!(
        project.sim.object(KEY).unwrap()["resourceLabels"],
        json!({"env": "prod", "mesh": "theirs"})
    );
    assert_eq!(pools(&project), ["api", "jobs"]);
}

#[test]
fn a_pool_that_takes_an_unset_min_master_version_is_not_upgraded_with_the_control_plane() {
    let project = applied(&with_web(
        "version = google_container_cluster.main.min_master_version",
    ));
    project.sim.edit(CLUSTER, |cluster| {
        cluster["currentMasterVersion"] = "1.33.4-gke.1350000".into()
    });
    project.assert_empty_plan();
}

const SWITCHED_OFF: &str = r#"initial_node_count = 1
addons_config {
  istio_config {
    disabled = true
    auth     = "AUTH_NONE"
  }
  kalm_config { enabled = false }
}
pod_security_policy_config { enabled = false }
workload_alts_config { enable_alts = false }"#;

#[test]
fn features_of_the_beta_api_are_taken_while_they_are_off_and_refused_when_on() {
    let project = applied(&cluster(SWITCHED_OFF));
    let stored = stored_cluster(&project).to_string().to_lowercase();
    assert!(!stored.contains("istio") && !stored.contains("kalm"));
    project.ok("verify --strict");

    for (off, on, path) in [
        (
            "disabled = true",
            "disabled = false",
            "istio_config.disabled",
        ),
        (
            "kalm_config { enabled = false",
            "kalm_config { enabled = true",
            "kalm_config.enabled",
        ),
        (
            "policy_config { enabled = false",
            "policy_config { enabled = true",
            "policy_config.enabled",
        ),
        (
            "enable_alts = false",
            "enable_alts = true",
            "workload_alts_config.enable_alts",
        ),
    ] {
        project.edit("main.tf", off, on);
        let refusal = format!("{path}` of google_container_cluster is supported only when");
        project.apply_fails().shows(&refusal).wrote_nothing();
        project.edit("main.tf", on, off);
    }
}

const BETA_SSDS: &str = "ephemeral_storage_config { local_ssd_count = 2 }";

fn with_ssds(block: &str) -> Project {
    applied(&with_web(&format!(
        "node_count = 1\nnode_config {{\nmachine_type = \"n2-standard-2\"\n{block}\n}}"
    )))
}

fn ssds(project: &Project) -> serde_json::Value {
    let pool = project.sim.object(&pool_key("web")).unwrap();
    pool["config"]["ephemeralStorageLocalSsdConfig"]["localSsdCount"].clone()
}

#[test]
fn the_beta_name_for_ephemeral_storage_is_delivered_and_compared() {
    let project = with_ssds(BETA_SSDS);
    assert_eq!(ssds(&project), 2);
    change(&project, "local_ssd_count = 2", "local_ssd_count = 4");
    assert_eq!(ssds(&project), 4);

    project.sim.edit(&pool_key("web"), |pool| {
        pool["config"]["ephemeralStorageLocalSsdConfig"]["localSsdCount"] = 1.into()
    });
    let path = "node_config.ephemeral_storage_config.local_ssd_count";
    project.run("verify").exits(2).shows(path);
}

#[test]
fn apply_says_so_if_a_new_pool_does_not_show_its_ephemeral_storage() {
    let nodes = format!("node_config {{\nmachine_type = \"n2-standard-2\"\n{BETA_SSDS}\n}}");
    let warning = "node_config.ephemeral_storage_config.local_ssd_count was not read back";
    for (files, name) in [
        (with_web(&format!("node_count = 1\n{nodes}")), "web"),
        (
            cluster(&format!("initial_node_count = 1\n{nodes}")),
            "default-pool",
        ),
    ] {
        Project::new(&files).apply_ok().lacks(warning);
        let project = Project::new(&files);
        (project.sim).add_fault(Fault::ignore_field("ephemeralStorageLocalSsdConfig"));
        project.apply_ok().shows(warning);
        let config = stored_pool(&project, name)["config"].take();
        assert!(config["ephemeralStorageLocalSsdConfig"].is_null());
    }
}

#[test]
fn either_name_for_ephemeral_storage_can_take_the_others_place_or_be_deleted() {
    let released = BETA_SSDS.replace("storage_config", "storage_local_ssd_config");
    for (first, second) in [(BETA_SSDS, &*released), (&*released, BETA_SSDS)] {
        let project = with_ssds(first);
        change(&project, first, second).wrote_nothing();
        change(&project, second, "");
        assert!(ssds(&project).is_null());
    }
}

#[test]
fn a_pool_whose_ephemeral_storage_only_the_beta_api_shows_is_not_replaced() {
    let project = with_ssds(BETA_SSDS);
    project.sim.edit(&pool_key("web"), |pool| {
        let config = pool["config"].as_object_mut().unwrap();
        config.remove("ephemeralStorageLocalSsdConfig");
    });
    project.assert_empty_plan();
    project.ok("verify").shows("ephemeral_storage_config");
}

#[test]
fn strict_verify_does_not_vouch_for_ephemeral_storage_that_terraforms_pool_lacks() {
    let project = with_ssds("");
    let machine = "machine_type = \"n2-standard-2\"";
    let state = project.state();
    let objects = state["objects"].as_object().unwrap();
    let resources = objects.iter().filter(|(address, _)| !address.contains('['));
    let resources = resources.map(|(address, record)| {
        let (kind, name) = address.split_once('.').unwrap();
        serde_json::json!({
            "mode": "managed", "type": kind, "name": name,
            "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
            "instances": [{"attributes": {"id": record["id"]}}],
        })
    });
    let resources: Vec<_> = resources.collect();
    let state = serde_json::json!({"version": 4, "serial": 1, "resources": resources});
    project.write("tf.json", state.to_string());
    std::fs::remove_file(project.path("trueup.state.json")).unwrap();
    std::fs::remove_file(project.path("trueup.state.json.backup")).ok();
    project.ok("verify --strict --tfstate tf.json");
    project.edit("main.tf", machine, &format!("{machine}\n{BETA_SSDS}"));
    let strict = project.run("verify --strict --tfstate tf.json");
    strict
        .exits(2)
        .shows("not checked: the vendor does not report it");
}

#[test]
fn ephemeral_storage_that_the_files_write_under_neither_name_is_drift() {
    let project = with_ssds("");
    project.sim.edit(&pool_key("web"), |pool| {
        pool["config"]["ephemeralStorageLocalSsdConfig"] = json!({ "localSsdCount": 2 })
    });
    let path = "node_config.ephemeral_storage_local_ssd_config";
    project.run("verify").exits(2).shows(path);
}
