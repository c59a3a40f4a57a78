//! Pools that are resources of their own.

use serde_json::{Value, json};

use super::fixtures::*;

fn config(project: &crate::harness::Project) -> Value {
    stored_pool(project, "web")["config"].take()
}

#[test]
fn labels_are_cleared_whether_emptied_or_deleted() {
    let project = applied(&with_web("node_config {\n labels = { a = \"b\" }\n}"));
    for cleared in ["labels = {}", "# no labels"] {
        assert_eq!(config(&project)["labels"], json!({"a": "b"}));
        change(&project, r#"labels = { a = "b" }"#, cleared);
        assert_eq!(config(&project)["labels"], Value::Null);
        change(&project, cleared, r#"labels = { a = "b" }"#);
    }
}

#[test]
fn the_vendors_own_entries_are_no_diff_and_survive_writes() {
    const GPU_TAINT: &str =
        "taint {\n key = \"nvidia.com/gpu\"\n value = \"present\"\n effect = \"NO_SCHEDULE\"\n}";
    let project = applied(&with_web(
        r#"node_config {
    machine_type    = "n1-standard-4"
    labels          = { tier = "one" }
    resource_labels = { tier = "one" }
    metadata        = { owner = "me" }
    oauth_scopes    = ["storage-ro"]
    sandbox_config { type = "GVISOR" }
    guest_accelerator {
      type  = "nvidia-tesla-t4"
      count = 1
    }
    taint {
      key    = "tier"
      value  = "one"
      effect = "NO_SCHEDULE"
    }
    # more taints
  }"#,
    ));
    change(&project, "\"one\"", "\"two\"");
    change(&project, "# more taints", GPU_TAINT).wrote_nothing();

    let config = config(&project);
    let mut taints: Vec<_> = (config["taints"].as_array().unwrap().iter())
        .map(|taint| {
            format!(
                "{}={}",
                taint["key"].as_str().unwrap(),
                taint["value"].as_str().unwrap()
            )
        })
        .collect();
    taints.sort();
    assert_eq!(
        taints,
        [
            "nvidia.com/gpu=present",
            "sandbox.gke.io/runtime=gvisor",
            "tier=two"
        ]
    );
    assert_eq!(
        config["labels"],
        json!({"tier": "two", "sandbox.gke.io/runtime": "gvisor"})
    );
    assert_eq!(config["resourceLabels"]["tier"], "two");
    assert_eq!(
        config["resourceLabels"]["goog-gke-accelerator-type"],
        "nvidia-tesla-t4"
    );
    assert_eq!(
        config["metadata"],
        json!({"owner": "me", "disable-legacy-endpoints": "true"})
    );
}

#[test]
fn deleting_the_machine_type_or_the_account_leaves_them_as_they_are() {
    let lines =
        "machine_type = \"e2-standard-4\"\n service_account = \"nodes@p.iam.gserviceaccount.com\"";
    let project = applied(&with_web(&format!("node_config {{\n{lines}\n}}")));
    let before = config(&project);
    project
        .edit("main.tf", lines, "")
        .assert_empty_plan()
        .shows("left as it is");
    project.apply_ok().wrote_nothing();
    assert_eq!(config(&project), before);
}

#[test]
fn a_cluster_by_name_or_by_id_is_the_same_cluster() {
    let project = applied(&with_web("node_count = 1"));
    let by_name = "google_container_cluster.main.name\n location = \"us-central1-a\"";
    change(&project, "google_container_cluster.main.id", by_name).wrote_nothing();
    change(&project, by_name, "google_container_cluster.main.self_link").wrote_nothing();
}

#[test]
fn a_machine_and_its_disk_change_in_one_request() {
    let project = applied(&with_web(
        "node_count = 2\nnode_config {\n machine_type = \"e2-standard-2\"\n disk_size_gb = 50\n}",
    ));
    project
        .edit("main.tf", "standard-2", "standard-4")
        .edit("main.tf", "50", "80");
    project.plan().shows("rolls 2 nodes");
    let run = converge(&project);
    assert_eq!(run.writes.len(), 1);
    assert_eq!(
        run.writes[0].request_body,
        json!({"machineType": "e2-standard-4", "diskSizeGb": "80"})
    );
    assert_eq!(config(&project)["diskSizeGb"], 80);
}

#[test]
fn a_pool_is_resized_down_to_zero_and_a_manual_resize_is_undone() {
    let project = applied(&with_web("node_count = 2"));
    scale(&project, "web", 5);
    converge(&project);
    assert_eq!(size(&project, "web"), 2);
    change(&project, "node_count = 2", "node_count = 0");
    assert_eq!(size(&project, "web"), 0);
}

#[test]
fn the_autoscaler_owns_the_count_until_it_is_turned_off() {
    const AUTOSCALING: &str = "autoscaling {\n min_node_count = 3\n max_node_count = 8\n}";
    let project = applied(&with_web(&format!(
        "node_count = 2\n{}",
        AUTOSCALING.replace('3', "1")
    )));
    change(&project, "min_node_count = 1", "min_node_count = 3");
    assert_eq!(size(&project, "web"), 3);

    scale(&project, "web", 8);
    project.assert_empty_plan();

    change(&project, AUTOSCALING, "");
    assert_eq!(
        stored_pool(&project, "web")["autoscaling"]["enabled"],
        Value::Null
    );
    assert_eq!(size(&project, "web"), 2);
}

#[test]
fn limits_for_each_zone_give_way_to_total_limits() {
    let project = applied(&with_web(
        "autoscaling {\n min_node_count = 0\n max_node_count = 3\n}",
    ));
    project.edit("main.tf", " min_", " total_min_");
    change(&project, " max_", " total_max_");
    let autoscaling = stored_pool(&project, "web")["autoscaling"].take();
    assert_eq!(
        autoscaling,
        json!({"enabled": true, "totalMaxNodeCount": 3, "locationPolicy": "BALANCED"})
    );
}

#[test]
fn a_prefix_gives_a_name_that_stays() {
    let project =
        applied(&with_web("node_count = 1").replace("name    = \"web\"", "name_prefix = \"web-\""));
    let names = pool_names(&project);
    assert!(
        names.len() == 2 && names[1].starts_with("web-") && names[1].len() > 4,
        "{names:?}"
    );
    change(
        &project,
        "  deletion_protection",
        "  resource_labels = { a = \"b\" }\n  deletion_protection",
    );
    assert_eq!(pool_names(&project), names);
}

#[test]
fn the_control_plane_is_upgraded_before_its_pools_and_never_lowered() {
    let version = "version = \"1.31\"";
    let files = cluster(&format!("initial_node_count = 1\nmin_master_{version}"))
        + &pool("a", version)
        + &pool("b", version);
    let project = applied(&files);
    let run = change(&project, "1.31", "1.32");
    assert_eq!(
        run.writes[0].request_body,
        json!({"update": {"desiredMasterVersion": "1.32"}})
    );
    for pool in ["a", "b"] {
        assert_eq!(
            stored_pool(&project, pool)["version"],
            stored_cluster(&project)["currentMasterVersion"]
        );
    }
    project
        .edit("main.tf", "1.32", "1.31")
        .refuses("plan")
        .shows("no downgrade");
}

#[test]
fn latest_and_the_default_version_settle() {
    let files = cluster("initial_node_count = 1\nmin_master_version = \"latest\"")
        + &pool("a", "version = \"latest\"")
        + &pool("b", "version = \"-\"");
    let project = applied(&files);
    for pool in ["a", "b"] {
        assert_eq!(stored_pool(&project, pool)["version"], "1.35.1-gke.1396000");
    }
}

#[test]
fn what_is_fixed_at_creation_is_sent_and_reads_back() {
    let project = applied(&with_web(include_str!("fixed_pool_settings.hcl")));
    let pool = stored_pool(&project, "web");
    for (place, value) in [
        ("/maxPodsConstraint/maxPodsPerNode", json!("64")),
        ("/networkConfig/podIpv4CidrBlock", json!("10.128.0.0/16")),
        (
            "/networkConfig/podCidrOverprovisionConfig/disable",
            json!(true),
        ),
        (
            "/networkConfig/additionalPodNetworkConfigs/0/maxPodsPerNode/maxPodsPerNode",
            json!("16"),
        ),
        (
            "/config/accelerators/0/gpuSharingConfig/maxSharedClientsPerGpu",
            json!("2"),
        ),
        ("/config/advancedMachineFeatures/threadsPerCore", json!("1")),
        (
            "/config/soleTenantConfig/nodeAffinities/0/operator",
            json!("IN"),
        ),
        (
            "/config/shieldedInstanceConfig",
            json!({"enableSecureBoot": true, "enableIntegrityMonitoring": true}),
        ),
        ("/config/maxRunDuration", json!("3600s")),
    ] {
        assert_eq!(pool.pointer(place), Some(&value), "{place}");
    }
    assert_eq!(pool["config"]["accelerators"].as_array().unwrap().len(), 1);

    project.edit("main.tf", "threads_per_core = 1", "threads_per_core = 2");
    project.plan().shows("1 to replace");
}
