use serde_json::json;

use super::fixture::{POOL, applied, files, named, stored};
use crate::harness::Project;

const TEMPLATE: &str = r#"template {
    metadata { labels = { tier = "web" } }
    spec { taints = [{ key = "a", effect = "NoSchedule" }, { key = "b", value = "x", effect = "NoExecute" }] }
  }"#;

#[test]
fn zero_nodes_is_sent_at_creation_and_in_an_update() {
    let project = applied("", "desired_nodes = 0");
    assert_eq!(stored(&project, "web")["desiredNodes"], 0);
    project
        .edit("main.tf", "desired_nodes = 0", "desired_nodes = 2")
        .apply_ok();
    let writes = project
        .edit("main.tf", "desired_nodes = 2", "desired_nodes = 0")
        .apply_ok()
        .writes;
    assert_eq!(writes[0].request_body, json!({ "desiredNodes": 0 }));
    assert_eq!(stored(&project, "web")["currentNodes"], 0);
    project.assert_empty_plan();
}

#[test]
fn what_is_unset_is_not_sent_and_is_no_diff() {
    let project = Project::new(&files(r#"version = """#, "desired_nodes = 1"));
    let writes = project.apply_ok().writes;
    assert_eq!(
        writes[0].request_body,
        json!({ "name": "main", "region": "GRA9" })
    );
    assert_eq!(
        writes[1].request_body,
        json!({ "name": "web", "flavorName": "b3-8", "desiredNodes": 1 })
    );
    assert_eq!(stored(&project, "web")["availableNodes"], 1);
    project.assert_empty_plan();
}

#[test]
fn a_template_with_only_annotations_is_no_diff() {
    let project = applied(
        "",
        "template {\n metadata { annotations = { a = \"b\" } }\n}",
    );
    assert_eq!(
        stored(&project, "web")["template"]["metadata"]["annotations"],
        json!({ "a": "b" })
    );
    project.assert_empty_plan();
}

#[test]
fn taints_in_another_order_are_no_diff_and_a_deleted_template_is_cleared() {
    let project = applied("", TEMPLATE);
    let (key, _) = named(&project, "web");
    project.sim.edit(&key, |pool| {
        pool["template"]["spec"]["taints"]
            .as_array_mut()
            .unwrap()
            .reverse()
    });
    project.assert_empty_plan();

    project.edit("main.tf", TEMPLATE, "").apply_ok();
    let template = &stored(&project, "web")["template"];
    assert_eq!(template["metadata"]["labels"], json!({}));
    assert_eq!(template["spec"]["taints"], json!([]));
    project.assert_empty_plan();
}

#[test]
fn the_autoscaler_owns_the_count_and_a_lower_maximum_takes_it_along() {
    let project = applied(
        "",
        "autoscale = true\ndesired_nodes = 2\nmin_nodes = 1\nmax_nodes = 8",
    );
    project.sim.edit(&named(&project, "web").0, |pool| {
        pool["desiredNodes"] = 7.into()
    });
    project.assert_empty_plan();
    let writes = project
        .edit("main.tf", "max_nodes = 8", "max_nodes = 4")
        .apply_ok()
        .writes;
    assert_eq!(
        writes[0].request_body,
        json!({ "desiredNodes": 4, "maxNodes": 4 })
    );
    assert_eq!(stored(&project, "web")["currentNodes"], 4);
    project.assert_empty_plan();
}

#[test]
fn a_minimum_with_no_count_starts_the_pool_at_the_minimum() {
    let project = applied("", "autoscale = true\nmin_nodes = 3");
    assert_eq!(stored(&project, "web")["currentNodes"], 3);
    project.assert_empty_plan();
}

#[test]
fn one_autoscaling_setting_leaves_the_others_as_they_are() {
    let project = applied("", "autoscaling_scale_down_utilization_threshold = 0.3");
    let key = named(&project, "web").0;
    project.sim.edit(&key, |pool| {
        pool["autoscaling"]["scaleDownUnreadyTimeSeconds"] = 77.into()
    });
    project.edit("main.tf", "0.3", "0.7").apply_ok();
    let expected = json!({
        "scaleDownUnneededTimeSeconds": 600,
        "scaleDownUnreadyTimeSeconds": 77,
        "scaleDownUtilizationThreshold": 0.7,
    });
    assert_eq!(stored(&project, "web")["autoscaling"], expected);
}

#[test]
fn a_pool_deleted_in_the_console_is_all_that_is_created_again() {
    let project = applied("", "");
    project.sim.delete(&named(&project, "web").0);
    assert_eq!(
        project.planned_actions(),
        [(POOL.into(), "create".into())].into()
    );
    assert_eq!(project.apply_ok().writes.len(), 1);
    assert_eq!(stored(&project, "web")["status"], "READY");
}

#[test]
fn a_pool_with_no_name_gets_one() {
    let project = Project::new(&files("", "").replace(r#"name        = "web""#, ""));
    let writes = project.apply_ok().writes;
    let name = writes[1].request_body["name"].as_str().unwrap();
    assert!(name.starts_with("nodepool-"), "{name}");
    assert_eq!(stored(&project, name)["status"], "READY");
    project.assert_empty_plan();
}

#[test]
fn what_the_vendor_would_refuse_fails_the_plan_at_its_line() {
    let long = format!("{:?}", "a".repeat(64));
    for (from, to, message) in [
        (r#""b3-8""#, r#""b3-9""#, r#""b3-9" is not a flavor"#),
        (r#""b3-8""#, r#""r3-512""#, "is not available now"),
        (r#"= "web""#, &format!("= {long}"), "the most is 63"),
        (r#"= "web""#, r#"= "Web_1""#, "lower-case letters"),
        (
            "# more",
            "min_nodes = 3\ndesired_nodes = 2",
            "min_nodes (3) is more than desired_nodes (2)",
        ),
        (
            "# more",
            "anti_affinity = true\nmax_nodes = 6",
            "anti_affinity allows 5 nodes",
        ),
        (r#""GRA9""#, r#""GRA99""#, r#"no region "GRA99""#),
    ] {
        let project = Project::new(&files("", "# more").replace(from, to));
        project
            .refuses("apply -auto-approve")
            .shows(message)
            .shows("main.tf:");
    }
}

#[test]
fn a_mistyped_flavor_costs_no_pool() {
    let project = applied("", "");
    project
        .edit("main.tf", "b3-8", "b3-61")
        .refuses("apply -auto-approve")
        .shows("is not a flavor");
    assert_eq!(stored(&project, "web")["flavor"], "b3-8");
}

#[test]
fn a_new_flavor_under_the_same_name_never_lowers_capacity() {
    let project = applied("", "desired_nodes = 2");
    let (cluster, _) = named(&project, "main");
    project.sim.reset_capacity_history();
    project.edit("main.tf", "b3-8", "b3-16").apply_ok();
    assert_eq!(stored(&project, "web")["flavor"], "b3-16");
    assert_eq!(
        project.sim.capacity_history(&cluster).into_iter().min(),
        Some(2)
    );
    assert_eq!(project.sim.nodes(&cluster).len(), 2);
    project.assert_empty_plan();
}

#[test]
fn the_list_of_nodes_is_paged_and_follows_a_resize_in_the_same_apply() {
    let nodes = r#"
data "ovh_cloud_project_kube_nodepool_nodes" "web" {
  kube_id = ovh_cloud_project_kube.main.id
  name    = ovh_cloud_project_kube_nodepool.web.name
}
output "names" { value = data.ovh_cloud_project_kube_nodepool_nodes.web.nodes[*].name }
output "count" { value = ovh_cloud_project_kube_nodepool.web.current_nodes }
"#;
    let project = Project::new(&(files("", "desired_nodes = 1") + nodes));
    project.apply_ok();
    project
        .edit("main.tf", "desired_nodes = 1", "desired_nodes = 60")
        .apply_ok();
    let nodes = project.sim.nodes(&named(&project, "main").0);
    let names: Vec<_> = nodes.into_iter().map(|node| node.name).collect();
    assert_eq!(
        (project.output("names"), project.output("count")),
        (json!(names), json!(60))
    );
}

#[test]
fn a_plan_reads_a_clusters_pools_with_one_request() {
    let many = files("", "count = 30").replace(r#"= "web""#, r#"= "web-${count.index}""#);
    let project = Project::new(&many);
    project.apply_ok();
    project.sim.clear_requests();
    project.assert_empty_plan();
    let mut read: Vec<_> = project
        .sim
        .requests()
        .into_iter()
        .map(|request| request.path)
        .collect();
    read.sort();
    let cluster = named(&project, "main")
        .0
        .replace("ovh/", "/1.0/cloud/project/");
    assert_eq!(
        read,
        [
            "/1.0/auth/time".into(),
            cluster.clone(),
            format!("{cluster}/nodepool")
        ]
    );
}

#[test]
fn a_pool_in_a_region_of_three_zones_must_name_one() {
    const ZONE: &str = r#"availability_zones = ["eu-west-par-b"]"#;
    let project = Project::new(&files("", ZONE).replace("GRA9", "EU-WEST-PAR"));
    project.apply_ok();
    assert_eq!(
        stored(&project, "web")["availabilityZones"],
        json!(["eu-west-par-b"])
    );
    project.write(
        "more.tf",
        r#"
      resource "ovh_cloud_project_kube_nodepool" "batch" {
        kube_id     = ovh_cloud_project_kube.main.id
        flavor_name = "b3-8"
      }"#,
    );
    project
        .refuses("plan")
        .shows("availability_zones must name one");
}
