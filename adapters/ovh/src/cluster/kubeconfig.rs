use trueup_adapter_sdk::{Json, Value, json};

/// Adds `kubeconfig` and `kubeconfig_attributes`.
pub(super) fn add_to(cluster: &mut Value, content: &str) {
    // OVHcloud generates the file in block style, with one cluster and one user.
    let first = |key: &str| {
        let mut lines = content.lines().map(str::trim);
        let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        value.unwrap_or_default().trim().trim_matches('"')
    };
    let attributes = json!({
        "host": first("server"),
        "cluster_ca_certificate": first("certificate-authority-data"),
        "client_certificate": first("client-certificate-data"),
        "client_key": first("client-key-data"),
    });
    cluster.put("kubeconfig", content);
    cluster.put("kubeconfig_attributes", vec![attributes]);
}
