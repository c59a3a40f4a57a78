//! The whole flow, when nothing goes wrong.

use serde_json::json;

use super::scene::{HOP, OVH, SCALEWAY, Scene, Vendor, at_every_vendor, steps};
use crate::harness::Project;

at_every_vendor!(a_pool_ends_under_its_own_name);
fn a_pool_ends_under_its_own_name(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    let run = (scene.ok(&scene.replacing("")))
        .shows("replace by a successor")
        .shows("2 extra nodes")
        .shows("cordon and drain the old nodes")
        .shows("to end under the declared name")
        .shows("Disruption: 1 pool replaced, 4 nodes rolled, 0 nodes removed");
    assert_eq!(steps(&run), [HOP, HOP].join(" "), "{run}");
    scene.assert_settled(&["web big"]);
    let history = scene.sim.capacity_history(&scene.cluster);
    assert_eq!((history.iter().max(), history.last()), (Some(&4), Some(&2)));
    assert_eq!(scene.state().get("successions"), None);
}

at_every_vendor!(a_new_name_takes_one_hop);
fn a_new_name_takes_one_hop(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    scene.var("name", "front");
    let run = scene.apply_ok().shows("2 nodes rolled").lacks("once more");
    assert_eq!(steps(&run), HOP, "{run}");
    scene.assert_settled(&["front big"]);
}

#[test]
fn a_generated_name_takes_one_hop() {
    let project = SCALEWAY.project();
    project.edit("main.tf", "name        = var.name", "");
    let scene = Scene::of(&SCALEWAY, project);
    let before = scene.inventory();
    assert_eq!(steps(&scene.apply_ok()), HOP);
    let after = scene.inventory().remove(0);
    assert_ne!(
        after.strip_suffix("big").unwrap(),
        before[0].replace("small", "")
    );
    scene.assert_settled(&[&after]);
}

at_every_vendor!(an_autoscaled_pool_keeps_its_live_size);
fn an_autoscaled_pool_keeps_its_live_size(vendor: &'static Vendor) {
    let project = vendor.project();
    project.var("autoscaled", true);
    let scene = Scene::of(vendor, project);
    scene.scale_to(4);
    let run = scene.ok(&scene.replacing("")).shows("4 extra nodes");
    let paused = steps(&run).matches("update cordon evict delete").count();
    assert_eq!(paused, 2, "{run}");
    scene.assert_settled(&["web big"]);
    assert!(scene.is_autoscaled(&scene.pools()[0].0));
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 4);
}

#[test]
fn a_smaller_size_comes_last() {
    let scene = Scene::new(&OVH);
    scene.var("size", 1);
    let run = scene.apply_ok().shows("4 nodes rolled, 1 node removed");
    assert_eq!(steps(&run), [HOP, HOP, "update"].join(" "), "{run}");
    assert_eq!(scene.pools()[0].1["desiredNodes"], json!(1));
    scene.assert_empty_plan();
}

#[test]
fn the_pools_of_a_cluster_go_one_at_a_time() {
    let project = OVH.project();
    let each = "for_each = toset([\"api\", \"web\"])\n name = each.key";
    project.edit("main.tf", "name          = var.name", each);
    let scene = Scene::of(&OVH, project);
    let run = scene.apply_ok().shows("2 pools replaced");
    let names = run
        .writes
        .iter()
        .filter_map(|write| write.request_body["name"].as_str());
    let names: Vec<_> = names.map(|name| &name[..3]).collect();
    assert!(
        matches!(names[..], [a, b, c, d] if a == b && c == d),
        "{run}"
    );
    let history = scene.sim.capacity_history(&scene.cluster);
    assert_eq!(history.iter().max(), Some(&6), "{history:?}");
    scene.assert_settled(&["api big", "web big"]);
}

#[test]
fn sim_shows_the_whole_flow() {
    let project = Project::example("replace-pool");
    project.ok("apply --sim -auto-approve");
    project.var("node_type", "GP1-S");
    (project.ok("apply --sim -auto-approve"))
        .shows("applying its dependents")
        .shows("cordoning and draining")
        .shows("evicting pod default/web-");
    project.ok("plan --sim -detailed-exitcode");
    assert_eq!(project.sim.request_count(), 0);
}
