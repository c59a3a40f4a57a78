use serde_json::{Value, json};

use super::call::{Call, argument};
use super::errors::{error, existing, invalid};
use super::signature::{self, Rejection, encode};
use super::xml::Dialect;
use super::{
    access, addons, catalogue, cluster_changes, clusters, ec2, group_changes, groups, instances,
    sts, tags, updates,
};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::{Fields, short_hash};
use crate::vendor::{Trouble, Vendor};

const REGION: &str = "eu-west-1";
const WEB_IDENTITY: &str = "AssumeRoleWithWebIdentity";

pub(crate) struct Aws;

impl Vendor for Aws {
    fn name(&self) -> &'static str {
        "aws"
    }

    fn environment(&self, url: &str) -> Vec<(&'static str, String)> {
        let at = |service| format!("{url}/aws/{service}");
        vec![
            ("AWS_ENDPOINT_URL_EKS", at("eks")),
            ("AWS_ENDPOINT_URL_STS", at("sts")),
            ("AWS_ENDPOINT_URL_EC2", at("ec2")),
            ("AWS_ENDPOINT_URL_AUTO_SCALING", at("autoscaling")),
            ("AWS_REGION", REGION.into()),
            ("AWS_ACCESS_KEY_ID", sts::ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", sts::SECRET_KEY.into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ]
    }

    fn is_write(&self, request: &Request) -> bool {
        match service(request) {
            "eks" => request.method != "GET",
            "sts" => false,
            _ => !argument(request, "Action").is_some_and(|it| it.starts_with("Describe")),
        }
    }

    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome {
        let outcome = match service(request) {
            "eks" => eks(cloud, request),
            "sts" | "ec2" | "autoscaling" => query(cloud, request),
            _ => Err(no_route()),
        };
        outcome.map_err(|refusal| traced(cloud, refusal))
    }

    fn complete(&self, cloud: &mut Cloud, task: &Task) {
        match task.subject.split('/').nth(4) {
            _ if task.action["step"] == "show" => updates::show(cloud, &task.subject),
            Some("node-groups") => groups::complete(cloud, task),
            Some(_) => addons::complete(cloud, task),
            None => clusters::complete(cloud, task),
        }
    }

    fn refuse(&self, cloud: &mut Cloud, request: &Request, trouble: Trouble) -> Reply {
        let dialect = Dialect::of(service(request));
        let refusal = match (service(request), trouble) {
            ("eks", Trouble::RateLimit) => error(429, "ThrottlingException", "Rate exceeded"),
            ("eks", Trouble::Server(status)) => error(status, "ServerException", "Internal error"),
            ("eks", Trouble::Busy) => updates::busy("the cluster"),
            (_, Trouble::RateLimit) => dialect.error(429, "Throttling", "Rate exceeded"),
            (_, Trouble::Server(status)) => dialect.error(status, "InternalFailure", "Try again"),
            (_, Trouble::Busy) => dialect.error(
                400,
                "ScalingActivityInProgress",
                "A scaling activity is in progress",
            ),
        };
        traced(cloud, refusal)
    }

    fn edited(&self, cloud: &mut Cloud, key: &str) {
        match key.split('/').skip(2).collect::<Vec<_>>()[..] {
            ["clusters", _] => clusters::follow(cloud, key),
            ["clusters", _, "node-groups", _] => instances::provision(cloud, key),
            _ => {}
        }
    }
}

fn service(request: &Request) -> &str {
    request.path.split('/').nth(1).unwrap_or_default()
}

fn traced(cloud: &mut Cloud, refusal: Reply) -> Reply {
    refusal.with_header("x-amzn-requestid", cloud.uuid())
}

fn no_route() -> Reply {
    error(404, "UnknownOperationException", "Unknown operation")
}

fn authenticate<'r>(cloud: &Cloud, request: &'r Request) -> Result<Call<'r>, Reply> {
    let service = service(request);
    let caller = signature::verify(cloud, request, service).map_err(|rejection| {
        let (in_json, in_xml, message) = match rejection {
            Rejection::Unsigned => (
                "MissingAuthenticationTokenException",
                "MissingAuthenticationToken",
                "Missing Authentication Token",
            ),
            Rejection::UnknownKey => (
                "UnrecognizedClientException",
                "InvalidClientTokenId",
                "The security token included in the request is invalid.",
            ),
            Rejection::Expired => (
                "ExpiredTokenException",
                "ExpiredToken",
                "The security token included in the request is expired",
            ),
            Rejection::Mismatch(why) => ("InvalidSignatureException", "SignatureDoesNotMatch", why),
        };
        match service {
            "eks" => error(403, in_json, message),
            _ => Dialect::of(service).error(403, in_xml, message),
        }
    })?;
    Ok(Call { request, caller })
}

fn query(cloud: &mut Cloud, request: &Request) -> Outcome {
    let (service, action) = (service(request), argument(request, "Action"));
    let (dialect, action) = (Dialect::of(service), action.unwrap_or_default());
    if argument(request, "Version").is_none() {
        return Err(dialect.error(400, "MissingParameter", "Version is required."));
    }
    if (service, action.as_str()) == ("sts", WEB_IDENTITY) {
        return Ok(dialect.answer(&action, sts::assume_role(cloud, request)?));
    }
    let call = authenticate(cloud, request)?;
    let result = match (service, action.as_str()) {
        ("sts", "GetCallerIdentity") => sts::caller_identity(&call.caller.arn),
        ("sts", "AssumeRole") => sts::assume_role(cloud, request)?,
        ("ec2", "DescribeLaunchTemplateVersions") => ec2::template_versions(cloud, &call)?,
        ("ec2", "DescribeInstanceTypes") => ec2::instance_types(cloud, &call)?,
        ("autoscaling", "DescribeAutoScalingGroups") => {
            instances::describe_scaling_groups(cloud, &call)
        }
        ("autoscaling", "TerminateInstanceInAutoScalingGroup") => {
            instances::terminate(cloud, &call)?
        }
        _ => {
            let message = format!("The simulator does not have the action {action}.");
            return Err(dialect.error(400, "InvalidAction", &message));
        }
    };
    Ok(dialect.answer(&action, result))
}

