//! Which clusters have an API, and how a client reaches it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cloud::Cloud;

/// The bearer token in every simulated cluster's kubeconfig.
pub(super) const TOKEN: &str = "sim-kubernetes-token";

/// A well-formed certificate for clients that expect one. It signs nothing, and its key was not kept.
const AUTHORITY: &str = include_str!("authority.pem");

/// Where a cluster's Kubernetes API is, and what a client needs to use it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApiServer {
    pub url: String,
    /// The PEM certificate that signed the server's.
    pub certificate_authority: Option<String>,
    pub token: String,
}

impl ApiServer {
    /// The certificate in base64, as kubeconfigs and vendors' replies carry it.
    pub(crate) fn certificate_data(&self) -> Option<String> {
        self.certificate_authority
            .as_ref()
            .map(|pem| STANDARD.encode(pem))
    }
}

pub(super) fn root(cluster: &str) -> String {
    format!("_kubernetes/{cluster}")
}

pub(crate) fn register(cloud: &mut Cloud, cluster: &str, version: &str) {
    cloud.put(&root(cluster), json!({ "version": version }));
}

pub(crate) fn unregister(cloud: &mut Cloud, cluster: &str) {
    cloud.remove(&root(cluster));
}

pub(crate) fn redirect(cloud: &mut Cloud, cluster: &str, server: &ApiServer) {
    cloud.put(&format!("_api-servers/{cluster}"), json!(server));
}

pub(crate) fn api_server(cloud: &Cloud, cluster: &str) -> ApiServer {
    let redirected = cloud.get(&format!("_api-servers/{cluster}"));
    redirected
        .and_then(|server| ApiServer::deserialize(server).ok())
        .unwrap_or_else(|| ApiServer {
            url: format!("{}/kubernetes/{cluster}", cloud.url()),
            certificate_authority: Some(AUTHORITY.to_owned()),
            token: TOKEN.to_owned(),
        })
}

/// The YAML kubeconfig of the cluster with this key, which calls it `name`.
pub(crate) fn kubeconfig(cloud: &Cloud, cluster: &str, name: &str) -> String {
    let server = api_server(cloud, cluster);
    let authority = server
        .certificate_data()
        .map(|data| format!("    certificate-authority-data: {data}\n"));
    // A JSON string is a YAML string too, whatever it holds.
    let (name, url, token) = (json!(name), json!(server.url), json!(server.token));
    format!(
        "\
apiVersion: v1
kind: Config
clusters:
- name: {name}
  cluster:
{}    server: {url}
contexts:
- name: {name}
  context:
    cluster: {name}
    user: admin
current-context: {name}
users:
- name: admin
  user:
    token: {token}
",
        authority.unwrap_or_default()
    )
}
