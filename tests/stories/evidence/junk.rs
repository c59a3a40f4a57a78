//! A read is answered 200, with something other than the object.

use serde_json::{Value, json};
use trueup_sim::{Fault, Junk};

use super::scene::{Scene, on_each_cloud, path_end};

const APPLY: &str = "apply -auto-approve";

#[test]
fn junk_that_passes_is_read_past() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &["web"]);
        for junk in Junk::ALL {
            for key in [scene.cluster_key(), scene.pool_key("web")] {
                let fault = Fault::junk(junk).path_end(path_end(&key)).times(2);
                scene.project.sim.add_fault(fault);
            }
            scene.misled(APPLY).exits(0).wrote_nothing();
        }
        scene.assert_intact();
    });
}

#[test]
fn junk_that_lasts_is_an_error_and_changes_nothing() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &["web", "db"]);
        let addresses = scene.addresses();
        for junk in Junk::ALL {
            let fault = Fault::junk(junk).path(scene.clusters_path());
            scene.project.sim.add_fault(fault);
            let run = scene.misled(APPLY).exits(1).wrote_nothing();
            run.shows("answered 200");
        }
        assert_eq!(scene.addresses(), addresses);
        scene.assert_intact();
    });
}

#[test]
fn an_object_with_nothing_but_its_name_is_not_replaced() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &["web"]);
        let sim = &scene.project.sim;
        for key in [scene.cluster_key(), scene.pool_key("web")] {
            let whole = sim.object(&key).unwrap();
            let mut bare = whole.clone();
            let members = bare.as_object_mut().unwrap();
            members.retain(|key, _| ["id", "name", "properties"].contains(&key.as_str()));
            if let Some(Value::Object(properties)) = bare.get_mut("properties") {
                properties.retain(|key, _| key == "name");
            }
            let path = scene.read_path(&key);
            for body in [bare, json!(null)] {
                let proxy = scene.behind_proxy(&path, 200, body);
                scene.project.refuses(APPLY).shows("answered 200");
                drop(proxy);
            }
        }
        scene.assert_intact();
    });
}
