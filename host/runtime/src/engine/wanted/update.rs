//! Putting a diff to the adapter: may it be made in place, and by which calls.

use trueup_core::{Call, Change, Diagnostic, Diagnostics, Diff, Observed, Value, Verdict};

use super::Wanted;
use crate::adapters::Provider;

pub(in crate::engine) struct Update<'u> {
    wanted: &'u Wanted,
    live: &'u Observed,
    /// The live value with the changes made.
    pub planned: Value,
    changes: Vec<(String, Option<Value>)>,
}

impl Wanted {
    pub(in crate::engine) fn update<'u>(&'u self, live: &'u Observed, diff: &Diff) -> Update<'u> {
        Update {
            wanted: self,
            live,
            planned: diff.applied_to(&self.kind.schema.fields, &live.value),
            changes: diff.requests(),
        }
    }
}

impl Update<'_> {
    pub(in crate::engine) async fn check(&self, by: &Provider) -> Result<Verdict, Diagnostic> {
        let verdict = by.check(&self.wanted.kind.name, self.change()).await;
        verdict.map_err(|error| self.wanted.adapter_failure(&error))
    }

    /// Fails unless they deliver every change.
    pub(in crate::engine) async fn calls(&self, by: &Provider) -> Result<Vec<Call>, Diagnostics> {
        let calls = by.translate(&self.wanted.kind.name, self.change()).await;
        let calls = calls.map_err(|error| self.wanted.adapter_failure(&error))?;
        let paths = self.changes.iter().map(|(path, _)| path.as_str());
        self.wanted.require_delivery(paths, &calls)?;
        Ok(calls)
    }

    fn change(&self) -> Change<'_> {
        Change::Update {
            live: self.live,
            desired: &self.wanted.desired,
            planned: &self.planned,
            changes: &self.changes,
        }
    }
}
