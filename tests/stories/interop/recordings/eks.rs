//! The AWS adapter on every recorded reply of EKS's. They were parsed by an SDK, and have no request.

use std::fs;

use trueup_adapter_aws::{ADAPTER, EVIDENCE};
use trueup_adapter_sdk::manifest::{Field, Kind};
use trueup_adapter_sdk::*;

use super::schema::misfit;
use crate::interop::tools::provided;

const ACCOUNT: &str = "111122223333";
const REGION: &str = "eu-west-1";
const CLUSTER: &str = "eu-west-1/clusters/main";
const PRINCIPAL: &str = "arn:aws:iam::111122223333:role/Admin";

/// A reply's envelope, the type, the path's segment, the key of the name, and fields with the places
/// that they must equal.
type Shape = (
    &'static str,
    &'static str,
    &'static str,
    &'static str,
    &'static [[&'static str; 2]],
);

#[rustfmt::skip]
const SHAPES: [Shape; 4] = [
    ("cluster", "aws_eks_cluster", "clusters", "name", &[
        ["version", "version"], ["role_arn", "roleArn"], ["endpoint", "endpoint"],
        ["vpc_config.subnet_ids", "resourcesVpcConfig.subnetIds"],
        ["vpc_config.endpoint_public_access", "resourcesVpcConfig.endpointPublicAccess"],
        ["access_config.authentication_mode", "accessConfig.authenticationMode"],
        ["compute_config.node_pools", "computeConfig.nodePools"],
        ["identity.oidc.issuer", "identity.oidc.issuer"],
    ]),
    ("nodegroup", "aws_eks_node_group", "node-groups", "nodegroupName", &[
        ["arn", "nodegroupArn"], ["instance_types", "instanceTypes"], ["labels", "labels"],
        ["taint", "taints"], ["release_version", "releaseVersion"], ["node_role_arn", "nodeRole"],
        ["scaling_config.desired_size", "scalingConfig.desiredSize"],
        ["update_config.max_unavailable", "updateConfig.maxUnavailable"],
        ["resources.autoscaling_groups", "resources.autoScalingGroups"],
    ]),
    ("addon", "aws_eks_addon", "addons", "addonName", &[
        ["addon_version", "addonVersion"], ["configuration_values", "configurationValues"],
        ["service_account_role_arn", "serviceAccountRoleArn"],
        ["namespace_config.namespace", "namespaceConfig.namespace"],
    ]),
    ("accessEntry", "aws_eks_access_entry", "access-entries", "principalArn", &[
        ["user_name", "username"], ["kubernetes_groups", "kubernetesGroups"], ["type", "type"],
    ]),
];

/// A host that gives this reply to every read. No pod identity association and no caller was recorded.
fn host(reply: &Value) -> Context {
    let reply = reply.clone();
    let answer = move |request: &Request| match request.path.split_once("identity-associations/") {
        Some((_, id)) => {
            let made_up = json!({ "associationId": id, "serviceAccount": "a", "roleArn": "b" });
            Response::new(200, &json!({ "association": made_up }))
        }
        None if request.path == "clusters/replaced" => Response::new(
            200,
            &json!({ "cluster": { "name": "replaced", "arn": "arn" } }),
        ),
        None if request.service_name() == "sts" => Response {
            body: format!(
                "<GetCallerIdentityResponse><Account>{ACCOUNT}</Account></GetCallerIdentityResponse>"
            ),
            ..Response::new(200, &Value::Null)
        },
        None => Response::new(200, &reply),
    };
    Context::fake(&ADAPTER, json!({ "region": REGION }), answer).with_evidence(&EVIDENCE)
}

fn resource(name: &str) -> &'static dyn Resource {
    ADAPTER.resource(name).unwrap()
}

#[track_caller]
fn read(reply: &Value, type_name: &str, id: &str) -> Object {
    let options = ReadOptions {
        wanted: Vec::new(),
        raw: true,
    };
    let readings = resource(type_name).read(&host(reply), &[id.to_owned()], &options);
    let object = readings.unwrap().remove(0).unwrap().unwrap();
    let whole = Kind::Object(ADAPTER.describe().resources[type_name].fields.clone());
    assert_eq!(misfit(&Field::default(), &whole, &object.value), None);
    object
}

fn replied(line: &Value, id: Option<&str>, request: Request) -> Progress {
    let status = line["status"].as_u64().unwrap() as u16;
    let exchange = Exchange {
        id: id.map(str::to_owned),
        request: request.in_region(REGION),
        response: Response::new(status, &line["response_body"]),
    };
    let cx = host(&line["response_body"]);
    resource("aws_eks_cluster")
        .follow(&cx, &Step::Replied(exchange))
        .unwrap()
}

