//! What leaving an attribute out means, and when apply acts on it.

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, Moment};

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
    assert_eq!(project.plan_json()["trueup"]["settings_left"], 1);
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

const DELETE_FIRST: &str = "apply -auto-approve --replace-strategy delete-first";
const REPLACE_CLUSTER: &str = "apply -auto-approve -replace google_container_cluster.main";
const ACCOUNT: &str = "service_account = \"a@p.example\"";

/// An imported Spot pool is deleted for its replacement, and the run is killed before the create.
fn killed_between_the_pools() -> Project {
    let project = imported_spot_pool();
    project.write("main.tf", files(ACCOUNT));
    project.kill_at(DELETE_FIRST, Moment::Before, "POST nodePools");
    assert_eq!(pool_names(&project), ["default-pool"]);
    project
}

#[test]
fn a_successor_inherits_it_after_a_kill_between_the_delete_and_the_create() {
    let project = killed_between_the_pools();
    (project.plan().shows("an earlier run began to replace it"))
        .shows("write `spot = true` in node_config");
    converge(&project).shows("Left 1 setting");
    assert!(is_spot(&project));
    assert_eq!(project.state().get("inheritances"), None);
    converge(&project).wrote_nothing();
}

#[test]
fn a_successor_inherits_it_after_its_create_was_refused() {
    let project = imported_spot_pool();
    let refusal = Fault::new(FaultKind::ServerError { status: 500 });
    project
        .sim
        .add_fault(refusal.method("POST").path_end("nodePools"));
    project.write("main.tf", files(ACCOUNT)).fails(DELETE_FIRST);
    assert_eq!(pool_names(&project), ["default-pool"]);
    project.sim.clear_faults();
    converge(&project);
    assert!(is_spot(&project));
}

#[test]
fn what_the_files_say_after_such_a_kill_comes_before_the_inheritance() {
    let project = killed_between_the_pools();
    converge(project.write("main.tf", files("spot = false")));
    assert!(!is_spot(&project));

    let project = killed_between_the_pools();
    converge(project.write("main.tf", cluster("initial_node_count = 1"))).wrote_nothing();
    converge(project.write("main.tf", files("")));
    assert!(!is_spot(&project));
}

#[test]
fn the_inheritance_follows_a_moved_block() {
    let project = killed_between_the_pools();
    let moved =
        "moved {\nfrom = google_container_node_pool.web\nto = google_container_node_pool.front\n}";
    project.edit("main.tf", "pool\" \"web\"", "pool\" \"front\"");
    converge(project.write("moved.tf", moved));
    assert!(is_spot(&project));
    assert_eq!(project.state().get("inheritances"), None);
}

