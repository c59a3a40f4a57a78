//! Authentication, and the way from a URL to its handler.

use serde_json::{Value, json};

use super::call::{Call, ORGANIZATION, PROJECT, is_uuid};
use super::errors::{denied, invalid, plain, transient};
use super::{
    acls, catalogue, clusters, databases, endpoints, ipam, networks, nodes, pools, shapes,
};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::vendor::{Trouble, Vendor};

const ACCESS_KEY: &str = "SCWSIMULATED00000000";
pub(super) const SECRET_KEY: &str = "5ca1e0a7-5ec2-4e70-8000-00000000000c";
const REGIONS: &[&str] = &["fr-par", "nl-ams", "pl-waw", "it-mil"];

pub(crate) struct Scaleway;

impl Vendor for Scaleway {
    fn name(&self) -> &'static str {
        "scaleway"
    }

    /// Region and zone are left to their defaults: here the environment would beat the files.
    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        vec![
            ("SCW_API_URL", format!("{url}/scaleway")),
            ("SCW_ACCESS_KEY", ACCESS_KEY.into()),
            ("SCW_SECRET_KEY", SECRET_KEY.into()),
            ("SCW_DEFAULT_ORGANIZATION_ID", ORGANIZATION.into()),
            ("SCW_DEFAULT_PROJECT_ID", PROJECT.into()),
        ]
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        route(cloud, request).map_err(|refusal| with_request_id(cloud, refusal))
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        match task.subject.split('/').collect::<Vec<_>>()[..] {
            [_, _, "clusters", _] => clusters::complete(cloud, task),
            [_, _, "clusters", _, "pools", _] => pools::complete(cloud, task),
            [_, _, "instances", _] => databases::complete(cloud, task),
            _ => {}
        }
    }

    fn refuse(&self, cloud: &mut Cloud, request: &Request, trouble: Trouble) -> Reply {
        let reply = match trouble {
            Trouble::RateLimit => plain(429, "too many requests"),
            Trouble::Server(status) => plain(status, "internal error"),
            Trouble::Busy => {
                let id = request.segments().into_iter().find(|part| is_uuid(part));
                transient("cluster", &id.unwrap_or_default(), "updating")
            }
        };
        with_request_id(cloud, reply)
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        match key.split('/').collect::<Vec<_>>()[..] {
            [_, _, "clusters", _] => clusters::announce(cloud, key),
            [_, _, "clusters", _, "pools", _] => pools::edited(cloud, key),
            [_, _, "clusters", _, "nodes", _] => {
                nodes::announce(cloud, &key.replace("/nodes/", "/pools/"));
            }
            _ => {}
        }
    }
}

fn with_request_id(cloud: &mut Cloud, reply: Reply) -> Reply {
    let id = uuid::Builder::from_random_bytes(cloud.random.u128(..).to_le_bytes());
    reply.with_header("x-request-id", id.into_uuid().to_string())
}

fn route(cloud: &mut Cloud, request: &Request) -> Outcome {
    match request.header("x-auth-token") {
        Some(SECRET_KEY) => {}
        Some(token) if is_uuid(token) => return Err(denied("not_found")),
        _ => return Err(denied("invalid_argument")),
    }
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let method = request.method.as_str();
    let (api, region, path) = match (method, &segments[..]) {
        ("GET", ["instance", "v1", "zones", _, "products", "servers"]) => {
            return catalogue::server_types(cloud, request);
        }
        (_, [product, version, "regions", region, path @ ..]) => {
            ((*product, *version), *region, path)
        }
        _ => return Err(no_route()),
    };
    if !REGIONS.contains(&region) {
        return Err(invalid("region", "constraint", "unknown region"));
    }
    if cloud.options.lenient {
        supply(cloud, method, region, path);
    }
    let call = &mut Call {
        cloud,
        request,
        region,
    };
    match (api, method, path) {
        (("k8s", "v1"), ..) => kubernetes(call, method, path),
        (("rdb", "v1"), ..) => database(call, method, path),
        (("vpc", "v2"), _, ["private-networks", rest @ ..]) => network(call, method, rest),
        (("ipam", "v1"), "GET", ["ips"]) => ipam::list(call),
        _ => Err(no_route()),
    }
}

/// Makes the networks and the cluster that the files name by their ids.
fn supply(cloud: &mut Cloud, method: &str, region: &str, path: &[&str]) {
    let make = |cloud: &mut Cloud, field, key: &str, body, create: fn(&mut Call) -> Outcome| {
        let (request, key) = (&Request::post(&body), format!("scaleway/{region}/{key}"));
        cloud.supply(("scaleway", field), &key, |cloud| {
            create(&mut Call {
                cloud,
                request,
                region,
            })
        });
    };
    if method == "POST" && matches!(path, ["clusters" | "instances", ..]) {
        let named = cloud.expected("scaleway", "private_network_id").into_iter();
        let ids = named.filter_map(|it| it.rsplit('/').next());
        for key in ids
            .map(|id| format!("private-networks/{id}"))
            .collect::<Vec<_>>()
        {
            let body = json!({ "name": "stand-in", "project_id": PROJECT });
            make(cloud, "private_network_id", &key, body, networks::create);
        }
    }
    if let ["clusters", id, ..] = path {
        let version = catalogue::likely_version(cloud);
        let body = json!({ "name": "stand-in", "project_id": PROJECT, "cni": "cilium", "version": version });
        make(
            cloud,
            "cluster_id",
            &format!("clusters/{id}"),
            body,
            clusters::create,
        );
    }
}

