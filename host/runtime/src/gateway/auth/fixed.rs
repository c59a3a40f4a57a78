//! The schemes that never ask a server for anything.

use async_trait::async_trait;

use super::authenticator::{Credentials, set_header};
use crate::adapters::AdapterError;
use crate::gateway::link::Outgoing;
use crate::gateway::{Link, Route};

const REPLAYED_TOKEN: &str = "replayed-token";

/// A header's name and value, or none for a vendor that asks for no credentials.
pub(super) struct FixedHeader(pub(super) Option<(String, String)>);

#[async_trait]
impl Credentials for FixedHeader {
    async fn sign(
        &self,
        _: &Link,
        _: &Route,
        outgoing: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        if let Some((name, value)) = &self.0 {
            set_header(outgoing, name, value)?;
        }
        Ok(None)
    }
}

/// A replay has no credentials, and only has to repeat a request where the recorded run did.
pub(super) struct Replayed {
    pub(super) renews_tokens: bool,
}

#[async_trait]
impl Credentials for Replayed {
    async fn sign(
        &self,
        _: &Link,
        _: &Route,
        _: &mut Outgoing,
    ) -> Result<Option<String>, AdapterError> {
        Ok(Some(REPLAYED_TOKEN.to_owned()))
    }

    async fn cluster_token(&self, _: &Link, _: &Route, _: &str) -> Result<String, AdapterError> {
        Ok(REPLAYED_TOKEN.to_owned())
    }

    fn renews_tokens(&self) -> bool {
        self.renews_tokens
    }
}
