//! The locked store, as the engine's journal.

use async_trait::async_trait;
use trueup_core::state::Entry;
use trueup_core::{Diagnostic, ObjectAddr, Owned};
use trueup_engine::Journal;

use crate::store::Session;

#[async_trait(?Send)]
impl Journal for Session {
    fn owned(&self, address: &ObjectAddr) -> Owned {
        self.with(|state| Owned::at(state, address))
    }

    fn holder(&self, type_name: &str, id: &str) -> Option<ObjectAddr> {
        self.with(|state| Owned::holder(state, type_name, id).cloned())
    }

    async fn commit(&self, entries: Vec<Entry>) -> Result<(), Diagnostic> {
        if entries.is_empty() {
            return Ok(());
        }
        let committed = Session::commit(self, entries).await;
        committed.map_err(|error| Diagnostic::error(error.to_string()))
    }
}
