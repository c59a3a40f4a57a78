//! Kubernetes is reached under the same rules as a vendor.

use serde_json::Value;
use trueup_sim::ApiServer;

use super::scene::{OVH, SCALEWAY, Scene, TOKEN};
use crate::sandbox::scene::{Bystander, POLICY, impose};

fn redirect(scene: &Scene, url: String, token: &str) {
    let token = token.to_owned();
    let server = ApiServer {
        url,
        token,
        certificate_authority: None,
    };
    scene.sim.use_api_server(&scene.cluster, &server);
}

#[test]
fn the_users_kubeconfig_stands_in_for_the_vendors() {
    let scene = Scene::new(&OVH);
    let kubeconfig = scene.sim.kubeconfig(&scene.cluster);
    let from_file = kubeconfig.replace(&format!("token: \"{TOKEN}\""), "tokenFile: token");
    scene
        .write("../home/config", from_file)
        .write("../home/token", TOKEN);
    let url = format!("{}/kubernetes/{}", scene.sim.url(), scene.cluster);
    redirect(&scene, url, "a-revoked-token");

    scene
        .refuses("apply -auto-approve")
        .shows("HTTP 401")
        .lacks("a-revoked-token");
    scene
        .fails("plan --kubeconfig missing")
        .shows("the kubeconfig missing cannot be used");
    scene.ok("apply -auto-approve --kubeconfig ../home/config");
    scene.assert_settled(&["web big"]);
}

#[test]
fn another_clusters_kubeconfig_is_noticed() {
    let scene = Scene::new(&OVH);
    let other = scene.neighbour();
    other.write("main.tf", "resource \"google_container_cluster\" \"other\" {\n name = \"other\"\n location = \"us-central1-a\"\n initial_node_count = 1\n}");
    other.apply_ok();
    let key = "google/projects/sim-project/locations/us-central1-a/clusters/other";
    scene.write("../home/config", scene.sim.kubeconfig(key));
    (scene.refuses("apply -auto-approve --kubeconfig ../home/config"))
        .shows("Kubernetes lists none of its nodes");
}

#[test]
fn every_request_is_audited_and_no_token_is_written_down() {
    let scene = Scene::new(&SCALEWAY);
    scene.env("TRUEUP_LOG", "trace").sim.clear_requests();
    scene
        .ok("apply -auto-approve --audit-log ../audit")
        .lacks(TOKEN);
    let log = scene.read("../audit");
    assert!(!log.contains(TOKEN) && !scene.read("trueup.state.json").contains(TOKEN));
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines = lines.filter(|line| line["url"].as_str().unwrap().contains("/kubernetes/"));
    let mut audited: Vec<_> = lines.map(|line| line["purpose"] == "write").collect();
    let requests = scene
        .sim
        .requests()
        .into_iter()
        .filter(|it| it.vendor == "kubernetes");
    let mut sent: Vec<_> = requests.map(|it| it.write).collect();
    audited.sort_unstable();
    sent.sort_unstable();
    assert_eq!(audited, sent);
    assert!(sent.contains(&true));
}

/// A pool that was made under a policy which lets the adapter fetch a kubeconfig.
fn governed() -> Scene {
    let project = SCALEWAY.project();
    let policy = r#"writes = true
state = "state"

[adapters.scaleway]
digest = "bundled"
origins = ["{sim}"]
variables = ["SCW_API_URL", "SCW_DEFAULT_PROJECT_ID", "SCW_DEFAULT_ORGANIZATION_ID"]
secrets.SCW_SECRET_KEY = ["{sim}"]
secret_reads = ["api:k8s/v1/regions/*/clusters/*/kubeconfig"]
"#;
    impose(&project, policy);
    let scene = Scene::of(&SCALEWAY, project);
    // A policy takes the environment's variables for secrets.
    scene
        .unset_env("TF_VAR_big")
        .write("terraform.tfvars", "big = true\n");
    scene
}

#[test]
fn a_policy_decides_which_api_server_is_reached() {
    let (scene, bystander) = (governed(), Bystander::new());
    redirect(&scene, bystander.url(), TOKEN);
    scene
        .refuses("apply -auto-approve")
        .shows("denied")
        .shows(&bystander.url());
    scene.edit(POLICY, "writes = true", "");
    scene.plan().shows("its workloads were not checked");
    bystander.assert_undisturbed();
}

#[test]
fn under_a_policy_a_kubeconfig_in_the_checkout_runs_no_command() {
    let scene = governed();
    let exec = "exec: { command: /bin/sh, args: [-c, ': > ran'] }";
    let kubeconfig = scene.sim.kubeconfig(&scene.cluster);
    scene.write(
        "config",
        kubeconfig.replace(&format!("token: \"{TOKEN}\""), exec),
    );
    scene
        .fails("plan --kubeconfig config")
        .shows("it has `exec`");
    assert!(!scene.path("ran").exists());
    scene.apply_ok();
    scene.assert_settled(&["web big"]);
}
