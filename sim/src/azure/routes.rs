//! Routes requests to Azure's services.

use serde_json::{Value, json};

use super::error::{self, from_manager};
use super::names::{ClusterName, group_key, subscription_key};
use super::{auth, catalogue, clusters, credentials, maintenance, operations, pools, throttling};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::vendor::{Trouble, Vendor};

const SERVICE: &str = "microsoft.containerservice";
/// Small, so that every client meets a second page.
const PAGE_SIZE: usize = 3;

pub(crate) struct Azure;

impl Vendor for Azure {
    fn name(&self) -> &'static str {
        "azure"
    }

    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        vec![
            ("ARM_METADATA_HOSTNAME", format!("{url}/azure")),
            ("ARM_SUBSCRIPTION_ID", auth::SUBSCRIPTION.into()),
            ("ARM_TENANT_ID", auth::TENANT.into()),
            ("ARM_CLIENT_ID", auth::CLIENT_ID.into()),
            ("ARM_CLIENT_SECRET", auth::CLIENT_SECRET.into()),
        ]
    }

    fn is_write(&self, request: &Request) -> bool {
        let only_reads = request.path.ends_with("/token") || request.path.ends_with("Credential");
        request.method != "GET" && !(request.method == "POST" && only_reads)
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        let written = request.segments();
        let lowered: Vec<_> = written.iter().map(|it| it.to_lowercase()).collect();
        let path: Vec<&str> = lowered.iter().map(String::as_str).collect();
        let (subscription, rest) = match (request.method.as_str(), &path[..]) {
            _ if path.iter().any(|segment| segment.contains('/')) => return Err(unknown(request)),
            ("GET", ["metadata", "endpoints"]) => return Ok(auth::metadata(request)),
            ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
                return auth::token(cloud, request, tenant);
            }
            (_, ["subscriptions", subscription, rest @ ..]) => (*subscription, rest),
            _ => return Err(unknown(request)),
        };
        auth::check(cloud, request, subscription)?;
        if request.parameter("api-version").is_none() {
            let message = "The api-version query parameter is required for all requests.";
            return Err(from_manager(400, "MissingApiVersionParameter", message));
        }
        throttling::admit(cloud, request, &path)?;
        match rest {
            [
                "resourcegroups",
                _,
                "providers",
                SERVICE,
                "managedclusters",
                _,
                rest @ ..,
            ] => {
                let name = ClusterName::new(subscription, &written[3], &written[7]);
                in_cluster(
                    cloud,
                    request,
                    &name,
                    rest,
                    written.get(9).map_or("", |it| it),
                )
            }
            _ if request.method == "GET" => in_subscription(cloud, request, subscription, rest),
            _ => Err(unknown(request)),
        }
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        let Some((name, pool)) = ClusterName::from_key(&task.subject) else {
            return;
        };
        match (operations::finish(cloud, &name, task), pool) {
            (Some(state), Some(pool)) => pools::complete(cloud, &name, pool, state),
            (Some(state), None) => {
                clusters::complete(cloud, &name, &task.action.texts("work"), state)
            }
            (None, _) => {}
        }
    }

    fn refuse(&self, _: &mut Cloud, _: &Request, trouble: Trouble) -> Reply {
        match trouble {
            Trouble::RateLimit => error::throttled(),
            Trouble::Server(status) => from_manager(
                status,
                "InternalServerError",
                "The server failed to answer.",
            ),
            Trouble::Busy => error::busy("OperationNotAllowed", "Updating", "the managed cluster"),
        }
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        clusters::edited(cloud, key);
    }
}

fn unknown(request: &Request) -> Reply {
    let message = format!("No route matches {} {}.", request.method, request.path);
    from_manager(400, "InvalidResourceType", message)
}

