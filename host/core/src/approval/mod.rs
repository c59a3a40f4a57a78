//! Holding an apply to the plan that was approved.
//!
//! A call can be sent only as an [`Admitted`], and only [`Approval::admit`] makes one.

mod saved;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use crate::decide::{Creator, Decision};
use crate::desired::creation_value;
use crate::embedded::Role;
use crate::guards::{Guards, Harm, Objection};
use crate::omitted::{Left, passed_on};
use crate::plan::{Action, PlannedCall, Strategy};
use crate::schema::ChangeEffect;
use crate::write::Update;
use crate::{
    Call, CallEffect, Desired, Diagnostic, Diff, FieldChange, Proposal, ResourceType, Value, Write,
    covers, declared, overlaps, show,
};

/// What the writes to one address may do.
pub struct Approval {
    kind: Rc<ResourceType>,
    guards: Guards,
    action: Action,
    /// What its creates and deletes amount to.
    harm: Harm,
    /// The calls that were shown. `None` if the plan could not know them.
    calls: Option<Vec<PlannedCall>>,
    first_call: Option<Box<(Write, Call)>>,
    /// How many objects it may create. `None` if values that were unknown may call for more.
    creates: Option<usize>,
    /// The ids that it may delete, each with the calls that were shown for that.
    deletes: Vec<(String, Option<Vec<PlannedCall>>)>,
    /// Those of them that have a name which the new object needs.
    in_the_way: Vec<String>,
    update: Option<ApprovedUpdate>,
    /// The declared values that the plan knew.
    values: Vec<(String, Value)>,
    /// What a replacement inherits. By the time of its create, the old object may be gone.
    left: Vec<Left>,
    /// An earlier run's successor, which is still being made.
    successor: Option<String>,
    made: RefCell<Vec<String>>,
    is_renewed: Cell<bool>,
}

/// What may change in the object that the plan read.
struct ApprovedUpdate {
    /// Its ids, since an update can change one.
    ids: RefCell<Vec<String>>,
    paths: Vec<String>,
    effect: CallEffect,
    /// `None` if the plan could not know the size.
    nodes_removed: Option<u64>,
}

/// A call that may be sent.
#[derive(Debug)]
pub struct Admitted(Call);

impl Admitted {
    pub fn call(&self) -> &Call {
        &self.0
    }

    /// With the token in place of the stand-in that the plan showed.
    pub fn bearing(mut self, place: &crate::schema::TokenPlace, token: &crate::Token) -> Self {
        token.fill_in(place, &mut self.0.request);
        self
    }
}

const PLAN_AGAIN: &str = "nothing beyond the plan was written; plan again to see it";

fn beyond_plan(why: impl Into<String>) -> Objection {
    Objection {
        why: why.into(),
        help: PLAN_AGAIN.to_owned(),
    }
}

fn unplanned_replacement(diff: &Diff) -> Option<Objection> {
    let change = diff
        .changes
        .iter()
        .find(|it| it.effect == ChangeEffect::Replaces)?;
    let path = &change.path;
    Some(beyond_plan(format!(
        "{path} differs and needs a replacement, which the plan did not show"
    )))
}

impl Approval {
    pub fn of(proposal: &Proposal, guards: &Guards) -> Self {
        let (facts, decision) = (&proposal.facts, &proposal.decision);
        let shown = |calls: &[Call]| {
            calls
                .iter()
                .map(|it| show::call(it, true))
                .collect::<Vec<_>>()
        };
        let calls = proposal.calls.as_deref().map(shown);
        // One that was to go with its parent needs a call after all if the parent turns out to stay.
        let deletions = proposal.due_deletions().map(|it| {
            (
                it.removal.live.id.clone(),
                (!it.removal.with_parent).then(|| shown(&it.calls)),
            )
        });
        let mut approval = Self {
            action: proposal.action(),
            harm: proposal.harm(),
            first_call: proposal.first_call.clone(),
            deletes: deletions.collect(),
            in_the_way: (proposal.due_deletions().filter(|it| it.is_in_the_way))
                .map(|it| it.removal.live.id.clone())
                .collect(),
            update: ApprovedUpdate::of(proposal),
            values: known_values(proposal),
            left: passed_on(decision.left_by_predecessor()),
            calls,
            ..Self::nothing(&facts.kind, guards)
        };
        match decision.handover() {
            Some(handover) => {
                let (hops, fit) = (handover.hops(), handover.fit_successor());
                approval.creates = Some(usize::from(hops) - usize::from(fit.is_some()));
                approval.successor = fit.map(|(_, live)| live.id.clone());
                let old = Some(&handover.old).filter(|_| hops > 0);
                let successor = handover
                    .successor
                    .as_ref()
                    .filter(|_| fit.is_none() || hops > 1);
                let going = old.into_iter().chain(successor);
                (approval.deletes).extend(going.map(|it| (it.id.clone(), approval.calls.clone())));
            }
            // Its values can change at each hop of a pool that it depends on.
            None if matches!(decision, Decision::Replace(_)) => {
                approval.creates = proposal.calls.as_ref().map(|_| 1);
            }
            None => {
                approval.creates = Some(usize::from(matches!(decision, Decision::Create { .. })))
            }
        }
        approval
    }

