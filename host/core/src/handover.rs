//! Replacing a pool without an outage, as a state and a function that gives the next step.
//!
//! A *hop* brings up a successor, moves the pods to it and deletes the old pool. A pool that keeps
//! its name takes two, the first to a stopgap name. Apply takes the steps one at a time, and plan
//! unrolls the same steps to show every request.

use std::sync::Arc;

use crate::decide::{Existing, Facts};
use crate::desired::{blank_record, creation_value, record_of};
use crate::naming::{self, SUFFIX_TO_COME};
use crate::omitted::{Enforced, Inherited, Left};
use crate::plan::Strategy;
use crate::schema::{Naming, Pool};
use crate::state::{Record, Succession};
use crate::{Desired, Health, Ignored, Observed, Owner, Value, Write, covers, pool};

#[derive(Clone)]
pub struct Handover {
    pub desired: Desired,
    pub owner: Owner,
    /// The pool that is serving.
    pub old: Observed,
    pub successor: Option<Observed>,
    /// As it is journalled, or will be when the successor is created.
    pub succession: Succession,
    pub pool: Pool,
    naming: Naming,
    /// Whether the old pool has to go, even with no successor there yet.
    is_owed: bool,
    drains: bool,
    stage: Stage,
}

/// What one hop does next, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Finding,
    Sizing,
    Shaping,
    AwaitingNodes,
    Introducing,
    AwaitingRoom,
    Pausing,
    Draining,
    Deleting,
}

pub enum Step {
    /// Undoes what was done to the old pool for the sake of a drain.
    Restore,
    /// An earlier run's successor is broken, or the files have moved on.
    DiscardSuccessor(Observed),
    CreateSuccessor(Desired),
    UpdateSuccessor(Desired, Arc<Record>),
    AwaitNodes(Observed),
    /// What depends on the pool is to admit the new nodes before any pod moves.
    ApplyDependents(Observed),
    /// Until every workload has a node that would take it.
    AwaitRoom,
    /// Evicted pods would make the old pool's autoscaler add nodes to it.
    PauseAutoscaler(Box<Aside>),
    Drain,
    /// This ends the hop, and the successor becomes the pool.
    DeleteOld,
    /// No hop is left. What remains is an ordinary update, such as back down to the declared size.
    Settle,
}

/// A change to one field of the old pool, whatever the files say about the rest.
pub struct Aside {
    pub desired: Desired,
    pub record: Record,
}

/// A write that a plan foresees.
pub struct Foreseen {
    pub write: Write,
    /// Its object does not exist yet, so it was modelled on the old pool and bears that one's id.
    pub is_modelled: bool,
}

impl Handover {
    /// `None` if the type is not a pool that can have a successor.
    pub(crate) fn new(
        facts: &Facts,
        desired: &Desired,
        old: &Existing,
        successor: Option<(Arc<Record>, Observed)>,
        is_owed: bool,
    ) -> Option<Self> {
        let schema = &facts.kind.schema;
        let succession = facts.owned.succession.clone().unwrap_or_else(|| {
            let fresh = || Arc::new(record_of(desired, &old.live, None));
            Succession::of(old.claim.record.clone().unwrap_or_else(fresh))
        });
        Some(Self {
            desired: desired.ignoring(&old.left_alone),
            owner: old.claim.owner,
            old: old.live.clone(),
            successor: successor.map(|(_, live)| live),
            succession: Succession {
                asked: is_owed && !old.diff.replaces(),
                rotates: old.diff.left.iter().any(Left::is_kept_anyway),
                ..succession
            },
            pool: schema.pool.clone()?,
            naming: schema.naming.clone()?,
            is_owed,
            drains: !facts.situation.no_drain,
            stage: Stage::Finding,
        })
    }

    pub fn strategy(&self) -> Strategy {
        Strategy::Successor {
            hops: self.hops(),
            drain: self.drains,
        }
    }

    /// How often the pods still have to move.
    pub fn hops(&self) -> u8 {
        let name = self.desired.value.at(&self.naming.field);
        let name_of = |pool: &Observed| pool.value.at(&self.naming.field).cloned();
        let needs_stopgap = match self.fit_successor() {
            Some((_, successor)) => name.is_some() && name.cloned() != name_of(successor),
            None if !self.is_owed => return 0,
            None => name.is_some_and(|it| !it.is_known() || Some(it.clone()) == name_of(&self.old)),
        };
        1 + u8::from(needs_stopgap)
    }