/// A request that repeats an earlier one's token gets that one's reply, and has no effect.
fn eks(cloud: &mut Cloud, request: &Request) -> Outcome {
    let call = authenticate(cloud, request)?;
    let body = request.json().unwrap_or_default();
    let Some(token) = body.get("clientRequestToken").and_then(Value::as_str) else {
        return route(cloud, &call);
    };
    let key = format!("aws/{}/_requests/{}", call.caller.region, encode(token));
    let digest = short_hash(&format!("{}{body}", request.path));
    if let Some(earlier) = cloud.get(&key) {
        return match earlier["digest"] == digest {
            true => Ok(Reply::text(200, "application/json", earlier.text("reply"))),
            false => Err(invalid(
                "The clientRequestToken was used before, with other parameters.",
            )),
        };
    }
    let reply = route(cloud, &call)?;
    cloud.put(&key, json!({ "digest": digest, "reply": reply.body }));
    Ok(reply)
}

fn route(cloud: &mut Cloud, call: &Call) -> Outcome {
    let segments = call.request.segments();
    let path: Vec<_> = segments.iter().skip(1).map(String::as_str).collect();
    match (call.request.method.as_str(), &path[..]) {
        ("GET", ["cluster-versions"]) => catalogue::cluster_versions(cloud, call),
        ("GET", ["addons", "supported-versions"]) => catalogue::addon_versions(cloud, call),
        ("GET" | "POST" | "DELETE", ["tags", arn]) => tags::handle(cloud, call, arn),
        ("GET", ["clusters"]) => call.names(cloud, &call.clusters(), "clusters", "name"),
        ("POST", ["clusters"]) => clusters::create(cloud, call),
        (_, ["clusters", name, rest @ ..]) => {
            let key = format!("{}/{}", call.clusters(), encode(name));
            clusters::supply(cloud, call, &key);
            existing(cloud, &key)?;
            in_cluster(cloud, call, &key, rest)
        }
        _ => Err(no_route()),
    }
}

fn in_cluster(cloud: &mut Cloud, call: &Call, cluster: &str, path: &[&str]) -> Outcome {
    let within = |depth: usize| {
        let parts = path.iter().take(depth);
        parts.fold(cluster.to_owned(), |key, it| {
            format!("{key}/{}", encode(it))
        })
    };
    let (collection, key) = (within(1), within(2));
    if path.first() == Some(&"access-entries") {
        access::entries(cloud, cluster)?;
    }
    match (call.request.method.as_str(), path) {
        ("GET", []) => clusters::describe(cloud, cluster),
        ("DELETE", []) => clusters::delete(cloud, cluster),
        ("POST", ["update-config"]) => cluster_changes::configure(cloud, call, cluster),
        ("POST", ["updates"]) => cluster_changes::upgrade(cloud, call, cluster),
        ("POST", ["encryption-config", "associate"]) => {
            cluster_changes::encrypt(cloud, call, cluster)
        }
        ("GET", ["updates"]) => updates::list(cloud, call, cluster),
        ("GET", ["updates", id]) => updates::describe(cloud, call, cluster, id),

        ("GET", ["node-groups"]) => call.names(cloud, &collection, "nodegroups", "nodegroupName"),
        ("POST", ["node-groups"]) => groups::create(cloud, call, cluster),
        ("GET", ["node-groups", _]) => groups::describe(cloud, &key),
        ("DELETE", ["node-groups", _]) => groups::delete(cloud, &key),
        ("POST", ["node-groups", _, "update-config"]) => {
            group_changes::configure(cloud, call, &key)
        }
        ("POST", ["node-groups", _, "update-version"]) => group_changes::upgrade(cloud, call, &key),

        ("GET", ["addons"]) => call.names(cloud, &collection, "addons", "addonName"),
        ("POST", ["addons"]) => addons::create(cloud, call, cluster),
        ("GET", ["addons", _]) => addons::describe(cloud, &key),
        ("DELETE", ["addons", _]) => addons::delete(cloud, &key),
        ("POST", ["addons", _, "update"]) => addons::update(cloud, call, &key),
        ("GET", ["pod-identity-associations", _]) => {
            Ok(Reply::ok(&json!({ "association": existing(cloud, &key)? })))
        }

        ("GET", ["access-entries"]) => {
            call.names(cloud, &collection, "accessEntries", "principalArn")
        }
        ("POST", ["access-entries"]) => access::create(cloud, call, cluster),
        ("GET", ["access-entries", _]) => access::describe(cloud, &key),
        ("POST", ["access-entries", _]) => access::update(cloud, call, &key),
        ("DELETE", ["access-entries", _]) => access::delete(cloud, &key),
        ("GET", ["access-entries", _, "access-policies"]) => access::policies(cloud, call, &key),
        ("POST", ["access-entries", _, "access-policies"]) => access::associate(cloud, call, &key),
        ("DELETE", ["access-entries", _, "access-policies", _]) => {
            access::delete(cloud, &within(4))
        }
        _ => Err(no_route()),
    }
}
