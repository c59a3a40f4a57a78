//! From the adapter's answer, or the user's kubeconfig, to a client's settings.

use std::path::Path;

use kube::Config;
use kube::config::{Kubeconfig, KubeconfigError};
use serde_json::json;
use url::Url;

use super::Error;
use crate::adapters::{ClusterAccess, Provider};
use crate::gateway::is_loopback;

pub(super) struct Access {
    pub config: Config,
    /// Where the settings came from, for messages.
    pub origin: String,
}

impl Access {
    /// Runs no command yet, and sends nothing.
    pub(super) fn new(
        provider: &Provider,
        offered: &ClusterAccess,
        users_own: Option<&Path>,
    ) -> Result<Self, Error> {
        let (origin, is_trusted, kubeconfig) = match (users_own, offered) {
            (Some(path), _) => (
                format!("the kubeconfig {}", path.display()),
                !provider.distrusts(path),
                Kubeconfig::read_from(path),
            ),
            (None, ClusterAccess::Kubeconfig(text)) => (
                "the vendor's kubeconfig".to_owned(),
                false,
                Kubeconfig::from_yaml(text),
            ),
            (
                None,
                ClusterAccess::Server {
                    url,
                    ca_certificate,
                    ..
                },
            ) => (
                "the vendor's API server".to_owned(),
                false,
                for_server(url, ca_certificate.as_deref()),
            ),
        };
        let origin = provider.printable(&origin);
        match kubeconfig
            .map_err(explain)
            .and_then(|it| settings(it, is_trusted))
        {
            Ok(config) => Ok(Self { config, origin }),
            Err(why) => Err(Error::Kubeconfig {
                origin,
                why: provider.printable(&why),
            }),
        }
    }

    /// What a server's message must not repeat.
    pub(super) fn secrets(&self) -> Vec<String> {
        let user = json!(self.config.auth_info);
        let secrets = ["token", "password", "client-key-data"].map(|key| user[key].as_str());
        let secrets = secrets.into_iter().flatten().filter(|it| !it.is_empty());
        secrets.map(str::to_owned).collect()
    }
}

fn for_server(url: &str, authority: Option<&str>) -> Result<Kubeconfig, KubeconfigError> {
    let cluster = json!({ "server": url, "certificate-authority-data": authority });
    let kubeconfig = json!({
        "clusters": [{ "name": "vendor", "cluster": cluster }],
        "contexts": [{ "name": "vendor", "context": { "cluster": "vendor" } }],
        "current-context": "vendor",
    });
    Kubeconfig::from_yaml(&kubeconfig.to_string())
}

fn settings(mut kubeconfig: Kubeconfig, is_trusted: bool) -> Result<Config, String> {
    if let Some(key) = outside_reference(&kubeconfig).filter(|_| !is_trusted) {
        return Err(format!(
            "it has `{key}`, and only your own kubeconfig may run a command, read a file or name a proxy"
        ));
    }
    if let [only] = &kubeconfig.contexts[..] {
        (kubeconfig.current_context).get_or_insert_with(|| only.name.clone());
    }
    let mut config = Config::try_from(kubeconfig).map_err(explain)?;
    // As for any other request, a proxy is not for loopback.
    if Url::parse(&config.cluster_url.to_string()).is_ok_and(|url| is_loopback(&url)) {
        config.proxy_url = None;
    }
    Ok(config)
}

/// A key that would make the client run a command, read a file, or go round the address rules.
fn outside_reference(kubeconfig: &Kubeconfig) -> Option<&'static str> {
    let clusters = kubeconfig.clusters.iter().flat_map(|named| &named.cluster);
    let users = kubeconfig
        .auth_infos
        .iter()
        .flat_map(|named| &named.auth_info);
    let in_clusters = clusters.flat_map(|cluster| {
        [
            (
                "certificate-authority",
                cluster.certificate_authority.is_some(),
            ),
            ("proxy-url", cluster.proxy_url.is_some()),
        ]
    });
    let in_users = users.flat_map(|user| {
        [
            ("exec", user.exec.is_some()),
            ("auth-provider", user.auth_provider.is_some()),
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ]
    });
    let mut keys = in_clusters.chain(in_users);
    keys.find_map(|(key, is_set)| is_set.then_some(key))
}

fn explain(error: KubeconfigError) -> String {
    match error {
        // The parser's own message quotes the text, secrets and all.
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => format!("it is not valid at line {}", at.line()),
            None => "it is not valid".to_owned(),
        },
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(cluster: &str, user: &str, is_trusted: bool) -> Result<Config, String> {
        let text = format!(
            "clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:1', {cluster}}}}}]\n\
             contexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n\
             users: [{{name: u, user: {{{user}}}}}]\n"
        );
        settings(Kubeconfig::from_yaml(&text).map_err(explain)?, is_trusted)
    }

    #[test]
    fn only_the_users_own_kubeconfig_may_reach_outside_itself() {
        assert!(load("", "token: t", false).is_ok());
        assert!(load("", "exec: {command: helper}", true).is_ok());
        for (cluster, user) in [
            ("certificate-authority: ca.pem", ""),
            ("proxy-url: 'http://127.0.0.1:2'", ""),
            ("", "exec: {command: helper}"),
            ("", "auth-provider: {name: gcp, config: {cmd-path: helper}}"),
            ("", "tokenFile: token"),
            ("", "client-certificate: cert.pem"),
            ("", "client-key: key.pem"),
        ] {
            let entry = [cluster, user].concat();
            let key = entry.split(':').next().unwrap();
            let refusal = load(cluster, user, false).unwrap_err();
            assert!(refusal.starts_with(&format!("it has `{key}`")), "{refusal}");
        }
    }

    #[test]
    fn a_broken_kubeconfig_is_not_quoted() {
        let refusal = load("", "token: hush-hush, exec: [", false).unwrap_err();
        assert_eq!(refusal, "it is not valid at line 3");
    }
}
