//! Who may use a cluster's Kubernetes API: access entries, their policies, and tokens.

use axum::http::{HeaderMap, HeaderValue};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::call::{Call, name_of, timestamp};
use super::errors::{existing, in_use, missing, not_allowed, require};
use super::signature::{self, encode};
use super::{models, sts, tags};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

const CLUSTER_HEADER: &str = "x-k8s-aws-id";
const POLICIES: &str = "arn:aws:eks::aws:cluster-access-policy/";

/// The key of the cluster's entries, if it takes any.
pub(super) fn entries(cloud: &Cloud, cluster: &str) -> Result<String, Reply> {
    if existing(cloud, cluster)?.text("accessConfig.authenticationMode") == "CONFIG_MAP" {
        return Err(not_allowed(
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to \
             perform this operation.",
        ));
    }
    Ok(format!("{cluster}/access-entries"))
}

pub(super) fn describe(cloud: &Cloud, key: &str) -> Outcome {
    Ok(Reply::ok(&json!({ "accessEntry": existing(cloud, key)? })))
}

fn default_username(principal: &str, kind: &str) -> String {
    match (kind, principal.split_once(":role/")) {
        ("STANDARD", Some((account, role))) => format!(
            "{}:assumed-role/{}/{{{{SessionName}}}}",
            account.replace(":iam:", ":sts:"),
            name_of(role)
        ),
        ("STANDARD", None) => principal.to_owned(),
        _ => "system:node:{{EC2PrivateDNSName}}".to_owned(),
    }
}

fn check_names(kind: &str, sent: &Value) -> Result<(), Reply> {
    let groups = sent.texts("kubernetesGroups");
    require(
        kind == "STANDARD" || (groups.is_empty() && !sent.has("username")),
        "Only an access entry of type STANDARD takes a username or groups.",
    )?;
    require(
        !groups.iter().any(|group| group.starts_with("system:")),
        "The kubernetes group name is invalid, it cannot start with system:",
    )
}

pub(super) fn create(cloud: &mut Cloud, call: &Call, cluster: &str) -> Outcome {
    let mut entry = call.body(&models::NEW_ENTRY)?;
    let principal = entry.text("principalArn").to_owned();
    let key = format!("{}/{}", entries(cloud, cluster)?, encode(&principal));
    require(
        cloud.options.lenient || principal.contains(":iam::"),
        "The principalArn parameter format is not valid",
    )?;
    if cloud.get(&key).is_some() {
        return Err(in_use(
            "The specified access entry resource is already in use on this cluster.",
        ));
    }
    entry.or_set("type", "STANDARD");
    let kind = entry.text("type").to_owned();
    check_names(&kind, &entry)?;
    tags::check(&entry["tags"])?;
    entry.or_set("username", default_username(&principal, &kind));
    entry.or_set("kubernetesGroups", json!([]));
    if kind != "STANDARD" {
        entry["kubernetesGroups"] = json!(["system:nodes"]);
    }
    entry.or_set("tags", json!({}));
    let (cluster, name, id) = (name_of(cluster), name_of(&principal), cloud.uuid());
    let class = if principal.contains(":role/") {
        "role"
    } else {
        "user"
    };
    let account = sts::account(cloud);
    let resource = format!("access-entry/{cluster}/{class}/{account}/{name}/{id}");
    entry["accessEntryArn"] = call.arn(&resource).into();
    entry["clusterName"] = cluster.into();
    entry["createdAt"] = timestamp(cloud);
    entry["modifiedAt"] = timestamp(cloud);
    cloud.put(&key, entry);
    describe(cloud, &key)
}

/// The model does not say what becomes of a member that is left out. Here it goes back to its
/// default, which is the harder case for a client.
pub(super) fn update(cloud: &mut Cloud, call: &Call, key: &str) -> Outcome {
    let mut sent = call.body(&models::ENTRY_UPDATE)?;
    let mut entry = existing(cloud, key)?;
    check_names(entry.text("type"), &sent)?;
    let username = default_username(entry.text("principalArn"), entry.text("type"));
    sent.or_set("username", username);
    entry["username"] = sent["username"].take();
    if entry["type"] == "STANDARD" {
        entry["kubernetesGroups"] = sent.list("kubernetesGroups").into();
    }
    entry["modifiedAt"] = timestamp(cloud);
    cloud.put(key, entry);
    describe(cloud, key)
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    existing(cloud, key)?;
    cloud.remove(key);
    Ok(Reply::ok(&json!({})))
}

