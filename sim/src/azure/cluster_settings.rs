//! What AKS makes of a cluster's body: its defaults, its outputs and its rules.

use serde_json::{Value, json};

use super::error::{Result, invalid, require, unchangeable};
use super::models::{drop_empty, keep, keep_fixed};
use super::names::ClusterName;
use super::{auth, catalogue};
use crate::cloud::Cloud;
use crate::json::{Fields, short_hash};

/// Only a new cluster can have another value for these properties.
const FIXED: [&str; 13] = [
    "apiServerAccessProfile.enablePrivateCluster",
    "apiServerAccessProfile.privateDNSZone",
    "diskEncryptionSetID",
    "dnsPrefix",
    "enableRBAC",
    "fqdnSubdomain",
    "linuxProfile.adminUsername",
    "networkProfile.dnsServiceIP",
    "networkProfile.ipFamilies",
    "networkProfile.loadBalancerSku",
    "networkProfile.networkMode",
    "networkProfile.serviceCidr",
    "nodeResourceGroup",
];

/// Whether an update keeps what it leaves out is not documented. Here it keeps only these.
const KEPT: [&str; 14] = [
    "aadProfile",
    "identityProfile",
    "kubernetesVersion",
    "linuxProfile",
    "networkProfile.networkDataplane",
    "networkProfile.networkPlugin",
    "networkProfile.networkPluginMode",
    "networkProfile.networkPolicy",
    "networkProfile.podCidr",
    "networkProfile.podCidrs",
    "networkProfile.serviceCidrs",
    "oidcIssuerProfile.enabled",
    "servicePrincipalProfile",
    "windowsProfile",
];

const LEFT_OUT_IF_EMPTY: [&str; 12] = [
    "addonProfiles",
    "apiServerAccessProfile.authorizedIPRanges",
    "apiServerAccessProfile.privateDNSZone",
    "apiServerAccessProfile.subnetId",
    "diskEncryptionSetID",
    "dnsPrefix",
    "fqdnSubdomain",
    "identityProfile",
    "kubernetesVersion",
    "networkProfile.podCidr",
    "nodeResourceGroup",
    "securityProfile.customCATrustCertificates",
];

const AUTOSCALER_DEFAULTS: [(&str, &str); 17] = [
    ("balance-similar-node-groups", "false"),
    ("expander", "random"),
    ("max-empty-bulk-delete", "10"),
    ("max-graceful-termination-sec", "600"),
    ("max-node-provision-time", "15m"),
    ("max-total-unready-percentage", "45"),
    ("new-pod-scale-up-delay", "0s"),
    ("ok-total-unready-count", "3"),
    ("scale-down-delay-after-add", "10m"),
    ("scale-down-delay-after-delete", "10s"),
    ("scale-down-delay-after-failure", "3m"),
    ("scale-down-unneeded-time", "10m"),
    ("scale-down-unready-time", "20m"),
    ("scale-down-utilization-threshold", "0.5"),
    ("scan-interval", "10s"),
    ("skip-nodes-with-local-storage", "false"),
    ("skip-nodes-with-system-pods", "true"),
];

/// The cluster that a request's body leads to, without its pools.
pub(super) fn accept(
    cloud: &Cloud,
    name: &ClusterName,
    old: Option<&Value>,
    mut cluster: Value,
) -> Result<Value> {
    let region = catalogue::region(cloud, cluster.text("location"))?;
    cluster.set("location", region.as_str());
    cluster.set("id", name.id());
    cluster.set("name", name.name.as_str());
    cluster.set("type", "Microsoft.ContainerService/ManagedClusters");
    cluster.or_set("kind", "Base");
    cluster.or_set("sku.name", "Base");
    cluster.or_set("sku.tier", "Free");
    drop_empty(&mut cluster, &["tags"]);
    let mut properties = cluster.pull("properties");
    drop_empty(&mut properties, &LEFT_OUT_IF_EMPTY);
    let before = old.map(|old| old.at("properties"));
    if let Some(old) = old {
        keep(old, &mut cluster, &["identity"]);
        keep_fixed(old, &mut cluster, &["location", "extendedLocation"])?;
        keep(old.at("properties"), &mut properties, &KEPT);
        keep_fixed(old.at("properties"), &mut properties, &FIXED)?;
        check_migrations(old.at("properties"), &properties)?;
    }
    let power = before.map_or("Running", |it| it.text("powerState.code"));
    properties.set("powerState.code", power);
    let group = format!("MC_{}_{}_{region}", name.group, name.name);
    properties.or_set("nodeResourceGroup", group);
    settle_version(cloud, before, &mut properties)?;
    add_defaults(&mut properties);
    add_network(name, &mut properties);
    add_addresses(name, &region, &mut properties);
    cluster.set("properties", properties);
    add_identities(name, &mut cluster);
    check(&cluster)?;
    for secret in [
        "servicePrincipalProfile.secret",
        "windowsProfile.adminPassword",
    ] {
        cluster.slot("properties").pull(secret);
    }
    Ok(cluster)
}

