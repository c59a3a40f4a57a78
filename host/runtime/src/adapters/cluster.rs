//! What a Kubernetes client needs from a provider, so that it lives by the same rules as the gateway.

use std::path::Path;

use url::Url;

use super::{AdapterError, Provider};
use crate::gateway::{Purpose, check_resolved, template};
use crate::policy::{Denial, Grants};
use crate::recording::Traffic;

/// Where a pool's nodes are in Kubernetes.
#[derive(Clone, PartialEq, Eq)]
pub struct NodeGroup {
    pub access: ClusterAccess,
    /// The labels that select this pool's nodes and no others. Never empty.
    pub selector: Vec<(String, String)>,
    /// Every node label whose value is the pool's name or id.
    pub identity_labels: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum ClusterAccess {
    /// Its text, which is a secret.
    Kubeconfig(String),
    /// An API server that takes the provider's bearer token.
    Server {
        url: String,
        /// Base64 of a PEM certificate.
        ca_certificate: Option<String>,
        service: String,
    },
}

impl Provider {
    /// Whether the address rules, `--sim` and the policy let the host reach this API server.
    pub async fn may_reach(&self, server: &str) -> Result<(), AdapterError> {
        let url = self.admit(server, &[])?;
        if self.traffic().player().is_some() {
            return Ok(());
        }
        (check_resolved(&url).await).map_err(|denial| self.refuse(server, &denial))
    }

    /// A token from this service's credentials, if it may go to this API server. `rejected` is one
    /// that got a 401 there.
    pub async fn bearer_token(
        &self,
        server: &str,
        service: &str,
        rejected: Option<&str>,
    ) -> Result<String, AdapterError> {
        let (link, adapter) = (&self.gateway.link, self.adapter());
        let url = self.admit(server, &link.secrets)?;
        // The adapter names the server, so a stranger's could name one of its own.
        let origin = url.origin().ascii_serialization();
        let vouched = adapter.provenance.bundled
            || link.permit.is_some()
            || self.gateway.serves(&url)
            || (Grants::of(adapter.manifest()).origins.iter())
                .any(|it| template::covers(it, &origin));
        if !vouched {
            let name = &link.adapter;
            let why = format!(
                "the {name} adapter was not approved to have credentials sent to {origin}; \
                 a policy can grant that"
            );
            return Err(self.refuse(server, &Denial(why)));
        }
        self.gateway.cluster_token(service, rejected).await
    }

    /// Puts a request in the audit log and the trace, with its status or what went wrong.
    pub fn audit(&self, purpose: Purpose, method: &str, url: &str, ending: Result<u16, &str>) {
        self.gateway.link.audit(purpose, method, url, ending);
    }

    pub(crate) fn traffic(&self) -> &Traffic {
        &self.gateway.link.network.traffic
    }

    /// Whether there is a policy, and this file is in the hands of the checkout's author.
    pub fn distrusts(&self, path: &Path) -> bool {
        self.adapter().surroundings.is_untrusted(path)
    }

    /// A server's text made safe to print: redacted, on one line, with no control character.
    pub fn printable(&self, text: &str) -> String {
        self.gateway.link.redactor().printable(text)
    }

    fn admit(&self, server: &str, secrets: &[String]) -> Result<Url, AdapterError> {
        Url::parse(server)
            .map_err(|error| Denial(format!("the API server's URL is not valid: {error}")))
            .and_then(|url| self.gateway.link.admit(&url, secrets).map(|()| url))
            .map_err(|denial| self.refuse(server, &denial))
    }

    fn refuse(&self, server: &str, denial: &Denial) -> AdapterError {
        (self.gateway.link).deny(Purpose::Read, "CONNECT", server, denial)
    }
}
