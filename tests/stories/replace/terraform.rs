//! Replacing a pool that Terraform owns.

use serde_json::{Value, json};
use trueup_sim::Moment;

use super::scene::{SCALEWAY, Scene};

const BESIDE: &str = "apply -auto-approve --tfstate terraform.tfstate";

fn id_of(key: &str) -> String {
    format!("fr-par/{}", key.rsplit('/').next().unwrap())
}

/// As if Terraform had made everything.
fn owned_by_terraform() -> Scene {
    let scene = Scene::new(&SCALEWAY);
    let resource = |kind: &str, name: &str, attributes: Value| json!({ "mode": "managed", "type": kind, "name": name, "instances": [{ "attributes": attributes }] });
    let (cluster, pool) = (id_of(&scene.cluster), id_of(&scene.pools()[0].0));
    let resources = [
        resource("scaleway_k8s_cluster", "main", json!({ "id": cluster })),
        resource(
            "scaleway_k8s_pool",
            "web",
            json!({ "id": pool, "cluster_id": cluster }),
        ),
    ];
    let state = json!({ "version": 4, "serial": 1, "resources": resources });
    scene.write("terraform.tfstate", state.to_string());
    std::fs::remove_file(scene.path("trueup.state.json")).unwrap();
    scene
}

#[test]
fn it_takes_replace_and_prints_the_new_id() {
    let scene = owned_by_terraform();
    scene.refuses(BESIDE).shows("stays Terraform's");
    let run = scene.ok(&format!("{BESIDE} -replace={}", SCALEWAY.pool));
    assert_eq!(scene.inventory(), ["web big"]);
    let id = id_of(&scene.pools()[0].0);
    run.shows("terraform state rm 'scaleway_k8s_pool.web'")
        .shows(&format!("terraform import 'scaleway_k8s_pool.web' '{id}'"));
    assert_eq!(scene.state()["objects"], json!({}));
}

#[test]
fn it_resumes_although_terraforms_id_has_gone() {
    let scene = owned_by_terraform();
    let command = format!("{BESIDE} -replace={}", SCALEWAY.pool);
    // Each run gets one write further.
    let run = std::iter::repeat_with(|| scene.kill_at_write(&command, 1, Moment::After))
        .take(30)
        .find(|run| run.code.is_some());
    let id = id_of(&scene.pools()[0].0);
    run.unwrap().exits(0).shows(&format!("'{id}'"));
    assert_eq!(scene.inventory(), ["web big"]);
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);
}

#[test]
fn a_dependent_that_only_terraform_can_apply_is_named() {
    let scene = owned_by_terraform();
    scene.write(
        "more.tf",
        r#"resource "acme_firewall" "main" { allow = scaleway_k8s_pool.web.nodes }"#,
    );
    (scene.ok(&format!(
        "plan --tfstate terraform.tfstate -replace={}",
        SCALEWAY.pool
    )))
    .shows("up to date: acme_firewall.main");
}