fn about_entry(entry: &Value, mut reply: Value) -> Reply {
    reply["clusterName"] = entry["clusterName"].clone();
    reply["principalArn"] = entry["principalArn"].clone();
    Reply::ok(&reply)
}

pub(super) fn policies(cloud: &Cloud, call: &Call, key: &str) -> Outcome {
    let entry = existing(cloud, key)?;
    let all = cloud.children(&format!("{key}/access-policies"));
    let all = all.map(|(_, policy)| policy.clone()).collect();
    Ok(about_entry(
        &entry,
        call.page("associatedAccessPolicies", all)?,
    ))
}

/// A policy that is associated already gets the new scope.
pub(super) fn associate(cloud: &mut Cloud, call: &Call, entry_key: &str) -> Outcome {
    let mut policy = call.body(&models::NEW_ASSOCIATION)?;
    let entry = existing(cloud, entry_key)?;
    let arn = policy.text("policyArn").to_owned();
    if !arn.starts_with(POLICIES) && !cloud.options.lenient {
        return Err(missing("The specified policyArn could not be found."));
    }
    let scope = &policy["accessScope"];
    require(
        (scope["type"] == "namespace") != scope.list("namespaces").is_empty(),
        "Namespaces are required for the scope namespace, and not allowed for the scope cluster.",
    )?;
    policy.or_set("accessScope.namespaces", json!([]));
    policy["associatedAt"] = timestamp(cloud);
    policy["modifiedAt"] = timestamp(cloud);
    let key = format!("{entry_key}/access-policies/{}", encode(&arn));
    cloud.put(&key, policy);
    let reply = json!({ "associatedAccessPolicy": existing(cloud, &key)? });
    Ok(about_entry(&entry, reply))
}

/// Whether the cluster with this key lets the bearer in. A token is a presigned `GetCallerIdentity`
/// URL that also signs the cluster's name.
pub(crate) fn accepts_token(cloud: &Cloud, cluster: &str, token: &str) -> bool {
    let Some(caller) = bearer(cloud, cluster, token) else {
        return false;
    };
    let creator = cloud.get(&format!("{cluster}/_creator"));
    let entries = cloud.children(&format!("{cluster}/access-entries"));
    let mut admitted = (entries.map(|(_, entry)| &entry["principalArn"])).chain(creator);
    cloud.options.lenient || admitted.any(|it| sts::is_principal(&caller, it.text("")))
}

fn bearer(cloud: &Cloud, cluster: &str, token: &str) -> Option<String> {
    let decoded = URL_SAFE_NO_PAD.decode(token.strip_prefix("k8s-aws-v1.")?);
    let url = String::from_utf8(decoded.ok()?).ok()?;
    let (address, query) = url.split_once('?')?;
    let host = address.split('/').nth(2)?;
    let is_sts = address.starts_with(&format!("{}/aws/sts", cloud.url()))
        || (address.starts_with("https://sts.") && host.ends_with(".amazonaws.com"));
    let mut headers = HeaderMap::new();
    headers.insert("host", HeaderValue::from_str(host).ok()?);
    headers.insert(
        CLUSTER_HEADER,
        HeaderValue::from_str(name_of(cluster)).ok()?,
    );
    let request = Request {
        method: "GET".to_owned(),
        path: String::new(),
        query: query.to_owned(),
        url: url.clone(),
        headers,
        body: String::new(),
    };
    let caller = signature::verify(cloud, &request, "sts").ok()?;
    let is_for_cluster = caller.signed_headers.iter().any(|it| it == CLUSTER_HEADER);
    (is_sts && is_for_cluster && request.parameter("Action")? == "GetCallerIdentity")
        .then_some(caller.arn)
}
