//! Reads and writes for one provider configuration.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::Semaphore;
use trueup_core::schema::Limits;
use trueup_core::{Method, Request, Response};
use url::Url;

use super::auth::Authenticators;
use super::link::{Failure, Outgoing, Reply};
use super::rate::Rate;
use super::retry::{Retries, retry_after};
use super::route::Vetted;
use super::signed_links::SignedLinks;
use super::{Link, Purpose, Route};
use crate::adapters::{AdapterError, SendError};
use crate::policy::Denial;

/// Whatever a manifest asks for.
const MAX_IN_FLIGHT: u32 = 64;

#[derive(Clone)]
pub(super) struct Answered {
    pub(super) response: Arc<Response>,
    pub(super) was_retried: bool,
}

pub(crate) struct Gateway {
    pub(crate) link: Link,
    pub(crate) routes: BTreeMap<String, Route>,
    authenticators: Authenticators,
    signed_links: SignedLinks,
    in_flight: Semaphore,
    reads: Rate,
    writes: Rate,
}

impl Gateway {
    pub(crate) fn new(
        link: Link,
        routes: BTreeMap<String, Route>,
        authenticators: Authenticators,
        limits: &Limits,
    ) -> Self {
        Self {
            link,
            routes,
            authenticators,
            signed_links: SignedLinks::default(),
            in_flight: Semaphore::new(limits.requests_in_flight.clamp(1, MAX_IN_FLIGHT) as usize),
            reads: Rate::per_minute(limits.reads_per_minute),
            writes: Rate::per_minute(limits.writes_per_minute),
        }
    }

    /// Whether `write` would take this request.
    pub(crate) fn vet_write(&self, request: &Request) -> Result<(), AdapterError> {
        self.vet(request, Purpose::Write).map(drop)
    }

    pub(super) async fn read(&self, request: &Request) -> Result<Answered, AdapterError> {
        let (route, mut vetted) = self.vet(request, Purpose::Read)?;
        self.signed_links.restore(&mut vetted.outgoing.url);
        let mut retries = Retries::new(Purpose::Read);
        let reply = self.deliver(&route, &vetted.outgoing, &mut retries).await?;
        if is_redirect(&reply) {
            return Err(AdapterError::Transport(self.redirected(request, &reply)));
        }
        Ok(Answered {
            response: Arc::new(self.response(&route, reply, vetted.returns_secret)),
            was_retried: retries.were_needed(),
        })
    }

    pub(crate) async fn take_turn_to_write(&self) -> bool {
        self.writes.take_turn().await
    }

    /// A write that had to wait would be stale, so this neither waits its turn nor retries.
    pub(crate) async fn write(&self, request: &Request) -> Result<Response, SendError> {
        let (route, vetted) = (self.vet(request, Purpose::Write)).map_err(SendError::NotSent)?;
        let mut retries = Retries::new(Purpose::Write);
        match self.deliver(&route, &vetted.outgoing, &mut retries).await {
            Ok(reply) if is_redirect(&reply) => {
                Err(SendError::Ambiguous(self.redirected(request, &reply)))
            }
            Ok(reply) if reply.status == 429 => {
                let message = self.printable(&format!("{request} answered 429: {}", reply.body));
                let after = retry_after(&reply);
                match request.method == Method::Post
                    && self.response(&route, reply, false).is_web_page()
                {
                    true => Err(SendError::Ambiguous(message)),
                    false => Err(SendError::Throttled(message, after)),
                }
            }
            Ok(Reply { status, body, .. }) if status >= 500 => {
                let message = format!("{request} answered {status}: {body}");
                Err(SendError::Ambiguous(self.printable(&message)))
            }
            Ok(reply) => Ok(self.response(&route, reply, vetted.returns_secret)),
            Err(Failure::Interrupted(why) | Failure::Unusable(why)) => {
                Err(SendError::Ambiguous(why))
            }
            Err(unsent @ (Failure::Refused(_) | Failure::Unreachable(_))) => {
                Err(SendError::NotSent(unsent.into()))
            }
        }
    }

    pub(crate) fn deny(&self, request: &Request, purpose: Purpose, why: &Denial) -> AdapterError {
        let route = self.route(&request.service).ok();
        let base = route.as_ref().map_or("", |route| route.base.as_str());
        let target = format!("{base}{}", request.path);
        (self.link).deny(purpose, &request.method.to_string(), &target, why)
    }

    /// Whether the user's configuration already sends credentials to this URL's origin.
    pub(crate) fn serves(&self, url: &Url) -> bool {
        (self.routes.values()).any(|route| route.base.origin() == url.origin())
    }

