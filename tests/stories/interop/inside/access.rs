//! trueup reaches each object as its own provider configuration does.

use trueup_sim::Simulator;

use super::outcome::{ERROR, assert_settled};
use super::setup::{APPLY, applied, scaleway, with_both_tools};
use crate::harness::Project;
use crate::interop::providers::Provider;
use crate::interop::tofu::Tool;
use crate::replace::scene::TOKEN;

const ACCOUNT: &str = r#"
provider "ovh" {
  alias        = "ALIAS"
  endpoint     = "URL/ovh/1.0"
  consumer_key = var.consumer_key
}
resource "ovh_cloud_project_kube" "ALIAS" {
  provider = ovh.ALIAS
  name     = "main"
  region   = "GRA9"
}
resource "ovh_cloud_project_kube_nodepool" "ALIAS" {
  provider    = ovh.ALIAS
  kube_id     = ovh_cloud_project_kube.ALIAS.id
  name        = "web"
  flavor_name = "d2-4"
  template {
    metadata { labels = { release = "ALIAS-${var.release}" } }
  }
}
"#;

with_both_tools!(each_alias_is_repaired_at_its_own_endpoint_with_its_own_credentials);
fn each_alias_is_repaired_at_its_own_endpoint_with_its_own_credentials(tool: Tool) {
    let project = Project::empty();
    let clouds =
        ["east", "west"].map(|alias| (alias, Simulator::start(Default::default()).unwrap()));
    let blocks = clouds
        .each_ref()
        .map(|(alias, sim)| ACCOUNT.replace("ALIAS", alias).replace("URL", sim.url()));
    project.write("main.tf", blocks.concat());
    project.write(
        "variables.tf",
        "variable \"release\" {}\nvariable \"consumer_key\" {}",
    );
    let mut variables = project.sim.environment().into_iter();
    let (name, key) = variables
        .find(|(name, _)| name == "OVH_CONSUMER_KEY")
        .unwrap();
    project
        .unset_env(&name)
        .var("consumer_key", key)
        .var("release", 1);
    let tofu = applied(tool, &project, Provider::Test);

    // The provider loses this edit, so only trueup's own write can make it.
    project.var("release", 2);
    tofu.through_with("--must-check", APPLY).exits(0);
    for (alias, sim) in &clouds {
        let objects = sim.objects("ovh/").into_values();
        let labels =
            objects.filter_map(|it| it.pointer("/template/metadata/labels/release").cloned());
        assert_eq!(labels.collect::<Vec<_>>(), [format!("{alias}-2")]);
    }
    // The environment points at this one.
    assert_eq!(project.sim.request_count(), 0);
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_kubeconfig_of_the_users_is_used_for_the_drain() {
    let (scene, tofu) = scaleway("");
    let kubeconfig = scene.sim.kubeconfig(&scene.cluster);
    let flags = "--kubeconfig ../home/kubeconfig";
    scene.var("big", true);

    scene.write("../home/kubeconfig", kubeconfig.replace(TOKEN, "expired"));
    tofu.through_with(flags, APPLY)
        .exits(1)
        .wrote_nothing()
        .shows(ERROR);

    scene.write("../home/kubeconfig", kubeconfig);
    tofu.through_with(flags, APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web big"]);
}
