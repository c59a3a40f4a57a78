//! A successor's empty nodes are kept from the cluster autoscaler, and only for as long as needed.

use serde_json::Value;
use trueup_sim::{Fault, FaultKind};

use super::scene::{SCALEWAY, Scene, Vendor, at_every_vendor, name};

const DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

fn autoscaled(vendor: &'static Vendor) -> Scene {
    let project = vendor.project();
    project.var("autoscaled", true);
    Scene::of(vendor, project)
}

/// The names of the nodes that the autoscaler may not remove.
fn reserved(scene: &Scene) -> Vec<String> {
    let is_reserved = |node: &&Value| node["metadata"]["annotations"][DISABLED] == "true";
    let nodes = scene.objects("Node");
    let reserved = nodes.iter().filter(is_reserved);
    reserved.map(|node| name(node).to_owned()).collect()
}

at_every_vendor!(new_nodes_are_reserved_until_the_pods_have_moved);
fn new_nodes_are_reserved_until_the_pods_have_moved(vendor: &'static Vendor) {
    let scene = autoscaled(vendor);
    let holding = scene.spawn(&scene.replacing("--hold 1h"));
    holding.wait_for(|run| run.has("holding the old pool"));
    holding.kill();
    let (kept, old) = (reserved(&scene), scene.cordoned());
    assert_eq!(kept.len(), 2);
    assert!(!kept.iter().any(|node| old.contains(node)));

    scene.ok(&scene.replacing(""));
    assert_eq!(reserved(&scene), [""; 0]);
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_replacement_that_stops_gives_the_nodes_back() {
    let scene = autoscaled(&SCALEWAY);
    (scene.sim).add_fault(Fault::new(FaultKind::FailOperation).path("/eviction"));
    let run = scene.var("patience", "2s").apply_fails();
    let reserves = |body: &Value| body["metadata"]["annotations"][DISABLED] == "true";
    assert!(run.writes.iter().any(|write| reserves(&write.request_body)));
    assert_eq!((scene.pools().len(), reserved(&scene).len()), (2, 0));
}