fn kubernetes(call: &mut Call, method: &str, path: &[&str]) -> Outcome {
    match (method, path) {
        ("GET", ["versions"]) => Ok(catalogue::list_versions(call)),
        ("GET", ["versions", name]) => catalogue::get_version(call, name),
        ("GET", ["cluster-types"]) => call.page("cluster_types", &catalogue::cluster_types()),
        ("GET", ["clusters"]) => call.list(&call.key("clusters"), "clusters"),
        ("POST", ["clusters"]) => clusters::create(call),
        ("GET", ["clusters", id]) => show(clusters::load(call, id)),
        ("PATCH", ["clusters", id]) => clusters::update(call, id),
        ("DELETE", ["clusters", id]) => clusters::delete(call, id),
        ("POST", ["clusters", id, "upgrade"]) => clusters::upgrade(call, id),
        ("POST", ["clusters", id, "set-type"]) => clusters::set_type(call, id),
        ("GET", ["clusters", id, "available-types"]) => clusters::available_types(call, id),
        ("GET", ["clusters", id, "kubeconfig"]) => clusters::kubeconfig(call, id),
        ("GET", ["clusters", id, "acls"]) => acls::list(call, &clusters::load(call, id)?.0),
        ("PUT", ["clusters", id, "acls"]) => acls::set_for_cluster(call, id),
        ("GET", ["clusters", id, "nodes"]) => nodes::list(call, id),
        ("GET", ["clusters", id, "pools"]) => {
            call.list(&format!("{}/pools", clusters::load(call, id)?.0), "pools")
        }
        ("POST", ["clusters", id, "pools"]) => pools::create(call, id),
        ("GET", ["pools", id]) => show(pools::load(call, id)),
        ("PATCH", ["pools", id]) => pools::update(call, id),
        ("DELETE", ["pools", id]) => pools::delete(call, id),
        ("POST", ["pools", id, "upgrade"]) => pools::upgrade(call, id),
        ("PUT", ["pools", id, "set-labels"]) => pools::set(call, id, "labels", &shapes::SET_LABELS),
        ("PUT", ["pools", id, "set-taints"]) => pools::set(call, id, "taints", &shapes::SET_TAINTS),
        ("PUT", ["pools", id, "set-startup-taints"]) => {
            pools::set(call, id, "startup_taints", &shapes::SET_STARTUP_TAINTS)
        }
        _ => Err(no_route()),
    }
}

fn database(call: &mut Call, method: &str, path: &[&str]) -> Outcome {
    match (method, path) {
        ("GET", ["database-engines"]) => call.page("engines", &catalogue::engines(call.region)),
        ("GET", ["node-types"]) => call.page("node_types", &catalogue::database_types(call.region)),
        ("GET", ["instances"]) => call.list(&call.key("instances"), "instances"),
        ("POST", ["instances"]) => databases::create(call),
        ("POST", ["snapshots", id, "create-instance"]) => databases::restore(call, id),
        ("GET", ["instances", id]) => show(databases::load(call, id)),
        ("PATCH", ["instances", id]) => databases::update(call, id),
        ("DELETE", ["instances", id]) => databases::delete(call, id),
        ("POST", ["instances", id, "upgrade"]) => databases::upgrade(call, id),
        ("GET", ["instances", id, "certificate"]) => databases::certificate(call, id),
        ("PUT", ["instances", id, "settings"]) => databases::set_settings(call, id),
        ("DELETE", ["instances", id, "settings"]) => databases::delete_settings(call, id),
        ("GET", ["instances", id, "users"]) => databases::list_users(call, id),
        ("POST", ["instances", id, "users"]) => databases::create_user(call, id),
        ("PATCH", ["instances", id, "users", name]) => databases::update_user(call, id, name),
        ("GET", ["instances", id, "acls"]) => acls::list(call, &databases::load(call, id)?.0),
        ("PUT", ["instances", id, "acls"]) => acls::set_for_database(call, id),
        ("DELETE", ["instances", id, "acls"]) => acls::delete_for_database(call, id),
        ("POST", ["instances", id, "endpoints"]) => endpoints::create(call, id),
        ("DELETE", ["endpoints", id]) => endpoints::delete(call, id),
        _ => Err(no_route()),
    }
}

fn network(call: &mut Call, method: &str, path: &[&str]) -> Outcome {
    match (method, path) {
        ("GET", []) => call.list(&call.key("private-networks"), "private_networks"),
        ("POST", []) => networks::create(call),
        ("GET", [id]) => show(networks::load(call, id)),
        ("PATCH", [id]) => networks::update(call, id),
        ("DELETE", [id]) => networks::delete(call, id),
        _ => Err(no_route()),
    }
}

fn show(loaded: Result<(String, Value), Reply>) -> Outcome {
    Ok(Reply::ok(&loaded?.1))
}

fn no_route() -> Reply {
    plain(404, "Not Found")
}
