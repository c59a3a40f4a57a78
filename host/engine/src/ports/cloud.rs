//! A vendor's API, by way of its adapter. The WIT package documents each export.

use async_trait::async_trait;
use trueup_core::{
    Admitted, Call, Depth, Observed, Progress, Request, ResourceType, Response, Value, Verdict,
    Write,
};

use crate::{AdapterError, SendError};

pub type Answer<T> = Result<T, AdapterError>;

/// An answer for which the adapter may have had to read.
pub struct MaybeDelayed<T> {
    pub value: T,
    /// One of those reads was retried, so whatever was read before the question is stale.
    pub was_held_up: bool,
}

impl<T> MaybeDelayed<T> {
    pub fn at_once(value: T) -> Self {
        Self {
            value,
            was_held_up: false,
        }
    }
}

#[async_trait(?Send)]
pub trait Cloud {
    /// `None` only if the vendor says that this very object is gone. A reply that this run already
    /// has will do.
    async fn read(&self, kind: &ResourceType, id: &str, depth: &Depth) -> Answer<Option<Observed>>;

    /// The same, and always asked for anew.
    async fn reread(
        &self,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
    ) -> Answer<Option<Observed>>;

    /// The ids of the objects that have this value's identity.
    async fn find(&self, kind: &ResourceType, value: &Value) -> Answer<Vec<String>>;

    async fn upgrade(&self, kind: &ResourceType, version: u32, stored: &Value) -> Answer<Value>;

    async fn check(&self, kind: &ResourceType, write: &Write) -> Answer<MaybeDelayed<Verdict>>;

    async fn translate(
        &self,
        kind: &ResourceType,
        write: &Write,
    ) -> Answer<MaybeDelayed<Vec<Call>>>;

    /// Waits until the vendor's rate limit has room for one write. True if that took a wait.
    async fn take_turn(&self, kind: &ResourceType) -> bool;

    /// The only way to write. It sends the call once, and neither waits nor retries.
    async fn send(&self, kind: &ResourceType, call: Admitted) -> Result<Response, SendError>;

    /// `id` is the object that was written to, if it existed.
    async fn replied(
        &self,
        kind: &ResourceType,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress>;

    async fn resumed(&self, kind: &ResourceType, continuation: &str) -> Answer<Progress>;
}