    fn nothing(kind: &Rc<ResourceType>, guards: &Guards) -> Self {
        Self {
            kind: kind.clone(),
            guards: guards.clone(),
            action: Action::NoOp,
            harm: Harm::default(),
            calls: Some(Vec::new()),
            first_call: None,
            creates: Some(0),
            deletes: Vec::new(),
            in_the_way: Vec::new(),
            update: None,
            values: Vec::new(),
            left: Vec::new(),
            successor: None,
            made: RefCell::default(),
            is_renewed: Cell::default(),
        }
    }

    /// For a child that belongs to the create that this approved, once that create is made. `id` is
    /// the child that it brought along, which is completed or, if it was only for that, deleted.
    pub fn of_new_child(&self, child: &Desired, id: Option<&str>) -> Self {
        let mut approval = Self::nothing(&child.kind, &self.guards);
        if !self.has_made_something() {
            return approval;
        }
        approval.calls = None;
        match (child.role(), id) {
            (Role::CreationOnly, Some(id)) => {
                approval.action = Action::Delete;
                approval.deletes.push((id.to_owned(), None));
            }
            (Role::Declared | Role::Incidental, Some(id)) => approval.note_made(id),
            (Role::Declared, None) => {
                (approval.action, approval.creates) = (Action::Create, Some(1))
            }
            (Role::CreationOnly | Role::Incidental, None) => {}
        }
        approval
    }

    /// What to create for a fresh decision, which may not know of the object that is replaced.
    pub fn to_create(&self, decision: &Decision, desired: &Desired) -> Desired {
        match decision {
            Decision::Create { .. } => desired.inheriting(&self.left),
            _ => decision.to_create(desired),
        }
    }

    /// Counts a create as spent. Bringing that object to its declared value is part of it.
    pub fn note_made(&self, id: &str) {
        if !self.is_made(id) {
            self.made.borrow_mut().push(id.to_owned());
        }
    }

    /// An update has changed the object's id.
    pub fn note_renamed(&self, old: &str, new: &str) {
        let lists = self.update.iter().map(|it| &it.ids).chain([&self.made]);
        for mut ids in lists.map(RefCell::borrow_mut) {
            ids.iter_mut()
                .filter(|id| *id == old)
                .for_each(|id| new.clone_into(id));
        }
    }

    pub fn has_made_something(&self) -> bool {
        !self.made.borrow().is_empty()
    }

    /// A replacement has come to its end, though an earlier run may have made the new object.
    pub fn note_renewed(&self) {
        self.is_renewed.set(true);
    }

    /// Whether a demand for a new object has been met.
    pub fn is_renewed(&self) -> bool {
        self.is_renewed.get() || self.has_made_something()
    }

    pub fn action(&self) -> Action {
        self.action
    }

    fn is_made(&self, id: &str) -> bool {
        self.made.borrow().iter().any(|made| made == id)
    }

    fn may_create(&self) -> bool {
        self.creates
            .is_none_or(|creates| self.made.borrow().len() < creates)
    }

    pub fn may_delete(&self, id: &str) -> bool {
        // A stopgap, or an object that has to be made once more, goes in the run that made it.
        let is_passing = self.is_made(id) && self.creates.is_none_or(|creates| creates > 1);
        is_passing || self.deletes.iter().any(|(approved, _)| approved == id)
    }

    pub fn is_in_the_way(&self, id: &str) -> bool {
        self.in_the_way.iter().any(|it| it == id)
    }

    /// Whether its update can change a pool's size, so that the live size has to be read.
    pub fn may_resize(&self) -> bool {
        let Some(pool) = &self.kind.schema.pool else {
            return false;
        };
        let is_size =
            |path: &String| crate::pool::size_paths(pool).any(|size| overlaps(size, path));
        self.action != Action::Update || self.update.iter().flat_map(|it| &it.paths).any(is_size)
    }