    /// How many of the steps that a plan numbers are left, including the one that `step` is part of.
    /// Each hop creates a successor, applies the dependents, drains if it may, and deletes.
    pub fn steps_left(&self, step: &Step) -> Option<usize> {
        let per_hop = 3 + usize::from(self.drains);
        let done = match step {
            Step::Settle => return None,
            Step::Restore
            | Step::DiscardSuccessor(_)
            | Step::CreateSuccessor(_)
            | Step::UpdateSuccessor(..)
            | Step::AwaitNodes(_) => 0,
            Step::ApplyDependents(_) => 1,
            Step::AwaitRoom | Step::PauseAutoscaler(_) | Step::Drain => 2,
            Step::DeleteOld => per_hop - 1,
        };
        let all = usize::from(self.hops()) * per_hop;
        (all > 0).then(|| all - done)
    }

    pub(crate) fn fit_successor(&self) -> Option<(&Arc<Record>, &Observed)> {
        let (record, live) = self
            .succession
            .successor
            .as_ref()
            .zip(self.successor.as_ref())?;
        fits(&self.desired, record, live).then_some((record, live))
    }

    pub fn unfit_successor(&self) -> Option<&Observed> {
        self.successor
            .as_ref()
            .filter(|_| self.fit_successor().is_none())
    }

    /// Gives the next step, and counts it as taken. The caller keeps `successor` and `succession` up
    /// to date with what the step did. `suffix` makes a stopgap's name.
    pub fn next_step(&mut self, suffix: &str) -> Step {
        loop {
            let (step, next) = self.step_at_stage(suffix);
            self.stage = next;
            if let Some(step) = step {
                return step;
            }
        }
    }

    fn step_at_stage(&self, suffix: &str) -> (Option<Step>, Stage) {
        let draining = |step| self.drains.then_some(step);
        let successor = self
            .succession
            .successor
            .as_ref()
            .zip(self.successor.as_ref());
        let Some((record, live)) = successor.filter(|_| self.stage != Stage::Finding) else {
            return self.find_successor(suffix);
        };
        let update = |value: Value| {
            let desired = self.exactly(value);
            let differs = !desired.diff(Some(record), &live.value).changes.is_empty();
            differs.then(|| Step::UpdateSuccessor(desired, record.clone()))
        };
        let sized = || self.sized(named_as(&self.desired, live));
        match self.stage {
            Stage::Finding | Stage::Sizing => {
                let count = |value: &Value| value.at(&self.pool.count).and_then(Value::as_i64);
                let is_small =
                    self.starts_at_declared_size() && count(&live.value) < count(&sized());
                (
                    is_small.then(|| self.unscaled(sized())).and_then(update),
                    Stage::Shaping,
                )
            }
            Stage::Shaping => (update(sized()), Stage::AwaitingNodes),
            Stage::AwaitingNodes => (Some(Step::AwaitNodes(live.clone())), Stage::Introducing),
            Stage::Introducing => (
                Some(Step::ApplyDependents(self.both(live))),
                Stage::AwaitingRoom,
            ),
            Stage::AwaitingRoom => (draining(Step::AwaitRoom), Stage::Pausing),
            Stage::Pausing => (
                self.pausing()
                    .map(Box::new)
                    .map(Step::PauseAutoscaler)
                    .and_then(draining),
                Stage::Draining,
            ),
            Stage::Draining => (Some(Step::Drain), Stage::Deleting),
            Stage::Deleting => (Some(Step::DeleteOld), Stage::Deleting),
        }
    }

    fn find_successor(&self, suffix: &str) -> (Option<Step>, Stage) {
        let is_disturbed = self.succession.cordoned || self.succession.paused_autoscaler.is_some();
        let step = match &self.successor {
            _ if self.fit_successor().is_some() => return (None, Stage::Sizing),
            _ if is_disturbed => Step::Restore,
            Some(unfit) => Step::DiscardSuccessor(unfit.clone()),
            None if !self.is_owed => Step::Settle,
            None => {
                return (
                    Some(Step::CreateSuccessor(self.first_shape(suffix))),
                    Stage::Sizing,
                );
            }
        };
        (Some(step), Stage::Finding)
    }

    fn first_shape(&self, suffix: &str) -> Desired {
        let (mut value, field) = ((*self.desired.value).clone(), &self.naming.field);
        if value.at(field) == self.old.value.at(field)
            && let Some(stopgap) = naming::stopgap(&self.desired.kind.schema, &value, suffix)
        {
            value.put(field, Some(Value::String(stopgap)));
            for path in &self.pool.commitments {
                let off =
                    matches!(value.at(path), Some(Value::Bool(_))).then_some(Value::Bool(false));
                value.put(path, off);
            }
        }
        self.exactly(match self.starts_at_declared_size() {
            true => self.unscaled(value),
            false => self.sized(value),
        })
    }

