//! What the library is given in place of its own HTTP client and its own way to run a program.

use std::ffi::OsStr;
use std::process::Output;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use async_trait::async_trait;
use azure_core::cloud::CloudConfiguration;
use azure_core::error::{Error, ErrorKind};
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, ClientMethodOptions, ClientOptions, HttpClient, Request, RetryOptions,
    StatusCode, Transport,
};
use azure_identity::{ClientAssertion, Executor};
use bytes::Bytes;
use url::Url;

use crate::adapters::{AdapterError, Surroundings};
use crate::gateway::auth::authenticator::set_header;
use crate::gateway::auth::command;
use crate::gateway::auth::token::{ask, ask_machine, bodiless};
use crate::gateway::{Link, signed_links};

pub(super) enum Destination {
    /// The library knows no login service that has a path, or that is on loopback without TLS.
    Login(Url),
    /// The machine's own service, with what the user's settings change about it.
    Machine {
        endpoint: Option<Url>,
        api_version: Option<String>,
    },
}

pub(super) struct Courier {
    link: Link,
    destination: Destination,
    /// The library replaces our reasons with its own, which do not say what to grant or mend.
    pub(super) failure: OnceLock<AdapterError>,
}

impl Courier {
    pub(super) fn new(link: &Link, destination: Destination) -> Arc<Self> {
        Arc::new(Self {
            link: link.clone(),
            destination,
            failure: OnceLock::new(),
        })
    }

    pub(super) fn options(self: &Arc<Self>) -> ClientOptions {
        ClientOptions {
            transport: Some(Transport::new(self.clone())),
            retry: RetryOptions::none(),
            // With none, the library would look in the process's own environment.
            cloud: Some(Arc::new(CloudConfiguration::AzurePublic)),
            ..ClientOptions::default()
        }
    }

    fn url(&self, asked: &Url) -> Url {
        let (endpoint, api_version) = match &self.destination {
            Destination::Login(url) => return url.clone(),
            Destination::Machine {
                endpoint,
                api_version,
            } => (endpoint, api_version),
        };
        let mut url = endpoint.as_ref().unwrap_or(asked).clone();
        url.set_query(asked.query());
        if let Some(version) = api_version {
            url = signed_links::without(&["api-version".to_owned()], &url);
            url.query_pairs_mut().append_pair("api-version", version);
        }
        url
    }

    async fn send(&self, request: &Request) -> Result<String, AdapterError> {
        let method = request.method().as_str().parse().unwrap_or_default();
        let mut outgoing = bodiless(method, self.url(request.url()));
        for (name, value) in request.headers().iter() {
            set_header(&mut outgoing, name.as_str(), value.as_str())?;
        }
        outgoing.body = Some(Bytes::from(request.body())).filter(|body| !body.is_empty());
        let answer = match self.destination {
            Destination::Login(_) => ask(&self.link, &outgoing).await?,
            Destination::Machine { .. } => ask_machine(&self.link, &outgoing).await?,
        };
        let json: serde_json::Value = answer.parse(&self.link)?;
        (self.link.redactor()).learn(json["access_token"].as_str().unwrap_or_default());
        Ok(json.to_string())
    }
}

#[async_trait]
impl HttpClient for Courier {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let body = self.send(request).await.map_err(|error| {
            let why = self.failure.get_or_init(|| error).to_string();
            Error::with_message(ErrorKind::Credential, why)
        })?;
        Ok(AsyncRawResponse::from_bytes(
            StatusCode::Ok,
            Headers::new(),
            body,
        ))
    }
}

/// An assertion that is at hand already.
pub(super) struct Ready(pub(super) String);

#[async_trait]
impl ClientAssertion for Ready {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.clone())
    }
}

/// Runs the shell that runs `az`.
pub(super) struct Shell(pub(super) Arc<Surroundings>);

#[async_trait]
impl Executor for Shell {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        command::run(&self.0, "az", program, arguments).await
    }
}

/// The library wants them to be printable, and they hold secrets.
macro_rules! opaque {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque!(Courier, Ready, Shell);