    /// Checks that the values are the approved ones, and sets aside unknowns that no change needs.
    pub fn vet_values(&self, desired: &Desired) -> Result<Desired, Diagnostic> {
        let value = match self.action {
            Action::Create => Arc::new(creation_value(desired, |_| Value::Unknown)),
            _ => desired.value.clone(),
        };
        if let Some((path, _)) = self
            .values
            .iter()
            .find(|(path, it)| value.at(path) != Some(it))
        {
            let problem = desired.error(
                path,
                format_args!("{path} has another value than the plan showed"),
            );
            return Err(problem.help(PLAN_AGAIN));
        }
        if desired.value.is_known() {
            return Ok(desired.clone());
        }
        let leaves = declared::leaves(&self.kind.schema.fields, &desired.value).into_iter();
        let unknown: Vec<_> = leaves
            .filter(|it| !it.value.is_known())
            .map(|it| it.path)
            .collect();
        let is_needed = |path: &&String| match &self.update {
            Some(update) if self.action == Action::Update => update.covers(path),
            _ => true,
        };
        match unknown.iter().find(is_needed) {
            Some(path) => Err(desired.error(path, format_args!("{path} is still unknown"))),
            None => Ok(desired
                .ignoring(&unknown)
                .with_value(desired.value.known_part())),
        }
    }

    /// Whether a fresh decision is the approved one or less. Each call is still admitted by itself;
    /// this stops work that could not be finished before it is begun.
    pub fn permits(&self, decision: &Decision) -> Result<(), Objection> {
        let is_handover = |action| matches!(action, Action::Replace(Strategy::Successor { .. }));
        match decision {
            Decision::Keep(_) | Decision::Forget(_) => Ok(()),
            Decision::Update(it) if self.update.is_some() || self.is_made(&it.live.id) => Ok(()),
            Decision::Update(it) => Err(beyond_plan(format!("{} exists after all", it.live.id))),
            Decision::Create { .. } if self.may_create() && !is_handover(self.action) => Ok(()),
            Decision::Create { .. } | Decision::LeaveToTerraform => Err(Objection {
                why: "it has been deleted since the plan".to_owned(),
                help: "plan again to make it anew".to_owned(),
            }),
            Decision::Delete(removal) => {
                (removal.iter()).try_for_each(|it| self.permits_delete(&it.live.id))
            }
            Decision::Replace(replacement) => {
                let is_same_way = match replacement.way.strategy() {
                    Strategy::Successor { .. } => is_handover(self.action),
                    plain => self.action == Action::Replace(plain) && self.may_create(),
                };
                let needs_create = (decision.handover())
                    .is_some_and(|it| it.hops() > u8::from(it.fit_successor().is_some()));
                if is_same_way && (self.may_create() || !needs_create) {
                    return Ok(());
                }
                let why = "it needs another replacement than the plan showed";
                Err(unplanned_replacement(&replacement.old.diff)
                    .unwrap_or_else(|| beyond_plan(why)))
            }
        }
    }

    pub fn permits_delete(&self, id: &str) -> Result<(), Objection> {
        match self.may_delete(id) {
            true => Ok(()),
            false => Err(beyond_plan(format!(
                "the plan did not show a delete of {id}"
            ))),
        }
    }

    /// Whether these fields of the object may be written, before its adapter is asked how.
    pub fn permits_changes(&self, id: &str, diff: &Diff) -> Result<(), Objection> {
        unplanned_replacement(diff).map_or(Ok(()), Err)?;
        if self.is_being_made(id) {
            return Ok(());
        }
        let update = self.update_of(id)?;
        let is_approved = |FieldChange { path, implied, .. }: &FieldChange| {
            // A vendor may change a switch block's field by removing the block and adding it again.
            let is_switch = self.kind.schema.fields.at(path).is_some_and(|it| it.switch);
            *implied
                || update.covers(path)
                || (is_switch && update.paths.iter().any(|it| covers(path, it)))
        };
        diff.changes.iter().find(|it| !is_approved(it)).map_or(
            Ok(()),
            |FieldChange { path, .. }| {
                Err(beyond_plan(format!(
                    "{path} has changed in the cloud since the plan"
                )))
            },
        )
    }

    fn is_being_made(&self, id: &str) -> bool {
        self.is_made(id) || self.successor.as_deref() == Some(id)
    }

    fn update_of(&self, id: &str) -> Result<&ApprovedUpdate, Objection> {
        let update = self
            .update
            .as_ref()
            .filter(|it| it.ids.borrow().iter().any(|it| it == id));
        update.ok_or_else(|| beyond_plan(format!("the plan did not show an update of {id}")))
    }

