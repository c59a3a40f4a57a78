//! Routes requests to Google's services.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::names::{self, ClusterName};
use super::{auth, catalogue, cluster, compute, messages, operations, pool, versions, writes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::vendor::{Trouble, Vendor};

pub(crate) struct Google;

impl Vendor for Google {
    fn name(&self) -> &'static str {
        "google"
    }

    fn fixed_root(&self) -> Option<&'static str> {
        Some("computeMetadata")
    }

    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        vec![
            (
                "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
                format!("{url}/google/container/v1/"),
            ),
            (
                "GOOGLE_COMPUTE_CUSTOM_ENDPOINT",
                format!("{url}/google/compute/v1/"),
            ),
            (
                "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT",
                format!("{url}/google/iamcredentials/v1/"),
            ),
            (
                "GCE_METADATA_HOST",
                url.trim_start_matches("http://").to_owned(),
            ),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", auth::FIXED_TOKEN.to_owned()),
            ("GOOGLE_PROJECT", auth::PROJECT.to_owned()),
            ("GOOGLE_REGION", "us-central1".to_owned()),
            ("GOOGLE_ZONE", "us-central1-a".to_owned()),
        ]
    }

    fn is_write(&self, request: &Request) -> bool {
        request.method != "GET"
            && ["/container/", "/compute/"]
                .iter()
                .any(|api| request.path.starts_with(api))
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        let segments = request.segments();
        let path: Vec<&str> = segments.iter().map(String::as_str).collect();
        let answer = match (request.method.as_str(), &path[..]) {
            ("POST", ["token"]) => return auth::oauth(cloud, request),
            ("POST", ["sts", "v1", "token"]) => return auth::exchange(cloud, request),
            ("POST", ["sts", "v1", "oauthtoken"]) => return auth::workforce(cloud, request),
            ("GET", ["computeMetadata", "v1", rest @ ..]) => {
                return Ok(auth::metadata(cloud, request, rest));
            }
            _ if !request
                .bearer()
                .is_some_and(|token| auth::accepts_token(cloud, token)) =>
            {
                Err(Error::Unauthenticated)
            }
            _ if path.iter().any(|segment| segment.contains('/')) => Err(unknown(request)),
            (
                "POST",
                [
                    "iamcredentials",
                    "v1",
                    "projects",
                    "-",
                    "serviceAccounts",
                    account,
                ],
            ) if account.ends_with(":generateAccessToken") => auth::impersonate(cloud, request),
            ("GET", ["compute", "v1", "projects", project, rest @ ..]) => {
                compute::read(cloud, request, &names::project_id(cloud, project), rest)
            }
            (
                _,
                [
                    "container",
                    "v1",
                    "projects",
                    project,
                    "locations" | "zones",
                    location,
                    rest @ ..,
                ],
            ) => {
                let project = names::project_id(cloud, project);
                container(cloud, request, &project, location, rest)
            }
            _ => Err(unknown(request)),
        };
        answer
            .map(|body| Reply::ok(&body))
            .map_err(|error| error.reply(cloud))
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        writes::complete(cloud, task);
    }

    fn refuse(&self, cloud: &mut Cloud, _: &Request, trouble: Trouble) -> Reply {
        let error = match trouble {
            Trouble::RateLimit => {
                Error::Exhausted("Quota exceeded for quota metric 'Requests' per minute.".into())
            }
            Trouble::Server(status) => Error::Server(status),
            Trouble::Busy => Error::Busy(operations::new_name(cloud)),
        };
        error.reply(cloud)
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        let key = pool::group_owner(cloud, key).unwrap_or_else(|| key.to_owned());
        match ClusterName::from_key(&key) {
            Some((name, Some(pool))) => {
                pool::store(cloud, &name, pool, cloud.get(&key).cloned(), None)
            }
            Some((name, None)) => cluster::store(cloud, &name, cloud.get(&key).cloned()),
            None => {}
        }
    }
}

pub(super) fn unknown(request: &Request) -> Error {
    Error::NotFound(format!("{} {}", request.method, request.path))
}

fn container(
    cloud: &mut Cloud,
    request: &Request,
    project: &str,
    location: &str,
    path: &[&str],
) -> Result<Value> {
    let method = request.method.as_str();
    if !(location == "-" && method == "GET" && path.len() == 1) {
        catalogue::check_location(location)?;
    }
    // A custom method follows the last name, as in `pool:setSize`.
    let mut path = path.to_vec();
    let mut verb = "";
    if let Some(last) = path.last_mut() {
        (*last, verb) = last.split_once(':').unwrap_or((last, ""));
    }
    let named = |cluster| ClusterName::new(project, location, cluster);
    let body = |message| messages::parse(message, request.json());
    if let ["clusters", cluster, ..] = path[..] {
        writes::supply_cluster(cloud, &named(cluster));
    }

    match (method, &path[..], verb) {
        ("GET", ["serverConfig"], "") => Ok(versions::Versions::of(cloud).server_config()),
        ("GET", ["operations"], "") => Ok(list(
            "operations",
            operations::list(cloud, project, location),
        )),
        ("GET", ["operations", name], "") => operations::get(cloud, project, location, name),
        ("GET", ["clusters"], "") => Ok(list("clusters", cluster::list(cloud, project, location))),
        ("GET", ["clusters", cluster], "") => cluster::view(cloud, &named(cluster)),
        ("GET", ["clusters", cluster, "nodePools"], "") => {
            writes::existing(cloud, &named(cluster).key())?;
            Ok(list("nodePools", pool::list(cloud, &named(cluster))))
        }
        ("GET", ["clusters", cluster, "nodePools", pool], "") => {
            writes::existing(cloud, &named(cluster).pool_key(pool))
        }

        ("POST", ["clusters"], "") => {
            let cluster = body("CreateClusterRequest")?.pull("cluster");
            writes::create_cluster(
                cloud,
                &ClusterName::new(project, location, cluster.text("name")),
                cluster.clone(),
            )
        }
        ("POST", ["clusters", cluster, "nodePools"], "") => writes::create_pool(
            cloud,
            &named(cluster),
            body("CreateNodePoolRequest")?.pull("nodePool"),
        ),
        ("DELETE", ["clusters", cluster], "") => writes::delete(cloud, &named(cluster), None),
        ("DELETE", ["clusters", cluster, "nodePools", pool], "") => {
            writes::delete(cloud, &named(cluster), Some(pool))
        }
        ("PUT", ["clusters", cluster], "") => writes::put_cluster(
            cloud,
            &named(cluster),
            body("UpdateClusterRequest")?.pull("update"),
        ),
        ("PUT", ["clusters", cluster, "nodePools", pool], "") => {
            let change = pool::Change::Update(body("UpdateNodePoolRequest")?);
            writes::change_pool(cloud, &named(cluster), pool, change)
        }
        ("POST", ["clusters", cluster], verb) => {
            let change =
                cluster::Change::from_method(verb, body)?.ok_or_else(|| unknown(request))?;
            writes::change_cluster(cloud, &named(cluster), change)
        }
        ("POST", ["clusters", cluster, "nodePools", pool], verb) => {
            let change = pool::Change::from_method(verb, body)?.ok_or_else(|| unknown(request))?;
            writes::change_pool(cloud, &named(cluster), pool, change)
        }
        _ => Err(unknown(request)),
    }
}

/// An empty list is left out, like any other default.
fn list(field: &str, items: Vec<Value>) -> Value {
    let mut reply = json!({});
    if !items.is_empty() {
        reply.set(field, items);
    }
    reply
}
