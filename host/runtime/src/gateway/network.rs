//! What all of a run's providers share: HTTP clients, the redactor and the audit log.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::{Client, ClientBuilder, NoProxy, Proxy, redirect};
use trueup_core::Diagnostic;
use url::Url;

use super::address::{CheckedResolver, is_machines_own};
use super::audit::AuditLog;
use super::link::causes;
use super::{Redactor, origin_of};
use crate::recording::Traffic;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
/// Shorter than servers keep a connection. One closed under a write would make it ambiguous.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Network {
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) traffic: Traffic,
    pub(super) audit: Option<AuditLog>,
    /// Under `--sim`, the one origin that can be reached.
    pub(super) simulator: Option<String>,
    /// Besides that, the origin of the Kubernetes API that the conformance kit has started.
    pub(crate) lent: OnceLock<String>,
    proxy: Option<String>,
    no_proxy: String,
    /// Each is built on first use: loading the system's CAs costs more than a whole warm plan.
    plain_loopback: OnceLock<Result<Client, String>>,
    secure_loopback: OnceLock<Result<Client, String>>,
    remote: OnceLock<Result<Client, String>>,
}

impl Network {
    pub(crate) fn new(
        environment: &BTreeMap<String, String>,
        simulated: bool,
        audit_log: Option<&Path>,
        traffic: Traffic,
    ) -> Result<Self, Diagnostic> {
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| environment.get(*name));
            values.find(|value| !value.is_empty()).cloned()
        };
        let open = |path: &Path| {
            AuditLog::open(path).map_err(|error| {
                let path = path.display();
                Diagnostic::error(format!("cannot open the audit log {path}: {error}"))
            })
        };
        let simulator = first(&["TRUEUP_SIM_URL"]).and_then(|url| origin_of(&url));
        let proxy = first(&["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"]);
        let shared = traffic.recorder().map(|recorder| &recorder.redactor);
        let redactor = shared.cloned().unwrap_or_default();
        // A replay reaches nothing, and its requests name the simulator that was recorded.
        let simulated = simulated && traffic.player().is_none();
        if let Some(url) = proxy.as_deref().and_then(|url| Url::parse(url).ok()) {
            redactor.learn(url.password().unwrap_or_default());
        }
        Ok(Self {
            redactor,
            traffic,
            audit: audit_log.map(open).transpose()?,
            simulator: simulated.then(|| simulator.unwrap_or_default()),
            lent: OnceLock::new(),
            proxy,
            no_proxy: first(&["NO_PROXY", "no_proxy"]).unwrap_or_default(),
            plain_loopback: OnceLock::new(),
            secure_loopback: OnceLock::new(),
            remote: OnceLock::new(),
        })
    }

    pub(super) fn client(&self, url: &Url) -> Result<&Client, String> {
        let client = if !is_machines_own(url) {
            self.remote.get_or_init(|| build(self.remote()?))
        } else if url.scheme() == "https" {
            self.secure_loopback.get_or_init(|| build(loopback()))
        } else {
            (self.plain_loopback).get_or_init(|| build(loopback().tls_certs_only([])))
        };
        client.as_ref().map_err(Clone::clone)
    }

    fn remote(&self) -> Result<ClientBuilder, String> {
        let builder = common().dns_resolver(Arc::new(CheckedResolver));
        let Some(proxy) = &self.proxy else {
            return Ok(builder);
        };
        let proxy = Proxy::https(proxy).map_err(|_| "the proxy variable holds no valid URL")?;
        Ok(builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy))))
    }
}

fn common() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("trueup/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .no_proxy()
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
}

fn loopback() -> ClientBuilder {
    let addresses = [
        (Ipv4Addr::LOCALHOST, 0).into(),
        (Ipv6Addr::LOCALHOST, 0).into(),
    ];
    common().resolve_to_addrs("localhost", &addresses)
}

fn build(builder: ClientBuilder) -> Result<Client, String> {
    (builder.build()).map_err(|error| format!("cannot set up HTTP: {}", causes(&error)))
}