    /// The gate. `call` is the next one that the adapter gave for `write`, which has real values.
    pub fn admit(&self, write: &Write, call: &Call) -> Result<Admitted, Objection> {
        let (shown, harm) = match write {
            Write::Create { .. } if self.may_create() => (self.calls.as_ref(), self.harm),
            Write::Create { .. } => return Err(beyond_plan("the plan did not show this create")),
            Write::Delete { live, .. } => {
                self.permits_delete(&live.id)?;
                let listed = self.deletes.iter().find(|(id, _)| *id == live.id);
                (
                    listed.map_or(&self.calls, |(_, calls)| calls).as_ref(),
                    self.harm,
                )
            }
            Write::Update(update) => self.admit_update(update, call)?,
        };
        let request = &call.request;
        if shown.is_some_and(|shown| !shown.iter().any(|it| it.goes_where(request))) {
            return Err(beyond_plan(format!(
                "its adapter asks for {request}, which the plan did not show"
            )));
        }
        if let Some((planned, first)) = self.first_call.as_deref()
            && planned == write
            && first.request.method == request.method
            && first.request.body != request.body
        {
            return Err(beyond_plan(format!(
                "its adapter asks for {request} with another body than the plan showed"
            )));
        }
        match self
            .guards
            .objections(&request.to_string(), harm)
            .into_iter()
            .next()
        {
            Some(objection) => Err(objection),
            None => Ok(Admitted(call.clone())),
        }
    }

    /// The calls that it has to be among, and what it does.
    fn admit_update(
        &self,
        update: &Update,
        call: &Call,
    ) -> Result<(Option<&Vec<PlannedCall>>, Harm), Objection> {
        let id = &update.live.id;
        self.permits_changes(id, &update.diff)?;
        let is_handover = matches!(self.action, Action::Replace(Strategy::Successor { .. }));
        if self.is_being_made(id) {
            // How a successor is resized hangs on the old pool's size by then.
            return Ok((
                self.calls.as_ref().filter(|_| !is_handover),
                Harm::default(),
            ));
        }
        let (approved, request) = (self.update_of(id)?, &call.request);
        let removed = update.nodes_removed(&self.kind.schema).unwrap_or_default();
        let carried = || {
            update
                .diff
                .changes
                .iter()
                .filter(|it| call.carries(&it.path))
        };
        let harm = Harm {
            rolls_nodes: call.effect == CallEffect::RollsNodes
                || carried().any(|it| it.effect == ChangeEffect::RollsNodes),
            removes_nodes: call.effect == CallEffect::RemovesNodes || removed > 0,
            ..Harm::default()
        };
        let may_shrink =
            approved.nodes_removed != Some(0) && call.effect == CallEffect::RemovesNodes;
        if (call.effect > approved.effect && !may_shrink)
            || approved.nodes_removed.is_some_and(|most| removed > most)
        {
            return Err(beyond_plan(format!(
                "{request} would disturb its nodes more than the plan showed"
            )));
        }
        // The calls that a replacement shows are not those of the lesser update that it came to.
        Ok((
            self.calls
                .as_ref()
                .filter(|_| self.action == Action::Update),
            harm,
        ))
    }
}

impl ApprovedUpdate {
    fn of(proposal: &Proposal) -> Option<Self> {
        let existing = proposal
            .decision
            .existing()
            .filter(|_| proposal.action() != Action::NoOp)?;
        let mut paths: Vec<_> = existing
            .diff
            .changes
            .iter()
            .map(|it| it.path.clone())
            .collect();
        if let Some(pool) = proposal.decision.handover().map(|it| &it.pool) {
            let bounds = crate::pool::bounds(pool);
            paths.extend(pool.autoscaler.iter().chain(bounds).cloned());
        }
        let (effect, nodes_removed) = match proposal.update() {
            Some(_) => {
                let by_fields = proposal.rolls_nodes().then_some(CallEffect::RollsNodes);
                let effects = proposal
                    .calls
                    .iter()
                    .flatten()
                    .map(|it| it.effect)
                    .chain(by_fields);
                (
                    effects.max().unwrap_or_default(),
                    proposal.nodes_removed_by_update(),
                )
            }
            // Any update is less than the replacement that was approved.
            None => (CallEffect::RemovesNodes, None),
        };
        Some(Self {
            ids: RefCell::new(vec![existing.live.id.clone()]),
            paths,
            effect,
            nodes_removed,
        })
    }

    fn covers(&self, path: &str) -> bool {
        self.paths.iter().any(|approved| covers(approved, path))
    }
}

fn known_values(proposal: &Proposal) -> Vec<(String, Value)> {
    let (facts, decision) = (&proposal.facts, &proposal.decision);
    let Some(desired) = facts
        .desired
        .as_ref()
        .filter(|_| facts.situation.creator != Creator::Parent)
    else {
        return Vec::new();
    };
    let mut values: Vec<_> = match decision.existing() {
        Some(existing) => {
            let paths = existing
                .diff
                .changes
                .iter()
                .filter(|it| !it.implied)
                .map(|it| &it.path);
            paths
                .filter_map(|path| Some((path.clone(), desired.value.at(path)?.clone())))
                .collect()
        }
        None => {
            let value = creation_value(desired, |_| Value::Unknown);
            let leaves = declared::leaves(&facts.kind.schema.fields, &value).into_iter();
            leaves.map(|leaf| (leaf.path, leaf.value.clone())).collect()
        }
    };
    values.retain(|(_, value)| value.is_known());
    values
}
