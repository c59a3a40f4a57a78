//! Pushing to and pulling from a mock registry. `cargo xtask interop` uses a real one.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use serde_json::json;
use trueup_runtime::adapters::digest_of;

use super::lock::altered;
use super::mock::{Acme, released};
use crate::harness::{Project, Server};

struct Shelves {
    /// What the tag names.
    tagged: Vec<u8>,
    /// What any request for a blob gets.
    served: Vec<u8>,
    requests: usize,
}

/// A project that has added the adapter from a registry, and has a cache of its own.
fn added() -> (Acme, Server, Arc<Mutex<Shelves>>) {
    let shelves = Arc::new(Mutex::new(Shelves {
        tagged: released(),
        served: released(),
        requests: 0,
    }));
    let held = shelves.clone();
    let registry = Server::start(move |_, uri, _, _| {
        let mut shelves = held.lock().unwrap();
        shelves.requests += 1;
        let part = |kind, bytes: &[u8]| json!({"mediaType": kind, "digest": digest_of(bytes), "size": bytes.len()});
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": part("application/vnd.wasm.config.v0+json", b"{}"),
            "layers": [part("application/wasm", &shelves.tagged)],
        });
        match uri.path() {
            "/v2/" => (StatusCode::OK, Vec::new()),
            "/v2/team/acme/manifests/1" => (StatusCode::OK, manifest.to_string().into()),
            path if path.starts_with("/v2/team/acme/blobs/") => {
                (StatusCode::OK, shelves.served.clone())
            }
            _ => (StatusCode::NOT_FOUND, Vec::new()),
        }
    });
    let acme = Acme::with(Vec::new());
    let reference = registry.url.replace("http:", "oci:");
    acme.project.ok(&format!(
        "adapter add {reference}/team/acme:1 -auto-approve"
    ));
    acme.project.env("TRUEUP_CACHE_DIR", "../cache");
    (acme, registry, shelves)
}

#[test]
fn init_fetches_the_locked_bytes_and_then_no_registry_is_needed() {
    let (acme, registry, shelves) = added();
    shelves.lock().unwrap().tagged = altered("api.acme.example", "api.else.example");
    acme.project.fails("plan").shows("run `trueup init`");
    acme.project.ok("init").shows("Fetched acme 1.0.0");
    drop(registry);
    acme.project.ok("init").lacks("Fetched");
    acme.project.apply_ok();
    assert_eq!(acme.pools()["web"]["size"], 2);
}

#[test]
fn other_bytes_under_the_locked_digest_are_refused() {
    let (acme, _registry, shelves) = added();
    shelves.lock().unwrap().served = altered("api.acme.example", "api.else.example");
    acme.project.fails("init").shows("digest");
    acme.project.fails("plan").shows("has not been fetched");
}

#[test]
fn under_a_policy_the_lock_file_sends_no_request() {
    let (acme, _registry, shelves) = added();
    let before = shelves.lock().unwrap().requests;
    let policy = format!("[adapters.acme]\ndigest = \"{}\"", digest_of(&released()));
    acme.project
        .write("../policy.toml", policy)
        .fails("init --policy ../policy.toml")
        .shows("a checkout that you trust");
    assert_eq!(shelves.lock().unwrap().requests, before);
}

#[test]
fn a_push_has_the_layout_that_other_webassembly_tools_read() {
    let uploads = Arc::new(Mutex::new(Vec::new()));
    let held = uploads.clone();
    let registry = Server::start(move |method, _, _, body| {
        held.lock().unwrap().push(body);
        let status = match method.as_str() {
            "GET" => StatusCode::OK,
            "HEAD" => StatusCode::NOT_FOUND,
            "PUT" => StatusCode::CREATED,
            _ => StatusCode::ACCEPTED,
        };
        (status, [("location", "/v2/team/acme/blobs/uploads/1")])
    });
    let (project, reference) = (Project::empty(), registry.url.replace("http:", "oci:"));
    project.write("acme.wasm", released());
    project.ok(&format!("adapter push acme.wasm {reference}/team/acme:1"));

    let uploads = uploads.lock().unwrap();
    let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    let manifest = json(uploads.last().unwrap());
    let blob = |part: &serde_json::Value| {
        let mut sent = uploads.iter();
        sent.find(|it| digest_of(it) == part["digest"]).unwrap()
    };
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    assert_eq!(*blob(&manifest["layers"][0]), released());
    assert_eq!(
        manifest["config"]["mediaType"],
        "application/vnd.wasm.config.v0+json"
    );
    let config = json(blob(&manifest["config"]));
    assert_eq!(config["layerDigests"], json!([digest_of(&released())]));
    assert_eq!(
        config["component"]["exports"],
        json!(["trueup:adapter/resources@1.0.0"])
    );
}