    /// Terraform would replace a pool whose count at creation is not the declared one. So it is made
    /// with that, and resized before its autoscaler takes over the count.
    fn starts_at_declared_size(&self) -> bool {
        let mut initial = self.pool.initial_count.iter();
        initial.any(|path| self.desired.value.at(path).is_some()) && !self.is_always_autoscaled()
    }

    fn is_always_autoscaled(&self) -> bool {
        pool::is_always_autoscaled(&self.pool, &self.desired.value)
    }

    /// With at least the old pool's live size, so that its pods fit.
    fn sized(&self, mut value: Value) -> Value {
        let (pool, old) = (&self.pool, &*self.old.value);
        if self.is_always_autoscaled() {
            return value;
        }
        let live = pool::successor_count(pool, old, &value);
        let count = self
            .desired
            .count(pool)
            .map_or(live, |declared| declared.max(live));
        let count = pool::within_bounds(pool, &value, count);
        value.put(&pool.count, Some(count.into()));
        value
    }

    fn unscaled(&self, mut value: Value) -> Value {
        (self.pool.autoscaler.iter()).for_each(|autoscaler| value.put(autoscaler, None));
        value
    }

    /// `ignore_changes` is about the pool that exists, and does not hold for one that is being made.
    fn exactly(&self, value: Value) -> Desired {
        Desired {
            ignored: Ignored::default(),
            ..self.desired.with_value(value)
        }
    }

    /// The successor, with the old pool's nodes listed too.
    fn both(&self, successor: &Observed) -> Observed {
        let outputs = self.pool.node_outputs.iter().map(String::as_str);
        Observed {
            value: Arc::new(together(
                &self.old.value,
                (*successor.value).clone(),
                outputs,
            )),
            ..successor.clone()
        }
    }

    /// The old pool's autoscaler setting, if it is on.
    pub fn running_autoscaler(&self) -> Option<&Value> {
        let setting = self.old.value.at(self.pool.autoscaler.as_ref()?);
        setting.filter(|_| pool::autoscaler_is_on(&self.pool, &self.old.value))
    }

    fn pausing(&self) -> Option<Aside> {
        let can_pause = !pool::is_always_autoscaled(&self.pool, &self.old.value);
        let setting = self.running_autoscaler().filter(|_| can_pause)?;
        let off = matches!(setting, Value::Bool(_)).then_some(Value::Bool(false));
        self.aside(Some(setting.clone()), off)
    }

    /// What turns a paused autoscaler back on.
    pub fn resuming(&self) -> Option<Aside> {
        let mut aside = self.aside(None, Some(self.succession.paused_autoscaler.clone()?))?;
        // Some vendors forget the bounds while the autoscaler is off, and need them to turn it on.
        let mut value = (*aside.desired.value).clone();
        for path in pool::bounds(&self.pool) {
            let is_apart = !(self.pool.autoscaler.iter()).any(|switch| covers(switch, path));
            if is_apart && self.old.value.at(path).is_none() {
                value.put(path, self.succession.old.declared.at(path).cloned());
            }
        }
        aside.desired = aside.desired.with_value(value);
        Some(aside)
    }

    fn aside(&self, from: Option<Value>, to: Option<Value>) -> Option<Aside> {
        let path = self.pool.autoscaler.as_ref()?;
        let only = |value| {
            let mut object = Value::empty_object();
            object.put(path, value);
            object
        };
        Some(Aside {
            desired: Desired {
                inherited: Inherited::default(),
                ..self.exactly(only(to))
            },
            record: Record {
                // Every other field is omitted here, and must stay as it is.
                enforced: Enforced::default(),
                declared: Arc::new(only(from)),
                ..(*self.succession.old).clone()
            },
        })
    }