#[test]
fn pools_inside_a_clusters_block_inherit_it_when_the_cluster_is_replaced() {
    let config = "node_config {\nmachine_type = \"e2-standard-2\"\nspot = true\n}";
    let inline = format!(
        "node_pool {{\nname = \"plain\"\nnode_count = 1\n}}
        node_pool {{\nname = \"web\"\nnode_count = 1\n{config}\n}}"
    );
    let implicit = format!("initial_node_count = 1\n{config}");
    for (lines, name) in [(&inline, "web"), (&implicit, "default-pool")] {
        for is_killed in [false, true] {
            let project = applied(&cluster(lines)).neighbour();
            project.write("main.tf", cluster(&lines.replace(SPOT, "")));
            project.ok("import google_container_cluster.main us-central1-a/main");
            let run = if is_killed {
                project.kill_at(REPLACE_CLUSTER, Moment::Before, "POST clusters");
                project.apply_ok()
            } else {
                project.ok(REPLACE_CLUSTER)
            };
            run.shows("Left 1 setting").lacks("goes without");
            let mut spot_pools = pool_names(&project);
            spot_pools.retain(|it| stored_pool(&project, it)["config"]["spot"] == true);
            assert_eq!(spot_pools, [name]);
            converge(&project).wrote_nothing();
        }
    }
}

#[test]
fn ip_endpoints_that_an_omission_turns_on_come_with_their_allow_list() {
    let project = applied(&cluster(
        r#"initial_node_count = 1
        control_plane_endpoints_config {
          dns_endpoint_config { allow_external_traffic = true }
          ip_endpoints_config { enabled = false }
        }
        master_authorized_networks_config {
          cidr_blocks { cidr_block = "192.0.2.0/24" }
        }"#,
    ));
    (project.ok("verify --strict")).shows("cidr_blocks is not compared while");
    let run = change(&project, "enabled = false", "").lacks("no effect");
    let update = &run.writes[0].request_body["update"];
    let sent = &update["desiredControlPlaneEndpointsConfig"]["ipEndpointsConfig"];
    let allowed = &sent["authorizedNetworksConfig"]["cidrBlocks"][0]["cidrBlock"];
    assert_eq!(
        json!([sent["enabled"], allowed]),
        json!([true, "192.0.2.0/24"])
    );
}

#[test]
fn a_deleted_secret_that_is_left_in_the_cloud_stays_masked() {
    const LINE: &str = "description = sensitive(\"planted-text\")";
    let project = applied(&cluster(&format!("initial_node_count = 1\n{LINE}")));
    project.edit("main.tf", LINE, "");
    for _ in 0..2 {
        converge(&project).shows("Left 1 setting").lacks("planted");
    }
    (project.run("verify --record run.jsonl").exits(2)).lacks("planted");
    project.ok("plan -destroy -json").lacks("planted");
    for file in ["trueup.state.json", "run.jsonl"] {
        assert!(!project.read(file).contains("planted"), "{file}");
    }
    assert_eq!(stored_cluster(&project)["description"], "planted-text");
}

#[test]
fn an_adapter_that_gives_omissions_other_meanings_first_sees_what_differs() {
    let project = applied(&files(""));
    let mut file: Value = serde_json::from_str(&project.read("trueup.state.json")).unwrap();
    for record in file["state"]["objects"]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        record["enforced"]["meanings"] = "of an older adapter".into();
    }
    meddle(project.write("trueup.state.json", file.to_string()));
    assert_left_alone(&project, "");
    assert_left_alone(&project, "");

    (project.sim).edit(CLUSTER, |it| {
        it["networkConfig"]["enableMultiNetworking"] = true.into()
    });
    let plan = project.run("plan -detailed-exitcode");
    plan.exits(2).shows("enable_multi_networking");
}

#[test]
fn ignore_changes_exempts_an_omitted_member_of_a_list_entry() {
    let gpu = |line: &str| {
        format!("guest_accelerator {{\ntype = \"nvidia-tesla-t4\"\ncount = 1\n{line}\n}}")
    };
    let project = applied(&files(&gpu("gpu_partition_size = \"1g.5gb\""))).neighbour();
    import(project.write("main.tf", files(&gpu(""))));
    project.run("verify").exits(2);
    let path = "node_config[0].guest_accelerator[0].gpu_partition_size";
    let ignore = format!("lifecycle {{\nignore_changes = [{path}]\n}}\nmanagement {{");
    project
        .edit("main.tf", "management {", &ignore)
        .ok("verify");
    converge(&project).wrote_nothing().lacks("warning");
}

#[test]
fn a_label_deleted_while_it_is_ignored_is_removed_afterwards() {
    let files = |labels: &str| {
        format!(
            r#"resource "google_container_cluster" "main" {{
                 name               = "main"
                 location           = "us-central1-a"
                 initial_node_count = 1
                 resource_labels    = {{ {labels} }}
               }}"#
        )
    };
    let project = Project::new(&files(r#"team = "shop", tier = "gold""#));
    let labels = || {
        let mut all = project.sim.objects("google/").into_values();
        all.find_map(|it| it.get("resourceLabels").cloned())
            .unwrap()
    };
    project.apply_ok();

    project.write("main.tf", files(r#"team = "shop""#));
    project.ok("apply -auto-approve --ignore resource_labels");
    assert_eq!(labels()["tier"], "gold");
    project.apply_ok();
    assert_eq!(labels().get("tier"), None);
    assert_eq!(labels()["team"], "shop");
}
