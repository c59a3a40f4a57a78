use serde_json::json;

use super::envelope::{list, page};
use super::errors::{error, existing, not_found, wrong_state};
use super::{addresses, auth, catalogue, clusters, infrastructure, models, nodes, pools, requests};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::vendor::{Trouble, Vendor};

pub(crate) struct Ionos;

impl Vendor for Ionos {
    fn name(&self) -> &'static str {
        "ionos"
    }

    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        vec![
            ("IONOS_API_URL", format!("{url}/ionos/cloudapi/v6")),
            ("IONOS_TOKEN", auth::TOKEN.into()),
        ]
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        auth::authenticate(request)?;
        let segments = request.segments();
        match segments
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .as_slice()
        {
            ["cloudapi", "v6", path @ ..] => route(cloud, path, request),
            _ => Err(not_found()),
        }
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        if !task.subject.starts_with("ionos/k8s/") {
            return requests::complete(cloud, task);
        }
        clusters::finish(cloud, task);
        // A pool that failed keeps the nodes that it had.
        if !(task.fails() && task.subject.contains("/nodepools/")) {
            self.edited(cloud, &task.subject);
        }
    }

    fn refuse(&self, _: &mut Cloud, _: &Request, trouble: Trouble) -> Reply {
        match trouble {
            Trouble::RateLimit => error(429, "319", "Too many requests")
                .with_header("x-ratelimit-limit", "120")
                .with_header("x-ratelimit-burst", "50")
                .with_header("x-ratelimit-remaining", "0"),
            Trouble::Server(status) => error(status, "300", "Something went wrong on our side"),
            Trouble::Busy => wrong_state("UPDATING"),
        }
    }

    fn versions_changed(&self, cloud: &mut Cloud) {
        let all = cloud.under("ionos/k8s/");
        let active = all.filter(|(_, object)| object["metadata"]["state"] == "ACTIVE");
        for key in active.map(|(key, _)| key.to_owned()).collect::<Vec<_>>() {
            self.edited(cloud, &key);
        }
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        match key.split_once("/nodepools/") {
            Some((cluster, _)) => nodes::provision(cloud, cluster, key),
            None if key.starts_with("ionos/k8s/") => clusters::follow(cloud, key),
            None => {}
        }
    }
}

/// Makes the cluster and the data centers that the files name by their ids.
fn supply(cloud: &mut Cloud, method: &str, path: &[&str]) {
    let post = |properties| Request::post(&json!({ "properties": properties }));
    if let ["k8s", id, ..] = path {
        let request = post(json!({ "name": "stand-in" }));
        let key = format!("ionos/k8s/{id}");
        cloud.supply(("ionoscloud", "k8s_cluster_id"), &key, |cloud| {
            clusters::create(cloud, &request)
        });
    }
    let ids = match (method, path) {
        (_, ["datacenters", id, ..]) => vec![*id],
        ("POST", ["k8s", _, "nodepools"]) => cloud.expected("ionoscloud", "datacenter_id"),
        _ => Vec::new(),
    };
    let keys: Vec<_> = ids
        .iter()
        .map(|id| format!("ionos/datacenters/{id}"))
        .collect();
    for key in keys {
        let request = post(json!({ "name": "stand-in", "location": "de/fra" }));
        cloud.supply(("ionoscloud", "datacenter_id"), &key, |cloud| {
            infrastructure::create_datacenter(cloud, &request)
        });
    }
}

fn route(cloud: &mut Cloud, path: &[&str], request: &Request) -> Outcome {
    if cloud.options.lenient {
        supply(cloud, &request.method, path);
    }
    let prefix = |length: usize| format!("ionos/{}", path[..length.min(path.len())].join("/"));
    let (key, parent) = (&prefix(4), &prefix(2));
    match (request.method.as_str(), path) {
        ("GET", ["k8s", "versions"]) => Ok(Reply::ok(&json!(catalogue::versions(cloud)))),
        ("GET", ["k8s", "versions", "default"]) => {
            Ok(Reply::ok(&json!(catalogue::DEFAULT_VERSION)))
        }
        ("GET", ["requests", id, "status"]) => requests::status(cloud, id),
        (
            "GET",
            ["k8s" | "datacenters" | "ipblocks", _]
            | ["k8s", _, "nodepools", _]
            | ["datacenters", _, "lans", _],
        ) => cloud.get(key).map(Reply::ok).ok_or_else(not_found),

        ("GET", ["k8s"]) => list(cloud, key, request),
        ("POST", ["k8s"]) => clusters::create(cloud, request),
        ("PUT", ["k8s", _]) => clusters::update(cloud, key, request),
        ("DELETE", ["k8s", _]) => clusters::delete(cloud, key),
        ("GET", ["k8s", _, "kubeconfig"]) => clusters::kubeconfig(cloud, parent),

        ("GET", ["k8s", _, "nodepools"]) => existing(cloud, parent).and(list(cloud, key, request)),
        ("POST", ["k8s", _, "nodepools"]) => pools::create(cloud, parent, request),
        ("PUT", ["k8s", _, "nodepools", _]) => pools::update(cloud, parent, key, request),
        ("DELETE", ["k8s", _, "nodepools", _]) => pools::delete(cloud, parent, key),
        ("GET", ["k8s", _, "nodepools", _, "nodes"]) => nodes::list(cloud, key, request),
        ("PATCH", ["k8s", ..]) => Err(error(405, "317", "Method not allowed")),

        ("GET", ["datacenters"]) => page(cloud, key, 1000, request),
        ("POST", ["datacenters"]) => infrastructure::create_datacenter(cloud, request),
        ("PATCH", ["datacenters", _]) => {
            infrastructure::patch(cloud, key, request, &models::DATACENTER_UPDATE)
        }
        ("DELETE", ["datacenters", _] | ["datacenters", _, "lans", _]) => {
            infrastructure::delete(cloud, key)
        }

        ("GET", ["datacenters", _, "lans"]) => {
            existing(cloud, parent).and(page(cloud, key, 1000, request))
        }
        ("POST", ["datacenters", _, "lans"]) => infrastructure::create_lan(cloud, parent, request),
        ("PATCH", ["datacenters", _, "lans", _]) => infrastructure::patch_lan(cloud, key, request),
        ("GET", ["datacenters", _, "lans", _, "nics"]) => infrastructure::nics(cloud, key, request),

        ("GET", ["ipblocks"]) => page(cloud, key, 100, request),
        ("POST", ["ipblocks"]) => addresses::create_block(cloud, request),
        ("PATCH", ["ipblocks", _]) => {
            infrastructure::patch(cloud, key, request, &models::BLOCK_UPDATE)
        }
        ("DELETE", ["ipblocks", _]) => addresses::delete_block(cloud, key),
        _ => Err(not_found()),
    }
}
