use std::time::Duration;

use serde_json::{Value, json};
use trueup_sim::{Options, Simulator};

pub(crate) const CLUSTER_KEY: &str = "google/projects/p/locations/us-central1-a/clusters/c";
pub(crate) const POOL_KEY: &str =
    "google/projects/p/locations/us-central1-a/clusters/c/nodePools/default-pool";
pub(crate) const CLUSTER: &str = "clusters/c";
pub(crate) const POOL: &str = "clusters/c/nodePools/default-pool";
pub(crate) const TOKEN: &str = "sim-google-token";

/// A simulator whose operations finish only when a test says so, and a GKE client for it.
pub(crate) struct Gke {
    pub sim: Simulator,
    pub http: reqwest::blocking::Client,
}

pub(crate) fn options() -> Options {
    // Some requests here are wrong on purpose, so they are not recorded for validation.
    Options {
        operation_duration: Duration::from_secs(3600),
        record: None,
        ..Options::default()
    }
}

impl Gke {
    pub(crate) fn start(options: Options) -> Self {
        let http = reqwest::blocking::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        Self {
            sim: Simulator::start(options).unwrap(),
            http,
        }
    }

    /// With a running cluster of two nodes.
    pub(crate) fn with_cluster() -> Self {
        let gke = Self::start(options());
        gke.write(
            "POST",
            "clusters",
            json!({ "cluster": { "name": "c", "initialNodeCount": 2 } }),
        );
        gke
    }

    /// A path without a leading slash is relative to the cluster's location.
    pub(crate) fn request(&self, method: &str, path: &str) -> reqwest::blocking::RequestBuilder {
        let base = if path.starts_with('/') {
            ""
        } else {
            "/google/container/v1/projects/p/locations/us-central1-a/"
        };
        self.http.request(
            method.parse().unwrap(),
            format!("{}{base}{path}", self.sim.url()),
        )
    }

    pub(crate) fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let reply = self
            .request(method, path)
            .bearer_auth(TOKEN)
            .json(&body)
            .send()
            .unwrap();
        (reply.status().as_u16(), reply.json().unwrap_or_default())
    }

    pub(crate) fn get(&self, path: &str) -> Value {
        self.send("GET", path, json!({})).1
    }

    /// Sends a write that must be accepted, completes it, and returns its operation.
    #[track_caller]
    pub(crate) fn write(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, operation) = self.send(method, path, body);
        assert_eq!(status, 200, "{operation}");
        self.sim.finish_operations();
        self.get(&format!(
            "operations/{}",
            operation["name"].as_str().unwrap()
        ))
    }

    #[track_caller]
    pub(crate) fn assert_refused(
        &self,
        method: &str,
        path: &str,
        body: Value,
        status: u16,
        words: &str,
    ) {
        let reply = self.send(method, path, body);
        assert_eq!(reply.0, status, "{}", reply.1);
        assert!(
            reply.1["error"]["message"]
                .as_str()
                .unwrap()
                .contains(words),
            "{}",
            reply.1
        );
    }

    pub(crate) fn add_pool(&self, name: &str, config: Value) {
        let pool = json!({ "nodePool": { "name": name, "initialNodeCount": 1, "config": config } });
        self.write("POST", "clusters/c/nodePools", pool);
    }
}
