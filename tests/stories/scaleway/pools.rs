use serde_json::json;

use super::cloud::{CLUSTER, all, applied, calls, key, pool, stored};
use crate::harness::Project;

#[test]
fn a_minimum_of_zero_is_sent_and_unset_bounds_are_not() {
    let project = Project::new(&[CLUSTER, &pool("web", "size = 1\nmin_size = 0")].concat());
    let run = project.apply_ok();
    let body = &run.writes.last().unwrap().request_body;
    assert_eq!((&body["min_size"], body.get("max_size")), (&json!(0), None));
    assert_eq!(stored(&project, "pools")["min_size"], 0);
    project.assert_empty_plan();
}

#[test]
fn a_new_pool_has_the_providers_minimum_and_starts_within_its_bounds() {
    let pools = [
        ("plain", "size = 2\nautoscaling = true", [1, 2]),
        ("empty", "size = 0\nmax_size = 1", [0, 0]),
        (
            "low",
            "size = 1\nautoscaling = true\nmin_size = 3\nmax_size = 5",
            [3, 3],
        ),
        ("high", "size = 4\nautoscaling = true\nmax_size = 2", [1, 2]),
    ];
    let files = pools.map(|(name, lines, _)| pool(name, lines)).concat();
    let project = Project::new(&[CLUSTER, &files].concat());
    let sent = project.apply_ok().writes.into_iter();
    let sent: Vec<_> = sent.map(|write| write.request_body).collect();
    let live: Vec<_> = all(&project, "pools").into_iter().map(|it| it.1).collect();
    for (name, _, expected) in pools {
        for side in [&sent, &live] {
            let pool = side.iter().find(|pool| pool["name"] == name).unwrap();
            assert_eq!([&pool["min_size"], &pool["size"]], expected, "{name}");
        }
    }
    project.assert_empty_plan();
}

#[test]
fn a_multicloud_cluster_takes_a_pool_in_another_region() {
    let project = Project::new(&[CLUSTER, &pool("web", "size = 1\nzone = \"nl-ams-1\"")].concat());
    project
        .edit(
            "main.tf",
            "private_network_id = scaleway_vpc_private_network.main.id",
            "type = \"multicloud\"",
        )
        .edit("main.tf", "cilium", "kilo")
        .apply_ok();
    project.edit("main.tf", "nl-ams-1", "pl-waw-1").apply_ok();
    let live = stored(&project, "pools");
    assert_eq!([&live["region"], &live["zone"]], ["fr-par", "pl-waw-1"]);
    project.assert_empty_plan();
}

#[test]
fn a_local_root_volume_must_fit_the_node_type() {
    let lines = "size = 1\nroot_volume_type = \"l_ssd\"\nroot_volume_size_in_gb = 40";
    let files = [CLUSTER, &pool("web", lines)].concat();
    let project = Project::new(&files.replace("DEV1-M", "pro2_xxs"));
    project.refuses("plan").shows("has no local storage");
    project.write("main.tf", files.replace("= 40", "= 41"));
    project.refuses("plan").shows("at most 40");
    project.write("main.tf", &files).apply_ok();
    assert_eq!(stored(&project, "pools")["root_volume_type"], "l_ssd");
    project.edit("main.tf", "DEV1-M", "PRO2-XXS");
    project.refuses("plan").shows("has no local storage");
}

