//! The kubeconfigs of a cluster.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::auth::CLUSTER_AUDIENCE;
use super::error::invalid;
use super::names::ClusterName;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply};
use crate::json::Fields;
use crate::kubernetes;

/// With Entra ID, a user's kubeconfig holds no token and runs `kubelogin` for one.
pub(super) fn for_user(cloud: &Cloud, name: &ClusterName) -> Outcome {
    let uses_entra = name.existing(cloud)?.has("properties.aadProfile");
    let mut text = kubernetes::kubeconfig(cloud, &name.key(), &name.name);
    if let Some(start) = text.rfind("    token:").filter(|_| uses_entra) {
        text.truncate(start);
        text += &format!(
            "    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: kubelogin
      args: [get-token, --server-id, {CLUSTER_AUDIENCE}]
"
        );
    }
    Ok(reply("clusterUser", &text))
}

pub(super) fn for_admin(cloud: &Cloud, name: &ClusterName) -> Outcome {
    if name
        .existing(cloud)?
        .flag("properties.disableLocalAccounts")
    {
        let message = "Getting static credential is not allowed because this cluster is set to \
                       disable local accounts.";
        return Err(invalid("BadRequest", message));
    }
    let text = kubernetes::kubeconfig(cloud, &name.key(), &name.name);
    Ok(reply("clusterAdmin", &text))
}

fn reply(name: &str, text: &str) -> Reply {
    Reply::ok(&json!({ "kubeconfigs": [{ "name": name, "value": STANDARD.encode(text) }] }))
}
