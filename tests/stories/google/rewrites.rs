//! What GKE adds, keeps or rewrites is no drift, and is not sent back to it.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::harness::Project;

fn standard(lines: &str) -> String {
    cluster(&format!("initial_node_count = 1\n{lines}"))
}

fn taint_keys(project: &Project) -> Vec<Value> {
    let pool = stored_pool(project, "web");
    let taints = pool["config"]["taints"].as_array().into_iter().flatten();
    taints.map(|taint| taint["key"].clone()).collect()
}

fn taint(key: &str) -> String {
    format!("taint {{\n key = \"{key}\"\n value = \"present\"\n effect = \"NO_SCHEDULE\"\n}}")
}

#[test]
fn a_declared_taint_goes_with_its_block_even_if_gke_uses_its_key() {
    let gpu = taint("nvidia.com/gpu");
    let project = applied(&with_web(&format!("node_config {{\n{gpu}\n}}")));
    assert_eq!(taint_keys(&project), ["nvidia.com/gpu"]);
    change(&project, &gpu, "");
    assert!(taint_keys(&project).is_empty());
}

#[test]
fn the_taint_of_queued_provisioning_is_gkes_own() {
    let project = applied(&with_web(&format!(
        r#"queued_provisioning {{ enabled = true }}
        autoscaling {{ max_node_count = 3 }}
        node_config {{
          reservation_affinity {{ consume_reservation_type = "NO_RESERVATION" }}
          {}
        }}"#,
        taint("first")
    )));
    assert_eq!(
        stored_pool(&project, "web")["upgradeSettings"]["strategy"],
        "SHORT_LIVED"
    );
    project.ok("verify --strict");
    change(&project, "first", "second");
    assert_eq!(
        taint_keys(&project),
        ["cloud.google.com/gke-queued", "second"]
    );
}

#[test]
fn the_sandboxs_label_and_taint_are_not_sent_back() {
    let project = applied(&with_web(&format!(
        r#"node_config {{
          machine_type = "n2-standard-2"
          labels = {{ stage = "first" }}
          sandbox_config {{ type = "GVISOR" }}
          {}
        }}"#,
        taint("first")
    )));
    change(&project, "first", "second");
    assert_eq!(
        stored_pool(&project, "web")["config"]["labels"],
        json!({"stage": "second", "sandbox.gke.io/runtime": "gvisor"})
    );
    assert_eq!(taint_keys(&project), ["sandbox.gke.io/runtime", "second"]);
}

#[test]
fn an_empty_network_tag_is_left_out() {
    let project = applied(&with_web("node_config { tags = [\"web\", \"\"] }"));
    assert_eq!(
        stored_pool(&project, "web")["config"]["tags"],
        json!(["web"])
    );
}

#[test]
fn encrypting_all_objects_satisfies_secrets_but_not_the_reverse() {
    let files = |version: &str| {
        standard(&format!(
            r#"min_master_version = "{version}"
            release_channel {{ channel = "RAPID" }}
            database_encryption {{
              state    = "ENCRYPTED"
              key_name = "projects/p/locations/us-central1/keyRings/r/cryptoKeys/k"
            }}"#
        ))
    };
    const ALL: &str = "ALL_OBJECTS_ENCRYPTION_ENABLED";
    let state = |project: &Project| stored_cluster(project)["databaseEncryption"]["state"].clone();
    assert_eq!(state(&applied(&files("1.35"))), ALL);

    let project = applied(&files("1.32"));
    assert_eq!(state(&project), "ENCRYPTED");
    project.edit("main.tf", "ENCRYPTED", ALL);
    project.run("verify").exits(2);
    converge(&project);
    assert_eq!(state(&project), ALL);
}

#[test]
fn settings_of_ip_endpoints_that_are_off_are_not_compared() {
    let project = applied(&standard(
        r#"control_plane_endpoints_config {
          dns_endpoint_config {
            allow_external_traffic = true
            endpoint               = "copied-from-a-state.gke.goog"
          }
          ip_endpoints_config { enabled = false }
        }
        private_cluster_config {
          enable_private_nodes    = true
          enable_private_endpoint = false
        }"#,
    ));
    assert_eq!(
        stored_cluster(&project)["controlPlaneEndpointsConfig"]["ipEndpointsConfig"],
        json!({"enabled": false})
    );
    project.ok("verify");
    change(&project, "endpoint = false", "endpoint = true")
        .wrote_nothing()
        .shows("enable_private_endpoint has no effect");
}

