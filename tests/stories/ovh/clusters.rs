use serde_json::json;
use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::{CLUSTER, applied, files, named, stored};
use crate::harness::Project;

const RESTRICTIONS: &str = r#"
resource "ovh_cloud_project_kube_iprestrictions" "api" {
  kube_id = ovh_cloud_project_kube.main.id
  ips     = ["203.0.113.7", "192.0.2.0/24"]
}
"#;

fn two_minors_ahead() -> Project {
    let project = applied(r#"version = "1.30""#, "");
    project.edit("main.tf", "1.30", "1.32");
    project
}

#[test]
fn two_minors_are_two_upgrades_and_the_plan_names_the_pools_that_roll() {
    let project = two_minors_ahead();
    project
        .plan()
        .shows("1.30 → 1.31 → 1.32")
        .shows("web (1 node)");
    assert_eq!(project.apply_ok().writes.len(), 2);
    assert_eq!(stored(&project, "main")["version"], "1.32.1");
    project.assert_empty_plan();
}

#[test]
fn an_upgrade_never_climbs_too_far_after_a_lost_reply_or_stale_reads() {
    for fault in [
        Fault::new(FaultKind::LostReply).after(1).times(1),
        Fault::new(FaultKind::StaleRead).times(2),
    ] {
        let project = two_minors_ahead();
        project.sim.add_fault(fault);
        project.apply_ok();
        project.sim.finish_operations();
        assert_eq!(stored(&project, "main")["version"], "1.32.1");
    }
}

#[test]
fn an_upgrade_never_climbs_too_far_after_a_kill() {
    let project = two_minors_ahead();
    assert_eq!(
        project
            .kill_at_write("apply -auto-approve", 2, Moment::After)
            .code,
        None
    );
    project.apply_ok().wrote_nothing();
    assert_eq!(stored(&project, "main")["version"], "1.32.1");
}

#[test]
fn a_downgrade_and_a_version_that_is_not_offered_are_refused() {
    let project = applied(r#"version = "1.34""#, "");
    project
        .edit("main.tf", "1.34", "1.33")
        .refuses("plan")
        .shows("cannot be lowered");
    project
        .edit("main.tf", "1.33", "1.36")
        .refuses("plan")
        .shows("no upgrade from 1.34 to 1.35");
    project
        .edit("main.tf", "1.36", "1.35.2")
        .refuses("plan")
        .shows("a major and a minor");
}

#[test]
fn a_change_of_plan_is_refused_rather_than_replacing_the_cluster() {
    let project = applied(r#"plan = "free""#, "");
    project
        .edit("main.tf", "free", "standard")
        .refuses("apply -auto-approve")
        .shows("plan cannot be changed");
    project.ok(&format!("apply -auto-approve -replace {CLUSTER}"));
    assert_eq!(stored(&project, "main")["plan"], "standard");
    assert_eq!(stored(&project, "web")["status"], "READY");
    project.assert_empty_plan();
}

#[test]
fn durations_compare_by_length_and_a_deleted_block_is_cleared() {
    let block = "customization_kube_proxy {\n iptables {\n min_sync_period = \"PT0S\"\n sync_period = \"PT1M\"\n}\n}";
    let project = applied(block, "");
    let proxy = || stored(&project, "main")["customization"]["kubeProxy"].take();
    assert_eq!(proxy()["iptables"]["minSyncPeriod"], "P0D");
    project.assert_empty_plan();
    project.edit("main.tf", "PT1M", "PT60S").assert_empty_plan();
    project
        .edit("main.tf", "PT60S", "60s")
        .refuses("plan")
        .shows("ISO 8601");

    project.write("main.tf", files("", "")).apply_ok();
    assert_eq!(proxy(), json!({ "iptables": {}, "ipvs": {} }));
}

#[test]
fn admission_plugins_work_in_both_spellings() {
    let lists = "admissionplugins {\n enabled = [\"NodeRestriction\"]\n disabled = [\"AlwaysPullImages\"]\n}";
    for block in [
        format!("customization_apiserver {{\n{lists}\n}}"),
        format!("customization {{\napiserver {{\n{lists}\n}}\n}}"),
    ] {
        let project = applied(&block, "");
        let disabled = || {
            stored(&project, "main")["customization"]["apiServer"]["admissionPlugins"]["disabled"]
                .take()
        };
        assert_eq!(disabled(), json!(["AlwaysPullImages"]));
        project.assert_empty_plan();
        project
            .edit("main.tf", r#"["AlwaysPullImages"]"#, "[]")
            .apply_ok();
        assert_eq!(disabled(), json!([]));
        project.assert_empty_plan();
    }
}

#[test]
fn the_kubeconfig_is_fetched_only_when_used_and_is_masked() {
    let project = applied("", "");
    assert!(
        !project
            .sim
            .requests()
            .iter()
            .any(|request| request.path.ends_with("kubeconfig"))
    );
    let outputs = r#"
output "kubeconfig" {
  value     = ovh_cloud_project_kube.main.kubeconfig
  sensitive = true
}
output "host" {
  value     = ovh_cloud_project_kube.main.kubeconfig_attributes[0].host
  sensitive = true
}"#;
    const TOKEN: &str = "sim-kubernetes-token";
    project.write("outputs.tf", outputs);
    for command in [
        "plan",
        "plan --format json",
        "apply -auto-approve",
        "show",
        "output",
        &format!("state show {CLUSTER}"),
    ] {
        project.ok(command).lacks(TOKEN);
    }
    project.ok("output -raw kubeconfig").shows(TOKEN);
    let server = format!(
        "{}/kubernetes/{}",
        project.sim.url(),
        named(&project, "main").0
    );
    assert_eq!(project.output("host"), server);
}

#[test]
fn restrictions_are_a_set_that_is_restored_and_warns_before_it_opens() {
    let project = Project::new(&(files("", "") + RESTRICTIONS));
    project.apply_ok();
    let key = format!("{}/ipRestrictions", named(&project, "main").0);
    let ips = || project.sim.object(&key).unwrap()["ips"].take();
    assert_eq!(ips(), json!(["192.0.2.0/24", "203.0.113.7/32"]));
    assert_eq!(stored(&project, "main")["status"], "READY");
    project.assert_empty_plan();

    project.sim.insert(&key, json!({ "ips": [] }));
    project.apply_ok();
    assert_eq!(ips(), json!(["192.0.2.0/24", "203.0.113.7/32"]));

    project
        .edit("main.tf", RESTRICTIONS, "")
        .apply_ok()
        .shows("open to every address");
    assert_eq!(ips(), json!([]));
}

#[test]
fn destroying_a_cluster_names_the_pools_that_go_with_it() {
    let project = applied("", "");
    let (key, mut pool) = named(&project, "web");
    (pool["id"], pool["name"]) = ("other".into(), "from-console".into());
    project
        .sim
        .insert(&format!("{}/other", key.rsplit_once('/').unwrap().0), pool);
    project.destroy_ok().shows("from-console (1 node)");
    assert!(project.sim.objects("ovh/").is_empty());
}

#[test]
fn a_load_balancer_subnet_needs_no_subnet_for_the_nodes() {
    const SUBNET: &str = "3b7e2a44-9c1d-4f6a-b0e8-5d2c7f1a9e30";
    let lines = format!("load_balancers_subnet_id = \"{SUBNET}\"\n# network");
    let project = Project::new(&files(&lines, ""));
    project.refuses("plan").shows("needs private_network_id");
    let network = "private_network_id = \"6f1c0b52-3a0e-4c57-9d55-0a8f3c1e7b10\"";
    project.edit("main.tf", "# network", network).apply_ok();
    assert_eq!(stored(&project, "main")["loadBalancersSubnetId"], SUBNET);
    project.assert_empty_plan();
}

#[test]
fn settings_that_the_cluster_does_not_use_get_a_warning() {
    let ipvs = "customization_kube_proxy {\nipvs {\nscheduler = \"rr\"\n}\n}";
    let project = applied("", "");
    let delay = "autoscaling_scale_down_unneeded_time_seconds = 60";
    (project.write("main.tf", files(ipvs, delay)).plan())
        .shows("customization_kube_proxy.ipvs has no effect while kube_proxy_mode is iptables")
        .shows("has no effect while autoscale is off");
    let used = files(
        &ipvs
            .replace("ipvs", "iptables")
            .replace("scheduler = \"rr\"", "sync_period = \"PT9S\""),
        &format!("autoscale = true\n{delay}"),
    );
    project.write("main.tf", used).plan().lacks("has no effect");
}

#[test]
fn an_upgrade_counts_the_nodes_of_pools_that_are_not_in_the_files() {
    let project = applied("version = \"1.32\"", "desired_nodes = 2");
    project.edit("main.tf", "1.32", "1.33");
    project.plan().shows("2 nodes rolled");

    project.ok("state rm ovh_cloud_project_kube_nodepool.web");
    let files = project.read("main.tf");
    let (cluster, _) = files.rsplit_once("resource").unwrap();
    (project.write("main.tf", cluster).plan())
        .shows("the pool web (2), which is not in this plan")
        .shows("2 nodes rolled");
    project.refuses("apply -auto-approve --max-disruption none");
}