fn check_object(line: &Value, &(envelope, type_name, collection, key, fields): &Shape) {
    let (reply, raw) = (&line["response_body"], &line["response_body"][envelope]);
    let name = raw.text(key).unwrap();
    let parent = if envelope == "cluster" {
        REGION
    } else {
        CLUSTER
    };
    let id = format!("{parent}/{collection}/{}", segment(name));
    let object = read(reply, type_name, &id);
    for [ours, theirs] in fields {
        assert_eq!(object.value.at(ours), raw.at(theirs), "{ours}");
    }
    let is_ready = raw.text("status").is_none_or(|status| status == "ACTIVE");
    assert_eq!(object.health == Health::Ready, is_ready);
    if envelope == "cluster" {
        let key = object.value.at("encryption_config.provider.key_arn");
        assert_eq!(key, raw["encryptionConfig"][0].at("provider.keyArn"));
    }
    if line.text("operation").unwrap().starts_with("Create") {
        let path = format!("{parent}/{collection}");
        let request = Request::new("eks", Method::Post, path.split_once('/').unwrap().1);
        let progress = replied(line, None, request.body(json!({ key: name })));
        assert_eq!(progress.id, Some(format!("{ACCOUNT}:{id}")));
    }
}

fn check_update(line: &Value) {
    let reply = &line["response_body"];
    let request = Request::new("eks", Method::Post, "clusters/main/update-config");
    let Outcome::Poll(continuation) = replied(line, Some(CLUSTER), request).outcome else {
        panic!("the update is not followed");
    };
    let polled = resource("aws_eks_cluster").follow(&host(reply), &Step::Resumed(continuation));
    match (
        reply.text("update.status").unwrap(),
        polled.unwrap().outcome,
    ) {
        ("InProgress", Outcome::Poll(_)) | ("Successful", Outcome::Done) => {}
        other => panic!("{other:?}"),
    }
}

fn check_policy(policy: &Value, listed: &Value) {
    let entry = format!("{CLUSTER}/access-entries/{}", segment(PRINCIPAL));
    let id = format!("{}/{entry}", segment(policy.text("policyArn").unwrap()));
    let object = read(listed, "aws_eks_access_policy_association", &id);
    assert_eq!(object.value["access_scope"], policy["accessScope"]);
}

fn check_versions(reply: &Value) {
    let listed = reply["clusterVersions"][0].text("clusterVersion").unwrap();
    for (version, warnings) in [(listed, 0), ("1.99", 1)] {
        let change = Change::Create(json!({ "name": "replaced", "version": version }).into());
        let verdict = resource("aws_eks_cluster").check(&host(reply), &change);
        assert_eq!(verdict.unwrap().warnings.len(), warnings, "{version}");
    }
}

/// Returns whether the adapter makes this call at all.
fn check(line: &Value) -> bool {
    let reply = &line["response_body"];
    let listed = |type_name, items: &str| {
        let ids = resource(type_name).list(&host(reply), CLUSTER).unwrap();
        assert_eq!(ids.len(), reply.items(items).len());
    };
    if let Some(shape) = SHAPES.iter().find(|shape| reply[shape.0].is_object()) {
        check_object(line, shape);
        return true;
    }
    match line.text("operation").unwrap() {
        _ if reply["update"].is_object() => check_update(line),
        _ if line["status"] != 200 => {
            let request = Request::new("eks", Method::Post, "clusters/main/update-config");
            let outcome = replied(line, Some(CLUSTER), request).outcome;
            assert!(matches!(outcome, Outcome::Failed(it) if reply["message"] == it.message));
        }
        "ListClusters" => {
            let found = resource("aws_eks_cluster").list_all(&host(reply)).unwrap();
            let names = reply.items("clusters").iter().filter_map(Value::as_str);
            let ids: Vec<_> = names
                .map(|it| format!("{ACCOUNT}:{REGION}/clusters/{it}"))
                .collect();
            assert_eq!(found, ids.into());
        }
        "DescribeClusterVersions" => check_versions(reply),
        "ListNodegroups" => listed("aws_eks_node_group", "nodegroups"),
        "ListAddons" => listed("aws_eks_addon", "addons"),
        "ListAccessEntries" => listed("aws_eks_access_entry", "accessEntries"),
        "ListAssociatedAccessPolicies" => {
            check_policy(&reply["associatedAccessPolicies"][0], reply)
        }
        "AssociateAccessPolicy" => {
            let policy = &reply["associatedAccessPolicy"];
            let listed = json!({ "principalArn": PRINCIPAL, "associatedAccessPolicies": [policy] });
            check_policy(policy, &listed);
        }
        _ => return false,
    }
    true
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_adapter_reads_every_recorded_reply() {
    let (mut read, mut unused) = (0, Vec::new());
    for file in fs::read_dir(provided("VENDORS").join("aws/recordings")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_none_or(|it| it != "jsonl") {
            continue;
        }
        for (number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            let line: Value = line.parse().unwrap();
            let outcome = std::panic::catch_unwind(|| check(&line));
            match outcome.unwrap_or_else(|_| panic!("at {}:{number}", path.display())) {
                true => read += 1,
                false => unused.push(line["operation"].clone()),
            }
        }
    }
    // Every object's own reply has its tags.
    unused.retain(|operation| operation != "ListTagsForResource");
    assert!(read > 0 && unused.is_empty(), "{unused:?}");
    println!("EKS: {read} replies read");
}
