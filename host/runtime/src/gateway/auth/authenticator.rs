//! Adds credentials to a request.

use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};

use super::ovh::OvhSigner;
use super::token::Tokens;
use crate::adapters::AdapterError;
use crate::gateway::link::{Failure, Outgoing};
use crate::gateway::{Link, Route, recorded};

const REPLAYED_TOKEN: &str = "replayed-token";

pub(crate) struct Authenticator(pub(super) Method);

pub(super) enum Method {
    Anonymous,
    Header {
        name: String,
        value: String,
    },
    Bearer(Tokens),
    Ovh(OvhSigner),
    /// A replay has no credentials, and only has to repeat a request where the recorded run did.
    Replayed {
        renews_tokens: bool,
    },
}

impl Authenticator {
    pub(crate) fn replayed(renews_tokens: bool) -> Self {
        Self(Method::Replayed { renews_tokens })
    }

    pub(crate) fn renews_tokens(&self) -> bool {
        match &self.0 {
            Method::Bearer(tokens) => tokens.are_renewable(),
            Method::Replayed { renews_tokens } => *renews_tokens,
            _ => false,
        }
    }

    /// Returns the bearer token that it used, if any.
    pub(in crate::gateway) async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let signed = self.add_credentials(link, route, outgoing).await;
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

    async fn add_credentials(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        match &self.0 {
            Method::Anonymous => {}
            Method::Replayed { .. } => return Ok(Some(REPLAYED_TOKEN.to_owned())),
            Method::Header { name, value } => set_header(outgoing, name, value)?,
            Method::Ovh(signer) => signer.sign(link, route, outgoing).await?,
            Method::Bearer(tokens) => {
                let token = tokens.current(link).await?;
                set_bearer(outgoing, &token)?;
                return Ok(Some(token));
            }
        }
        Ok(None)
    }

    pub(crate) async fn bearer_token(&self, link: &Link) -> Result<String, AdapterError> {
        match &self.0 {
            Method::Bearer(tokens) => tokens.current(link).await,
            Method::Replayed { .. } => Ok(REPLAYED_TOKEN.to_owned()),
            _ => Err(AdapterError::Credentials(
                "these credentials give no bearer token".to_owned(),
            )),
        }
    }

    /// Forgets a token that a server rejected. False if no other can be had.
    pub(crate) async fn discard(&self, token: &str) -> bool {
        match &self.0 {
            Method::Bearer(tokens) => tokens.discard(token).await,
            _ => self.renews_tokens(),
        }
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
