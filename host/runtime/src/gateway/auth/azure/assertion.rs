//! The JWTs that an application can give in place of a secret.

use std::path::PathBuf;

use http::Method;
use serde::Deserialize;
use url::Url;

use super::certificate::Certificate;
use crate::adapters::{AdapterError, Surroundings};
use crate::gateway::Link;
use crate::gateway::auth::authenticator::{set_bearer, set_header};
use crate::gateway::auth::token::{ask, bodiless};

const EXCHANGE_AUDIENCE: &str = "api://AzureADTokenExchange";
const PIPELINES_API_VERSION: &str = "7.1";

/// Each is fetched or made anew for every token, since it lasts only minutes.
pub(super) enum Assertion {
    Certificate(Box<Certificate>),
    Text(String),
    File(PathBuf),
    /// From GitHub Actions, or with a service connection from Azure Pipelines.
    Job {
        url: Url,
        token: String,
        connection: Option<String>,
    },
}

impl Assertion {
    pub(super) async fn current(
        &self,
        link: &Link,
        surroundings: &Surroundings,
        (client_id, token_url): (&str, &Url),
    ) -> Result<String, AdapterError> {
        let assertion = match self {
            Self::Certificate(certificate) => certificate.assertion(client_id, token_url),
            Self::Text(text) => Ok(text.clone()),
            Self::File(file) => surroundings.read_credential(file),
            Self::Job {
                url,
                token,
                connection,
            } => Ok(of_job(link, url.clone(), token, connection.as_deref()).await?),
        };
        let assertion = assertion.map_err(AdapterError::Credentials)?;
        link.redactor().learn(&assertion);
        Ok(assertion.trim().to_owned())
    }
}

async fn of_job(
    link: &Link,
    mut url: Url,
    token: &str,
    connection: Option<&str>,
) -> Result<String, AdapterError> {
    #[derive(Deserialize)]
    struct Issued {
        #[serde(alias = "oidcToken")]
        value: String,
    }

    let (method, parameters) = match connection {
        None => (Method::GET, vec![("audience", EXCHANGE_AUDIENCE)]),
        Some(connection) => {
            let version = ("api-version", PIPELINES_API_VERSION);
            (
                Method::POST,
                vec![version, ("serviceConnectionId", connection)],
            )
        }
    };
    for (name, value) in parameters {
        if !url.query_pairs().any(|(given, _)| given == name) {
            url.query_pairs_mut().append_pair(name, value);
        }
    }
    let mut request = bodiless(method, url);
    set_bearer(&mut request, token)?;
    if connection.is_some() {
        // Azure Pipelines would otherwise answer a bad token with a login page.
        set_header(&mut request, "x-tfs-fedauthredirect", "Suppress")?;
        set_header(&mut request, "content-type", "application/json")?;
        set_header(&mut request, "content-length", "0")?;
    }
    let issued: Issued = ask(link, &request).await?.parse(link)?;
    Ok(issued.value)
}
