//! Entra ID's tokens, one for each audience.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use azure_core::credentials::TokenCredential;
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
};
use url::Url;

use super::assertion::Assertion;
use super::cloud::Cloud;
use super::hooks::{Courier, Destination, Ready, Shell};
use crate::adapters::{AdapterError, Surroundings};
use crate::gateway::auth::authenticator::{Credentials, set_bearer};
use crate::gateway::auth::token::{Lease, Source, Tokens};
use crate::gateway::link::Outgoing;
use crate::gateway::{Link, Route};

pub(super) enum Identity {
    Application(Application),
    Managed {
        client_id: Option<String>,
        endpoint: Option<Url>,
        api_version: Option<String>,
    },
    Cli {
        tenant: Option<String>,
        subscription: Option<String>,
    },
}

pub(super) struct Application {
    pub(super) tenant: String,
    pub(super) client_id: String,
    pub(super) proof: Proof,
}

pub(super) enum Proof {
    Secret(String),
    Assertion(Assertion),
}

struct Login {
    identity: Identity,
    cloud: Cloud,
    surroundings: Arc<Surroundings>,
}

/// A login's tokens for one audience.
pub(in crate::gateway::auth) struct Grant {
    login: Arc<Login>,
    scope: String,
}

type Library = azure_core::Result<Arc<dyn TokenCredential>>;

impl Grant {
    /// The library's credential is made anew each time, so that its cache cannot bring back a token
    /// that was rejected.
    pub(in crate::gateway::auth) async fn lease(&self, link: &Link) -> Result<Lease, AdapterError> {
        let (library, courier) = self.login.open(link).await?;
        let granted = match library {
            Ok(library) => library.get_token(&[&self.scope], None).await,
            Err(error) => Err(error),
        };
        let granted = granted.map_err(|error| {
            let said = error.to_string();
            let said = said.split("\nTo troubleshoot").next().unwrap_or_default();
            let ours = courier.and_then(|courier| courier.failure.get().cloned());
            ours.unwrap_or_else(|| AdapterError::Credentials(link.redactor().printable(said)))
        })?;
        let left = granted.expires_on.unix_timestamp() - jiff::Timestamp::now().as_second();
        let lifetime = Duration::from_secs(left.try_into().unwrap_or_default());
        Ok(Lease::lasting(granted.token.secret().to_owned(), lifetime))
    }
}

impl Login {
    async fn open(&self, link: &Link) -> Result<(Library, Option<Arc<Courier>>), AdapterError> {
        match &self.identity {
            Identity::Application(application) => {
                let url = self.cloud.token_url(link, &application.tenant).await?;
                let courier = Courier::new(link, Destination::Login(url.clone()));
                let (tenant, client_id) = (&application.tenant, application.client_id.clone());
                let library = match &application.proof {
                    Proof::Secret(secret) => {
                        let client_options = courier.options();
                        let options = Some(ClientSecretCredentialOptions { client_options });
                        ClientSecretCredential::new(
                            tenant,
                            client_id,
                            secret.clone().into(),
                            options,
                        )
                        .map(erased)
                    }
                    Proof::Assertion(assertion) => {
                        let text = assertion.current(link, &self.surroundings, (&client_id, &url));
                        let (text, client_options) = (Ready(text.await?), courier.options());
                        let options = Some(ClientAssertionCredentialOptions { client_options });
                        ClientAssertionCredential::new(tenant.clone(), client_id, text, options)
                            .map(erased)
                    }
                };
                Ok((library, Some(courier)))
            }
            Identity::Managed {
                client_id,
                endpoint,
                api_version,
            } => {
                let destination = Destination::Machine {
                    endpoint: endpoint.clone(),
                    api_version: api_version.clone(),
                };
                let courier = Courier::new(link, destination);
                let library =
                    ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
                        user_assigned_id: client_id.clone().map(UserAssignedId::ClientId),
                        client_options: courier.options(),
                    }));
                Ok((library.map(erased), Some(courier)))
            }
            Identity::Cli {
                tenant,
                subscription,
            } => {
                // `az` refuses to be given both.
                let library = AzureCliCredential::new(Some(AzureCliCredentialOptions {
                    subscription: subscription.clone(),
                    tenant_id: tenant.clone().filter(|_| subscription.is_none()),
                    executor: Some(Arc::new(Shell(Arc::clone(&self.surroundings)))),
                }));
                Ok((library.map(erased), None))
            }
        }
    }
}

fn erased(credential: Arc<impl TokenCredential + 'static>) -> Arc<dyn TokenCredential> {
    credential
}

pub(in crate::gateway::auth) struct Entra {
    login: Arc<Login>,
    by_scope: Mutex<BTreeMap<String, Arc<Tokens>>>,
}

impl Entra {
    pub(super) fn new(identity: Identity, cloud: Cloud, surroundings: &Surroundings) -> Self {
        let login = Login {
            identity,
            cloud,
            surroundings: Arc::new(surroundings.clone()),
        };
        Self {
            login: Arc::new(login),
            by_scope: Mutex::default(),
        }
    }

    fn tokens(&self, audience: Option<&str>) -> Arc<Tokens> {
        let audience = audience.unwrap_or(self.login.cloud.resource_manager.as_str());
        let scope = format!("{}/.default", audience.trim_end_matches('/'));
        let mut by_scope = self.by_scope();
        let tokens = by_scope.entry(scope.clone()).or_insert_with(|| {
            let login = Arc::clone(&self.login);
            Arc::new(Tokens::new(Source::Azure(Grant { login, scope })))
        });
        Arc::clone(tokens)
    }

    fn by_scope(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Tokens>>> {
        self.by_scope.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Credentials for Entra {
    async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let tokens = self.tokens(route.service.audience.as_deref());
        let token = tokens.current(link).await?;
        set_bearer(outgoing, &token)?;
        Ok(Some(token))
    }

    /// The resource manager's token is never given to a cluster, whose owner could use it.
    async fn cluster_token(
        &self,
        link: &Link,
        route: &Route,
        _: &str,
    ) -> Result<String, AdapterError> {
        let audience = route.service.cluster_audience.as_deref().ok_or_else(|| {
            let name = &route.name;
            AdapterError::Credentials(format!("the service {name} has no `cluster_audience`"))
        })?;
        self.tokens(Some(audience)).current(link).await
    }

    async fn discard(&self, token: &str) {
        let all: Vec<_> = self.by_scope().values().cloned().collect();
        for tokens in all {
            tokens.forget(token).await;
        }
    }

    fn renews_tokens(&self) -> bool {
        true
    }
}
