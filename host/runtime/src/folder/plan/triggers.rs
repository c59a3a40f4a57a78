//! `replace_triggered_by`: which writes call for another object's replacement.

use std::sync::Arc;

use trueup_config::Declaration;
use trueup_core::decide::Decision;
use trueup_core::{
    BlockAddr, Desired, InstanceAddr, Observed, Proposal, Target, Value, exposed, overlaps,
};

use crate::folder::Options;

/// An update or a replacement, in this round or an earlier one.
#[derive(Clone)]
pub(super) struct Written {
    instance: InstanceAddr,
    how: How,
}

#[derive(Clone)]
enum How {
    /// With the paths that change.
    Updated(Vec<String>),
    Replaced {
        before: Arc<Value>,
        after: Arc<Value>,
    },
}

impl Written {
    pub(super) fn of(proposal: &Proposal) -> Option<Self> {
        let (facts, desired) = (&proposal.facts, proposal.facts.desired.as_ref()?);
        let fields = &facts.kind.schema.fields;
        let how = match &proposal.decision {
            // Winding up a replacement may leave nothing to write at all.
            _ if let Some(existing) = proposal.update() => {
                existing.diff.changes.first()?;
                let mut unknown = proposal.unknown_paths();
                unknown.retain(|path| !fields.at(path).is_some_and(|field| field.volatile));
                How::Updated(
                    existing
                        .diff
                        .changes
                        .iter()
                        .map(|it| it.path.clone())
                        .chain(unknown)
                        .collect(),
                )
            }
            Decision::Replace(replacement) => {
                return Some(Self::replaced(desired, &replacement.old.live));
            }
            _ => return None,
        };
        Some(Self {
            instance: facts.address.instance.clone(),
            how,
        })
    }

    pub(super) fn replaced(desired: &Desired, old: &Observed) -> Self {
        let fields = &desired.kind.schema.fields;
        Self {
            instance: desired.address.instance.clone(),
            how: How::Replaced {
                before: old.value.clone(),
                after: Arc::new(exposed::upcoming(fields, &desired.value)),
            },
        }
    }

    pub(super) fn updated(instance: InstanceAddr, paths: Vec<String>) -> Self {
        let how = How::Updated(paths);
        Self { instance, how }
    }

    pub(super) fn block(&self) -> BlockAddr {
        self.instance.block()
    }

    fn changes(&self, path: &str) -> bool {
        match &self.how {
            How::Updated(paths) => paths.iter().any(|changed| overlaps(changed, path)),
            How::Replaced { before, after } => before.at(path) != after.at(path),
        }
    }
}

/// The first of a block's triggers that has fired.
pub(super) fn fired<'d>(declaration: &'d Declaration, written: &[Written]) -> Option<&'d Target> {
    let is_written = |trigger: &&Target| written.iter().any(|it| trigger.contains(&it.instance));
    let is_changed = |(trigger, path): &&(Target, String)| {
        written
            .iter()
            .any(|it| trigger.contains(&it.instance) && it.changes(path))
    };
    let by_field = || {
        Some(
            &declaration
                .replace_triggered_by_fields
                .iter()
                .find(is_changed)?
                .0,
        )
    };
    declaration
        .replace_triggered_by
        .iter()
        .find(is_written)
        .or_else(by_field)
}

/// The first `terraform_data` among an object's triggers that `-replace` names.
pub(super) fn flagged(desired: &Desired, options: &Options) -> Option<Target> {
    let mut sources = desired.triggers.iter().map(|trigger| &trigger.source);
    let named = sources.find(|source| {
        let address = (*source).clone().into();
        options.replace.iter().any(|target| target.names(&address))
    });
    named.cloned().map(Target::Resource)
}
