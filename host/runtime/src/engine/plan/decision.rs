//! The outcome for one object: what is shown, and what apply goes by.

use std::rc::Rc;
use std::sync::Arc;

use crate::engine::UNDELIVERED;
use trueup_core::plan::{Action, Disruption, FieldDiff, ObjectPlan, PlannedCall, Shown};
use trueup_core::state::Record;
use trueup_core::{
    Call, Diagnostics, FieldChange, Health, ObjectAddr, Observed, Value, Verdict, secrecy,
};

use crate::engine::providers::Kind;
use crate::engine::wanted::Wanted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine) enum Owner {
    Trueup,
    /// Repaired in place and never recorded.
    Terraform,
}

pub(in crate::engine) struct Step {
    pub kind: Rc<Kind>,
    pub owner: Owner,
    /// The existing object, and what is remembered of it. For one with nothing to do, what will be.
    pub existing: Option<(Arc<Record>, Observed)>,
    /// To be replaced whatever its fields turn out to be.
    pub forced: bool,
    /// Fields that differ and stay so, because only Terraform may change them or knows their value.
    pub left_alone: Vec<String>,
    /// From its `timeouts` block, if it still has one.
    pub delete_timeout: Option<std::time::Duration>,
    /// A change to its parent changes its outputs.
    pub stale: bool,
    /// Made or deleted by its parent's call.
    pub with_parent: bool,
    /// Objects that already have the identity of the one to be created.
    pub namesakes: Vec<String>,
    /// The identity that it will have, where two objects cannot share one.
    pub identity: Option<String>,
    /// The address whose object has to go first, to free that identity.
    pub displaces: Option<ObjectAddr>,
    /// The first call as planned. The same inputs must give the same body again.
    pub first_call: Option<Call>,
}

pub(super) struct Decision {
    pub shown: ObjectPlan,
    /// `None` for a data source.
    pub step: Option<Step>,
}

impl Step {
    pub(super) fn new(kind: &Rc<Kind>) -> Self {
        Self {
            kind: kind.clone(),
            owner: Owner::Trueup,
            existing: None,
            forced: false,
            left_alone: Vec::new(),
            delete_timeout: None,
            stale: false,
            with_parent: false,
            namesakes: Vec::new(),
            identity: None,
            displaces: None,
            first_call: None,
        }
    }

    /// Whether it was made to take over from another object, and is in no state to.
    pub(in crate::engine) fn needs_predecessor(&self) -> bool {
        self.existing.as_ref().is_some_and(|(record, live)| {
            !record.deposed.is_empty() && matches!(live.health, Health::Failed(_))
        })
    }

    pub(in crate::engine) fn live(&self) -> Option<&Observed> {
        self.existing.as_ref().map(|(_, live)| live)
    }
}

impl Decision {
    /// The record that the state must hold before apply starts.
    pub(super) fn record_to_keep(&self) -> Option<&Arc<Record>> {
        let step = self
            .step
            .as_ref()
            .filter(|step| step.owner == Owner::Trueup)?;
        step.existing.as_ref().map(|(record, _)| record)
    }
}

pub(super) fn object_plan(
    address: &ObjectAddr,
    type_name: &str,
    provider: &str,
    action: Action,
) -> ObjectPlan {
    ObjectPlan {
        address: address.clone(),
        type_name: type_name.to_owned(),
        provider: provider.to_owned(),
        action,
        reason: None,
        id: None,
        health: None,
        moved_from: None,
        import: None,
        changes: Vec::new(),
        unknown_outputs: Vec::new(),
        calls: Some(Vec::new()),
        disruption: Disruption::default(),
        notes: Vec::new(),
        warnings: Vec::new(),
        before: None,
        after: None,
        sensitive: Vec::new(),
    }
}

/// Fills in the object as it is now.
pub(super) fn show_live(
    shown: &mut ObjectPlan,
    kind: &Kind,
    live: &Observed,
    sensitive: Vec<String>,
) {
    shown.id = Some(live.id.clone());
    shown.health = Some(live.health.clone()).filter(|health| *health != Health::Ready);
    shown.before = Some(Shown(secrecy::masked_reading(
        &kind.schema,
        &live.value,
        &sensitive,
    )));
    shown.sensitive = sensitive;
}

/// `declared` is the value that the change came from.
pub(in crate::engine) fn shown_change(
    wanted: &Wanted,
    declared: &Value,
    sensitive: &[String],
    change: &FieldChange,
) -> FieldDiff {
    let field = wanted.kind.schema.fields.at(&change.path);
    let is_sensitive = secrecy::reveals(sensitive, &change.path);
    let show = |value: &Value| {
        Shown::from(if is_sensitive && *value != Value::Unknown {
            secrecy::MASK.into()
        } else {
            value.clone()
        })
    };
    FieldDiff {
        path: change.path.clone(),
        before: change.before.as_ref().map(show),
        default: field
            .and_then(|field| Value::from_json(field.absent.as_ref()?))
            .map(Shown::from),
        after: change.after.as_ref().map(show),
        effect: change.effect,
        sensitive: is_sensitive,
        digest: wanted
            .digest_of(declared, &change.path)
            .filter(|_| !change.implied),
        differs_from_terraform: false,
    }
}

/// Any call may carry over a sensitive field, in any encoding, so then no body is shown.
pub(super) fn shown_calls(calls: &[Call], holds_secrets: bool) -> Vec<PlannedCall> {
    let shown = calls.iter().map(|call| PlannedCall {
        service: call.request.service.clone(),
        method: call.request.method,
        path: call.request.path.clone(),
        query: call.request.query.clone(),
        body: call.request.body.clone().filter(|_| !holds_secrets),
        body_withheld: holds_secrets && call.request.body.is_some(),
        delivers: call.delivers.clone(),
        effect: call.effect,
    });
    shown.collect()
}

impl Wanted {
    /// A verdict's warnings, or else its errors.
    pub(in crate::engine) fn heed(&self, verdict: &Verdict) -> Result<Vec<String>, Diagnostics> {
        if !verdict.errors.is_empty() {
            let errors = verdict
                .errors
                .iter()
                .map(|error| self.error(error.path.as_deref().unwrap_or_default(), &error.message));
            return Err(Diagnostics(errors.collect()));
        }
        Ok(verdict
            .warnings
            .iter()
            .map(|warning| self.without_secrets(warning.message.clone()))
            .collect())
    }

    /// Fails unless a call delivers each path.
    pub(in crate::engine) fn require_delivery<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
        calls: &[Call],
    ) -> Result<(), Diagnostics> {
        let adapter = &self.kind.provider.adapter().manifest().name;
        let lost = trueup_core::undelivered(paths, calls).into_iter().map(|path| {
            self.error(path, format_args!("no call of the {adapter} adapter delivers {path}, {UNDELIVERED}"))
                .help("this is a gap in the adapter; leave the field as it was, or list it under `ignore_changes`")
        });
        let problems = Diagnostics(lost.collect());
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }
}
