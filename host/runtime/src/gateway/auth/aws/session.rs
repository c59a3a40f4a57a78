//! The keys in use: getting them, holding them to the allowed accounts, and renewing them in time.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use jiff::Timestamp;
use reqsign_aws_v4::Credential;
use tokio::sync::Mutex;

use super::discovery::{Chain, IdentityToken, Source};
use super::hooks::Hooks;
use super::{Sts, signature};
use crate::adapters::{AdapterError, Settings, Surroundings};
use crate::gateway::auth::authenticator::Credentials;
use crate::gateway::auth::token::renewal_time;
use crate::gateway::link::Outgoing;
use crate::gateway::{Link, Route};

/// The redactor learns every cluster token, so those made within this time are the same.
const TOKEN_STEP_SECONDS: i64 = 10;

pub(in crate::gateway::auth) struct Session {
    chain: Chain,
    sts: Sts,
    allowed_accounts: Vec<String>,
    forbidden_accounts: Vec<String>,
    surroundings: Arc<Surroundings>,
    /// With the time to renew them. Locked during a renewal, so that many requests cause one.
    held: Mutex<Option<(Credential, Option<SystemTime>)>>,
}

impl Session {
    pub(in crate::gateway::auth) fn new(
        chain: Chain,
        sts: Sts,
        settings: &Settings,
        surroundings: &Surroundings,
    ) -> Self {
        let accounts = |name| match surroundings.simulated {
            true => Vec::new(),
            false => settings.texts(name),
        };
        Self {
            chain,
            sts,
            allowed_accounts: accounts("allowed_account_ids"),
            forbidden_accounts: accounts("forbidden_account_ids"),
            surroundings: Arc::new(surroundings.clone()),
            held: Mutex::default(),
        }
    }

    pub(in crate::gateway::auth) async fn keys(
        &self,
        link: &Link,
    ) -> Result<Credential, AdapterError> {
        let mut held = self.held.lock().await;
        if let Some((keys, renew_at)) = &*held
            && renew_at.is_none_or(|time| time > SystemTime::now())
        {
            return Ok(keys.clone());
        }
        let mut keys = learnt(link, self.first_keys(link).await?);
        for role in &self.chain.roles {
            keys = learnt(link, self.sts.assume(link, role, &keys).await?);
        }
        self.check_account(link, &keys).await?;
        // The library would refuse to sign with keys that are about to expire, and the server may not.
        let lifetime = (keys.expires_in.take())
            .map(|end| end.as_system_time().duration_since(SystemTime::now()));
        let renew_at = lifetime.map(|lifetime| renewal_time(lifetime.unwrap_or_default()));
        *held = Some((keys.clone(), renew_at));
        Ok(keys)
    }

    async fn first_keys(&self, link: &Link) -> Result<Credential, AdapterError> {
        let hooks = Hooks::new(link, &self.surroundings, None);
        match &self.chain.source {
            Source::Keys(keys) => Ok(keys.clone()),
            Source::WebIdentity(role, IdentityToken::Text(token)) => {
                self.sts.federate(link, role, token).await
            }
            Source::WebIdentity(role, IdentityToken::File(file)) => {
                let token = self.surroundings.read_credential(file);
                let token = token.map_err(AdapterError::Credentials)?;
                self.sts.federate(link, role, &token).await
            }
            Source::Process(provider) => hooks.provide("`credential_process`", provider).await,
            Source::Container(provider) => hooks.provide("the container's role", provider).await,
            Source::Instance(provider) => hooks.provide("the instance's role", provider).await,
            Source::Sso(provider, config) => {
                let hooks = Hooks::new(link, &self.surroundings, Some(config));
                hooks.provide("single sign-on", provider).await
            }
        }
    }

    async fn check_account(&self, link: &Link, keys: &Credential) -> Result<(), AdapterError> {
        let (allowed, forbidden) = (&self.allowed_accounts, &self.forbidden_accounts);
        if allowed.is_empty() && forbidden.is_empty() {
            return Ok(());
        }
        let account = self.sts.account(link, keys).await?;
        let why = if forbidden.contains(&account) {
            "is in `forbidden_account_ids`"
        } else if !allowed.is_empty() && !allowed.contains(&account) {
            "is not in `allowed_account_ids`"
        } else {
            return Ok(());
        };
        let problem = format!("the credentials are for the AWS account {account}, which {why}");
        Err(AdapterError::Credentials(
            link.redactor().printable(&problem),
        ))
    }

    fn region<'a>(&'a self, route: &'a Route) -> &'a str {
        route.region().unwrap_or(&self.sts.region)
    }
}

/// The same keys, which the redactor now knows.
fn learnt(link: &Link, keys: Credential) -> Credential {
    let secrets = [&keys.access_key_id, &keys.secret_access_key];
    for secret in secrets.into_iter().chain(&keys.session_token) {
        link.redactor().learn(secret);
    }
    keys
}

#[async_trait]
impl Credentials for Session {
    async fn sign(
        &self,
        link: &Link,
        route: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        let keys = self.keys(link).await?;
        let service = route.service.audience.as_ref().unwrap_or(&route.name);
        signature::sign(outgoing, &keys, service, self.region(route)).await?;
        Ok(None)
    }

    async fn cluster_token(
        &self,
        link: &Link,
        route: &Route,
        cluster: &str,
    ) -> Result<String, AdapterError> {
        let keys = self.keys(link).await?;
        let second = Timestamp::now().as_second() / TOKEN_STEP_SECONDS * TOKEN_STEP_SECONDS;
        let now = Timestamp::from_second(second).unwrap_or_default();
        let sts = (&route.base, self.region(route));
        let token = signature::cluster_token(&keys, sts, cluster, now);
        link.redactor().learn(&token);
        Ok(token)
    }
}
