//! Settings that GKE takes one by one, and refuses together.

use super::fixtures::*;
use crate::harness::Project;

/// Lines of a cluster's block, and part of the refusal.
const CLUSTERS: &[(&str, &str)] = &[
    (
        "logging_service = \"none\"\nlogging_config { enable_components = [\"SYSTEM_COMPONENTS\"] }",
        "disagree about whether logging is on",
    ),
    (
        "monitoring_service = \"none\"\nmonitoring_config { enable_components = [\"SYSTEM_COMPONENTS\"] }",
        "disagree about whether monitoring is on",
    ),
    (
        "private_cluster_config { enable_private_endpoint = true }
        master_authorized_networks_config { gcp_public_cidrs_access_enabled = true }",
        "cannot be true together with enable_private_endpoint",
    ),
    (
        "private_cluster_config { master_ipv4_cidr_block = \"172.16.0.0/24\" }",
        "must be a /28",
    ),
    (
        "master_authorized_networks_config {\n cidr_blocks { cidr_block = \"192.0.2.7\" }\n}",
        "each cidr_block must be a range",
    ),
    (
        "datapath_provider = \"ADVANCED_DATAPATH\"\nnetwork_policy { enabled = true }",
        "cannot be enabled with ADVANCED_DATAPATH",
    ),
    (
        "network_policy { enabled = true }\naddons_config {\n network_policy_config { disabled = true }\n}",
        "needs its add-on",
    ),
    (
        "cluster_autoscaling { enabled = true }",
        "needs resource_limits for both cpu and memory",
    ),
    (
        "node_pool_auto_config {\n network_tags { tags = [\"a\"] }\n}",
        "needs enable_autopilot or cluster_autoscaling.enabled",
    ),
];

/// The same for a pool.
const POOLS: &[(&str, &str)] = &[
    (
        "autoscaling { min_node_count = 1 }",
        "a minimum needs its maximum",
    ),
    (
        "upgrade_settings {\n strategy = \"BLUE_GREEN\"\n max_surge = 1\n}",
        "only be used with the strategy SURGE",
    ),
    (
        "node_config {\n linux_node_config {\n swap_config {\n boot_disk_profile { swap_size_percent = 10 }\n}\n}\n}",
        "unless it has enabled = true",
    ),
    (
        "queued_provisioning { enabled = true }\nautoscaling { max_node_count = 1 }",
        "NO_RESERVATION",
    ),
    (
        "node_config { labels = { \"sandbox.gke.io/runtime\" = \"gvisor\" } }",
        "are GKE's own",
    ),
    (
        "node_config { metadata = { startup-script = \"true\" } }",
        "\"startup-script\" is GKE's own",
    ),
];

#[test]
fn each_known_combination_fails_the_plan() {
    let project = Project::empty();
    let clusters = (CLUSTERS.iter())
        .map(|(lines, why)| (cluster(&format!("initial_node_count = 1\n{lines}")), why));
    let pools = POOLS.iter().map(|(lines, why)| (with_web(lines), why));
    for (files, why) in clusters.chain(pools) {
        project.write("main.tf", files).refuses("plan").shows(why);
    }
}

#[test]
fn what_autopilot_fixes_cannot_be_changed() {
    Project::new(&cluster(
        "enable_autopilot = true\naddons_config {\n dns_cache_config { enabled = false }\n}",
    ))
    .refuses("plan")
    .shows("is always true under Autopilot");
}

#[test]
fn a_value_that_is_not_known_yet_breaks_no_rule() {
    let most = "length(google_container_cluster.main.endpoint) > 0 ? 3 : 2";
    let lines = format!("autoscaling {{\n min_node_count = 1\n max_node_count = {most}\n}}");
    let project = applied(&with_web(&lines));
    assert_eq!(
        stored_pool(&project, "web")["autoscaling"]["maxNodeCount"],
        3
    );
}

#[test]
fn what_the_cluster_does_not_allow_is_refused_unless_it_changes_too() {
    let files = |lines| {
        cluster("initial_node_count = 1\nmin_master_version = \"1.32\"") + &pool("web", lines)
    };
    let project = applied(&files(""));
    for (lines, why) in [
        ("version = \"1.33\"", "while the control plane is at 1.32"),
        (
            "management { auto_upgrade = false }",
            "in the release channel REGULAR",
        ),
    ] {
        project
            .write("main.tf", files(lines))
            .refuses("plan")
            .shows(why);
    }
    converge(project.write(
        "main.tf",
        files("version = \"1.32\"").replace("1.32", "1.33"),
    ));
    let version = &stored_pool(&project, "web")["version"];
    assert!(version.as_str().unwrap().starts_with("1.33."), "{version}");
}

#[test]
fn a_gpu_pool_that_may_get_no_taint_gets_a_warning() {
    let gpus = r#"node_config {
          machine_type = "n1-standard-4"
          guest_accelerator {
            type  = "nvidia-tesla-t4"
            count = 1
          }
        }"#;
    const WARNING: &str = "GKE adds the taint nvidia.com/gpu only if";
    let alone = cluster("initial_node_count = 1\nremove_default_node_pool = true");
    let project = Project::new(&(alone + &pool("web", gpus)));
    converge(&project).shows(WARNING);
    assert!(stored_pool(&project, "web")["config"]["taints"].is_null());

    let project = applied(&cluster("initial_node_count = 1"));
    converge(project.write("main.tf", with_web(gpus))).lacks(WARNING);
    let taints = &stored_pool(&project, "web")["config"]["taints"];
    assert_eq!(taints[0]["key"], "nvidia.com/gpu");
}
