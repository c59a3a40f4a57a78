//! Creating, reading and deleting clusters.

use serde_json::{Value, json};

use super::call::{Call, check_role, is_name, name_of, region_of, timestamp};
use super::errors::{existing, in_use, not_allowed, require};
use super::{catalogue, cluster_changes, models, sts, tags, updates};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::{Fields, short_hash};
use crate::kubernetes;

pub(super) fn describe(cloud: &Cloud, key: &str) -> Outcome {
    let mut cluster = existing(cloud, key)?;
    if cluster["status"] != "CREATING" {
        // The simulator's own address can differ after a restart, so it is not stored.
        let server = kubernetes::api_server(cloud, key);
        cluster["certificateAuthority"] =
            (server.certificate_data()).map_or(json!({}), |data| json!({ "data": data }));
        cluster["endpoint"] = server.url.into();
    }
    Ok(Reply::ok(&json!({ "cluster": cluster })))
}

pub(super) fn create(cloud: &mut Cloud, call: &Call) -> Outcome {
    let mut cluster = call.body(&models::NEW_CLUSTER)?;
    let name = cluster.text("name").to_owned();
    require(
        is_name(&name, 100),
        "The name parameter contains invalid characters. It should begin with letter or digit.",
    )?;
    let key = format!("{}/{name}", call.clusters());
    if cloud.get(&key).is_some() {
        return Err(in_use(&format!("Cluster already exists with name: {name}")));
    }
    check_role(cloud, cluster.text("roleArn"))?;
    cluster.or_set("version", catalogue::DEFAULT_VERSION);
    catalogue::offered(cloud, cluster.text("version"))?;
    tags::check(&cluster["tags"])?;

    let creator = "accessConfig.bootstrapClusterCreatorAdminPermissions";
    let creator_is_admin = cluster.pull(creator) != false;
    cluster["accessConfig"] =
        json!({ "authenticationMode": cluster.at("accessConfig.authenticationMode") });
    cluster.pull("bootstrapSelfManagedAddons");
    cluster["logging"] = cluster_changes::logging(&Value::Null, &cluster["logging"]);
    add_defaults(&mut cluster, &key);
    cluster_changes::check_whole(cloud, &cluster)?;
    cluster["arn"] = call.arn(&format!("cluster/{name}")).into();
    cluster["createdAt"] = timestamp(cloud);
    updates::drop_nulls(&mut cluster);

    cloud.put(&key, cluster);
    if creator_is_admin {
        let principal = sts::principal_of(&call.caller.arn);
        cloud.put(&format!("{key}/_creator"), principal.into());
    }
    cloud.schedule(&key, json!({ "step": "create" }));
    describe(cloud, &key)
}

/// Makes the cluster that the files read or put something into, if they do not declare it.
pub(super) fn supply(cloud: &mut Cloud, call: &Call, key: &str) {
    let name = name_of(key);
    if !cloud.options.lenient || cloud.expected("aws", "aws_eks_cluster").contains(&name) {
        return;
    }
    let request = &Request::post(&json!({
        "name": name,
        "version": cloud.expected_versions("aws").pop().unwrap_or(catalogue::DEFAULT_VERSION),
        "roleArn": format!("arn:aws:iam::{}:role/stand-in", sts::account(cloud)),
        "resourcesVpcConfig": { "subnetIds": ["subnet-1", "subnet-2"] },
        "accessConfig": { "authenticationMode": "API_AND_CONFIG_MAP" },
    }));
    let caller = call.caller.clone();
    let call = Call { request, caller };
    for field in ["cluster_name", "data.aws_eks_cluster"] {
        cloud.supply(("aws", field), key, |cloud| create(cloud, &call));
    }
}

fn add_defaults(cluster: &mut Value, key: &str) {
    let hash = short_hash(key);
    let issuer = format!(
        "https://oidc.eks.{}.amazonaws.com/id/{}",
        region_of(key),
        hash.repeat(4).to_uppercase()
    );
    let defaults = [
        ("status", json!("CREATING")),
        ("platformVersion", json!("eks.1")),
        ("tags", json!({})),
        ("health.issues", json!([])),
        ("identity.oidc.issuer", issuer.into()),
        ("accessConfig.authenticationMode", json!("CONFIG_MAP")),
        ("upgradePolicy.supportType", json!("EXTENDED")),
        ("deletionProtection", json!(false)),
        ("controlPlaneScalingConfig.tier", json!("standard")),
        ("kubernetesNetworkConfig.ipFamily", json!("ipv4")),
        (cluster_changes::BALANCING, json!(false)),
    ];
    for (path, value) in defaults {
        cluster.or_set(path, value);
    }
    let network = cluster.slot("kubernetesNetworkConfig");
    match network["ipFamily"] == "ipv4" {
        true => network.or_set("serviceIpv4Cidr", "10.100.0.0/16"),
        false => network.set("serviceIpv6Cidr", "fd00:1234:5678::/108"),
    }
    let vpc = cluster.slot("resourcesVpcConfig");
    vpc.or_set("securityGroupIds", json!([]));
    vpc.or_set("endpointPublicAccess", true);
    vpc.or_set("endpointPrivateAccess", false);
    if vpc.list("publicAccessCidrs").is_empty() {
        let is_public = vpc.flag("endpointPublicAccess");
        vpc["publicAccessCidrs"] = is_public.then_some("0.0.0.0/0").into_iter().collect();
    }
    vpc.set("clusterSecurityGroupId", format!("sg-0{hash}{hash}"));
    vpc.set("vpcId", "vpc-0123456789abcdef0");
    vpc.sort_set("subnetIds");
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let cluster = existing(cloud, key)?;
    if cluster.flag("deletionProtection") {
        return Err(not_allowed(
            "The cluster has deletion protection enabled. Disable it before deleting the cluster.",
        ));
    }
    if (cloud.children(&format!("{key}/node-groups")).next()).is_some() {
        return Err(in_use("Cluster has nodegroups attached"));
    }
    if updates::is_updating(cloud, key) || cluster["status"] == "CREATING" {
        return Err(in_use(&format!(
            "Cannot delete because cluster {} currently has an update in progress",
            name_of(key)
        )));
    }
    if cluster["status"] != "DELETING" {
        cloud.update(key, |cluster| cluster.set("status", "DELETING"));
        cloud.schedule(key, json!({ "step": "delete" }));
    }
    describe(cloud, key)
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    match task.action.text("step") {
        "update" => updates::finish(
            cloud,
            task,
            (
                "IpNotAvailable",
                "The cluster's subnets have no free address.",
            ),
        ),
        _ if task.fails() => {
            let issue = json!({
                "code": "InsufficientFreeAddresses",
                "message": "The cluster's subnets have no free address.",
                "resourceIds": [],
            });
            cloud.update(key, |cluster| {
                cluster.set("status", "FAILED");
                cluster.set("health.issues", json!([issue]));
            });
        }
        "delete" => drop(cloud.remove(key)),
        _ => drop(cloud.update(key, |cluster| cluster.set("status", "ACTIVE"))),
    }
    follow(cloud, key);
}

/// Keeps the cluster's Kubernetes API in step with it.
pub(super) fn follow(cloud: &mut Cloud, key: &str) {
    match cloud.get(key).map(|it| format!("{}.5", it.text("version"))) {
        Some(version) => cloud.register_cluster(key, &version),
        None => cloud.unregister_cluster(key),
    }
}
