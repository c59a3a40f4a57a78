//! `discover` on every recorded cluster, served just as GKE gave it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{Method, StatusCode};
use trueup_adapter_sdk::{Json as _, Value, json};

use super::objects::Objects;
use super::tapes::{replies, tapes};
use crate::discover::{assert_taken_over, discover};
use crate::harness::{Project, Server};

/// Each state that a cluster was recorded in, under a name of its own.
fn clusters() -> Vec<Value> {
    let mut found = Vec::new();
    for (_, tape) in tapes() {
        let reads = tape.into_iter().filter(|one| one.reads("clusters"));
        found.extend(reads.map(|one| one.response_body));
    }
    for (_, reply) in replies() {
        let clusters = reply.items("clusters").iter().chain([&reply]);
        found.extend(clusters.filter(|it| it.text("location").is_some()).cloned());
    }
    for (number, cluster) in found.iter_mut().enumerate() {
        cluster.put("name", format!("c{number}"));
    }
    found
}

fn is_running(cluster: &Value) -> bool {
    let mut objects = cluster.items("nodePools").iter().chain([cluster]);
    objects.all(|it| it["status"] == "RUNNING")
}

/// A project whose Google is a server that has these clusters, and takes no write.
pub(crate) struct Recorded {
    pub project: Project,
    pub clusters: usize,
    writes: Arc<Mutex<Vec<String>>>,
    _server: Server,
}

impl Recorded {
    pub(crate) fn running(is_wanted: impl Fn(&Value) -> bool) -> Self {
        let running = clusters().into_iter().filter(is_running);
        Self::serving(running.filter(is_wanted).collect())
    }

    fn serving(clusters: Vec<Value>) -> Self {
        let mut objects = Objects::default();
        let mut zones = BTreeMap::<String, Vec<Value>>::new();
        let mut offers = replies().into_iter().map(|(_, reply)| reply);
        let offer = offers
            .find(|it| !it["validMasterVersions"].is_null())
            .unwrap();
        for cluster in &clusters {
            let [location, name] = ["location", "name"].map(|key| cluster.text(key).unwrap());
            let path = format!("projects/sim-project/locations/{location}/clusters/{name}");
            objects.insert(&path, cluster);
            let pools = json!({ "nodePools": cluster.items("nodePools") });
            objects.insert(&format!("{path}/nodePools"), &pools);
            objects.insert(
                &format!("projects/sim-project/locations/{location}/serverConfig"),
                &offer,
            );
            // Few of the groups were recorded, so each is given one node.
            let pools = cluster.items("nodePools").iter();
            for link in pools.flat_map(|pool| pool.items("instanceGroupUrls")) {
                let link = link.as_str().unwrap();
                let path = &link[link.find("projects/").unwrap()..];
                let (zone, name) = path.rsplit_once('/').unwrap();
                let group = json!({
                    "name": name, "targetSize": 1, "selfLink": link,
                    "instanceGroup": link.replace("instanceGroupManagers", "instanceGroups"),
                });
                objects.insert(path, &group);
                zones.entry(zone.to_owned()).or_default().push(group);
            }
        }
        for (zone, groups) in zones {
            objects.insert(&zone, &json!({ "items": groups }));
        }
        let brief = |it: &Value| json!({ "name": it["name"], "location": it["location"] });
        let list = json!({ "clusters": Vec::from_iter(clusters.iter().map(brief)) });
        objects.insert("projects/sim-project/locations/-/clusters", &list);

        let (objects, writes) = (Arc::new(objects), Arc::<Mutex<Vec<String>>>::default());
        let seen = writes.clone();
        let server = Server::start(move |method, uri, _, _| {
            let path = uri.path().trim_start_matches("/v1/");
            if method != Method::GET {
                seen.lock().unwrap().push(format!("{method} {path}"));
            }
            match objects.get(path).filter(|_| method == Method::GET) {
                Some(reply) => (StatusCode::OK, Json(reply.clone())),
                None => (StatusCode::NOT_FOUND, Json(json!({"error": {"code": 404}}))),
            }
        });
        let project = Project::empty();
        for api in ["CONTAINER", "COMPUTE"] {
            project.env(
                &format!("GOOGLE_{api}_CUSTOM_ENDPOINT"),
                format!("{}/v1/", server.url),
            );
        }
        Self {
            project,
            clusters: clusters.len(),
            writes,
            _server: server,
        }
    }

    #[track_caller]
    pub(crate) fn assert_no_write(&self) {
        assert_eq!(*self.writes.lock().unwrap(), Vec::<String>::new());
    }
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn every_running_cluster_is_discovered_and_taken_over_without_a_write() {
    let gke = Recorded::running(|_| true);
    println!("{}", discover(&gke.project, "google").stderr);
    let text = gke.project.read("google.tf");
    let count = text
        .matches("resource \"google_container_cluster\"")
        .count();
    assert!(
        count == gke.clusters && count > 100,
        "{count} of {}",
        gke.clusters
    );
    assert_taken_over(&gke.project, &["google.tf"]);
    gke.assert_no_write();
    println!("{count} recorded clusters taken over");
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_cluster_in_error_is_written_and_named() {
    let broken = clusters().into_iter().filter(|it| it["status"] == "ERROR");
    let gke = Recorded::serving(broken.collect());
    discover(&gke.project, "google").shows("it is not healthy");
    gke.project.apply_fails();
    gke.assert_no_write();
}
