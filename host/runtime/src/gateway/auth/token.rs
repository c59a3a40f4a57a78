//! Bearer tokens: getting one, keeping it, and renewing it in time.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::future::BoxFuture;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use url::{Position, Url, form_urlencoded};

use super::authenticator::{Credentials, set_bearer};
use super::{azure, google};
use crate::adapters::AdapterError;
use crate::gateway::link::{Failure, Outgoing, Reply};
use crate::gateway::recorded::Visible;
use crate::gateway::retry::Retries;
use crate::gateway::{Link, Purpose, Route};

/// A token is renewed this long before it expires, or halfway if it is short-lived.
const RENEWAL_MARGIN: Duration = Duration::from_secs(240);
/// For a token endpoint that does not say.
const ASSUMED_LIFETIME_SECONDS: u32 = 3600;

pub(super) enum Source {
    /// Cannot be renewed.
    Fixed(String),
    /// An OAuth 2 token endpoint, and the form that it takes.
    Form {
        url: Url,
        fields: Vec<(&'static str, String)>,
    },
    Google(Box<google::Exchange>),
    Azure(azure::Grant),
}

pub(super) enum Lease {
    /// Goes by the wall clock, which keeps running while a laptop sleeps.
    Until { token: String, renew_at: SystemTime },
    /// The library renews it.
    Google(google::Library),
}

pub(super) fn renewal_time(lifetime: Duration) -> SystemTime {
    SystemTime::now() + (lifetime - RENEWAL_MARGIN.min(lifetime / 2))
}

impl Lease {
    pub(super) fn lasting(token: String, lifetime: Duration) -> Self {
        let renew_at = renewal_time(lifetime);
        Self::Until { token, renew_at }
    }

    fn is_due(&self) -> bool {
        matches!(self, Self::Until { renew_at, .. } if *renew_at <= SystemTime::now())
    }
}

pub(super) struct Tokens {
    source: Source,
    /// Locked during a renewal, so that many requests cause one.
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    lease: Option<Lease>,
    last_token: String,
}

impl Tokens {
    pub(super) fn new(source: Source) -> Self {
        Self {
            source,
            held: Mutex::default(),
        }
    }

    /// Boxed because a token may be bought with another.
    pub(super) fn current<'a>(
        &'a self,
        link: &'a Link,
    ) -> BoxFuture<'a, Result<String, AdapterError>> {
        Box::pin(async move {
            let mut held = self.held.lock().await;
            let lease = match (held.lease.take(), &self.source) {
                (_, Source::Fixed(token)) => return Ok(token.clone()),
                (Some(lease), _) if !lease.is_due() => lease,
                (_, Source::Form { url, fields }) => redeem(link, &form(url, fields)).await?,
                (_, Source::Google(exchange)) => exchange.lease(link).await?,
                (_, Source::Azure(grant)) => grant.lease(link).await?,
            };
            let token = match &lease {
                Lease::Until { token, .. } => token.clone(),
                Lease::Google(library) => library.token(link).await?,
            };
            if token != held.last_token {
                link.redactor().learn(&token);
                held.last_token.clone_from(&token);
            }
            held.lease = Some(lease);
            Ok(token)
        })
    }

    /// Forgets `token` unless it has been replaced already. False if no other can be had.
    pub(super) async fn forget(&self, token: &str) -> bool {
        let mut held = self.held.lock().await;
        if held.last_token == token {
            held.lease = None;
        }
        self.renews_tokens()
    }
}

#[async_trait]
impl Credentials for Tokens {
    async fn sign(
        &self,
        link: &Link,
        _: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let token = self.current(link).await?;
        set_bearer(outgoing, &token)?;
        Ok(Some(token))
    }

    async fn cluster_token(&self, link: &Link, _: &Route, _: &str) -> Result<String, AdapterError> {
        self.current(link).await
    }

    async fn discard(&self, token: &str) {
        self.forget(token).await;
    }

    fn renews_tokens(&self) -> bool {
        !matches!(self.source, Source::Fixed(_))
    }
}

pub(super) fn form(url: &Url, fields: &[(&'static str, String)]) -> Outgoing {
    let body = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish();
    post(url, "application/x-www-form-urlencoded", body)
}

/// Sends a request to an OAuth 2 token endpoint.
pub(super) async fn redeem(link: &Link, request: &Outgoing) -> Result<Lease, AdapterError> {
    #[derive(Deserialize)]
    struct Granted {
        access_token: String,
        expires_in: Option<u32>,
    }

    let granted: Granted = ask(link, request).await?.parse(link)?;
    let seconds = granted.expires_in.unwrap_or(ASSUMED_LIFETIME_SECONDS);
    let lifetime = Duration::from_secs(seconds.into());
    Ok(Lease::lasting(granted.access_token, lifetime))
}

pub(super) fn post(url: &Url, content_type: &'static str, body: String) -> Outgoing {
    Outgoing {
        headers: HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]),
        body: Some(body.into()),
        ..bodiless(Method::POST, url.clone())
    }
}

pub(super) fn bodiless(method: Method, url: Url) -> Outgoing {
    Outgoing {
        purpose: Purpose::Auth,
        method,
        url,
        headers: HeaderMap::new(),
        body: None,
        visible: Visible::default(),
    }
}

/// What an auth endpoint said.
pub(super) struct Answer {
    endpoint: String,
    pub(super) reply: Reply,
}

pub(super) async fn ask(link: &Link, request: &Outgoing) -> Result<Answer, AdapterError> {
    insist(request, |request| link.exchange(request)).await
}

/// The same, of the service that gives a machine its own credentials.
pub(super) async fn ask_machine(link: &Link, request: &Outgoing) -> Result<Answer, AdapterError> {
    insist(request, |request| link.exchange_with_machine(request)).await
}

async fn insist<Sending: Future<Output = Result<Reply, Failure>>>(
    request: &Outgoing,
    send: impl Fn(Outgoing) -> Sending,
) -> Result<Answer, AdapterError> {
    let mut retries = Retries::new(Purpose::Auth);
    loop {
        let result = send(request.clone()).await;
        if !retries.again(&result).await {
            return Ok(Answer {
                endpoint: request.url[..Position::AfterPath].to_owned(),
                reply: result?,
            });
        }
    }
}

impl Answer {
    /// A successful reply is never quoted, since it may hold a token that we failed to find.
    pub(super) fn parse<T: DeserializeOwned>(self, link: &Link) -> Result<T, AdapterError> {
        let (endpoint, Reply { status, body, .. }) = (self.endpoint, self.reply);
        let problem = match status {
            200..300 => match serde_json::from_str(&body) {
                Ok(parsed) => return Ok(parsed),
                Err(_) => format!("{endpoint} gave a reply that cannot be understood"),
            },
            _ => format!("{endpoint} answered {status}: {body}"),
        };
        let problem = link.redactor().printable(&problem);
        Err(AdapterError::Credentials(problem))
    }
}
