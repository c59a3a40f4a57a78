use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::errors::{bad_request, body, existing};
use super::status::{at_rest, begin, finish, timestamp, void};
use super::{catalogue, customization, models, nodes};
use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;
use crate::kubernetes;
use crate::shape::{Shape, overlay, with_prefix};

pub(super) fn list(cloud: &Cloud, collection: &str) -> Outcome {
    let ids = (cloud.children(collection)).map(|(_, cluster)| cluster["id"].clone());
    Ok(Reply::ok(&ids.collect()))
}

pub(super) fn create(cloud: &mut Cloud, collection: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::NEW_CLUSTER)?;
    let private = sent["privateNetworkId"].is_string();
    if !private && sent["nodesSubnetId"].is_string() {
        return Err(bad_request("nodesSubnetId needs privateNetworkId"));
    }
    if sent["loadBalancersSubnetId"].is_string() && !sent["nodesSubnetId"].is_string() {
        return Err(bad_request(
            "loadBalancersSubnetId needs privateNetworkId and nodesSubnetId",
        ));
    }
    let mut customization = customization::initial();
    customization::apply(&mut customization, &sent["customization"])?;
    let mut ranges = json!({ "podsIpv4Cidr": "10.2.0.0/16", "servicesIpv4Cidr": "10.3.0.0/16" });
    overlay(&mut ranges, &sent["ipAllocationPolicy"]);

    let id = cloud.uuid();
    let (short, region) = (&id[..6], sent.text("region").to_lowercase());
    let mut cluster = json!({
        "id": id,
        "name": format!("cluster-{short}"),
        "url": format!("{short}.c1.{region}.k8s.ovh.test"),
        "nodesUrl": format!("{short}.nodes.c1.{region}.k8s.ovh.test"),
        "plan": "free",
        "updatePolicy": "ALWAYS_UPDATE",
        "kubeProxyMode": "iptables",
        "privateNetworkId": null,
        "nodesSubnetId": private.then(|| cloud.uuid()),
        "loadBalancersSubnetId": null,
        "privateNetworkConfiguration": null,
        "auditLogsSubscribed": false,
        "isUpToDate": true,
        "controlPlaneIsUpToDate": true,
        "createdAt": timestamp(cloud),
    });
    overlay(&mut cluster, &sent);
    cluster["customization"] = customization;
    cluster["ipAllocationPolicy"] = ranges;
    let minor = catalogue::minor(sent.text("version"));
    set_minor(
        &mut cluster,
        minor.unwrap_or(*catalogue::MINORS.end()),
        cloud.options.lenient,
    );

    let key = format!("{collection}/{id}");
    begin(cloud, &key, cluster, "INSTALLING", "settle");
    cloud.put(&restrictions_key(&key), json!({ "ips": [] }));
    Ok(Reply::ok(&existing(cloud, &key)?))
}

fn set_minor(cluster: &mut Value, minor: u32, lenient: bool) {
    cluster["version"] = catalogue::release(minor).into();
    cluster["nextUpgradeVersions"] = catalogue::next_versions(minor, lenient).into();
}

/// The name and the update policy change at once.
pub(super) fn edit(cloud: &mut Cloud, key: &str, request: &Request, model: &Shape) -> Outcome {
    let mut cluster = existing(cloud, key)?;
    overlay(&mut cluster, &body(cloud, request, model)?);
    cloud.put(key, cluster);
    void()
}

pub(super) fn customize(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::CUSTOMIZATION)?;
    let mut cluster = at_rest(cloud, key)?;
    customization::apply(&mut cluster["customization"], &sent)?;
    begin(cloud, key, cluster, "REDEPLOYING", "settle");
    Ok(Reply::ok(
        &json!({ "message": "Customization will be applied" }),
    ))
}

pub(super) fn configure_network(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::NETWORK_CONFIGURATION)?;
    let mut cluster = on_private_network(cloud, key)?;
    let mut settings =
        json!({ "defaultVrackGateway": "", "privateNetworkRoutingAsDefault": false });
    overlay(&mut settings, &sent);
    cluster["privateNetworkConfiguration"] = settings;
    begin(cloud, key, cluster, "REDEPLOYING", "settle");
    Ok(Reply::ok(
        &json!({ "message": "Configuration will be applied" }),
    ))
}

