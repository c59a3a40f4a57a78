//! What leaving an attribute out means, and when apply acts on it.

use serde_json::{Value, json};
use trueup_sim::Moment;

use super::fixtures::*;
use crate::harness::Project;

const SPOT: &str = "spot = true";
const WEB: &str = "node_count = 1
management {
  auto_repair = true
}
node_config {
  machine_type = \"e2-standard-2\"
  SLOT
}";

fn files(line: &str) -> String {
    with_web(&WEB.replace("SLOT", line))
}

fn import(project: &Project) {
    project.ok("import google_container_cluster.main us-central1-a/main");
    project.ok("import google_container_node_pool.web us-central1-a/main/web");
}

/// A Spot pool, imported into files that do not say so.
fn imported_spot_pool() -> Project {
    let project = applied(&files(SPOT)).neighbour();
    import(project.write("main.tf", files("")));
    project
}

fn is_spot(project: &Project) -> bool {
    stored_pool(project, "web")["config"]["spot"] == true
}

/// Sets fields of every kind: in place, rolling and replacing, with and without a default.
fn meddle(project: &Project) {
    project.sim.edit(CLUSTER, |cluster| {
        cluster["shieldedNodes"] = json!({});
        cluster["legacyAbac"] = json!({"enabled": true});
        cluster["description"] = "by hand".into();
        cluster["networkConfig"]["enableFqdnNetworkPolicy"] = true.into();
    });
    project.sim.edit(&pool_key("web"), |pool| {
        pool["management"] = json!({"autoRepair": true});
        pool["autoscaling"] = json!({"enabled": true, "maxNodeCount": 3});
        pool["config"]["spot"] = true.into();
        pool["config"]["tags"] = json!(["by-hand"]);
    });
}

#[track_caller]
fn assert_left_alone(project: &Project, arguments: &str) {
    let run = project.ok(&format!("apply -auto-approve {arguments}"));
    (run.wrote_nothing())
        .shows("write `enable_shielded_nodes = false`")
        .shows("write `auto_upgrade = false` in management")
        .shows("Left 8 settings")
        .lacks("matches the files");
    // Terraform would replace the cluster for its description.
    let code = if arguments.contains("--tfstate") {
        2
    } else {
        0
    };
    (project.run(&format!("plan -detailed-exitcode {arguments}"))).exits(code);
    let run = project.run(&format!("verify {arguments}"));
    run.exits(2).shows("8 mismatched");
}

#[test]
fn deleting_the_spot_line_replaces_the_pool_with_ordinary_machines() {
    let project = applied(&files(SPOT));
    change(&project, SPOT, "").shows("The cloud matches the files.");
    assert!(!is_spot(&project));
    project.ok("verify --strict");
}

#[test]
fn shielded_nodes_switched_off_by_hand_are_drift_and_are_switched_on_again() {
    let project = applied(&files(""));
    (project.sim).edit(CLUSTER, |cluster| cluster["shieldedNodes"] = json!({}));
    let run = project.run("verify");
    run.exits(2).shows("enable_shielded_nodes");
    converge(&project);
    assert_eq!(stored_cluster(&project)["shieldedNodes"]["enabled"], true);
}

#[test]
fn a_fresh_import_is_not_written_whatever_the_cloud_holds() {
    let project = applied(&files("")).neighbour();
    meddle(&project);
    import(project.write("main.tf", files("")));
    assert_left_alone(&project, "");
    assert_left_alone(&project, "");
}

#[test]
fn a_state_of_the_first_release_is_not_written_whatever_the_cloud_holds() {
    let project = applied(&files(""));
    // That release had no `enforced`, and recorded defaults as if they were declared.
    let mut file: Value = serde_json::from_str(&project.read("trueup.state.json")).unwrap();
    let objects = &mut file["state"]["objects"];
    for record in objects.as_object_mut().unwrap().values_mut() {
        assert!(record.as_object_mut().unwrap().remove("enforced").is_some());
    }
    let web = &mut objects["google_container_node_pool.web"];
    web["declared"]["management"]["auto_upgrade"] = true.into();
    project.write("trueup.state.json", file.to_string());
    meddle(&project);
    assert_left_alone(&project, "");
    assert_left_alone(&project, "");
}