#[test]
fn auto_provisioning_is_turned_off_although_gke_keeps_its_limits() {
    let on = r#"enabled = true
        resource_limits {
          resource_type = "cpu"
          maximum       = 8
        }
        resource_limits {
          resource_type = "memory"
          maximum       = 64
        }"#;
    let project = applied(&standard(&format!("cluster_autoscaling {{\n{on}\n}}")));
    change(&project, on, "enabled = false");
    let stored = &stored_cluster(&project)["autoscaling"];
    assert!(stored["enableNodeAutoprovisioning"].is_null());
    assert_eq!(stored["resourceLimits"].as_array().unwrap().len(), 2);
}

#[test]
fn autopilots_defaults_are_not_sent_back() {
    let project = applied(&cluster(
        "enable_autopilot = true\ncluster_autoscaling { default_compute_class_enabled = false }",
    ).replace("us-central1-a", "us-central1"));
    change(&project, "class_enabled = false", "class_enabled = true");
    let key = CLUSTER.replace("us-central1-a", "us-central1");
    let stored = project.sim.object(&key).unwrap();
    assert_eq!(
        stored["autoscaling"]["defaultComputeClassConfig"]["enabled"],
        true
    );
}

#[test]
fn only_a_new_beta_api_is_sent() {
    let project = applied(&standard(
        "enable_k8s_beta_apis { enabled_apis = [\"a.k8s.io/v1beta1/as\"] }",
    ));
    change(&project, "/as\"", "/as\", \"b.k8s.io/v1beta1/bs\"");
    assert_eq!(
        stored_cluster(&project)["enableK8sBetaApis"]["enabledApis"],
        json!(["a.k8s.io/v1beta1/as", "b.k8s.io/v1beta1/bs"])
    );
}

#[test]
fn a_dual_stack_cluster_gets_subsetting_whatever_the_files_say() {
    let project = Project::new(&standard(
        r#"datapath_provider        = "ADVANCED_DATAPATH"
        enable_l4_ilb_subsetting = false
        ip_allocation_policy { stack_type = "IPV4_IPV6" }"#,
    ));
    converge(&project).shows("turns enable_l4_ilb_subsetting on");
    let stored = stored_cluster(&project);
    assert_eq!(stored["networkConfig"]["enableL4ilbSubsetting"], true);
}

#[test]
fn logging_that_is_written_both_ways_is_sent_one_way() {
    let project = applied(&standard(
        r#"logging_service    = "logging.googleapis.com/kubernetes"
        monitoring_service = "none"
        logging_config { enable_components = ["SYSTEM_COMPONENTS"] }"#,
    ));
    let stored = stored_cluster(&project);
    assert_eq!(
        stored["loggingConfig"]["componentConfig"]["enableComponents"],
        json!(["SYSTEM_COMPONENTS"])
    );
    assert_eq!(stored["monitoringService"], "none");
}

#[test]
fn a_successor_shares_the_pod_range_that_its_predecessor_made() {
    let project = applied(&with_web(
        r#"node_count = 1
        network_config {
          create_pod_range    = true
          pod_range           = "web-pods"
          pod_ipv4_cidr_block = "10.200.0.0/16"
        }
        node_config { preemptible = false }"#,
    ));
    change(&project, "preemptible = false", "preemptible = true");
    let stored = stored_pool(&project, "web");
    assert_eq!(stored["config"]["preemptible"], true);
    assert_eq!(stored["networkConfig"]["podIpv4CidrBlock"], "10.200.0.0/16");
}

#[test]
fn a_private_clusters_nodes_are_drained_through_its_dns_endpoint() {
    let private = r#"control_plane_endpoints_config {
          dns_endpoint_config { allow_external_traffic = true }
        }
        master_authorized_networks_config {}
        private_cluster_config {
          enable_private_nodes    = true
          enable_private_endpoint = true
        }"#;
    let web = pool("web", "node_count = 1\nnode_config { preemptible = false }");
    let project = applied(&(standard(private) + &web));
    let run = change(&project, "preemptible = false", "preemptible = true");
    let cordons = |write: &trueup_sim::Exchange| write.path.contains("/nodes/");
    assert!(run.writes.iter().any(cordons), "{run}");
    assert_eq!(stored_pool(&project, "web")["config"]["preemptible"], true);
}

#[test]
fn an_edit_to_a_default_pool_that_was_removed_gets_a_warning() {
    let project = applied(&standard(
        "remove_default_node_pool = true\nnode_config { tags = [\"first\"] }",
    ));
    project.assert_empty_plan().lacks("no effect");
    change(&project, "first", "second")
        .wrote_nothing()
        .shows("the edit to node_config has no effect");
    project.assert_empty_plan().lacks("no effect");
}
