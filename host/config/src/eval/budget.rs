//! The one limit on all that an evaluator holds. Each value has limits of its own, which many
//! values together can keep to and still fill the machine.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use trueup_core::Diagnostic;
use trueup_lang::Value;

use super::Outcome;
use crate::limits;

#[derive(Default)]
pub(super) struct Budget {
    spent: Cell<usize>,
    /// By the hash of what holds them, so that working a value out again does not count it twice.
    charges: RefCell<HashMap<u64, usize>>,
    holders: RandomState,
}

impl Budget {
    /// Charges for as much of the result as `work` built, and so does not share with earlier values.
    pub(super) fn keep(
        &self,
        holder: impl Hash,
        work: impl FnOnce() -> Outcome<Value>,
    ) -> Outcome<Value> {
        let (built, spent) = (trueup_lang::bytes_built(), self.spent.get());
        let value = work()?;
        let for_others = self.spent.get().saturating_sub(spent);
        let own = trueup_lang::bytes_built()
            .wrapping_sub(built)
            .saturating_sub(for_others);
        self.charge(holder, own.min(value.size()))?;
        Ok(value)
    }

    pub(super) fn charge(&self, holder: impl Hash, bytes: usize) -> Result<(), Diagnostic> {
        let holder = self.holders.hash_one(holder);
        let earlier = self.charges.borrow_mut().insert(holder, bytes);
        (self.spent).update(|spent| spent - earlier.unwrap_or_default() + bytes);
        self.check()
    }

    pub(super) fn check(&self) -> Result<(), Diagnostic> {
        if self.spent.get() <= limits::MEMORY_MIB << 20 {
            return Ok(());
        }
        let limit = limits::MEMORY_MIB;
        Err(Diagnostic::error(format!(
            "past the limit of {limit} MiB for all the values in the files together"
        ))
        .help("look for a large value that is copied into many locals, modules or instances"))
    }
}

/// Roughly the memory that a declared value takes.
pub(super) fn size_of_declared(value: &trueup_core::Value) -> usize {
    use trueup_core::Value::{List, Object, String};
    size_of_val(value)
        + match value {
            String(text) => text.len(),
            List(items) => items.iter().map(size_of_declared).sum(),
            Object(members) => members
                .iter()
                .map(|(name, it)| name.len() + size_of_declared(it))
                .sum(),
            _ => 0,
        }
}