#[test]
fn spellings_and_orders_are_no_difference() {
    const GROUP: &str = "22222222-2222-4222-8222-222222222222";
    let taint =
        |key| format!("taints {{\nkey = \"{key}\"\nvalue = \"1\"\neffect = \"NoSchedule\"\n}}\n");
    let lines = format!(
        "size = 1\ntags = [\"a\", \"b\"]\nsecurity_group_id = \"fr-par-1/{GROUP}\"\n{}{}",
        taint("z"),
        taint("a")
    );
    let project = applied(&[CLUSTER, &pool("web", &lines)]);
    let live = stored(&project, "pools");
    assert_eq!(
        [
            &live["node_type"],
            &live["security_group_id"],
            &live["taints"][0]["key"]
        ],
        ["dev1_m", GROUP, "a"]
    );
    project.assert_empty_plan();
    project
        .edit("main.tf", "fr-par-1/", "")
        .edit("main.tf", "DEV1-M", "dev1_m");
    project
        .edit("main.tf", r#""a", "b""#, r#""b", "a""#)
        .assert_empty_plan();
}

#[test]
fn deleted_lines_clear_labels_and_leave_the_machine_alone() {
    let lines = "labels = { tier = \"web\" }\ntags = [\"a\"]\nkubelet_args = { maxPods = 50 }\nroot_volume_size_in_gb = 40";
    let project = applied(&[CLUSTER, &pool("web", &format!("size = 1\n{lines}"))]);
    assert_eq!(
        calls(&project.edit("main.tf", lines, "").apply_ok()),
        ["PUT set-labels", "PATCH pools"]
    );
    let live = stored(&project, "pools");
    assert_eq!(
        json!([live["labels"], live["tags"], live["kubelet_args"]]),
        json!([{}, [], {}])
    );
    assert_eq!(live["root_volume_size"], 40_000_000_000_u64);
    project.assert_empty_plan();
}

#[test]
fn the_autoscaler_owns_the_size_until_it_is_turned_off() {
    let project = applied(&[
        CLUSTER,
        &pool(
            "web",
            "size = 2\nautoscaling = true\nmin_size = 1\nmax_size = 8",
        ),
    ]);
    project
        .sim
        .edit(&key(&project, "pools"), |pool| pool["size"] = 6.into());
    project.assert_empty_plan();

    let run = project
        .edit("main.tf", "max_size = 8", "max_size = 4")
        .apply_ok()
        .shows("from 6 nodes to 4");
    assert_eq!(run.writes[0].request_body, json!({ "max_size": 4 }));
    assert_eq!(stored(&project, "pools")["size"], 4);

    project.edit("main.tf", "autoscaling = true", "").apply_ok();
    assert_eq!(project.sim.nodes(&key(&project, "clusters")).len(), 2);
    project.assert_empty_plan();
}

#[test]
fn a_pool_deleted_in_the_console_is_the_only_thing_made_again() {
    let project = applied(&[
        CLUSTER,
        &pool("web", "size = 1"),
        &pool("batch", "size = 1"),
    ]);
    project.sim.delete(&all(&project, "pools")[0].0);
    assert_eq!(calls(&project.apply_ok()), ["POST pools"]);
    assert_eq!(all(&project, "pools").len(), 2);
}

#[test]
fn what_scaleway_would_refuse_fails_the_plan_at_its_line() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1")]);
    let files = project.read("main.tf");
    for (from, to, message) in [
        ("DEV1-M", "DEV1-MM", r#"does not offer "DEV1-MM""#),
        ("DEV1-M", "external", "only a multicloud cluster"),
        (
            "size = 1",
            "size = 1\ncontainer_runtime = \"docker\"",
            r#"does not offer "docker""#,
        ),
        ("DEV1-M", "DEV1-S", r#"does not offer "DEV1-S""#),
        (
            "size = 1",
            "size = 1\nkubelet_args = { maxPod = 5 }",
            r#"does not offer "maxPod""#,
        ),
        (
            "size = 1",
            "size = 1\nmin_size = 3\nmax_size = 2",
            "min_size (3) is above max_size (2)",
        ),
        (
            "size = 1",
            "size = 1\nzone = \"nl-ams-1\"",
            "not in the cluster's region",
        ),
    ] {
        project.write("main.tf", files.replace(from, to));
        project.refuses("plan").shows(message).shows("main.tf:");
    }
}

#[test]
fn an_unnamed_pool_gets_a_name_and_its_clusters_region() {
    let project = Project::new(&[CLUSTER, &pool("web", "size = 1")].concat());
    project.edit("main.tf", "name       = \"web\"", "");
    project.edit("main.tf", "# cluster", "region = \"nl-ams\"");
    project
        .edit(
            "main.tf",
            "\"backbone\"",
            "\"backbone\"\nregion = \"nl-ams\"",
        )
        .apply_ok();
    let live = stored(&project, "pools");
    assert!(
        live["name"].as_str().unwrap().starts_with("tf-pool-"),
        "{live}"
    );
    assert_eq!(live["zone"], "nl-ams-1");
    project.assert_empty_plan();
}

#[test]
fn nodes_have_their_private_addresses() {
    let output = "output \"nodes\" { value = scaleway_k8s_pool.web.nodes }";
    let nodes = applied(&[CLUSTER, &pool("web", "size = 2"), output]).output("nodes");
    let address = |node: usize| nodes[node]["private_ips"][1]["address"].as_str().unwrap();
    assert!(
        address(0).ends_with("/22") && address(0) != address(1),
        "{nodes}"
    );
}

#[test]
fn a_new_node_type_has_its_nodes_ready_before_the_old_ones_go() {
    let project = applied(&[CLUSTER, &pool("web", "size = 2")]);
    project.sim.reset_capacity_history();
    project.edit("main.tf", "DEV1-M", "DEV1-L").apply_ok();
    let live = stored(&project, "pools");
    assert_eq!([&live["name"], &live["node_type"]], ["web", "dev1_l"]);
    let history = project.sim.capacity_history(&key(&project, "clusters"));
    assert!(history.iter().all(|ready| *ready >= 2), "{history:?}");
    project.assert_empty_plan();
}

#[test]
fn new_bounds_get_a_warning_while_the_autoscaler_is_off() {
    let project = applied(&[CLUSTER, &pool("web", "size = 1\nmax_size = 2")]);
    (project
        .edit("main.tf", "max_size = 2", "max_size = 3")
        .plan())
    .shows("max_size has no effect while autoscaling is off");
    project.edit("main.tf", "max_size", "autoscaling = true\nmax_size");
    project.plan().lacks("has no effect");
}