/// Each of these can only go one way.
fn check_migrations(old: &Value, new: &Value) -> Result<()> {
    let (before, after) = (old.at("networkProfile"), new.at("networkProfile"));
    let to_overlay = after.text("networkPluginMode") == "overlay";
    let network = [
        (
            "networkPlugin",
            after.text("networkPlugin") == "azure" && to_overlay,
        ),
        ("networkPluginMode", to_overlay),
        (
            "networkDataplane",
            after.text("networkDataplane") == "cilium",
        ),
        (
            "networkPolicy",
            matches!(before.text("networkPolicy"), "" | "none")
                || after.text("networkPolicy") == "cilium",
        ),
        ("podCidr", !before.has("podCidr")),
    ];
    let mut changes = network.iter();
    if let Some((path, _)) = changes.find(|(path, allowed)| before[path] != after[path] && !allowed)
    {
        return Err(unchangeable(&format!("networkProfile.{path}")));
    }
    require(
        new.flag("oidcIssuerProfile.enabled") || !old.flag("oidcIssuerProfile.enabled"),
        "The OIDC issuer cannot be disabled once it is enabled.",
    )
}

fn settle_version(cloud: &Cloud, old: Option<&Value>, cluster: &mut Value) -> Result<()> {
    cluster.or_set("kubernetesVersion", catalogue::DEFAULT_VERSION);
    let running = old.map_or("", |old| old.text("currentKubernetesVersion"));
    let version = catalogue::resolve(cloud, cluster.text("kubernetesVersion"), running)?;
    let skips = catalogue::minor(&version) > catalogue::minor(running) + 1
        && cluster.text("supportPlan") != "AKSLongTermSupport";
    if old.is_some() && (skips || catalogue::parts(&version) < catalogue::parts(running)) {
        let message = format!("Upgrading from {running} to {version} is not allowed.");
        return Err(invalid("OperationNotAllowed", message));
    }
    cluster.set("currentKubernetesVersion", version);
    Ok(())
}

fn add_defaults(cluster: &mut Value) {
    let defaults = [
        (
            "autoUpgradeProfile.nodeOSUpgradeChannel",
            json!("NodeImage"),
        ),
        ("bootstrapProfile.artifactSource", json!("Direct")),
        ("enableRBAC", json!(true)),
        ("maxAgentPools", json!(100)),
        ("metricsProfile.costAnalysis.enabled", json!(false)),
        ("nodeProvisioningProfile.defaultNodePools", json!("Auto")),
        ("nodeProvisioningProfile.mode", json!("Manual")),
        ("oidcIssuerProfile.enabled", json!(false)),
        ("securityProfile", json!({})),
        ("storageProfile.diskCSIDriver.enabled", json!(true)),
        ("storageProfile.fileCSIDriver.enabled", json!(true)),
        ("storageProfile.snapshotController.enabled", json!(true)),
        ("supportPlan", json!("KubernetesOfficial")),
        ("workloadAutoScalerProfile", json!({})),
    ];
    for (path, value) in defaults {
        cluster.or_set(path, value);
    }
    if cluster.has("autoScalerProfile") {
        let profile = cluster.slot("autoScalerProfile");
        for (key, value) in AUTOSCALER_DEFAULTS {
            profile.or_set(key, value);
        }
        profile.or_set("daemonset-eviction-for-empty-nodes", false);
        profile.or_set("daemonset-eviction-for-occupied-nodes", true);
        profile.or_set("ignore-daemonsets-utilization", false);
    }
    if cluster.has("aadProfile") {
        cluster.or_set("aadProfile.tenantID", auth::TENANT);
    }
    if cluster.has("windowsProfile") {
        cluster.or_set("windowsProfile.enableCSIProxy", true);
    }
    if cluster.flag("securityProfile.imageCleaner.enabled") {
        cluster.or_set("securityProfile.imageCleaner.intervalHours", 168);
    }
    if cluster.flag("ingressProfile.webAppRouting.enabled") {
        let controller = "ingressProfile.webAppRouting.nginx.defaultIngressControllerType";
        cluster.or_set(controller, "AnnotationControlled");
    }
    cluster.sort_set("apiServerAccessProfile.authorizedIPRanges");
}

