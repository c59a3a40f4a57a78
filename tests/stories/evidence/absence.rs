//! An object is gone only when its vendor says so.

use serde_json::{Value, json};
use trueup_sim::{Fault, Foreign};

use super::scene::{Scene, on_each_cloud};
use crate::survival::clouds::Cloud;

const DESTROY: &str = "destroy -auto-approve";

#[test]
fn a_foreign_404_forgets_nothing() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &["web"]);
        let addresses = scene.addresses();
        for page in Foreign::ALL {
            for path in [
                scene.clusters_path(),
                &scene.read_path(&scene.pool_key("web")),
            ] {
                let fault = Fault::foreign_404(page).path(path);
                scene.project.sim.add_fault(fault);
                let run = scene.misled(DESTROY).exits(1).wrote_nothing();
                run.shows("check the endpoint");
            }
        }
        assert_eq!(scene.addresses(), addresses);
        scene.project.destroy_ok();
        cloud.assert_empty(&scene.project.sim, "after the second destroy");
    });
}

fn vendors_404(cloud: Cloud) -> Value {
    match cloud {
        Cloud::Google => json!({"error": {"code": 404, "status": "NOT_FOUND", "message": "No."}}),
        Cloud::Aws => json!({"message": "No cluster found for name: main."}),
        Cloud::Scaleway => json!({"type": "not_found", "message": "resource is not found"}),
        Cloud::Azure => json!({"error": {"code": "ResourceNotFound", "message": "No."}}),
        Cloud::Ovh => json!({"class": "Client::NotFound", "message": "It does not exist"}),
        Cloud::Ionos => json!({"httpStatus": 404, "messages": [{"errorCode": "309"}]}),
    }
}

#[test]
fn the_vendors_own_404_for_every_path_forgets_nothing() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &["web"]);
        let addresses = scene.addresses();
        let proxy = scene.behind_proxy("", 404, vendors_404(cloud));
        let run = scene.project.refuses(DESTROY);
        run.shows("the endpoint or the project is wrong");
        drop(proxy);
        assert_eq!(scene.addresses(), addresses);
        scene.assert_intact();
    });
}

/// More than GKE reads one by one.
const MANY: [&str; 7] = ["a", "b", "c", "d", "e", "main", "old"];

#[test]
fn a_pool_that_lists_leave_out_is_still_there() {
    on_each_cloud(|cloud| {
        // EKS lists only names, so each of its groups is read by itself.
        if cloud == Cloud::Aws {
            return;
        }
        let mut scene = Scene::applied(cloud, &MANY);
        scene.project.sim.add_fault(Fault::short_list("main"));
        scene.misled("plan -detailed-exitcode").exits(0);

        scene.pools.remove("old");
        scene.write();
        scene.project.sim.add_fault(Fault::short_list("old"));
        scene.misled("apply -auto-approve").exits(0);
        scene.assert_intact();
    });
}

#[test]
fn pools_whose_cluster_is_really_gone_are_gone() {
    on_each_cloud(|cloud| {
        let scene = Scene::applied(cloud, &MANY);
        assert!(scene.project.sim.delete(&scene.cluster_key()));
        let actions = scene.project.planned_actions();
        let created = actions.values().filter(|action| *action == "create");
        let default_pools = usize::from(cloud == Cloud::Azure);
        assert_eq!(
            created.count(),
            MANY.len() + 1 + default_pools,
            "{actions:?}"
        );
        scene.project.destroy_ok();
        assert_eq!(scene.addresses(), "");
    });
}

#[test]
fn an_object_that_is_being_deleted_has_the_vendors_word_for_it() {
    on_each_cloud(|cloud| {
        let (pointer, word) = match cloud {
            Cloud::Google => ("/status", "STOPPING"),
            Cloud::Scaleway => ("/status", "deleting"),
            Cloud::Ovh | Cloud::Aws => ("/status", "DELETING"),
            Cloud::Azure => ("/properties/provisioningState", "Deleting"),
            Cloud::Ionos => ("/metadata/state", "DESTROYING"),
        };
        let scene = Scene::applied(cloud, &["web"]);
        let sim = &scene.project.sim;
        for key in [scene.pool_key("web"), scene.cluster_key()] {
            let whole = sim.object(&key).unwrap();
            sim.edit(&key, |it| *it.pointer_mut(pointer).unwrap() = word.into());
            scene.project.run("plan").shows(word).wrote_nothing();
            sim.edit(&key, |it| *it = whole);
        }
    });
}
