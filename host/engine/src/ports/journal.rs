//! What is remembered, whatever becomes of this process.

use async_trait::async_trait;
use trueup_core::state::Entry;
use trueup_core::{Diagnostic, ObjectAddr, Owned};

#[async_trait(?Send)]
pub trait Journal {
    fn owned(&self, address: &ObjectAddr) -> Owned;

    /// The address that owns this object.
    fn holder(&self, type_name: &str, id: &str) -> Option<ObjectAddr>;

    /// Records all of the entries or none, and returns once that is durable.
    async fn commit(&self, entries: Vec<Entry>) -> Result<(), Diagnostic>;
}
