//! The flags that change or limit a replacement.

use trueup_sim::{Fault, FaultKind};

use super::scene::{HOP, IONOS, OVH, SCALEWAY, Scene, steps};
use crate::harness::Project;

#[test]
fn replace_renews_a_pool_that_has_not_changed() {
    let scene = Scene::new(&OVH);
    let before = scene.pools();
    scene.var("big", false);
    let run = scene.ok(&scene.replacing(&format!("-replace={}", OVH.pool)));
    assert_eq!(steps(&run), [HOP, HOP].join(" "));
    assert_ne!(scene.pools()[0].0, before[0].0);
    scene.assert_settled(&["web small"]);
}

#[test]
fn hold_keeps_the_drained_pool_and_an_interrupt_ends_it() {
    let scene = Scene::new(&SCALEWAY);
    let running = scene.spawn(&scene.replacing("--hold 1h"));
    running.wait_for(|run| run.has("holding the old pool for 1h"));
    assert_eq!((scene.cordoned().len(), scene.serving("web")), (2, 2));
    running.signal("INT");
    let run = running.wait().exits(1).shows("interrupted");
    assert_eq!(steps(&run), "create cordon evict");
    scene.ok(&scene.replacing("--hold 10ms"));
    scene.assert_settled(&["web big"]);
}

#[test]
fn no_drain_never_asks_kubernetes() {
    let scene = Scene::new(&SCALEWAY);
    scene
        .sim
        .add_fault(Fault::new(FaultKind::Reset).path("/kubernetes/"));
    (scene.refuses(&scene.replacing("")))
        .shows("Kubernetes API is out of reach")
        .shows("--no-drain");
    scene.sim.clear_requests();
    let run = scene
        .ok(&scene.replacing("--no-drain"))
        .shows("without draining it");
    assert_eq!(steps(&run), "create delete create delete");
    assert!(
        !scene
            .sim
            .requests()
            .iter()
            .any(|it| it.vendor == "kubernetes")
    );
    assert_eq!(scene.inventory(), ["web big"]);
    assert_eq!(
        scene.sim.capacity_history(&scene.cluster).iter().min(),
        Some(&2)
    );
}

#[test]
fn delete_first_is_the_outage_that_it_says() {
    let scene = Scene::new(&SCALEWAY);
    let run = (scene.ok(&scene.replacing("--replace-strategy delete-first")))
        .shows("1 pool replaced, 0 nodes rolled, 2 nodes removed");
    assert_eq!(steps(&run), "delete create");
    assert!(scene.sim.capacity_history(&scene.cluster).contains(&0));
    assert_eq!(scene.inventory(), ["web big"]);
    scene.assert_empty_plan();
}

#[test]
fn reserved_addresses_demand_delete_first() {
    let scene = Scene::of(&IONOS, Project::example("ionos-public-ips"));
    scene.edit("main.tf", "\"SSD\"", "\"HDD\"\n allow_replace = true");
    (scene.refuses("apply -auto-approve"))
        .shows("two pools cannot hold the same public_ips")
        .shows("--replace-strategy delete-first");
    scene.ok("apply -auto-approve --replace-strategy delete-first");
    assert_eq!(scene.inventory(), ["web small"]);
    let addresses = &scene.pools()[0].1["properties"]["publicIps"];
    assert_eq!(addresses.as_array().unwrap().len(), 3);
    scene.assert_empty_plan();
}

#[test]
fn max_disruption_refuses_more_than_it_allows() {
    let scene = Scene::new(&OVH);
    let within = |level: &str| format!("apply -auto-approve --max-disruption {level}");
    scene.refuses(&within("none"));
    scene
        .refuses(&within("roll"))
        .shows("--max-disruption replace");
    scene.ok(&within("replace"));
    scene
        .var("size", 3)
        .ok(&within("none"))
        .shows("Disruption: none");
    scene
        .var("size", 2)
        .refuses(&within("none"))
        .shows("--max-disruption roll");
    scene.ok(&within("roll")).shows("1 node removed");
    assert_eq!(scene.sim.nodes(&scene.cluster).len(), 2);
}

#[test]
fn a_saved_plan_carries_a_replacement_through() {
    let scene = Scene::new(&SCALEWAY);
    scene.ok("plan -out saved").wrote_nothing();
    assert_eq!(steps(&scene.ok("apply saved")), [HOP, HOP].join(" "));
    scene.assert_settled(&["web big"]);
}

#[test]
fn only_the_pool_that_stays_is_billed_monthly() {
    let project = super::scene::OVH.project();
    project.edit("main.tf", "min_nodes", "monthly_billed = true\nmin_nodes");
    let scene = Scene::of(&super::scene::OVH, project);
    let first = scene.kill_at_write("apply -auto-approve", 2, trueup_sim::Moment::After);
    let writes = first.writes.into_iter().chain(scene.apply_ok().writes);
    let billing: Vec<_> = writes
        .filter(|write| write.method == "POST" && write.path.ends_with("/nodepool"))
        .map(|write| write.request_body["monthlyBilled"] == true)
        .collect();
    assert_eq!(billing, [false, true]);
    assert_eq!(scene.pools()[0].1["monthlyBilled"], true);
    scene.assert_settled(&["web big"]);
}
