//! Routes requests to a cluster's objects.

use serde_json::{Value, json};

use super::cluster::{Cluster, KINDS, name, namespace};
use super::{access, budgets, controllers, nodes, selectors, status};
use crate::cloud::{Cloud, Task};
use crate::google;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::vendor::{Trouble, Vendor};

const ACCESS_REVIEWS: &str = "selfsubjectaccessreviews";

pub(crate) struct Kubernetes;

impl Vendor for Kubernetes {
    fn name(&self) -> &'static str {
        "kubernetes"
    }

    fn environment(&self, _: &str) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn is_write(&self, request: &Request) -> bool {
        request.method != "GET" && !request.path.ends_with(ACCESS_REVIEWS) && !is_dry_run(request)
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        let segments = request.segments();
        let path: Vec<&str> = segments.iter().map(String::as_str).collect();
        // Keys differ in length, and a cluster may itself be called `api`.
        let (key, path) = (1..=path.len())
            .map(|length| (path[..length].join("/"), &path[length..]))
            .find(|(key, _)| cloud.get(&access::root(key)).is_some())
            .ok_or_else(status::no_such_resource)?;
        let token = request.bearer().unwrap_or_default();
        if token != access::TOKEN
            && !(key.starts_with("google/") && google::accepts_token(cloud, token))
            && !(key.starts_with("aws/") && crate::aws::accepts_token(cloud, &key, token))
            && !(key.starts_with("azure/") && crate::azure::accepts_cluster_token(cloud, token))
        {
            return Err(status::failure(401, "Unauthorized", "Unauthorized"));
        }
        let mut cluster = Cluster::open(cloud, &key).ok_or_else(status::no_such_resource)?;
        match (request.method.as_str(), path) {
            ("GET", ["version"]) => Ok(Reply::ok(&version(&cluster.version()))),
            ("POST", ["apis", "authorization.k8s.io", "v1", ACCESS_REVIEWS]) => {
                let mut review = body(request)?;
                review.set("status.allowed", true);
                Ok(Reply::json(201, &review))
            }
            (_, ["api", "v1", rest @ ..]) => resource(&mut cluster, request, "v1", rest),
            (_, ["apis", group, version, rest @ ..]) => {
                resource(&mut cluster, request, &format!("{group}/{version}"), rest)
            }
            _ => Err(status::no_such_resource()),
        }
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        controllers::complete(cloud, task);
    }

    fn refuse(&self, _: &mut Cloud, _: &Request, trouble: Trouble) -> Reply {
        match trouble {
            Trouble::RateLimit | Trouble::Busy => status::failure(
                429,
                "TooManyRequests",
                "Too many requests, please try again later.",
            ),
            Trouble::Server(code) => status::failure(
                code,
                "InternalError",
                "an error on the server has prevented the request",
            ),
        }
    }

    /// Its objects are bookkeeping, which a console cannot reach.
    fn edited(&self, _: &mut Cloud, _: &str) {}
}

fn is_dry_run(request: &Request) -> bool {
    request.parameter("dryRun").is_some()
}

fn body(request: &Request) -> Result<Value, Reply> {
    request
        .json()
        .map_err(|error| status::bad_request(&error.to_string()))
}

fn version(git_version: &str) -> Value {
    json!({
        "major": "1", "minor": git_version.split('.').nth(1), "gitVersion": git_version, "gitCommit": "",
        "gitTreeState": "clean", "buildDate": "", "goVersion": "", "compiler": "gc", "platform": "linux/amd64",
    })
}

fn resource(cluster: &mut Cluster, request: &Request, api_version: &str, path: &[&str]) -> Outcome {
    let (within, plural, rest) = match path {
        ["namespaces", within, plural, rest @ ..] => (*within, *plural, rest),
        [plural, rest @ ..] => ("", *plural, rest),
        [] => return Err(status::no_such_resource()),
    };
    let served = KINDS
        .iter()
        .find(|(_, served, version)| *served == plural && *version == api_version);
    let (kind, ..) = served.ok_or_else(status::no_such_resource)?;
    let existing = |cluster: &Cluster, name| {
        cluster
            .get(kind, within, name)
            .ok_or_else(|| status::not_found(plural, name))
    };

    match (request.method.as_str(), rest) {
        ("GET", []) if request.parameter("watch").is_none() => {
            let mut list = list(cluster.list(kind), within, request);
            list.set("kind", format!("{kind}List"));
            list.set("apiVersion", api_version);
            Ok(Reply::ok(&list))
        }
        ("GET", [name]) => Ok(Reply::ok(&existing(cluster, name)?)),
        ("PATCH", [name]) if *kind == "Node" => {
            if !request
                .header("content-type")
                .is_some_and(|media| media.contains("merge-patch+json"))
            {
                return Err(status::failure(
                    415,
                    "UnsupportedMediaType",
                    "the simulator takes merge patches only",
                ));
            }
            nodes::patch(cluster, name, body(request)?, is_dry_run(request))
        }
        ("POST", [name, "eviction"]) if *kind == "Pod" => {
            let eviction = body(request)?;
            if self::name(&eviction) != *name {
                return Err(status::bad_request(
                    "the body must be an Eviction with the name in the URL",
                ));
            }
            let pod = existing(cluster, name)?;
            budgets::evict(
                cluster,
                pod,
                eviction.at("deleteOptions"),
                is_dry_run(request),
            )
        }
        _ => Err(status::failure(
            405,
            "MethodNotAllowed",
            "the simulator does not allow this on the requested resource",
        )),
    }
}

fn list(mut items: Vec<Value>, within: &str, request: &Request) -> Value {
    let parameter = |name| request.parameter(name).unwrap_or_default();
    let (labels, fields) = (
        selectors::parse_labels(&parameter("labelSelector")),
        parameter("fieldSelector"),
    );
    let position = |item: &Value| format!("{}/{}", namespace(item), name(item));
    let after = parameter("continue");
    items.retain(|item| {
        (within.is_empty() || namespace(item) == within)
            && position(item) > after
            && selectors::selects(&labels, item)
            && selectors::has_fields(item, &fields)
    });
    let mut list = json!({ "metadata": { "resourceVersion": "1" } });
    if let Ok(limit @ 1..) = parameter("limit").parse::<usize>()
        && items.len() > limit
    {
        items.truncate(limit);
        list.set("metadata.continue", position(&items[limit - 1]));
    }
    list.set("items", items);
    list
}
