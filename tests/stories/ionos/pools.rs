use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::{BLOCK, POOL, applied, bounds, files, key, set, stored};
use crate::harness::Project;

#[test]
fn an_upgrade_keeps_the_count_that_the_autoscaler_chose() {
    let project = Project::new(&files("", &bounds(1, 8)));
    project
        .var("nodes", 3)
        .var("cluster_version", "1.24.8")
        .apply_ok();
    set(&project, "web", "nodeCount", 8);
    project.assert_empty_plan();
    project.var("pool_version", "1.24.8").apply_ok();
    let pool = stored(&project, "web");
    assert_eq!(
        (&pool["nodeCount"], &pool["k8sVersion"]),
        (&json!(8), &json!("1.24.8"))
    );
}

#[test]
fn a_higher_minimum_raises_only_the_pool_that_is_below_it() {
    let two = files("", &format!("count = 2\n{}", bounds(2, 8)));
    let project = Project::new(&two.replace(r#"= "web""#, r#"= "web-${count.index}""#));
    project.var("nodes", 2).apply_ok();
    set(&project, "web-1", "nodeCount", 4);
    project
        .edit("main.tf", "min_node_count = 2", "min_node_count = 3")
        .apply_ok();
    assert_eq!(
        ["web-0", "web-1"].map(|pool| stored(&project, pool)["nodeCount"].take()),
        [3, 4]
    );
    project.assert_empty_plan();
}

#[test]
fn deleting_the_bounds_turns_the_autoscaler_off_and_restores_the_count() {
    let project = applied(&files("", &bounds(1, 8)));
    set(&project, "web", "nodeCount", 5);
    project.edit("main.tf", &bounds(1, 8), "").apply_ok();
    let pool = stored(&project, "web");
    assert_eq!(
        (&pool["nodeCount"], &pool["autoScaling"]["maxNodeCount"]),
        (&json!(1), &json!(0))
    );
    project.assert_empty_plan();
}

#[test]
fn labels_are_cleared_and_taints_from_the_api_survive() {
    let project = applied(&files("", r#"labels = { a = "b" }"#));
    let taints = json!([{ "key": "gpu", "effect": "NoSchedule" }]);
    set(&project, "web", "taints", taints.clone());
    let writes = project
        .edit("main.tf", r#"labels = { a = "b" }"#, "")
        .apply_ok()
        .writes;
    assert_eq!(writes[0].request_body["properties"]["taints"], taints);
    assert_eq!(stored(&project, "web")["labels"], Value::Null);
    project.assert_empty_plan();
}

#[test]
fn more_memory_is_a_replacement_that_needs_consent() {
    let project = applied(&files("", "# consent"));
    project
        .edit("main.tf", "2048", "4096")
        .refuses("apply -auto-approve")
        .shows("allow_replace");
    project.sim.reset_capacity_history();
    project
        .edit("main.tf", "# consent", "allow_replace = true")
        .apply_ok();
    assert_eq!(stored(&project, "web")["ramSize"], 4096);
    assert_eq!(
        project
            .sim
            .capacity_history(&key(&project, "main"))
            .into_iter()
            .min(),
        Some(1)
    );
    project.assert_empty_plan();
}

#[test]
fn a_pool_with_reserved_addresses_is_only_replaced_delete_first() {
    let project = applied(
        &(files(
            "",
            "allow_replace = true\npublic_ips = ionoscloud_ipblock.reserved.ips",
        ) + BLOCK),
    );
    project
        .edit("main.tf", "2048", "4096")
        .refuses("apply -auto-approve")
        .shows("delete-first");
    project.ok("apply -auto-approve --replace-strategy delete-first");
    let pool = stored(&project, "web");
    assert_eq!(
        (&pool["ramSize"], &pool["publicIps"]),
        (&json!(4096), &stored(&project, "reserved")["ips"])
    );
}

#[test]
fn a_deleted_processor_line_replaces_nothing() {
    let project = applied(&files("", r#"cpu_family = "AMD_EPYC""#));
    project
        .edit("main.tf", r#"cpu_family = "AMD_EPYC""#, "")
        .apply_ok()
        .wrote_nothing();
    assert_eq!(stored(&project, "web")["cpuFamily"], "AMD_EPYC");
}

#[test]
fn what_the_vendor_would_refuse_fails_the_plan_at_its_line() {
    let project = applied(&files("", "# more"));
    project.sim.delete(&key(&project, "web"));
    for (from, to, message) in [
        (
            r#"= "web""#,
            format!("= {:?}", "a".repeat(64)).as_str(),
            "the most is 63",
        ),
        ("2048", "3000", "a multiple of 1024"),
        (r#""SSD""#, r#""NVME""#, "storage_type must be one of"),
        (
            "# more",
            r#"cpu_family = "AMD_OPTERON""#,
            "the data center has no AMD_OPTERON",
        ),
        ("# more", &bounds(2, 4), "is more than node_count (1)"),
        (
            "var.pool_version",
            r#""1.24.7""#,
            r#"IONOS has no version "1.24.7""#,
        ),
    ] {
        project.write("main.tf", files("", "# more").replace(from, to));
        project
            .refuses("apply -auto-approve")
            .shows(message)
            .shows("main.tf:");
    }
}

#[test]
fn a_busy_state_is_waited_out_though_it_has_a_validation_errors_status() {
    let project = applied(&files("", ""));
    project.sim.add_fault(Fault::new(FaultKind::Busy).times(2));
    let writes = project.var("nodes", 2).apply_ok().writes;
    assert_eq!(
        writes.iter().map(|write| write.status).collect::<Vec<_>>(),
        [422, 422, 202]
    );
    assert_eq!(stored(&project, "web")["nodeCount"], 2);
}

#[test]
fn a_refusal_names_the_resource_the_request_and_the_reason() {
    let project = Project::new(&files("", r#"public_ips = ["192.0.2.1", "192.0.2.2"]"#));
    project
        .apply_fails()
        .shows(POOL)
        .shows("POST")
        .shows("/nodepools")
        .shows("is not reserved");
}

#[test]
fn a_failed_pool_shows_in_the_plan_and_can_be_repaired() {
    let project = applied(&files("", ""));
    project
        .sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    project
        .var("nodes", 9)
        .apply_fails()
        .shows("FAILED_UPDATING");
    project.ok("plan").shows("FAILED_UPDATING");
    project.var("nodes", 2).apply_ok();
    assert_eq!(project.sim.nodes(&key(&project, "main")).len(), 2);
    project.assert_empty_plan();
}

#[test]
fn a_killed_create_is_picked_up_though_names_need_not_be_unique() {
    for write in 1..=4 {
        let project = Project::new(&(files("", "") + BLOCK));
        assert_eq!(
            project
                .kill_at_write("apply -auto-approve", write, Moment::After)
                .code,
            None
        );
        project.apply_ok();
        assert_eq!(project.sim.objects("ionos/").len(), 4);
        project.assert_empty_plan();
    }
}

#[test]
fn the_list_of_nodes_follows_a_resize_in_the_same_apply() {
    let nodes = r#"
data "ionoscloud_k8s_node_pool_nodes" "web" {
  k8s_cluster_id = ionoscloud_k8s_cluster.main.id
  node_pool_id   = ionoscloud_k8s_node_pool.web.id
}
output "ips" { value = data.ionoscloud_k8s_node_pool_nodes.web.nodes[*].public_ip }
"#;
    let project =
        applied(&(files("", "public_ips = ionoscloud_ipblock.reserved.ips") + BLOCK + nodes));
    project.var("nodes", 2).apply_ok();
    let reserved = stored(&project, "reserved")["ips"].take();
    assert_eq!(project.output("ips"), json!([reserved[0], reserved[1]]));
}

#[test]
fn a_plan_reads_a_clusters_pools_with_one_request() {
    let project =
        applied(&files("", "count = 20").replace(r#"= "web""#, r#"= "web-${count.index}""#));
    project.sim.clear_requests();
    project.assert_empty_plan();
    // The data center, the cluster and the list.
    assert_eq!(project.sim.request_count(), 3);
}
