//! The updates that the run has planned, each with whether trueup carries it out. The tool applies
//! on new connections, so these outlive the one that planned them.

use std::cell::RefCell;
use std::collections::HashMap;

use trueup_core::Value;

use super::Takeover;
use crate::change::Change;

/// By key, which objects in different accounts may share.
#[derive(Default)]
pub(crate) struct Takeovers(RefCell<HashMap<String, Vec<Planned>>>);

#[derive(Clone)]
struct Planned {
    prior: Value,
    takeover: Option<Takeover>,
}

impl Takeovers {
    pub(super) fn note(&self, change: &Change, takeover: Option<Takeover>) {
        let (mut all, prior) = (self.0.borrow_mut(), change.prior.attributes());
        let planned = Planned { prior, takeover };
        all.entry(change.key()).or_default().push(planned);
    }

    /// What the last plan of this object came to. `None` if it has had no plan.
    pub(super) async fn of(&self, change: &Change) -> Option<Option<Takeover>> {
        let namesakes = self.0.borrow().get(&change.key())?.clone();
        for it in namesakes.iter().rev() {
            if !change.is_foreign(&it.prior).await {
                return Some(it.takeover);
            }
        }
        None
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.borrow().contains_key(key)
    }
}