fn in_node_group(name: &ClusterName, cluster: &Value, resource: &str) -> String {
    let (subscription, group) = (&name.subscription, cluster.text("nodeResourceGroup"));
    format!("/subscriptions/{subscription}/resourceGroups/{group}/providers/{resource}")
}

fn add_network(name: &ClusterName, cluster: &mut Value) {
    let address = format!("Microsoft.Network/publicIPAddresses/{}", guid(&name.key()));
    let address = json!([{ "id": in_node_group(name, cluster, &address) }]);
    let network = cluster.slot("networkProfile");
    if !network.has("networkPlugin") {
        network.set("networkPlugin", "azure");
        network.set("networkPluginMode", "overlay");
    }
    if network.text("networkPlugin") == "azure" {
        network.or_set("networkDataplane", "azure");
    }
    if network.text("networkDataplane") == "cilium" {
        network.or_set("networkPolicy", "cilium");
    }
    network.or_set("networkPolicy", "none");
    network.or_set("loadBalancerSku", "standard");
    network.or_set("outboundType", "loadBalancer");
    network.or_set("dnsServiceIP", "10.0.0.10");
    network.or_set("ipFamilies", json!(["IPv4"]));
    let has_pod_range =
        network.text("networkPlugin") == "kubenet" || network.has("networkPluginMode");
    let pods = has_pod_range.then_some(("podCidr", "10.244.0.0/16"));
    for (path, usual) in pods.into_iter().chain([("serviceCidr", "10.0.0.0/16")]) {
        let list = format!("{path}s");
        let first = network.texts(&list).into_iter().next();
        network.or_set(path, first.unwrap_or_else(|| usual.into()));
        network.or_set(&list, json!([network.text(path)]));
    }
    match network.text("outboundType") {
        "loadBalancer" => {
            let profile = network.slot("loadBalancerProfile");
            if !profile.has("outboundIPs") && !profile.has("outboundIPPrefixes") {
                profile.or_set("managedOutboundIPs.count", 1);
            }
            if profile.number("managedOutboundIPs.countIPv6") == 0 {
                profile.pull("managedOutboundIPs.countIPv6");
            }
            // Replies spell this one in another case than the schema does.
            let kind = profile.text("backendPoolType").replacen('N', "n", 1);
            profile.set("backendPoolType", kind);
            profile.or_set("backendPoolType", "nodeIPConfiguration");
            profile.set("effectiveOutboundIPs", address);
        }
        "managedNATGateway" => {
            let profile = network.slot("natGatewayProfile");
            profile.or_set("managedOutboundIPProfile.count", 1);
            profile.or_set("idleTimeoutInMinutes", 4);
            profile.set("effectiveOutboundIPs", address);
        }
        _ => {}
    }
}

fn add_addresses(name: &ClusterName, region: &str, cluster: &mut Value) {
    let hash = short_hash(&name.key());
    let prefix = [cluster.text("dnsPrefix"), cluster.text("fqdnSubdomain")].concat();
    let host = |kind| format!("{prefix}-{hash}.{kind}.{region}.azmk8s.io");
    let is_private = cluster.flag("apiServerAccessProfile.enablePrivateCluster");
    if is_private {
        cluster.or_set("apiServerAccessProfile.privateDNSZone", "system");
        cluster.or_set(
            "apiServerAccessProfile.enablePrivateClusterPublicFQDN",
            true,
        );
        cluster.set("privateFQDN", host("privatelink"));
    }
    if !is_private || cluster.flag("apiServerAccessProfile.enablePrivateClusterPublicFQDN") {
        cluster.set("fqdn", host("hcp"));
    }
    cluster.set("azurePortalFQDN", host("portal.hcp"));
    cluster.set("resourceUID", hash.repeat(3));
    if cluster.flag("oidcIssuerProfile.enabled") {
        let (tenant, id) = (auth::TENANT, guid(&hash));
        let issuer = format!("https://{region}.oic.prod-aks.azure.com/{tenant}/{id}/");
        cluster.set("oidcIssuerProfile.issuerURL", issuer);
    }
}

