//! The calls that update a cluster. EKS takes one kind of change in each.

use trueup_adapter_sdk::{Call, Json, Method, Result, Update, Value, Via, json};

use super::table::{MODES, table};
use crate::{api, tags};

const fn config(name: &'static str) -> Via {
    Via::new(name, Method::Post, "/update-config")
}

/// Auto Mode and hybrid nodes need an authentication mode with access entries.
pub(super) static ACCESS: Via = config("access").order(-1);
pub(super) static SETTING: Via = config("setting").separately();
pub(super) static SUBNETS: Via = config("subnets");
pub(super) static SECURITY_GROUPS: Via = config("security groups");
pub(super) static ENDPOINT: Via = config("endpoint").finish(with_both_endpoints);
pub(super) static AUTO_MODE: Via = config("auto mode").finish(with_all_of_auto_mode);
pub(super) static REMOTE: Via = config("remote networks").finish(with_both_networks);
pub(super) static ENCRYPTION: Via =
    Via::new("encryption", Method::Post, "/encryption-config/associate").finish(|_, call| {
        list_blocks(api::body(call));
        Ok(())
    });
pub(super) static VERSION: Via = Via::new("version", Method::Post, "/updates")
    .order(1)
    .finish(|update, call| {
        if update.desired.value.flag("force_update_version") {
            api::body(call).put("force", true);
        }
        Ok(())
    });

pub(super) const AUTO_MODE_SWITCHES: [&str; 3] = [
    "compute_config.enabled",
    "storage_config.block_storage.enabled",
    "kubernetes_network_config.elastic_load_balancing.enabled",
];
pub(super) const MODE: &str = "access_config.authentication_mode";

/// What is a block in the files is a list of at most one on the wire.
pub(super) fn list_blocks(body: &mut Value) {
    let networks = body
        .get_mut("remoteNetworkConfig")
        .and_then(Value::as_object_mut);
    for list in networks.into_iter().flat_map(|it| it.values_mut()) {
        if list.is_object() {
            *list = json!([]);
        }
    }
    if let Some(config) = body.get_mut("encryptionConfig") {
        *config = json!([config]);
    }
}

/// The ranges go along whenever the public endpoint is on, or EKS would open it to everyone.
fn with_both_endpoints(update: &Update, call: &mut Call) -> Result<()> {
    let (planned, sent) = (
        &update.planned["vpc_config"],
        &mut api::body(call)["resourcesVpcConfig"],
    );
    let is_public = planned.flag("endpoint_public_access");
    sent.put("endpointPublicAccess", is_public);
    sent.put(
        "endpointPrivateAccess",
        planned.flag("endpoint_private_access"),
    );
    if is_public && !planned.items("public_access_cidrs").is_empty() {
        sent.put("publicAccessCidrs", planned["public_access_cidrs"].clone());
    }
    Ok(())
}

fn with_all_of_auto_mode(update: &Update, call: &mut Call) -> Result<()> {
    let [compute, storage, balancing] = AUTO_MODE_SWITCHES.map(|path| update.planned.flag(path));
    let body = api::body(call);
    *body = json!({
        "computeConfig": { "enabled": compute },
        "storageConfig": { "blockStorage": { "enabled": storage } },
        "kubernetesNetworkConfig": { "elasticLoadBalancing": { "enabled": balancing } },
    });
    let planned = &update.planned["compute_config"];
    if compute || !planned.items("node_pools").is_empty() {
        body.put("computeConfig.nodePools", planned.items("node_pools"));
    }
    if let Some(role) = planned.text("node_role_arn") {
        body.put("computeConfig.nodeRoleArn", role);
    }
    Ok(())
}

fn with_both_networks(update: &Update, call: &mut Call) -> Result<()> {
    let networks = |name| match update.planned["remote_network_config"][name].items("cidrs") {
        [] => json!([]),
        cidrs => json!([{ "cidrs": cidrs }]),
    };
    api::body(call)["remoteNetworkConfig"] = json!({
        "remoteNodeNetworks": networks("remote_node_networks"),
        "remotePodNetworks": networks("remote_pod_networks"),
    });
    Ok(())
}

pub(super) fn mode_rank(cluster: &Value) -> Option<usize> {
    MODES.iter().position(|mode| cluster.at(MODE) == mode)
}

pub(super) fn update(update: &Update) -> Result<Vec<Call>> {
    let mut calls = api::updates(&table(), update)?;
    // The mode moves one step at a time, and its call is the first.
    if mode_rank(&update.live.value).unwrap_or(0) == 0
        && mode_rank(&update.planned) == Some(2)
        && let Some(mut step) = calls.first().cloned()
    {
        api::body(&mut step).put("accessConfig.authenticationMode", MODES[1]);
        calls.insert(0, step);
    }
    calls.extend(tags::calls(update, "arn"));
    Ok(calls)
}
