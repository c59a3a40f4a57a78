use serde_json::json;

use super::cloud::{CLUSTER, all, applied, calls, key, pool, stored};
use crate::harness::Project;

#[test]
fn a_cluster_without_pools_is_done_at_pool_required() {
    let project = applied(&[CLUSTER]);
    let live = stored(&project, "clusters");
    assert_eq!(
        [&live["status"], &live["version"]],
        ["pool_required", "1.33.10"]
    );
    project.assert_empty_plan();
}

#[test]
fn an_upgrade_goes_hop_by_hop_and_says_that_it_takes_the_pools_along() {
    let project = applied(&[CLUSTER, &pool("web", "size = 2")]);
    project.edit("main.tf", "1.33", "1.35");
    project
        .plan()
        .shows("1.34.6")
        .shows("1.35.3")
        .shows("every node of pool web (2 nodes)");
    assert_eq!(calls(&project.apply_ok()), ["POST upgrade", "POST upgrade"]);
    let live = stored(&project, "pools");
    assert_eq!([&live["version"], &live["status"]], ["1.35.3", "ready"]);
    project.assert_empty_plan();
    project
        .edit("main.tf", "1.35", "1.34")
        .refuses("plan")
        .shows("cannot be lowered");
    project
        .edit("main.tf", "1.34", "1.99")
        .refuses("plan")
        .shows("does not offer Kubernetes");
}

#[test]
fn a_cluster_and_its_pool_raised_together_go_control_plane_first() {
    for (upgrade_pools, expected) in [(false, &["clusters", "pools"][..]), (true, &["clusters"])] {
        let cluster = CLUSTER.replace("# cluster", &format!("upgrade_pools = {upgrade_pools}"));
        let project = applied(&[&cluster, &pool("web", "size = 1\nversion = \"1.33\"")]);
        let run = project.edit("main.tf", "1.33", "1.34").apply_ok();
        let upgraded: Vec<_> = run
            .writes
            .iter()
            .filter_map(|write| write.path.rsplit('/').nth(2))
            .collect();
        assert_eq!(upgraded, expected);
        assert_eq!(stored(&project, "pools")["version"], "1.34.6");
        project.assert_empty_plan();
    }
}

#[test]
fn an_upgrade_of_the_cluster_renews_what_is_built_from_its_pools_nodes() {
    let project = Project::example("scaleway-stale-nodes");
    project.apply_ok();
    assert_eq!(
        calls(&project.edit("main.tf", "1.23", "1.24").apply_ok()),
        ["POST upgrade", "PUT acls"]
    );
    project.assert_empty_plan();
}

#[test]
fn a_destroy_lists_what_else_goes() {
    let cluster = CLUSTER.replace("# cluster", "delete_additional_resources = true");
    let project = applied(&[&cluster, &pool("web", "size = 1")]);
    project.ok("state rm scaleway_k8s_pool.web");
    let run = project
        .destroy_ok()
        .shows("also deletes pool web (1 node)")
        .shows("volumes, with their data");
    assert_eq!(run.writes[0].query, "with_additional_resources=true");
    assert!(project.sim.objects("scaleway/").is_empty());
}

#[test]
fn a_type_is_migrated_to_where_it_can_be_and_a_typo_replaces_nothing() {
    let project = applied(&[CLUSTER]);
    project.edit("main.tf", "# cluster", "type = \"kapsule-dedicated-4\"");
    assert_eq!(calls(&project.apply_ok()), ["POST set-type"]);
    project
        .edit("main.tf", "dedicated-4", "dedicated-5")
        .refuses("plan")
        .shows("does not offer");

    project.edit("main.tf", "kapsule-dedicated-5", "multicloud");
    project.edit("main.tf", "cilium", "kilo");
    project.edit("main.tf", "private_network_id =", "# private_network_id =");
    assert_eq!(
        project.planned_actions()["scaleway_k8s_cluster.main"],
        "delete,create"
    );
}

#[test]
fn blocks_are_written_under_the_names_that_the_api_takes() {
    let blocks = r#"
      auto_upgrade {
        enable                        = true
        maintenance_window_start_hour = 3
        maintenance_window_day        = "monday"
      }
      autoscaler_config { scale_down_utilization_threshold = 0.7 }
      open_id_connect_config {
        issuer_url = "https://id.example.com/"
        client_id  = "k8s"
      }"#;
    let project = applied(&[&CLUSTER.replace("# cluster", blocks)]);
    project.assert_empty_plan();
    project.edit("main.tf", "monday", "friday").apply_ok();
    let live = stored(&project, "clusters");
    let expected =
        json!({ "enabled": true, "maintenance_window": { "start_hour": 3, "day": "friday" } });
    assert_eq!(live["auto_upgrade"], expected);
    assert_eq!(
        live["open_id_connect_config"]["issuer_url"],
        "https://id.example.com/"
    );
}

#[test]
fn the_kubeconfig_is_fetched_only_when_used_and_shown_only_when_asked_for() {
    let project = applied(&[CLUSTER]);
    assert!(
        project
            .sim
            .requests()
            .iter()
            .all(|request| !request.path.ends_with("kubeconfig"))
    );

    let output = "output \"token\" {\nvalue = scaleway_k8s_cluster.main.kubeconfig[0].token\nsensitive = true\n}";
    let applied = project.write("outputs.tf", output).apply_ok();
    let token = project.ok("output -raw token").stdout;
    assert!(
        token.len() > 8
            && project
                .sim
                .kubeconfig(&key(&project, "clusters"))
                .contains(&token)
    );
    for run in [
        applied,
        project.ok("show"),
        project.ok("show -json"),
        project.ok("output"),
    ] {
        run.lacks(&token);
    }
}

#[test]
fn the_version_data_source_names_the_newest() {
    let data = "data \"scaleway_k8s_version\" \"v\" { name = \"latest\" }\n\
                output \"minor\" { value = data.scaleway_k8s_version.v.major_minor_only }";
    let project = applied(&[
        &CLUSTER.replace("\"1.33\"", "data.scaleway_k8s_version.v.name"),
        data,
    ]);
    assert_eq!(stored(&project, "clusters")["version"], "1.36.1");
    assert_eq!(project.output("minor"), "1.36");
}

#[test]
fn a_network_keeps_the_range_that_scaleway_adds_to_the_declared_one() {
    let files = r#"
      resource "scaleway_vpc_private_network" "main" {
        ipv4_subnet { subnet = "192.168.4.0/24" }
      }
      output "mask" { value = scaleway_vpc_private_network.main.ipv4_subnet[0].subnet_mask }"#;
    let project = applied(&[files]);
    assert_eq!(
        all(&project, "private-networks")[0].1["subnets"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(project.output("mask"), "255.255.255.0");
    project.assert_empty_plan();
}

#[test]
fn kilo_is_for_multicloud_clusters_and_they_take_no_other_plugin() {
    let project = Project::new(&CLUSTER.replace("cilium", "kilo"));
    project.refuses("plan").shows("kilo needs a multicloud");
    let kosmos = CLUSTER.replace(
        "private_network_id = scaleway_vpc_private_network.main.id",
        "type = \"multicloud\"",
    );
    project.write("main.tf", &kosmos);
    project.refuses("plan").shows("takes kilo, not cilium");
    project.edit("main.tf", "cilium", "kilo").apply_ok();
    assert_eq!(stored(&project, "clusters")["cni"], "kilo");
}