    /// Every write from here to the end, if all goes well and nobody else touches the pools.
    pub fn unroll(mut self) -> Vec<Foreseen> {
        let model = self.old.clone();
        let (mut writes, mut old_is_modelled, mut successor_is_modelled) =
            (Vec::new(), false, false);
        let mut foresee = |write: Option<Write>, is_modelled| {
            writes.extend(write.map(|write| Foreseen { write, is_modelled }));
        };
        let mut hops_left = self.hops();
        loop {
            match self.next_step(SUFFIX_TO_COME) {
                Step::Restore => {
                    let write = self
                        .resuming()
                        .and_then(|it| change(&it.desired, Some(&it.record), &mut self.old));
                    foresee(write, false);
                    (self.succession.cordoned, self.succession.paused_autoscaler) = (false, None);
                }
                Step::DiscardSuccessor(live) => {
                    foresee(
                        Some(Write::delete(&live, &self.succession.old.declared)),
                        false,
                    );
                    (self.successor, self.succession.successor) = (None, None);
                }
                Step::CreateSuccessor(desired) => {
                    let value = creation_value(&desired, |rule| {
                        Value::String(naming::generated(
                            &desired.kind.schema,
                            rule,
                            &desired.value,
                            SUFFIX_TO_COME,
                        ))
                    });
                    self.successor =
                        Some(self.modelled(&desired.with_value(value.clone()), &model));
                    self.succession.successor = Some(Arc::new(blank_record(&desired, &model.id)));
                    foresee(Some(Write::create(value)), false);
                    successor_is_modelled = true;
                }
                Step::UpdateSuccessor(desired, record) => {
                    let live = self.successor.as_mut();
                    foresee(
                        live.and_then(|it| change(&desired, Some(&record), it)),
                        successor_is_modelled,
                    );
                    self.succession.successor = Some(Arc::new(blank_record(&desired, &record.id)));
                }
                Step::PauseAutoscaler(it) => {
                    foresee(
                        change(&it.desired, Some(&it.record), &mut self.old),
                        old_is_modelled,
                    );
                }
                Step::DeleteOld => {
                    foresee(
                        Some(Write::delete(&self.old, &self.succession.old.declared)),
                        old_is_modelled,
                    );
                    let Some((record, live)) =
                        self.succession.successor.take().zip(self.successor.take())
                    else {
                        return writes;
                    };
                    hops_left = hops_left.saturating_sub(1);
                    (self.old, self.succession) = (live, Succession::of(record));
                    (self.is_owed, self.stage) = (hops_left > 0, Stage::Finding);
                    old_is_modelled = successor_is_modelled;
                }
                Step::Settle => {
                    let prior = Some(&*self.succession.old).filter(|_| self.owner == Owner::Trueup);
                    foresee(change(&self.desired, prior, &mut self.old), old_is_modelled);
                    return writes;
                }
                Step::AwaitNodes(_) | Step::ApplyDependents(_) | Step::AwaitRoom | Step::Drain => {}
            }
        }
    }

    /// How a new successor will read, as far as that can be told from the pool that exists.
    fn modelled(&self, made: &Desired, model: &Observed) -> Observed {
        let diff = made.diff(Some(&self.succession.old), &model.value);
        let mut value = diff.applied_to(&made.kind.schema.fields, &model.value);
        let pool = &self.pool;
        if let Some(autoscaler) = &pool.autoscaler
            && !pool::autoscaler_is_on(pool, &made.value)
        {
            value.put(autoscaler, made.value.at(autoscaler).cloned());
        }
        let mut counts = pool.initial_count.iter().chain([&pool.count]);
        if let Some(count) = counts.find_map(|path| made.value.at(path)) {
            value.put(&pool.count, Some(count.clone()));
        }
        Observed {
            value: Arc::new(value),
            health: Health::Ready,
            ..model.clone()
        }
    }
}

/// Whether a successor is sound, and is what the files now ask for but for its name.
pub(crate) fn fits(desired: &Desired, record: &Record, live: &Observed) -> bool {
    let is_sound = !matches!(live.health, Health::Failed(_)) && !live.health.is_deleting();
    let named = desired.with_value(named_as(desired, live));
    is_sound && !named.diff(Some(record), &live.value).replaces()
}

/// What the files ask of this pool. A stopgap keeps its name, and does without the commitments.
fn named_as(desired: &Desired, pool: &Observed) -> Value {
    let mut value = (*desired.value).clone();
    for Naming { field, .. } in desired.kind.schema.naming.iter() {
        let name = pool.value.at(field);
        if value
            .at(field)
            .is_some_and(|declared| Some(declared) != name)
        {
            for path in desired
                .kind
                .schema
                .pool
                .iter()
                .flat_map(|it| &it.commitments)
            {
                value.put(path, pool.value.at(path).cloned());
            }
        }
        value.put(field, name.cloned());
    }
    value
}

/// The update that brings `live` to what is desired, which is then taken as made.
fn change(desired: &Desired, prior: Option<&Record>, live: &mut Observed) -> Option<Write> {
    let diff = desired.diff(prior, &live.value);
    let write = (!diff.changes.is_empty()).then(|| Write::update(desired, live, &diff));
    live.value = Arc::new(diff.applied_to(&desired.kind.schema.fields, &live.value));
    write
}

/// `new`, with the old value's entries in front in each of these lists.
pub fn together<'p>(old: &Value, mut new: Value, paths: impl Iterator<Item = &'p str>) -> Value {
    for path in paths {
        if let (Some(Value::List(old)), Some(Value::List(added))) = (old.at(path), new.at(path)) {
            let added = added.iter().filter(|entry| !old.contains(entry));
            let both = old.iter().chain(added).cloned().collect();
            new.put(path, Some(Value::List(both)));
        }
    }
    new
}
