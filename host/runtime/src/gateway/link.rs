//! One HTTP exchange, held to the address rules and the policy, and audited.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method};
use url::{Position, Url};

use super::address::{check_url, is_machines_own};
use super::audit::{Ending, Entry};
use super::recorded::{self, Visible};
use super::{Network, Purpose, Redactor};
use crate::adapters::AdapterError;
use crate::policy::{Denial, Permit};
use crate::recording::Traffic;

/// A longer reply is dropped as soon as it passes this.
const MAX_REPLY_BYTES: usize = 32 << 20;
/// A machine's own service answers at once, if it is there at all.
const MACHINE_TIMEOUT: Duration = Duration::from_secs(10);

/// The network as one provider configuration sees it.
#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) network: Arc<Network>,
    pub(crate) adapter: String,
    /// None without a policy.
    pub(crate) permit: Option<Permit>,
    /// The variables and files that its credentials came from.
    pub(crate) secrets: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Outgoing {
    pub(super) purpose: Purpose,
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<Bytes>,
    pub(super) visible: Visible,
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
}

/// Why an exchange has no reply.
pub(super) enum Failure {
    /// Nothing was sent, and trying again will not help.
    Refused(AdapterError),
    /// Nothing was sent.
    Unreachable(String),
    /// The request may have arrived.
    Interrupted(String),
    /// The request arrived, and its reply is of no use.
    Unusable(String),
}

impl From<Failure> for AdapterError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(error) => error,
            Failure::Unreachable(why) | Failure::Interrupted(why) | Failure::Unusable(why) => {
                Self::Transport(why)
            }
        }
    }
}

impl Link {
    pub(crate) fn redactor(&self) -> &Redactor {
        &self.network.redactor
    }

    /// Whether a request may go to `url` with the credentials from `secrets`.
    pub(crate) fn admit(&self, url: &Url, secrets: &[String]) -> Result<(), Denial> {
        check_url(url)?;
        if let Some(audit) = &self.network.audit {
            audit.check()?;
        }
        let origin = url.origin().ascii_serialization();
        if (self.network.simulator.as_ref()).is_some_and(|simulator| *simulator != origin)
            && self.network.lent.get() != Some(&origin)
        {
            return Err(Denial(format!(
                "{origin} is not the simulator, and --sim reaches nothing else"
            )));
        }
        (self.permit.as_ref()).map_or(Ok(()), |permit| permit.origin(&origin, secrets))
    }

    /// Puts a refusal on record, and makes it the error that the user sees.
    pub(crate) fn deny(
        &self,
        purpose: Purpose,
        method: &str,
        target: &str,
        denial: &Denial,
    ) -> AdapterError {
        let reason = self.redactor().printable(&denial.0);
        self.record(purpose, method, target, Ending::Denied(reason.clone()));
        AdapterError::Denied(reason)
    }

    /// Puts a request on record, with its status or what went wrong.
    pub(crate) fn audit(
        &self,
        purpose: Purpose,
        method: &str,
        target: &str,
        ending: Result<u16, &str>,
    ) {
        let failed = |why| Ending::Failed(self.redactor().printable(why));
        let ending = ending.map_or_else(failed, Ending::Status);
        self.record(purpose, method, target, ending);
    }

    fn record(&self, purpose: Purpose, method: &str, target: &str, ending: Ending) {
        let url = || (self.redactor()).printable(target.split('?').next().unwrap_or_default());
        let adapter = &self.adapter;
        tracing::debug!(adapter, ?purpose, method, url = url(), ?ending, "request");
        if let Some(audit) = &self.network.audit {
            audit.record(&Entry {
                time: jiff::Timestamp::now().to_string(),
                adapter,
                purpose,
                method,
                url: &url(),
                ending,
            });
        }
    }

