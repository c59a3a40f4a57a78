//! A cluster's kubeconfigs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use trueup_adapter_sdk::row::{objects, string};
use trueup_adapter_sdk::schemes::azure;
use trueup_adapter_sdk::{ClusterAccess, Context, Error, Json, Method, Result, Row, Value, json};

use crate::arm;
use crate::ids::ClusterId;

pub(crate) const USER: &str = "listClusterUserCredential";
pub(crate) const ADMIN: &str = "listClusterAdminCredential";

/// The outputs that change with how users sign in.
pub(crate) const OUTPUTS: [&str; 4] = [
    "kube_config",
    "kube_config_raw",
    "kube_admin_config",
    "kube_admin_config_raw",
];

pub(crate) fn rows() -> Vec<Row> {
    let parts = || {
        [
            string("host", "The API server's URL."),
            string("username", "The user's name."),
            string("password", "The user's token."),
            string("client_certificate", "The user's certificate, in base64."),
            string("client_key", "Its key, in base64."),
            string(
                "cluster_ca_certificate",
                "The cluster's authority, in base64.",
            ),
        ]
    };
    let rows = [
        objects("kube_config", "The parts of `kube_config_raw`.", parts()),
        string("kube_config_raw", "A user's kubeconfig."),
        objects(
            "kube_admin_config",
            "The parts of `kube_admin_config_raw`.",
            parts(),
        ),
        string(
            "kube_admin_config_raw",
            "The administrator's kubeconfig, if it has both Entra ID and local accounts.",
        ),
    ];
    rows.map(|row| row.output().sensitive().on_demand().by_hand())
        .into()
}

fn uses_entra(properties: &Value) -> bool {
    properties["aadProfile"].is_object()
}

/// Adds the outputs that `is_wanted`.
pub(crate) fn add_to(
    cx: &Context,
    (id, properties): (ClusterId, &Value),
    is_wanted: impl Fn(&str) -> bool,
    value: &mut Value,
) -> Result<()> {
    let has_admin = uses_entra(properties) && !properties.flag("disableLocalAccounts");
    let admin = has_admin.then_some((ADMIN, "kube_admin_config"));
    for (action, field) in [(USER, "kube_config")].into_iter().chain(admin) {
        let raw_field = format!("{field}_raw");
        if !is_wanted(field) && !is_wanted(&raw_field) {
            continue;
        }
        let text = match fetch(cx, id, action) {
            // A cluster has none until it has been made, and must still be readable.
            Err(Error::Vendor(_)) if properties["provisioningState"] != "Succeeded" => continue,
            fetched => fetched?,
        };
        let users = text.split_once("\nusers:").unwrap_or_default().1;
        let parts = json!({
            "host": first(&text, "server"),
            "username": first(users, "name"),
            "password": first(users, "token"),
            "client_certificate": first(users, "client-certificate-data"),
            "client_key": first(users, "client-key-data"),
            "cluster_ca_certificate": first(&text, "certificate-authority-data"),
        });
        value.put(field, vec![parts]);
        value.put(&raw_field, text);
    }
    Ok(())
}

/// With Entra ID the kubeconfig would run a command, so the host gets the token itself.
pub(crate) fn access(cx: &Context, id: ClusterId) -> Result<ClusterAccess> {
    let cluster = cx.require(&arm::get(id.read_path()))?;
    let text = fetch(cx, id, USER)?;
    if !uses_entra(&cluster["properties"]) {
        return Ok(ClusterAccess::Kubeconfig(text));
    }
    let authority = Some(first(&text, "certificate-authority-data")).filter(|it| !it.is_empty());
    Ok(azure::cluster_access(first(&text, "server"), authority))
}

fn fetch(cx: &Context, id: ClusterId, action: &str) -> Result<String> {
    let path = format!("{}/{action}", id.read_path());
    let reply = cx.require(&arm::request(Method::Post, path))?;
    let encoded = reply
        .items("kubeconfigs")
        .iter()
        .find_map(|it| it.text("value"));
    let bytes = encoded.and_then(|encoded| STANDARD.decode(encoded).ok());
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.ok_or_else(|| Error::internal(format!("the reply to {action} holds no kubeconfig")))
}

/// AKS generates the file in block style, with one cluster and one user.
fn first<'a>(text: &'a str, key: &str) -> &'a str {
    let mut lines = text.lines().map(|line| line.trim_start_matches([' ', '-']));
    let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    value.unwrap_or_default().trim().trim_matches('"')
}