fn guid(seed: &str) -> String {
    format!("{}-0000-4000-8000-000000000000", short_hash(seed))
}

fn add_identities(name: &ClusterName, cluster: &mut Value) {
    let mut properties = cluster.pull("properties");
    let in_group = in_node_group(name, &properties, "Microsoft.ManagedIdentity");
    let identity = |role: &str| {
        let id = format!("{in_group}/userAssignedIdentities/{}-{role}", name.name);
        json!({ "clientId": guid(&id), "objectId": guid(&guid(&id)), "resourceId": id })
    };
    match cluster.text("identity.type") {
        "SystemAssigned" => {
            cluster.set("identity.principalId", guid(&name.key()));
            cluster.set("identity.tenantId", auth::TENANT);
            drop_empty(cluster, &["identity.userAssignedIdentities"]);
        }
        "UserAssigned" => {
            let assigned = cluster.slot("identity.userAssignedIdentities");
            for (id, entry) in assigned.as_object_mut().into_iter().flatten() {
                *entry = json!({ "clientId": guid(id), "principalId": guid(&guid(id)) });
            }
        }
        _ => drop(cluster.pull("identity")),
    }
    if cluster.has("identity") {
        properties.set("servicePrincipalProfile", json!({ "clientId": "msi" }));
        properties.or_set("identityProfile.kubeletidentity", identity("agentpool"));
        if properties.flag("ingressProfile.webAppRouting.enabled") {
            properties.set(
                "ingressProfile.webAppRouting.identity",
                identity("webapprouting"),
            );
        }
        let addons = properties
            .get_mut("addonProfiles")
            .and_then(Value::as_object_mut);
        for (addon, profile) in addons.into_iter().flatten() {
            if profile.flag("enabled") {
                profile.set("identity", identity(addon));
            }
        }
    }
    cluster.set("properties", properties);
}

fn check(cluster: &Value) -> Result<()> {
    let (tier, it) = (cluster.text("sku.tier"), cluster.at("properties"));
    let identities = cluster.at("identity.userAssignedIdentities").as_object();
    let rules = [
        (
            it.has("dnsPrefix") != it.has("fqdnSubdomain"),
            "Exactly one of dnsPrefix and fqdnSubdomain is required.",
        ),
        (
            it.has("servicePrincipalProfile.clientId"),
            "An identity or a service principal is required.",
        ),
        (
            (cluster.text("identity.type") == "UserAssigned")
                == identities.is_some_and(|ids| ids.len() == 1),
            "The identity type UserAssigned goes with exactly one identity.",
        ),
        (
            !it.flag("securityProfile.workloadIdentity.enabled")
                || it.flag("oidcIssuerProfile.enabled"),
            "Workload identity needs the OIDC issuer.",
        ),
        (
            !it.flag("disableLocalAccounts") || it.has("aadProfile"),
            "Local accounts can be disabled only with Entra ID integration.",
        ),
        (
            !it.flag("metricsProfile.costAnalysis.enabled") || tier != "Free",
            "Cost analysis needs the Standard or Premium tier.",
        ),
        (
            it.text("supportPlan") != "AKSLongTermSupport" || tier == "Premium",
            "Long-term support needs the Premium tier.",
        ),
        (
            !it.flag("apiServerAccessProfile.enablePrivateCluster")
                || !it.has("apiServerAccessProfile.authorizedIPRanges"),
            "A private cluster cannot have authorized IP ranges.",
        ),
        (
            it.text("autoUpgradeProfile.upgradeChannel") != "node-image"
                || it.text("autoUpgradeProfile.nodeOSUpgradeChannel") == "NodeImage",
            "The channel node-image needs the node OS channel NodeImage.",
        ),
    ];
    (rules.into_iter()).try_for_each(|(holds, message)| require(holds, message))
}
