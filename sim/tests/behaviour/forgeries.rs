//! Replies that are not the vendor's, on each vendor.

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, Foreign, Junk, Options, Simulator};

use crate::client::{Gke, options};

/// One vendor's clusters.
struct Clusters {
    client: Gke,
    /// The collection's path.
    path: &'static str,
    /// A header and its value.
    credential: (&'static str, &'static str),
    body: fn(&str) -> Value,
}

fn every_vendor(options: impl Fn() -> Options) -> [Clusters; 4] {
    let clusters = |path, credential, body| Clusters {
        client: Gke::start(options()),
        path,
        credential,
        body,
    };
    [
        clusters(
            "/google/container/v1/projects/p/locations/us-central1-a/clusters",
            ("authorization", "Bearer sim-google-token"),
            (|name| json!({ "cluster": { "name": name, "initialNodeCount": 1 } }))
                as fn(&str) -> Value,
        ),
        clusters(
            "/scaleway/k8s/v1/regions/fr-par/clusters",
            ("x-auth-token", "5ca1e0a7-5ec2-4e70-8000-00000000000c"),
            |name| json!({ "project_id": "5ca1e0a7-0000-4000-8000-00000000000b", "name": name, "version": "1.23.17", "cni": "cilium" }),
        ),
        clusters(
            "/ovh/1.0/cloud/project/p/kube",
            ("authorization", "Bearer sim-ovh-access-token"),
            |name| json!({ "name": name, "region": "GRA9" }),
        ),
        clusters(
            "/ionos/cloudapi/v6/k8s",
            ("authorization", "Bearer sim-ionos-token"),
            |name| json!({ "properties": { "name": name } }),
        ),
    ]
}

impl Clusters {
    fn sim(&self) -> &Simulator {
        &self.client.sim
    }

    fn send(&self, method: &str, rest: &str, body: Value) -> (u16, String) {
        let request = self.client.request(method, &format!("{}{rest}", self.path));
        let (header, value) = self.credential;
        let reply = request.header(header, value).json(&body).send().unwrap();
        self.sim().finish_operations();
        (reply.status().as_u16(), reply.text().unwrap())
    }

    fn get(&self, rest: &str) -> (u16, String) {
        self.send("GET", rest, json!({}))
    }

    /// Creates a cluster, and returns what its URL ends with.
    fn create(&self, name: &str) -> String {
        let (status, reply) = self.send("POST", "", (self.body)(name));
        assert!(status < 300, "{reply}");
        let reply: Value = serde_json::from_str(&reply).unwrap();
        reply["id"].as_str().unwrap_or(name).to_owned()
    }

    fn stores(&self, name: &str) -> bool {
        let objects = self.sim().objects("");
        (objects.values()).any(|one| one["name"] == name || one["properties"]["name"] == name)
    }
}

#[test]
fn junk_takes_the_place_of_an_object_once() {
    for clusters in every_vendor(options) {
        let id = clusters.create("mine");
        let direct = format!("/{id}");
        let [empty, nothing, html, other] = Junk::ALL.map(|body| {
            let fault = Fault::junk(body).path_end(&direct).times(1);
            clusters.sim().add_fault(fault);
            assert!(clusters.get("").1.contains(&id), "the list is not hit");
            let (status, body) = clusters.get(&direct);
            assert_eq!(status, 200);
            body
        });
        assert_eq!((empty.as_str(), nothing.as_str()), ("{}", ""));
        assert!(html.starts_with("<html>"));

        let parse = |body: &str| serde_json::from_str::<Value>(body).unwrap();
        let (other, truth) = (parse(&other), parse(&clusters.get(&direct).1));
        let members = |one: &Value| Vec::from_iter(one.as_object().unwrap().keys().cloned());
        assert_eq!(members(&other), members(&truth));
        assert!(other["id"] != truth["id"], "{other}");
        assert!(other["name"] == "stranger" || other["properties"]["name"] == "stranger");
    }
}

#[test]
fn a_write_that_gets_junk_takes_effect_only_if_the_junk_comes_after_it() {
    let body = Junk::EmptyObject;
    for clusters in every_vendor(options) {
        for (name, kind, stored) in [
            ("swallowed", FaultKind::JunkReply { body }, false),
            ("arrived", FaultKind::JunkAfterWrite { body }, true),
        ] {
            clusters.sim().add_fault(Fault::new(kind).times(1));
            let reply = clusters.send("POST", "", (clusters.body)(name));
            assert_eq!((reply, clusters.stores(name)), ((200, "{}".into()), stored));
        }
    }
}

#[test]
fn a_foreign_404_is_unlike_the_vendors_and_deletes_nothing() {
    for clusters in every_vendor(options) {
        let direct = format!("/{}", clusters.create("mine"));
        let own = clusters.get("/00000000-0000-4000-8000-000000000000");
        assert_eq!(own.0, 404);
        for body in Foreign::ALL {
            clusters.sim().add_fault(Fault::foreign_404(body).times(1));
            let (status, text) = clusters.send("DELETE", &direct, json!({}));
            let is_json = serde_json::from_str::<Value>(&text).is_ok();
            assert_eq!((status, is_json), (404, body == Foreign::Json));
            assert!(text != own.1 && clusters.stores("mine"));
        }
    }
}

#[test]
fn a_short_list_leaves_out_one_object_that_a_direct_read_still_finds() {
    for clusters in every_vendor(options) {
        let [kept, hidden] = ["kept", "hidden"].map(|name| clusters.create(name));
        let fault = json!({ "kind": "short_list", "without": "hidden", "times": 1 });
        assert_eq!(clusters.client.send("POST", "/_sim/faults", fault).0, 204);
        assert!(clusters.get(&format!("/{hidden}")).1.contains("hidden"));
        let [short, whole] = [(); 2].map(|()| clusters.get("").1);
        assert!(short.contains(&kept) && !short.contains(&hidden), "{short}");
        assert!(!short.contains(r#""total_count":2"#));
        assert!(whole.contains(&kept) && whole.contains(&hidden));
    }
}

#[test]
fn forged_replies_are_logged_but_not_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let recording = || Options {
        record: Some(folder.path().into()),
        ..options()
    };
    for clusters in every_vendor(recording) {
        clusters.create("mine");
        for fault in [
            Fault::junk(Junk::Html),
            Fault::foreign_404(Foreign::Json),
            Fault::short_list("mine"),
        ] {
            clusters.sim().add_fault(fault.times(1));
            clusters.get("");
        }
        let forged = Vec::from_iter(clusters.sim().requests().iter().map(|one| one.forged));
        assert_eq!(forged, [false, true, true, true]);
    }
    let files = std::fs::read_dir(folder.path()).unwrap();
    let lines = files.map(|file| {
        std::fs::read_to_string(file.unwrap().path())
            .unwrap()
            .lines()
            .count()
    });
    assert_eq!(Vec::from_iter(lines), [1; 4]);
}
