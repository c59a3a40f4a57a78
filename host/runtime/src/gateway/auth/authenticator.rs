//! Adds credentials to a request, whatever their scheme.

use std::collections::BTreeMap;

use async_trait::async_trait;
use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};

use crate::adapters::AdapterError;
use crate::gateway::link::{Failure, Outgoing};
use crate::gateway::{Link, Route, recorded};

/// What each scheme implements.
#[async_trait]
pub(in crate::gateway) trait Credentials: Send + Sync {
    /// Returns the token that it used, if that is one to [`discard`](Self::discard) after a 401.
    async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError>;

    /// A bearer token for the API server of the cluster that has this name.
    async fn cluster_token(
        &self,
        _link: &Link,
        _route: &Route,
        _cluster: &str,
    ) -> Result<String, AdapterError> {
        Err(AdapterError::Credentials(
            "these credentials give no bearer token".to_owned(),
        ))
    }

    /// Forgets a token that a server rejected, unless it has been replaced already.
    async fn discard(&self, _token: &str) {}

    /// Whether another token can be had after that.
    fn renews_tokens(&self) -> bool {
        false
    }
}

/// Those of one provider configuration.
pub(crate) struct Authenticators {
    pub(super) usual: Authenticator,
    /// For the services that have their own `auth`, by name.
    pub(super) own: BTreeMap<String, Authenticator>,
}

impl Authenticators {
    pub(crate) fn replayed(renews_tokens: bool) -> Self {
        Self {
            usual: Authenticator(Box::new(super::fixed::Replayed { renews_tokens })),
            own: BTreeMap::new(),
        }
    }

    pub(crate) fn renew_tokens(&self) -> bool {
        self.usual.renews_tokens() || self.own.values().any(Authenticator::renews_tokens)
    }

    pub(in crate::gateway) fn of(&self, route: &Route) -> &Authenticator {
        self.own.get(&route.name).unwrap_or(&self.usual)
    }
}

pub(in crate::gateway) struct Authenticator(pub(in crate::gateway) Box<dyn Credentials>);

impl Authenticator {
    pub(in crate::gateway) fn renews_tokens(&self) -> bool {
        self.0.renews_tokens()
    }

    pub(in crate::gateway) async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let signed = self.0.sign(link, route, outgoing).await;
        // A replay asks for no token, so it meets this failure at the request that needed one.
        if let (Some(recorder), Err(error)) = (link.network.traffic.recorder(), &signed) {
            recorded::note(
                recorder,
                link,
                outgoing,
                Err(&Failure::Refused(error.clone())),
            );
        }
        signed
    }
}

pub(super) fn set_bearer(outgoing: &mut Outgoing, token: &str) -> Result<(), AdapterError> {
    set_header(outgoing, AUTHORIZATION.as_str(), &format!("Bearer {token}"))
}

pub(super) fn set_header(
    outgoing: &mut Outgoing,
    name: &str,
    value: &str,
) -> Result<(), AdapterError> {
    let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
    else {
        return Err(AdapterError::Credentials(format!(
            "the credential for the {name} header holds a line break or a control character"
        )));
    };
    value.set_sensitive(true);
    outgoing.headers.insert(header, value);
    Ok(())
}