    /// A token for a cluster's API server, which names its `service[@region][/cluster]`. `rejected`
    /// is one that got a 401 there.
    pub(crate) async fn cluster_token(
        &self,
        service: &str,
        rejected: Option<&str>,
    ) -> Result<String, AdapterError> {
        let (service, cluster) = service.split_once('/').unwrap_or((service, ""));
        let route = match (self.route(service), self.routes.values().next()) {
            (Ok(route), _) => route,
            // Adapters of the first format could give any name, since all had the same credentials.
            (Err(_), Some(route)) if !service.contains('@') => Cow::Borrowed(route),
            (Err(denial), _) => {
                return Err(self.link.deny(Purpose::Auth, "CONNECT", service, &denial));
            }
        };
        let credentials = &self.authenticators.of(&route).0;
        if let Some(token) = rejected {
            credentials.discard(token).await;
        }
        credentials.cluster_token(&self.link, &route, cluster).await
    }

    /// For a request's `service` or `service@region`.
    fn route(&self, service: &str) -> Result<Cow<'_, Route>, Denial> {
        let (name, region) = match service.split_once('@') {
            Some((name, region)) => (name, Some(region)),
            None => (service, None),
        };
        let route = (self.routes.get(name))
            .ok_or_else(|| Denial(format!("the service {name:?} is not declared")))?;
        match region.filter(|region| route.region() != Some(*region)) {
            Some(region) => route.in_region(region).map(Cow::Owned),
            None => Ok(Cow::Borrowed(route)),
        }
    }

    fn vet(
        &self,
        request: &Request,
        purpose: Purpose,
    ) -> Result<(Cow<'_, Route>, Vetted), AdapterError> {
        let vet = || {
            let route = self.route(&request.service)?;
            let vetted = route.vet(request, purpose, self.link.permit.as_ref())?;
            self.link.admit(&vetted.outgoing.url, &self.link.secrets)?;
            Ok((route, vetted))
        };
        vet().map_err(|denial| self.deny(request, purpose, &denial))
    }

    async fn deliver(
        &self,
        route: &Route,
        outgoing: &Outgoing,
        retries: &mut Retries,
    ) -> Result<Reply, Failure> {
        let (authenticator, mut renewed) = (self.authenticators.of(route), false);
        loop {
            if outgoing.purpose != Purpose::Write {
                self.reads.take_turn().await;
            }
            let slot = self.in_flight.acquire().await;
            // Signed only now, so that no queue can outlast a token or a timestamp.
            let mut signed = outgoing.clone();
            let token = (authenticator.sign(&self.link, route, &mut signed))
                .await
                .map_err(Failure::Refused)?;
            let result = self.link.exchange(signed).await;
            drop(slot);

            let rejected = matches!(result, Ok(Reply { status: 401, .. }));
            if let Some(token) = token.filter(|_| rejected && !renewed) {
                authenticator.0.discard(&token).await;
                renewed = authenticator.renews_tokens();
                if renewed {
                    continue;
                }
            }
            if !retries.again(&result).await {
                return result;
            }
        }
    }

    /// What the adapter gets to see. A server may echo credentials, most of all in an error.
    fn response(&self, route: &Route, reply: Reply, returns_secret: bool) -> Response {
        let redactor = self.link.redactor();
        let visible = |name: &String| {
            let value = reply.headers.get(name)?.to_str().ok()?.to_owned();
            Some((name.to_ascii_lowercase(), redactor.redact_data(value)))
        };
        let link = |name: &String| {
            let link = reply.headers.get(name)?.to_str().ok()?;
            let link = self.signed_links.keep(route, link, redactor)?;
            Some((name.to_ascii_lowercase(), link))
        };
        let links = route.service.links.iter().flat_map(|links| &links.headers);
        let is_link = |name: &&String| links.clone().any(|it| it.eq_ignore_ascii_case(name));
        let mut headers: Vec<_> = links.clone().filter_map(link).collect();
        let others = route.service.response_headers.iter();
        headers.extend(others.filter(|name| !is_link(name)).filter_map(visible));
        Response {
            status: reply.status,
            headers,
            body: match reply.status {
                400.. => redactor.redact(&reply.body),
                _ if returns_secret => reply.body,
                _ => redactor.redact_data(reply.body),
            },
        }
    }

    fn redirected(&self, request: &Request, reply: &Reply) -> String {
        let status = reply.status;
        self.printable(&format!(
            "{request} answered {status}, and redirects are not followed"
        ))
    }

    fn printable(&self, text: &str) -> String {
        self.link.redactor().printable(text)
    }
}

fn is_redirect(reply: &Reply) -> bool {
    (300..400).contains(&reply.status)
}
