//! Requests to one API server: admitted, audited, retried and paged.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use kube::api::{GetParams, ListParams, ObjectList, Patch, PatchParams, PostParams};
use kube::core::{Resource, Status};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::Error;
use super::access::Access;
use crate::adapters::{ClusterAccess, Provider};
use crate::gateway::{Purpose, backoff, causes};
use crate::recording::{Player, kubernetes as recorded};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const RETRIES: u32 = 3;
/// No retry starts later, so an address that drops packets is reported soon.
const RETRY_WINDOW: Duration = Duration::from_secs(15);
const PAGE_SIZE: u32 = 250;
/// More than the 150,000 pods that Kubernetes supports.
const MOST_PAGES: usize = 1000;
const MAX_REPLY_BYTES: usize = 64 << 20;
/// Requests that a caller has in flight at once.
pub(super) const AT_ONCE: usize = 8;

type Built = Result<Request<Vec<u8>>, kube::core::request::Error>;

pub(super) trait Kind: Resource<DynamicType = ()> + DeserializeOwned + Clone {}

impl<K: Resource<DynamicType = ()> + DeserializeOwned + Clone> Kind for K {}

enum Transport {
    Live(kube::Client),
    Replayed(Arc<Player>),
}

pub(super) struct Client {
    transport: Transport,
    provider: Provider,
    server: String,
    /// The service whose credentials give its token, unless a kubeconfig has its own.
    token_service: Option<String>,
    /// Not given to the run's redactor, which would mask them in the vendor's next kubeconfig too.
    secrets: Vec<String>,
}

impl Client {
    pub(super) async fn connect(
        provider: &Provider,
        offered: &ClusterAccess,
        users_own: Option<&Path>,
    ) -> Result<Self, Error> {
        let token_service = match (users_own, offered) {
            (None, ClusterAccess::Server { service, .. }) => Some(service.clone()),
            _ => None,
        };
        if let Some(player) = provider.traffic().player() {
            let server = recorded::server(player, offered, users_own.is_some());
            let server = server.ok_or_else(|| Error::Kubeconfig {
                origin: "the recording".to_owned(),
                why: "it names no API server".to_owned(),
            })?;
            return Ok(Self {
                transport: Transport::Replayed(Arc::clone(player)),
                provider: provider.clone(),
                server,
                token_service,
                secrets: Vec::new(),
            });
        }
        let mut access = Access::new(provider, offered, users_own)?;
        let server = access.config.cluster_url.to_string();
        provider.may_reach(&server).await?;
        if let Some(recorder) = provider.traffic().recorder() {
            recorder.note_credentials(access.secrets());
            users_own.inspect(|_| recorder.note_own_api_server(&server));
        }
        access.config.connect_timeout = Some(CONNECT_TIMEOUT);
        access.config.default_retry = false;
        Ok(Self {
            secrets: access.secrets(),
            transport: access
                .config
                .try_into()
                .map(Transport::Live)
                .map_err(|error| Error::Kubeconfig {
                    origin: access.origin,
                    why: provider.printable(&explain(&error)),
                })?,
            provider: provider.clone(),
            server: server.trim_end_matches('/').to_owned(),
            token_service,
        })
    }

    /// Across all namespaces if none is given.
    pub(super) async fn list<K: Kind>(
        &self,
        namespace: Option<&str>,
        filter: ListParams,
    ) -> Result<Vec<K>, Error> {
        let (mut filter, mut all) = (filter.limit(PAGE_SIZE), Vec::new());
        for _ in 0..MOST_PAGES {
            let page: ObjectList<K> = self.read(collection::<K>(namespace).list(&filter)).await?;
            all.extend(page.items);
            filter.continue_token = page.metadata.continue_.filter(|next| !next.is_empty());
            if filter.continue_token.is_none() {
                return Ok(all);
            }
        }
        Err(self.malformed(format_args!("its {} never end", K::plural(&()))))
    }

