use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::errors::{error, existing};
use super::{auth, catalogue, clusters, models, nodes, pools, status};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::vendor::{Trouble, Vendor};

const PROJECT: &str = "0123456789abcdef0123456789abcdef";
const TOKEN_PATH: &str = "/auth/oauth2/token";

pub(crate) struct Ovh;

impl Vendor for Ovh {
    fn name(&self) -> &'static str {
        "ovh"
    }

    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        vec![
            ("OVH_ENDPOINT", format!("{url}/ovh/1.0")),
            ("OVH_OAUTH2_TOKEN_URL", format!("{url}/ovh{TOKEN_PATH}")),
            ("OVH_APPLICATION_KEY", auth::APPLICATION_KEY.into()),
            ("OVH_APPLICATION_SECRET", auth::APPLICATION_SECRET.into()),
            ("OVH_CONSUMER_KEY", auth::CONSUMER_KEY.into()),
            ("OVH_CLOUD_PROJECT_SERVICE", PROJECT.into()),
        ]
    }

    fn is_write(&self, request: &Request) -> bool {
        request.method != "GET"
            && request.path != TOKEN_PATH
            && !request.path.ends_with("/kubeconfig")
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        route(cloud, request).map_err(|refusal| traced(cloud, refusal))
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        match task.subject.split_once("/nodepool/") {
            Some((cluster, _)) => pools::complete(cloud, cluster, task),
            None => clusters::complete(cloud, task),
        }
    }

    fn refuse(&self, cloud: &mut Cloud, _: &Request, trouble: Trouble) -> Reply {
        let refusal = match trouble {
            Trouble::RateLimit => error(429, "Client::TooManyRequests", "Too many requests"),
            Trouble::Server(status) => error(
                status,
                "Server::InternalServerError",
                "Internal server error",
            ),
            Trouble::Busy => status::busy("UPDATING"),
        };
        traced(cloud, refusal)
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        match key.split_once("/nodepool/") {
            Some((cluster, _)) => nodes::provision(cloud, cluster, key),
            None if key.split('/').count() == 4 => clusters::follow(cloud, key),
            None => {}
        }
    }
}

fn traced(cloud: &mut Cloud, refusal: Reply) -> Reply {
    refusal.with_header("x-ovh-queryid", format!("EU.sim-{}", cloud.serial()))
}

/// The environment's project, and any other that holds something.
fn projects(cloud: &Cloud) -> Reply {
    let keys = cloud.under("ovh/").map(|(key, _)| key);
    let used = keys.filter_map(|key| Some(key.strip_prefix("ovh/")?.split_once("/kube/")?.0));
    let projects: BTreeSet<_> = used.chain([PROJECT]).collect();
    Reply::ok(&json!(projects))
}

fn route(cloud: &mut Cloud, request: &Request) -> Outcome {
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let method = request.method.as_str();
    let path = match segments.as_slice() {
        _ if method == "POST" && request.path == TOKEN_PATH => {
            return auth::issue_token(cloud, request);
        }
        ["1.0" | "v1", "auth", "time"] => return Ok(Reply::ok(&auth::time(cloud).into())),
        ["1.0" | "v1", path @ ..] => path,
        _ => return Err(no_route()),
    };
    auth::authenticate(cloud, request)?;
    match (method, path) {
        ("GET", ["auth", "details"]) => Ok(auth::details(request)),
        ("GET", ["cloud", "project"]) => Ok(projects(cloud)),
        ("GET", ["cloud", "project", _, "capabilities", "kube", topic]) => match *topic {
            "flavors" => Ok(Reply::ok(&catalogue::flavors(cloud))),
            "regions" => Ok(Reply::ok(&json!(
                cloud.offered(("ovh", "region"), catalogue::REGIONS)
            ))),
            _ => Err(no_route()),
        },
        (_, ["cloud", "project", project, "kube", rest @ ..]) => {
            let collection = format!("ovh/{project}/kube");
            match (method, rest) {
                ("GET", []) => clusters::list(cloud, &collection),
                ("POST", []) => clusters::create(cloud, &collection, request),
                (_, [id, rest @ ..]) => {
                    let key = format!("{collection}/{id}");
                    cloud.supply(("ovh", "kube_id"), &key, |cloud| {
                        let request =
                            Request::post(&json!({ "name": "stand-in", "region": "GRA11" }));
                        clusters::create(cloud, &collection, &request)
                    });
                    route_cluster(cloud, &key, rest, request)
                }
                _ => Err(no_route()),
            }
        }
        _ => Err(no_route()),
    }
}

fn route_cluster(cloud: &mut Cloud, key: &str, path: &[&str], request: &Request) -> Outcome {
    let pool = |id: &str| format!("{key}/nodepool/{id}");
    match (request.method.as_str(), path) {
        ("GET", []) => status::read(cloud, key),
        ("PUT", []) => clusters::edit(cloud, key, request, &models::CLUSTER_UPDATE),
        ("DELETE", []) => clusters::delete(cloud, key),
        ("PUT", ["updatePolicy"]) => clusters::edit(cloud, key, request, &models::POLICY_UPDATE),
        ("POST", ["update"]) => clusters::upgrade(cloud, key, request),
        ("GET", [part @ ("customization" | "privateNetworkConfiguration")]) => {
            let part = Some(existing(cloud, key)?[*part].take()).filter(Value::is_object);
            Ok(Reply::ok(&part.unwrap_or_else(|| json!({}))))
        }
        ("PUT", ["customization"]) => clusters::customize(cloud, key, request),
        ("PUT", ["privateNetworkConfiguration"]) => {
            clusters::configure_network(cloud, key, request)
        }
        ("PUT", ["updateLoadBalancersSubnetId"]) => clusters::set_subnet(cloud, key, request),
        ("POST", ["kubeconfig"]) => clusters::kubeconfig(cloud, key),
        ("GET", ["flavors"]) => existing(cloud, key).map(|_| Reply::ok(&catalogue::flavors(cloud))),
        ("GET", ["ipRestrictions"]) => clusters::restrictions(cloud, key),
        ("PUT" | "POST", ["ipRestrictions"]) => clusters::restrict(cloud, key, request),
        ("GET", ["nodepool"]) => pools::list(cloud, key),
        ("POST", ["nodepool"]) => pools::create(cloud, key, request),
        ("GET", ["nodepool", id]) => status::read(cloud, &pool(id)),
        ("PUT", ["nodepool", id]) => pools::update(cloud, key, &pool(id), request),
        ("DELETE", ["nodepool", id]) => pools::delete(cloud, key, &pool(id)),
        ("GET", ["nodepool", id, "nodes"]) => nodes::list(cloud, key, &pool(id), request),
        _ => Err(no_route()),
    }
}

fn no_route() -> Reply {
    error(404, "Client::NotFound", "Got an invalid (or empty) URL")
}