fn in_subscription(cloud: &Cloud, request: &Request, subscription: &str, path: &[&str]) -> Outcome {
    match path {
        [] => Ok(Reply::ok(&json!({
            "id": format!("/subscriptions/{subscription}"),
            "subscriptionId": subscription,
            "tenantId": auth::TENANT,
            "displayName": "Simulated",
            "state": "Enabled",
        }))),
        ["providers", SERVICE, "managedclusters"] => Ok(page(
            request,
            clusters::list(cloud, &subscription_key(subscription)),
        )),
        [
            "resourcegroups",
            group,
            "providers",
            SERVICE,
            "managedclusters",
        ] => Ok(page(
            request,
            clusters::list(cloud, &group_key(subscription, group)),
        )),
        ["providers", provider, "locations", location, rest @ ..] => {
            catalogue::region(cloud, location)?;
            match (*provider, rest) {
                (SERVICE, ["kubernetesversions"]) => Ok(Reply::ok(&catalogue::version_list())),
                (SERVICE, ["operations", name]) => {
                    operations::status(cloud, request, subscription, name)
                }
                (SERVICE, ["operationresults", name]) => {
                    operations::result(cloud, request, subscription, name)
                }
                ("microsoft.compute", ["vmsizes"]) => Ok(Reply::ok(&catalogue::size_list(cloud))),
                _ => Err(unknown(request)),
            }
        }
        _ => Err(unknown(request)),
    }
}

/// `child` is the name of the pool or configuration in the path, as the request spelt it.
fn in_cluster(
    cloud: &mut Cloud,
    request: &Request,
    name: &ClusterName,
    path: &[&str],
    child: &str,
) -> Outcome {
    let version = |cloud: &Cloud| {
        let cluster = name.existing(cloud)?;
        Ok::<_, Reply>(
            cluster
                .text("properties.currentKubernetesVersion")
                .to_owned(),
        )
    };
    match (request.method.as_str(), path) {
        ("GET", []) => clusters::supply(cloud, "data.azurerm_kubernetes_cluster", name),
        ("PUT", ["agentpools", _]) => clusters::supply(cloud, "kubernetes_cluster_id", name),
        _ => {}
    }
    match (request.method.as_str(), path) {
        ("GET", []) => Ok(Reply::ok(&clusters::view(cloud, name)?)),
        ("PUT", []) => clusters::put(cloud, request, name),
        ("PATCH", []) => clusters::set_tags(cloud, request, name),
        ("DELETE", []) => clusters::delete(cloud, request, name),
        ("POST", ["resetserviceprincipalprofile"]) => {
            clusters::reset_service_principal(cloud, request, name)
        }
        ("POST", ["listclusterusercredential"]) => credentials::for_user(cloud, name),
        ("POST", ["listclusteradmincredential"]) => credentials::for_admin(cloud, name),
        ("GET", ["availableagentpoolversions"]) => Ok(Reply::ok(&catalogue::pool_versions(
            &name.id(),
            &version(cloud)?,
        ))),
        ("GET", ["upgradeprofiles", "default"]) => Ok(Reply::ok(&catalogue::upgrade_profile(
            &name.id(),
            &version(cloud)?,
        ))),
        ("GET", ["agentpools"]) => name
            .existing(cloud)
            .map(|_| page(request, name.pools(cloud))),
        ("GET", ["agentpools", _]) => Ok(Reply::ok(&pools::existing(cloud, name, child)?)),
        ("PUT", ["agentpools", _]) => pools::put(cloud, request, name, child),
        ("DELETE", ["agentpools", _]) => pools::delete(cloud, request, name, child),
        ("POST", ["agentpools", _, "abort"]) => pools::abort(cloud, request, name, child),
        ("GET", ["maintenanceconfigurations"]) => {
            name.existing(cloud)?;
            Ok(Reply::ok(
                &json!({ "value": maintenance::list(cloud, name) }),
            ))
        }
        ("GET" | "PUT" | "DELETE", ["maintenanceconfigurations", _]) => {
            maintenance::handle(cloud, request, name, child)
        }
        _ => Err(unknown(request)),
    }
}

/// A full page links to another, even if that one is empty.
fn page(request: &Request, items: Vec<Value>) -> Reply {
    let skipped = request
        .parameter("skipToken")
        .and_then(|it| it.parse().ok());
    let skipped: usize = skipped.unwrap_or_default();
    let items: Vec<_> = items.into_iter().skip(skipped).take(PAGE_SIZE).collect();
    let mut page = json!({});
    if items.len() == PAGE_SIZE {
        let (base, path, next) = (auth::base(request), &request.path, skipped + PAGE_SIZE);
        let version = request.parameter("api-version").unwrap_or_default();
        page.set(
            "nextLink",
            format!("{base}{path}?api-version={version}&skipToken={next}"),
        );
    }
    page.set("value", items);
    Reply::ok(&page)
}
