//! What `verify` finds out about each object.

use trueup_core::plan::Shown;
use trueup_core::schema::ChangeEffect;
use trueup_core::{Diff, Health, ObjectAddr, Observed, declared, embedded, leftovers, secrecy};

use super::claim::Claim;
use super::planner::Planner;
use crate::engine::Verified;
use crate::engine::wanted::Wanted;

fn verified(address: &ObjectAddr, problem: Option<String>) -> Verified {
    Verified {
        address: address.clone(),
        checked: 0,
        problem,
        mismatches: Vec::new(),
        extras: Vec::new(),
        unchecked: Vec::new(),
        notes: Vec::new(),
    }
}

impl Planner<'_> {
    pub(super) fn inspect(&self, wanted: &Wanted, claim: &Claim, live: &Observed, diff: &Diff) {
        let schema = &wanted.kind.schema;
        let problem = match &live.health {
            Health::Failed(why) => Some(format!("it is not healthy: {why}")),
            Health::Ready | Health::Settling(_) => {
                diff.refusals.first().map(|refusal| refusal.message.clone())
            }
        };
        let mut found = verified(&wanted.address, problem);
        let exempt = |path: &str| {
            wanted.ignored.covers(path)
                || embedded::declares_children(schema, path.split('.').next().unwrap_or(path))
        };
        for leaf in declared::leaves(&schema.fields, &wanted.desired) {
            if leaf.effect <= ChangeEffect::CreateOnly || exempt(&leaf.path) {
                continue;
            }
            if !leaf.value.is_known() {
                found
                    .unchecked
                    .push((leaf.path, "its value is unknown".to_owned()));
            } else if leaf.field.write_only && claim.prior().is_none() {
                found
                    .unchecked
                    .push((leaf.path, "the vendor never returns it".to_owned()));
            } else {
                found.checked += 1;
            }
        }
        let unsupported = wanted
            .unsupported()
            .filter(|(path, _)| !wanted.ignored.covers(path));
        found.unchecked.extend(
            unsupported.map(|(path, _)| (path.clone(), "trueup does not support it".to_owned())),
        );

        let sensitive = wanted.sensitive_with(claim.prior(), &live.value);
        let mut known = diff.clone();
        known.changes.retain(|change| {
            change
                .after
                .as_ref()
                .is_none_or(trueup_core::Value::is_known)
        });
        found.mismatches = claim.shown_changes(wanted, &sensitive, &known);
        for (path, value) in leftovers(schema, &wanted.desired, &live.value, &wanted.ignored) {
            let is_told = |other: &String| trueup_core::overlaps(other, &path);
            if !diff.changes.iter().any(|change| is_told(&change.path)) {
                let value = if secrecy::reveals(&sensitive, &path) {
                    secrecy::MASK.into()
                } else {
                    value
                };
                found.extras.push((path, Shown::from(value)));
            }
        }
        found.notes = diff
            .notes
            .iter()
            .map(|note| wanted.without_secrets(note.message.clone()))
            .collect();
        if let Health::Settling(status) = &live.health {
            found
                .notes
                .push(format!("the vendor is at work on it ({status})"));
        }
        self.verification.borrow_mut().objects.push(found);
    }

    pub(super) fn inspect_missing(&self, wanted: &Wanted, was_recorded: bool) {
        let problem = if was_recorded || wanted.child.is_some() {
            "it does not exist in the cloud"
        } else {
            "it is in no state, so it has not been created"
        };
        self.verification
            .borrow_mut()
            .objects
            .push(verified(&wanted.address, Some(problem.to_owned())));
        self.untouched
            .borrow_mut()
            .insert(wanted.address.instance.clone());
    }

    pub(super) fn inspect_orphan(&self, address: &ObjectAddr) {
        let problem = "it is in trueup's state and not in the files".to_owned();
        self.verification
            .borrow_mut()
            .objects
            .push(verified(address, Some(problem)));
    }
}
