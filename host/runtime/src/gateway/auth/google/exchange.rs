//! Turns Google credentials into an access token.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::OAUTH_URL;
use super::library::{self, Kind, Library};
use crate::adapters::AdapterError;
use crate::gateway::Link;
use crate::gateway::auth::authenticator::{set_bearer, set_header};
use crate::gateway::auth::token::{Lease, Tokens, ask, form, post, redeem};

const LIFETIME_SECONDS: i64 = 3600;
/// Google refuses an assertion from its future.
const CLOCK_SKEW_SECONDS: i64 = 10;

pub(in crate::gateway::auth) enum Exchange {
    /// The library alone would use the signed assertion itself as the token. Google's APIs take
    /// that, but a cluster's API server wants a real access token.
    Key {
        key: Json,
        url: Url,
        scopes: Vec<String>,
    },
    /// The library can neither start from a bare token nor take another endpoint.
    Impersonation {
        base: Box<Tokens>,
        url: Url,
        delegates: Vec<String>,
        scopes: Vec<String>,
    },
    /// A login through workforce identity federation, which the library does not know.
    Workforce {
        url: Url,
        /// The client's id and secret, joined by a colon.
        client: String,
        refresh_token: String,
    },
    Library {
        kind: Kind,
        scopes: Vec<String>,
    },
}

impl Exchange {
    pub(in crate::gateway::auth) async fn lease(&self, link: &Link) -> Result<Lease, AdapterError> {
        match self {
            Self::Key { key, url, scopes } => {
                let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer".to_owned();
                let assertion = assertion(link, key, scopes).await?;
                let fields = [("grant_type", grant), ("assertion", assertion)];
                redeem(link, &form(url, &fields)).await
            }
            Self::Impersonation {
                base,
                url,
                delegates,
                scopes,
            } => {
                let lifetime = format!("{LIFETIME_SECONDS}s");
                let body = json!({"scope": scopes, "delegates": delegates, "lifetime": lifetime});
                impersonate(link, base, url, &body).await
            }
            Self::Workforce {
                url,
                client,
                refresh_token,
            } => {
                let fields = [
                    ("grant_type", "refresh_token".to_owned()),
                    ("refresh_token", refresh_token.clone()),
                ];
                let client = BASE64_STANDARD.encode(client);
                link.redactor().learn(&client);
                let mut request = form(url, &fields);
                set_header(
                    &mut request,
                    AUTHORIZATION.as_str(),
                    &format!("Basic {client}"),
                )?;
                redeem(link, &request).await
            }
            Self::Library { kind, scopes } => Library::open(link, kind, scopes).map(Lease::Google),
        }
    }
}

async fn assertion(link: &Link, key: &Json, scopes: &[String]) -> Result<String, AdapterError> {
    let issued = Timestamp::now().as_second() - CLOCK_SKEW_SECONDS;
    let header = json!({"alg": "RS256", "typ": "JWT", "kid": key["private_key_id"]});
    let claims = json!({
        "iss": key["client_email"],
        "scope": scopes.join(" "),
        "aud": OAUTH_URL,
        "iat": issued,
        "exp": issued + LIFETIME_SECONDS,
    });
    let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let content = parts.join(".");
    let signature = BASE64_URL_SAFE_NO_PAD.encode(library::sign(link, key, &content).await?);
    link.redactor().learn(&signature);
    Ok(format!("{content}.{signature}"))
}

async fn impersonate(
    link: &Link,
    base: &Tokens,
    url: &Url,
    body: &Json,
) -> Result<Lease, AdapterError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Granted {
        access_token: String,
        expire_time: String,
    }

    let mut request = post(url, "application/json", body.to_string());
    let token = base.current(link).await?;
    set_bearer(&mut request, &token)?;
    let mut answer = ask(link, &request).await?;
    if answer.reply.status == 401 && base.forget(&token).await {
        set_bearer(&mut request, &base.current(link).await?)?;
        answer = ask(link, &request).await?;
    }
    let granted: Granted = answer.parse(link)?;
    let expiry: Timestamp = granted.expire_time.parse().map_err(|_| {
        AdapterError::Credentials("the impersonated token has no valid expiry time".to_owned())
    })?;
    let lifetime = Duration::try_from(expiry.duration_since(Timestamp::now())).unwrap_or_default();
    Ok(Lease::lasting(granted.access_token, lifetime))
}
