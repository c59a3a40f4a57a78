//! Between a cluster's JSON and the shape that its table reads and writes.

use trueup_adapter_sdk::{Json, Value, json};

use super::addons;
use crate::arm::fill;

/// The members that sit beside `properties`. The table has them in one object with its members.
const OUTER: [&str; 6] = [
    "extendedLocation",
    "identity",
    "kind",
    "location",
    "sku",
    "tags",
];

const READ_ONLY: [&str; 16] = [
    "azurePortalFQDN",
    "currentKubernetesVersion",
    "eTag",
    "fqdn",
    "identity.principalId",
    "identity.tenantId",
    "ingressProfile.webAppRouting.identity",
    "maxAgentPools",
    "networkProfile.loadBalancerProfile.effectiveOutboundIPs",
    "networkProfile.natGatewayProfile.effectiveOutboundIPs",
    "oidcIssuerProfile.issuerURL",
    "powerState",
    "privateFQDN",
    "provisioningState",
    "resourceUID",
    "status",
];

/// Values that replies spell in another case than requests and the files do.
const RESPELLED: [(&str, &[&str]); 3] = [
    ("apiServerAccessProfile.privateDNSZone", &["System", "None"]),
    (
        "networkProfile.loadBalancerProfile.backendPoolType",
        &["NodeIPConfiguration", "NodeIP"],
    ),
    ("networkProfile.loadBalancerSku", &["standard", "basic"]),
];

const BALANCER: &str = "networkProfile.loadBalancerProfile";
/// A list on the wire, and a boolean for each mode in the table.
const GATEWAY_LIST: &str = "serviceMeshProfile.istio.components.ingressGateways";
const GATEWAYS: &str = "serviceMeshProfile.istio.gateways";

pub(crate) fn open(mut reply: Value) -> Value {
    let mut cluster = reply.pull("properties");
    for key in OUTER.into_iter().chain(["eTag"]) {
        fill(&mut cluster, key, reply.pull(key));
    }
    let asked = cluster["kubernetesVersion"].clone();
    fill(&mut cluster, "currentKubernetesVersion", asked);
    for (path, spellings) in RESPELLED {
        let found = cluster.text(path).unwrap_or_default();
        if let Some(spelling) = spellings.iter().find(|it| it.eq_ignore_ascii_case(found)) {
            cluster.put(path, *spelling);
        }
    }
    if let Some(profiles) = cluster.get_mut("addonProfiles") {
        respell_keys(profiles);
        let profiles = profiles.as_object_mut().into_iter().flatten();
        profiles
            .filter_map(|(_, it)| it.get_mut("config"))
            .for_each(respell_keys);
    }
    for gateway in cluster.items(GATEWAY_LIST).to_vec() {
        let mode = gateway.text("mode").unwrap_or("External");
        cluster.put(&format!("{GATEWAYS}.{mode}"), gateway.flag("enabled"));
    }
    // This stands for the managed identity.
    if cluster.text("servicePrincipalProfile.clientId") == Some("msi") {
        cluster.pull("servicePrincipalProfile");
    }
    cluster
}

fn respell_keys(object: &mut Value) {
    if let Value::Object(members) = object {
        let respell = |(key, value): (String, Value)| {
            let known = addons::KEYS
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(&key));
            (known.map_or(key, Into::into), value)
        };
        *members = std::mem::take(members).into_iter().map(respell).collect();
    }
}

/// Back to the body of a PUT. `declared` is what the files say of the cluster.
pub(super) fn close(mut cluster: Value, declared: &Value) -> Value {
    for path in READ_ONLY {
        cluster.pull(path);
    }
    let profiles = cluster
        .get_mut("addonProfiles")
        .and_then(Value::as_object_mut);
    for (_, profile) in profiles.into_iter().flatten() {
        profile.pull("identity");
    }
    settle_identity(&mut cluster);
    settle_outbound(
        &mut cluster,
        declared.at("network_profile.load_balancer_profile"),
    );
    settle_gateways(&mut cluster);
    if !cluster["sku"].is_null() {
        fill(&mut cluster, "sku.name", "Base");
    }
    if !cluster["extendedLocation"].is_null() {
        fill(&mut cluster, "extendedLocation.type", "EdgeZone");
    }
    let mut body = json!({});
    for key in OUTER {
        fill(&mut body, key, cluster.pull(key));
    }
    drop_nulls(&mut cluster);
    body.put("properties", cluster);
    body
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(members) = value {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(drop_nulls);
    }
}

fn settle_identity(cluster: &mut Value) {
    const ASSIGNED: &str = "identity.userAssignedIdentities";
    let Some(kind) = cluster.text("identity.type").filter(|kind| *kind != "None") else {
        return;
    };
    let is_users = kind == "UserAssigned";
    let assigned = cluster.pull(ASSIGNED);
    if let Some(identities) = assigned.as_object().filter(|_| is_users) {
        // What a reply has under each id is read-only.
        cluster.put(
            ASSIGNED,
            identities
                .keys()
                .map(|id| (id, json!({})))
                .collect::<Value>(),
        );
    }
    cluster.put("servicePrincipalProfile", json!({ "clientId": "msi" }));
}

/// A load balancer takes one source of addresses, and a cluster only the profile of its way out.
fn settle_outbound(cluster: &mut Value, declared: &Value) {
    let mut has_own = false;
    for (source, list) in [
        ("outboundIPs", "publicIPs"),
        ("outboundIPPrefixes", "publicIPPrefixes"),
    ] {
        let source = format!("{BALANCER}.{source}");
        let is_unused = cluster.at(&source).items(list).is_empty();
        if is_unused || !declared["managed_outbound_ip_count"].is_null() {
            if cluster.pull(&source).is_object() {
                fill(cluster, &format!("{BALANCER}.managedOutboundIPs.count"), 1);
            }
        } else {
            has_own = true;
        }
    }
    if has_own {
        cluster.pull(&format!("{BALANCER}.managedOutboundIPs"));
    }
    let way_out = cluster
        .text("networkProfile.outboundType")
        .unwrap_or("loadBalancer");
    let (balances, translates) = (way_out == "loadBalancer", way_out == "managedNATGateway");
    if !balances {
        for source in ["managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"] {
            cluster.pull(&format!("{BALANCER}.{source}"));
        }
    }
    if !translates {
        cluster.pull("networkProfile.natGatewayProfile.managedOutboundIPProfile");
    }
}

fn settle_gateways(cluster: &mut Value) {
    let gateways = cluster.pull(GATEWAYS);
    if cluster.text("serviceMeshProfile.mode") == Some("Istio") {
        let gateway = |mode| json!({ "mode": mode, "enabled": gateways.flag(mode) });
        cluster.put(GATEWAY_LIST, vec![gateway("Internal"), gateway("External")]);
    }
}
