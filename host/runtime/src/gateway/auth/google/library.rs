//! What Google's own auth library does for us. It has its own HTTP client, so the URLs that it is
//! about to use are checked beforehand.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use google_cloud_auth::credentials::subject_token::{self, SubjectToken, SubjectTokenProvider};
use google_cloud_auth::credentials::{
    CacheableResource, Credentials, external_account, mds, service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use http::Extensions;
use http::header::AUTHORIZATION;
use serde_json::Value as Json;
use tokio::sync::OnceCell;
use url::Url;

use crate::adapters::AdapterError;
use crate::gateway::link::{causes, chain};
use crate::gateway::{Link, Purpose};

const TIMEOUT: Duration = Duration::from_secs(60);

pub(in crate::gateway::auth) enum Kind {
    /// From `gcloud auth application-default login`.
    User { json: Json, url: Url },
    /// Workload identity federation, from a credential file.
    Federated { json: Json, urls: Vec<Url> },
    /// Workload identity federation, from a token in the provider block.
    IdentityToken {
        url: Url,
        audience: String,
        token: String,
    },
    /// The server's URL. Only the host talks to it, so the address rules do not apply.
    Metadata(String),
}

pub(in crate::gateway::auth) struct Library {
    credentials: Credentials,
    /// The method and URL of each request behind a token.
    requests: Vec<(&'static str, String)>,
    audited: OnceCell<()>,
}

impl Library {
    pub(super) fn open(link: &Link, kind: &Kind, scopes: &[String]) -> Result<Self, AdapterError> {
        let mut requests = Vec::new();
        let mut admit = |url: &Url| {
            requests.push(("POST", url.to_string()));
            link.admit(url, &link.secrets)
                .map_err(|denial| link.deny(Purpose::Auth, "POST", url.as_str(), &denial))
        };
        let credentials = match kind {
            Kind::User { json, url } => {
                admit(url)?;
                user_account::Builder::new(json.clone()).build()
            }
            Kind::Federated { json, urls } => {
                urls.iter().try_for_each(admit)?;
                let builder = external_account::Builder::new(json.clone());
                builder.with_scopes(scopes).build()
            }
            Kind::IdentityToken {
                url,
                audience,
                token,
            } => {
                admit(url)?;
                external_account::ProgrammaticBuilder::new(Arc::new(IdentityToken(token.clone())))
                    .with_audience(audience)
                    .with_subject_token_type("urn:ietf:params:oauth:token-type:jwt")
                    .with_token_url(url.as_str())
                    .build()
            }
            Kind::Metadata(url) => {
                requests.push(("GET", url.clone()));
                let builder = mds::Builder::default().with_endpoint(url);
                builder.with_scopes(scopes).build()
            }
        };
        Ok(Self {
            credentials: credentials.map_err(|error| failure(link, &error))?,
            requests,
            audited: OnceCell::new(),
        })
    }

    pub(in crate::gateway::auth) async fn token(
        &self,
        link: &Link,
    ) -> Result<String, AdapterError> {
        let token = self.fetch(link).await;
        if self.audited.set(()).is_ok() {
            let why = token.as_ref().err().map(ToString::to_string);
            for (method, url) in &self.requests {
                link.audit(
                    Purpose::Auth,
                    method,
                    url,
                    why.as_deref().map_or(Ok(200), Err),
                );
            }
        }
        token
    }

    async fn fetch(&self, link: &Link) -> Result<String, AdapterError> {
        let headers = tokio::time::timeout(TIMEOUT, self.credentials.headers(Extensions::new()))
            .await
            .map_err(|error| failure(link, &error))?
            .map_err(|error| failure(link, &error))?;
        let header = match &headers {
            CacheableResource::New { data, .. } => data.get(AUTHORIZATION),
            CacheableResource::NotModified => None,
        };
        let token = header.and_then(|header| header.to_str().ok()?.split_once(' '));
        (token.map(|(_, token)| token.to_owned()))
            .ok_or_else(|| AdapterError::Credentials("Google gave no token".to_owned()))
    }
}

/// RS256, with a service account's key.
pub(super) async fn sign(link: &Link, key: &Json, content: &str) -> Result<Bytes, AdapterError> {
    let signer = service_account::Builder::new(key.clone()).build_signer();
    let signer = signer.map_err(|error| failure(link, &error))?;
    (signer.sign(content.to_owned()).await).map_err(|error| failure(link, &error))
}

/// The library wraps its errors in layers that each repeat the one beneath.
fn failure(link: &Link, error: &(dyn Error + 'static)) -> AdapterError {
    let layers = chain(error).filter(|layer| layer.is::<CredentialsError>());
    let error = layers.last().unwrap_or(error);
    AdapterError::Credentials(link.redactor().printable(&causes(error)))
}

struct IdentityToken(String);

impl std::fmt::Debug for IdentityToken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IdentityToken").finish_non_exhaustive()
    }
}

impl SubjectTokenProvider for IdentityToken {
    type Error = CredentialsError;

    async fn subject_token(&self) -> Result<SubjectToken, Self::Error> {
        Ok(subject_token::Builder::new(&self.0).build())
    }
}
