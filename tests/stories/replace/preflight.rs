//! What the plan refuses, so that nothing is written.

use serde_json::{Value, json};
use trueup_sim::deployment;

use super::scene::{GOOGLE, OVH, SCALEWAY, Scene, Vendor, at_every_vendor};

fn workload(name: &str, key: &str, value: Value) -> Value {
    let mut workload = deployment(name, 1);
    workload["spec"]["template"]["spec"][key] = value;
    workload
}

fn one_of(key: &str, values: &[&str]) -> Value {
    let requirement = json!({ "key": key, "operator": "In", "values": values });
    json!({ "nodeSelectorTerms": [{ "matchExpressions": [requirement] }] })
}

fn affinity(key: &str, values: &[&str]) -> Value {
    json!({ "nodeAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": one_of(key, values) } })
}

at_every_vendor!(workloads_tied_to_the_pools_name_are_named);
fn workloads_tied_to_the_pools_name_are_named(vendor: &'static Vendor) {
    let (scene, label) = (Scene::new(vendor), vendor.name_label);
    scene.add(workload("picky", "nodeSelector", json!({ label: "web" })));
    scene.add(workload("fussy", "affinity", affinity(label, &["web"])));
    let mut driver = workload("driver", "nodeSelector", json!({ label: "web" }));
    driver["kind"] = "DaemonSet".into();
    scene.add(driver);
    (scene.refuses(&scene.replacing("")))
        .shows("Deployment default/picky could not run on its successor")
        .shows("Deployment default/fussy")
        .shows("DaemonSet default/driver")
        .shows(&format!("{label}=web"))
        .lacks("default/web");
}

#[test]
fn a_workload_that_allows_the_new_name_moves() {
    let scene = Scene::new(&OVH);
    scene.add(workload(
        "fussy",
        "affinity",
        affinity(OVH.name_label, &["web", "front"]),
    ));
    scene.fails("plan").shows("default/fussy");
    scene.var("name", "front").apply_ok();
    assert_eq!(scene.serving("fussy"), 1);
    scene.assert_settled(&["front big"]);
}

#[test]
fn a_label_that_the_successor_drops_is_named() {
    let project = GOOGLE.project();
    let labels = "node_config {\n labels = var.big ? {} : { tier = \"web\" }\n";
    project.edit("main.tf", "node_config {", labels);
    project.edit("main.tf", "\"e2-medium\" }", "\"e2-medium\"\n}");
    let scene = Scene::of(&GOOGLE, project);
    scene.add(workload("picky", "nodeSelector", json!({ "tier": "web" })));
    scene
        .refuses(&scene.replacing(""))
        .shows("it selects tier=web");
    scene.edit("main.tf", "var.big ? {} : ", "");
    scene.ok(&scene.replacing(""));
    assert_eq!(scene.serving("picky"), 1);
}

#[test]
fn a_volume_in_another_zone_is_named() {
    let scene = Scene::new(&SCALEWAY);
    let reach = json!({ "required": one_of("topology.kubernetes.io/zone", &["fr-par-1"]) });
    scene.add(json!({
        "kind": "PersistentVolume", "metadata": { "name": "disk" }, "spec": { "nodeAffinity": reach },
    }));
    scene.add(json!({
        "kind": "PersistentVolumeClaim", "metadata": { "name": "data" }, "spec": { "volumeName": "disk" },
    }));
    let volumes = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }]);
    let mut database = workload("database", "volumes", volumes);
    database["kind"] = "StatefulSet".into();
    scene.add(database);

    scene.edit("main.tf", "min_size ", "zone = \"fr-par-2\"\n min_size ");
    (scene.refuses("apply -auto-approve"))
        .shows("StatefulSet default/database could not run")
        .shows("its volume data is in fr-par-1");
    scene.edit("main.tf", "fr-par-2", "fr-par-1").apply_ok();
    assert_eq!(scene.serving("database"), 1);
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_mistyped_machine_fails_the_plan() {
    for (vendor, machine, typo) in [(&OVH, "b3-8", "b3-88"), (&SCALEWAY, "GP1-S", "GP1-SS")] {
        let scene = Scene::new(vendor);
        scene.edit("main.tf", machine, typo);
        scene.refuses("apply -auto-approve");
        scene.fails("plan").shows(typo);
        assert_eq!(scene.inventory(), ["web small"]);
    }
}