    pub(super) async fn exchange(&self, outgoing: Outgoing) -> Result<Reply, Failure> {
        self.admit(&outgoing.url, &self.secrets).map_err(|denial| {
            let (method, target) = (outgoing.method.as_str(), outgoing.url.as_str());
            Failure::Refused(self.deny(outgoing.purpose, method, target, &denial))
        })?;
        match &self.network.traffic {
            Traffic::Live => self.send(outgoing).await,
            Traffic::Recorded(recorder) => {
                let result = self.send(outgoing.clone()).await;
                recorded::note(recorder, self, &outgoing, result.as_ref());
                result
            }
            Traffic::Replayed(player) => recorded::answer(player, &outgoing),
        }
    }

    /// For the service that gives a machine its credentials, which the address rules keep everyone
    /// else from. It is audited and not recorded. Any other URL is held to the usual rules.
    pub(super) async fn exchange_with_machine(&self, outgoing: Outgoing) -> Result<Reply, Failure> {
        if !is_machines_own(&outgoing.url) || self.network.simulator.is_some() {
            return self.exchange(outgoing).await;
        }
        let method = outgoing.method.clone();
        let target = outgoing.url[..Position::AfterPath].to_owned();
        if let Some(Err(denial)) = self.network.audit.as_ref().map(|audit| audit.check()) {
            return Err(Failure::Refused(AdapterError::Denied(denial.0)));
        }
        let sent = tokio::time::timeout(MACHINE_TIMEOUT, self.send(outgoing)).await;
        sent.unwrap_or_else(|_| {
            let why = "no answer in time";
            self.audit(Purpose::Auth, method.as_str(), &target, Err(why));
            Err(Failure::Unusable(format!("{method} {target}: {why}")))
        })
    }

    async fn send(&self, outgoing: Outgoing) -> Result<Reply, Failure> {
        let (purpose, method) = (outgoing.purpose, outgoing.method.clone());
        let target = outgoing.url[..Position::AfterPath].to_owned();
        let deny = |denial: &Denial| self.deny(purpose, method.as_str(), &target, denial);
        let client = (self.network.client(&outgoing.url))
            .map_err(|why| Failure::Refused(AdapterError::Transport(why)))?;

        let mut request = reqwest::Request::new(outgoing.method, outgoing.url);
        *request.headers_mut() = outgoing.headers;
        *request.body_mut() = outgoing.body.map(Into::into);
        let (failure, why): (fn(String) -> Failure, _) = match receive(client, request).await {
            Ok(Some(reply)) => {
                self.audit(purpose, method.as_str(), &target, Ok(reply.status));
                return Ok(reply);
            }
            Ok(None) => {
                let limit = MAX_REPLY_BYTES >> 20;
                (Failure::Unusable, format!("the reply is over {limit} MiB"))
            }
            Err(error) => {
                if let Some(denial) = chain(&error).find_map(|cause| cause.downcast_ref()) {
                    return Err(Failure::Refused(deny(denial)));
                } else if error.is_connect() {
                    (Failure::Unreachable, causes(&error.without_url()))
                } else {
                    (Failure::Interrupted, causes(&error.without_url()))
                }
            }
        };
        self.audit(purpose, method.as_str(), &target, Err(&why));
        let message = format!("{method} {target}: {why}");
        Err(failure(self.redactor().printable(&message)))
    }
}

/// `None` for a reply that is too long.
async fn receive(
    client: &reqwest::Client,
    request: reqwest::Request,
) -> reqwest::Result<Option<Reply>> {
    let mut response = client.execute(request).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(Reply {
        status: response.status().as_u16(),
        headers: std::mem::take(response.headers_mut()),
        body: String::from_utf8_lossy(&body).into_owned(),
    }))
}

pub(super) fn chain<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// An error with all of its causes, which is where HTTP libraries say what happened.
pub(crate) fn causes(error: &(dyn Error + 'static)) -> String {
    let causes: Vec<_> = chain(error).map(ToString::to_string).collect();
    causes.join(": ")
}
