//! All that a decision about one address goes by.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use super::Evidence;
use crate::omitted::Inheritance;
use crate::plan::Strategy;
use crate::{
    BlockAddr, Claim, Depth, Desired, Diagnostic, Diagnostics, Location, ObjectAddr, Observed,
    Owned, ResourceType, Target, Timeouts, Token, Value, Verdict, Write,
};

#[derive(Clone)]
pub struct Facts {
    pub address: ObjectAddr,
    pub kind: Rc<ResourceType>,
    /// `None` if the object is to go.
    pub desired: Option<Desired>,
    pub owned: Owned,
    pub situation: Situation,
    pub evidence: Evidence,
}

/// What the user asked for, and what the rest of the run means for this object.
#[derive(Clone, Debug, Default)]
pub struct Situation {
    /// The object to go by if the address owns none: Terraform's, or one to import.
    pub claim: Option<Claim>,
    /// What becomes of the objects that its own live in, by id. Any other stays as it is.
    pub parents: BTreeMap<String, Fate>,
    pub demand: Option<Demand>,
    /// From an object that an earlier run was to delete before it made another.
    pub inheritance: Option<Inheritance>,
    pub lifecycle: Lifecycle,
    pub upstream: Upstream,
    pub creator: Creator,
    /// Replaces a pool by deleting it first, outage and all.
    pub delete_first: bool,
    /// Deletes a pool without talking to Kubernetes.
    pub no_drain: bool,
    /// A pool is not deleted if Kubernetes is out of reach or denies its drain.
    pub must_drain: bool,
    /// Someone else makes a successor, from the files alone.
    pub inherits_nothing: bool,
    /// What a stopgap pool's name ends in, where a later run has only that name to know it by.
    pub stopgap_suffix: Option<String>,
    /// That of a call which an earlier run sent, and of which nothing was seen.
    pub token: Option<Token>,
    /// The order that was approved, which a replacement keeps whatever has become known since.
    pub approved_order: Option<Strategy>,
    /// Whether Terraform's state is at hand, and so values that it lacks stay unknown.
    pub beside_terraform: bool,
    pub timeouts: Timeouts,
    /// For errors about an object that has no desired value.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Lifecycle {
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    /// Once it is not wanted, it is dropped from the state and left in the cloud.
    pub forget: bool,
}

/// What the objects that it depends on are in for.
#[derive(Clone, Debug, Default)]
pub struct Upstream {
    /// Some have yet to be applied, so unknown values will become known.
    pub changes: bool,
    /// Some could not be planned, which explains any unknown value.
    pub failed: bool,
    /// One that is deleted before it is made again.
    pub deleted_first: Option<BlockAddr>,
    /// One of its parent's type is created.
    pub new_parent: bool,
}

/// Who makes the object if it is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Creator {
    #[default]
    Trueup,
    /// The call that creates its parent.
    Parent,
    Terraform,
}

/// What becomes of an object that others live in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Stays,
    /// Its update makes these paths unknown in them.
    Changes(Vec<String>),
    Replaced(Strategy),
    /// Another has taken its address, and it is deleted once nothing lives in it.
    Superseded,
    Deleted,
}

/// A reason to replace an object that its own fields do not give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    Flag,
    Trigger(Target),
}

impl Fate {
    pub fn goes(&self) -> bool {
        matches!(self, Self::Replaced(_) | Self::Superseded | Self::Deleted)
    }
}

impl Situation {
    pub fn parents_fate(&self, object: &Observed) -> &Fate {
        let fate = object.parent.as_ref().and_then(|id| self.parents.get(id));
        fate.unwrap_or(&Fate::Stays)
    }
}

impl Facts {
    pub fn declared(desired: Desired, owned: Owned, situation: Situation) -> Self {
        let facts = Self::leaving(
            desired.address.clone(),
            desired.kind.clone(),
            owned,
            situation,
        );
        Self {
            desired: Some(desired),
            ..facts
        }
    }

    pub fn leaving(
        address: ObjectAddr,
        kind: Rc<ResourceType>,
        owned: Owned,
        situation: Situation,
    ) -> Self {
        Self {
            address,
            kind,
            desired: None,
            owned,
            situation,
            evidence: Evidence::default(),
        }
    }

    /// The object that the address stands for.
    pub fn claim(&self) -> Option<Claim> {
        self.owned.claim().or_else(|| self.situation.claim.clone())
    }

    /// Meets a [`Need::Reassign`](super::Need::Reassign).
    pub fn reassign(&mut self, owned: Owned) {
        let id = |owned: &Owned| owned.current.as_ref().map(|record| record.id.clone());
        if id(&owned) != id(&self.owned) {
            self.evidence.reassigned.extend(id(&owned));
        }
        self.owned = owned;
    }

    /// Enough to compare it.
    pub fn depth(&self) -> Depth {
        let prior = self.owned.current.as_deref();
        (self.desired.as_ref()).map_or_else(Depth::default, |desired| desired.depth(prior))
    }

    /// What a delete goes by, such as a cluster's deletion protection.
    pub fn last_declared(&self) -> Arc<Value> {
        let recorded = self.owned.serving().map(|record| &record.declared);
        let declared = recorded.or(self.desired.as_ref().map(|desired| &desired.value));
        declared.map_or_else(|| Arc::new(Value::empty_object()), Arc::clone)
    }

    /// An inline child or a singleton is made and deleted by its parent's calls.
    pub(crate) fn is_part_of_parent(&self) -> bool {
        self.address.child.is_some() || self.kind.schema.singleton.is_some()
    }

    /// A write to this object, as its adapter is to see it.
    pub fn for_adapter<'w>(&self, write: &'w Write) -> Cow<'w, Write> {
        match self.address.child.as_ref().filter(|it| it.is_single()) {
            Some(child) => Cow::Owned(write.clone().marked_inline(&child.field)),
            None => Cow::Borrowed(write),
        }
    }

    /// An error about this object, at the line of `path`.
    pub fn error(&self, path: &str, message: impl Display) -> Diagnostic {
        match &self.desired {
            Some(desired) => desired.error(path, message),
            None => Diagnostic::error(format!("{}: {message}", self.address))
                .at(self.situation.location.clone()),
        }
    }

    pub fn without_secrets(&self, text: String) -> String {
        match &self.desired {
            Some(desired) => desired.without_secrets(text),
            None => text,
        }
    }

    /// A verdict's warnings, or else its errors.
    pub fn heed(&self, verdict: &Verdict) -> Result<Vec<String>, Diagnostics> {
        let parent_may_change = self.situation.upstream.changes || self.is_part_of_parent();
        let unmet = verdict.about_parent().filter(|_| !parent_may_change);
        let unmet = unmet.map(|(path, message)| self.error(path, message));
        let errors = verdict.errors.iter();
        let errors =
            errors.map(|it| self.error(it.path.as_deref().unwrap_or_default(), &it.message));
        let errors: Vec<_> = errors.chain(unmet).collect();
        if errors.is_empty() {
            let warnings = verdict.warnings.iter();
            return Ok(warnings
                .map(|it| self.without_secrets(it.message.clone()))
                .collect());
        }
        Err(Diagnostics(errors))
    }
}