    pub(super) async fn get<K: Kind>(
        &self,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<K>, Error> {
        let request = collection::<K>(namespace).get(name, &GetParams::default());
        unless_gone(self.read(request).await)
    }

    /// An object that has gone needs no patch.
    pub(super) async fn patch<K: Kind>(
        &self,
        name: &str,
        patch: &serde_json::Value,
    ) -> Result<(), Error> {
        let request =
            collection::<K>(None).patch(name, &PatchParams::default(), &Patch::Merge(patch));
        unless_gone(self.send(request).await).map(drop)
    }

    pub(super) async fn post<K: Kind>(
        &self,
        namespace: Option<&str>,
        name: &str,
        subresource: &str,
        body: &serde_json::Value,
    ) -> Result<(), Error> {
        let (collection, body) = (collection::<K>(namespace), body.to_string().into_bytes());
        let request =
            collection.create_subresource(subresource, name, &PostParams::default(), body);
        self.send(request).await.map(drop)
    }

    /// The server's text, made safe to print.
    pub(super) fn printable(&self, text: impl Display) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "[redacted]");
        (self.provider).printable(&self.secrets.iter().fold(text.to_string(), hide))
    }

    pub(super) fn malformed(&self, why: impl Display) -> Error {
        Error::Malformed(self.printable(why))
    }

    async fn read<T: DeserializeOwned>(&self, request: Built) -> Result<T, Error> {
        serde_json::from_slice(&self.send(request).await?).map_err(|error| self.malformed(error))
    }

    /// Every request made here is safe to repeat.
    async fn send(&self, request: Built) -> Result<bytes::Bytes, Error> {
        let mut request = request.map_err(|error| self.malformed(error))?;
        let (since, mut retries, mut rejected) = (Instant::now(), 0, None);
        loop {
            self.provider.may_reach(&self.server).await?;
            let token = self.authorize(&mut request, rejected.as_deref()).await?;
            match self.exchange(request.clone()).await {
                Err(error)
                    if error.status() == Some(401) && token.is_some() && rejected.is_none() =>
                {
                    rejected = token;
                }
                Err(error)
                    if deserves_retry(&error)
                        && retries < RETRIES
                        && since.elapsed() < RETRY_WINDOW =>
                {
                    sleep(backoff(retries)).await;
                    retries += 1;
                }
                outcome => return outcome,
            }
        }
    }

    /// Returns the account's token, if the request now carries it.
    async fn authorize(
        &self,
        request: &mut Request<Vec<u8>>,
        rejected: Option<&str>,
    ) -> Result<Option<String>, Error> {
        let Some(service) = &self.token_service else {
            return Ok(None);
        };
        let token = self
            .provider
            .bearer_token(&self.server, service, rejected)
            .await?;
        let mut header = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| self.malformed("the account's token does not fit in a header"))?;
        header.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, header);
        Ok(Some(token))
    }

    async fn receive(
        &self,
        client: &kube::Client,
        purpose: Purpose,
        request: Request<Vec<u8>>,
    ) -> Result<(StatusCode, bytes::Bytes), String> {
        let receiving = async {
            let sent = client.send(request.clone().map(Into::into)).await;
            let (head, body) = sent.map_err(|error| explain(&error))?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
            Ok((
                head.status,
                body.map_err(|error| causes(&*error))?.to_bytes(),
            ))
        };
        let reply = (timeout(REQUEST_TIMEOUT, receiving).await)
            .unwrap_or_else(|_| Err("no answer in time".to_owned()))
            .map_err(|why| self.printable(why));
        if let Some(recorder) = self.provider.traffic().recorder() {
            recorded::note(recorder, purpose, &self.server, &request, &reply);
        }
        reply
    }

    async fn exchange(&self, request: Request<Vec<u8>>) -> Result<bytes::Bytes, Error> {
        let method = request.method().clone();
        let url = format!("{}{}", self.server, request.uri().path());
        let purpose = match method {
            Method::GET => Purpose::Read,
            _ => Purpose::Write,
        };
        let reply = match &self.transport {
            Transport::Live(client) => self.receive(client, purpose, request).await,
            Transport::Replayed(player) => {
                recorded::answer(player, purpose, &self.server, &request)?
            }
        };
        let ending = reply.as_ref().map(|(status, _)| status.as_u16());
        (self.provider).audit(
            purpose,
            method.as_str(),
            &url,
            ending.map_err(String::as_str),
        );

        let request = self.printable(format_args!("{method} {url}"));
        match reply {
            Ok((status, body)) if status.is_success() => Ok(body),
            Ok((status, body)) => {
                let said: Status = serde_json::from_slice(&body).unwrap_or_default();
                let cause = said.details.and_then(|it| it.causes.into_iter().next());
                let message = (cause.iter().map(|cause| &*cause.message))
                    .chain([&*said.message])
                    .chain(status.canonical_reason())
                    .find(|message| !message.is_empty());
                Err(Error::Refused {
                    request,
                    status: status.as_u16(),
                    message: self.printable(message.unwrap_or_default()),
                    cause: cause.map(|cause| cause.reason),
                })
            }
            Err(why) => Err(Error::Unreachable { request, why }),
        }
    }
}

fn collection<K: Kind>(namespace: Option<&str>) -> kube::core::Request {
    kube::core::Request::new(K::url_path(&(), namespace))
}

/// A refusal with a stated cause, such as a budget, is an answer.
fn deserves_retry(error: &Error) -> bool {
    trueup_engine::retry::is_passing_in_kubernetes(&error.trouble())
        && !matches!(error, Error::Refused { cause: Some(_), .. })
}

fn unless_gone<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if error.status() == Some(404) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn explain(error: &kube::Error) -> String {
    match error {
        // The library's message quotes the command's environment and output.
        kube::Error::Auth(_) => {
            "its credential command or token file failed; `kubectl version` shows why".to_owned()
        }
        kube::Error::Service(cause) => causes(&**cause),
        other => other.to_string(),
    }
}