pub(super) fn set_subnet(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::SUBNET_UPDATE)?;
    let mut cluster = on_private_network(cloud, key)?;
    cluster["loadBalancersSubnetId"] = sent["loadBalancersSubnetId"].clone();
    begin(cloud, key, cluster, "REDEPLOYING", "settle");
    void()
}

fn on_private_network(cloud: &Cloud, key: &str) -> Result<Value, Reply> {
    Some(at_rest(cloud, key)?)
        .filter(|cluster| cluster["privateNetworkId"].is_string())
        .ok_or_else(|| bad_request("The cluster has no private network"))
}

/// The request names no target, so each one climbs a minor.
pub(super) fn upgrade(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::UPGRADE)?;
    let cluster = at_rest(cloud, key)?;
    let climbs = sent["strategy"] == "NEXT_MINOR";
    if climbs && cluster.list("nextUpgradeVersions").is_empty() {
        return Err(bad_request("The cluster is on the latest minor version"));
    }
    begin(
        cloud,
        key,
        cluster,
        "UPDATING",
        if climbs { "climb" } else { "settle" },
    );
    void()
}

pub(super) fn delete(cloud: &mut Cloud, key: &str) -> Outcome {
    let cluster = at_rest(cloud, key)?;
    begin(cloud, key, cluster, "DELETING", "delete");
    void()
}

pub(super) fn kubeconfig(cloud: &Cloud, key: &str) -> Outcome {
    let content = kubernetes::kubeconfig(cloud, key, existing(cloud, key)?.text("name"));
    Ok(Reply::ok(&json!({ "content": content })))
}

fn restrictions_key(cluster: &str) -> String {
    format!("{cluster}/ipRestrictions")
}

pub(super) fn restrictions(cloud: &Cloud, key: &str) -> Outcome {
    existing(cloud, key)?;
    let stored = cloud.get(&restrictions_key(key));
    Ok(Reply::ok(
        stored.map_or(&json!([]), |stored| &stored["ips"]),
    ))
}

/// A PUT replaces the list and a POST adds to it. It is kept sorted, in CIDR form.
pub(super) fn restrict(cloud: &mut Cloud, key: &str, request: &Request) -> Outcome {
    let sent = body(cloud, request, &models::RESTRICTIONS)?;
    let cluster = at_rest(cloud, key)?;
    let kept = (cloud.get(&restrictions_key(key))).filter(|_| request.method == "POST");
    let lists = kept.into_iter().chain([&sent]);
    let ips: BTreeSet<_> = lists
        .flat_map(|list| list.list("ips"))
        .filter_map(|range| with_prefix(range.text("")))
        .collect();
    cloud.put(&restrictions_key(key), json!({ "ips": ips }));
    begin(cloud, key, cluster, "REDEPLOYING", "settle");
    restrictions(cloud, key)
}

pub(super) fn complete(cloud: &mut Cloud, task: &Task) {
    let key = &task.subject;
    if task.fails() {
        return finish(cloud, key, "ERROR");
    }
    if task.action == "delete" {
        cloud.remove(key);
    } else if task.action == "climb" {
        let lenient = cloud.options.lenient;
        cloud.update(key, |cluster| {
            let minor = catalogue::minor(cluster.text("version"));
            set_minor(cluster, minor.unwrap_or_default() + 1, lenient);
        });
    }
    finish(cloud, key, "READY");
    follow(cloud, key);
}

/// Brings the Kubernetes API and the upgrade path into line with the stored version.
pub(super) fn follow(cloud: &mut Cloud, key: &str) {
    let Some(version) = cloud.get(key).map(nodes::kubernetes_version) else {
        return cloud.unregister_cluster(key);
    };
    cloud.register_cluster(key, &version);
    if let Some(minor) = catalogue::minor(&version) {
        let next = catalogue::next_versions(minor, cloud.options.lenient);
        cloud.update(key, |cluster| cluster["nextUpgradeVersions"] = next.into());
    }
}