#[test]
fn terraforms_objects_are_not_written_before_or_after_their_adoption() {
    let project = applied(&files("")).neighbour();
    let resource = |kind: &str, name: &str, key: &str| {
        let attributes = json!({"id": key.strip_prefix("google/"), "name": name});
        json!({"mode": "managed", "type": kind, "name": name,
            "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
            "instances": [{"attributes": attributes}]})
    };
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": [
        resource("google_container_cluster", "main", CLUSTER),
        resource("google_container_node_pool", "web", &pool_key("web")),
    ]});
    project.write("main.tf", files(""));
    meddle(project.write("tf.json", state.to_string()));
    assert_left_alone(&project, "--tfstate tf.json");
    project.ok("adopt --tfstate tf.json");
    assert_left_alone(&project, "");
}

#[test]
fn the_line_that_the_warning_names_matches_and_its_deletion_counts() {
    let project = imported_spot_pool();
    let plan = project.assert_empty_plan();
    plan.shows("write `spot = true` in node_config");
    converge(project.write("main.tf", files(SPOT))).wrote_nothing();
    project.ok("verify --strict");
    change(&project, SPOT, "");
    assert!(!is_spot(&project));
}

#[test]
fn a_successor_inherits_what_was_left_and_goes_on_leaving_it() {
    for strategy in ["", "--replace-strategy delete-first"] {
        let project = imported_spot_pool();
        project.write("main.tf", files("service_account = \"a@p.example\""));
        let run = project.ok(&format!("apply -auto-approve {strategy}"));
        run.shows("1 replaced").shows("Left 1 setting");
        let config = &stored_pool(&project, "web")["config"];
        assert_eq!(config["serviceAccount"], "a@p.example");
        assert!(is_spot(&project));
        converge(&project).wrote_nothing();
    }
}

#[test]
fn a_pool_that_is_made_again_with_its_cluster_inherits_it_too() {
    let project = imported_spot_pool();
    let run = project.ok("apply -auto-approve -replace google_container_cluster.main");
    run.shows("Left 1 setting");
    assert!(is_spot(&project));
}

#[test]
fn a_successor_inherits_it_across_a_kill() {
    for nth in 1..=4 {
        let project = imported_spot_pool();
        project.write("main.tf", files("service_account = \"a@p.example\""));
        project.kill_at_write("apply -auto-approve", nth, Moment::After);
        converge(&project);
        assert!(is_spot(&project), "after a kill at write {nth}");
    }
}

#[test]
fn pausing_the_autoscaler_for_a_drain_takes_nothing_else_from_the_old_pool() {
    let scaled = "autoscaling {\nmin_node_count = 1\nmax_node_count = 3\n}";
    let settings = "node_config {\ntags = [\"web\"]\nspot = true\n}";
    let project = applied(&with_web(&format!("{scaled}\n{settings}")));
    let run = change(&project, SPOT, "");
    assert!(!writes(&run).iter().any(|write| write.starts_with("PUT")));
    assert_eq!(
        stored_pool(&project, "web")["config"]["tags"],
        json!(["web"])
    );
}

#[test]
fn an_omission_replaces_a_cluster_only_under_replace() {
    let lines = "description = \"old\"\nenable_fqdn_network_policy = true\n";
    let base = "initial_node_count = 1\ndatapath_provider = \"ADVANCED_DATAPATH\"\n";
    let project = applied(&cluster(&format!("{base}{lines}")));
    (change(&project, lines, "").wrote_nothing())
        .shows("write `description = \"old\"`, or ask for a new object with -replace")
        .shows("Left 2 settings");
    project.run("verify").exits(2);
    project.ok("apply -auto-approve -replace google_container_cluster.main");
    assert_eq!(stored_cluster(&project).get("description"), None);
    project.ok("verify --strict");
}

#[test]
fn ignore_changes_exempts_an_omitted_attribute() {
    let ignore = "lifecycle {\nignore_changes = [enable_shielded_nodes]\n}";
    let project = applied(&cluster(&format!("initial_node_count = 1\n{ignore}")));
    (project.sim).edit(CLUSTER, |cluster| cluster["shieldedNodes"] = json!({}));
    project.ok("verify");
    converge(&project).wrote_nothing().lacks("warning");
}
