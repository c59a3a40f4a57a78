//! A decision with the calls that would carry it out: what is reviewed, shown and approved.

use std::sync::Arc;

use crate::decide::{Decided, Decision, Existing, Facts, Fate, Removal, Way};
use crate::desired::{blank_record, record_of};
use crate::guards::{Guards, Harm, Objection};
use crate::omitted::{ChildInheritance, Inheritance};
use crate::plan::{Action, Disruption, Strategy};
use crate::schema::ChangeEffect;
use crate::{
    Call, CallEffect, Desired, Diff, FieldChange, Health, ObjectAddr, Observed, Owned, Owner,
    Value, Write, exposed, local_changes, pool,
};

pub struct Proposal {
    pub facts: Facts,
    pub decision: Decision,
    pub remarks: crate::decide::Remarks,
    /// `None` while its inputs are unknown. The deletes in `deletions` come on top.
    pub calls: Option<Vec<Call>>,
    /// The first call with what it was translated from. The same input must give the same body.
    pub first_call: Option<Box<(Write, Call)>>,
    /// Every object that it deletes outright: leftovers, and then the one that it is about.
    pub deletions: Vec<Deletion>,
    /// Objects that already have the identity of the one to be created.
    pub namesakes: Vec<Namesake>,
    /// The singleton that its create overwrites, and how.
    pub overwrites: Option<Box<(Observed, Diff)>>,
    /// The address whose object has to go first, to free that identity.
    pub displaces: Option<ObjectAddr>,
    /// Whether a child that it declares inline has something to do.
    pub children_change: bool,
    /// What the children that its create makes take from those that go with the old object.
    pub children_inherit: Vec<ChildInheritance>,
    /// The nodes of the pools that its own update rolls.
    pub nodes_rolled_below: u64,
}

pub struct Deletion {
    pub removal: Removal,
    /// An earlier run left it, so it is an action of its own.
    pub is_leftover: bool,
    /// It has the name that the new object needs, so it goes before that is made.
    pub is_in_the_way: bool,
    pub calls: Vec<Call>,
    /// The pools in it that the plan has no proposal for, each with its number of nodes.
    pub takes_along: Vec<(String, u64)>,
    /// Why it has to stay for now.
    pub hold: Option<Hold>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    /// What was made to take over from it is in no state to.
    Unhealthy,
    /// This lives in it, and the plan does not move it.
    Resident(ObjectAddr),
}

pub struct Namesake {
    pub id: String,
    /// What `trueup import` takes for it.
    pub import_id: String,
}

impl Proposal {
    /// With no calls yet.
    pub fn new(facts: Facts, decided: Decided) -> Self {
        let Decided {
            decision,
            leftovers,
            remarks,
        } = decided;
        let is_unfit =
            matches!(&decision, Decision::Keep(it) if matches!(it.live.health, Health::Failed(_)));
        let deletion = |removal, is_leftover| Deletion {
            removal,
            is_leftover,
            is_in_the_way: false,
            takes_along: Vec::new(),
            calls: Vec::new(),
            hold: is_unfit.then_some(Hold::Unhealthy),
        };
        let leftovers = leftovers.into_iter().map(|removal| deletion(removal, true));
        let own = decision
            .removal()
            .map(|removal| deletion(removal.clone(), false));
        Self {
            facts,
            deletions: leftovers.chain(own).collect(),
            decision,
            remarks,
            calls: Some(Vec::new()),
            first_call: None,
            namesakes: Vec::new(),
            overwrites: None,
            displaces: None,
            children_change: false,
            children_inherit: Vec::new(),
            nodes_rolled_below: 0,
        }
    }

    pub fn action(&self) -> Action {
        self.decision.action()
    }

    /// The deletions that apply is to make.
    pub fn due_deletions(&self) -> impl Iterator<Item = &Deletion> {
        self.deletions.iter().filter(|it| it.hold.is_none())
    }

    /// Whether applying it writes to the cloud.
    pub fn writes(&self) -> bool {
        !matches!(self.action(), Action::NoOp | Action::Forget)
            || self.due_deletions().next().is_some()
    }

    /// Changes that only the state needs to hear of.
    pub fn local_changes(&self) -> Vec<FieldChange> {
        let (Decision::Keep(existing), Some(desired)) = (&self.decision, &self.facts.desired)
        else {
            return Vec::new();
        };
        existing.claim.prior().map_or_else(Vec::new, |prior| {
            let declared = blank_record(desired, "").declared;
            local_changes(&self.facts.kind.schema.fields, &prior.declared, &declared)
        })
    }

    /// What the address owns before the first write: after imports, and with declarations that need
    /// no write. What was declared last time stays on record until the changes have been read back.
    pub fn owned_at_start(&self) -> Owned {
        let mut owned = self.facts.owned.clone();
        match (&self.decision, &self.facts.desired) {
            (Decision::Forget(_), _) => return Owned::default(),
            (decision, Some(desired))
                if let Some(Existing {
                    claim, live, diff, ..
                }) = decision.existing()
                    && claim.owner == Owner::Trueup
                    && (claim.record.is_none() || diff.changes.is_empty()) =>
            {
                owned.current = Some(Arc::new(record_of(desired, live, claim.prior())));
            }
            _ => {}
        }
        owned
    }

    /// What the state has to keep for the object that it creates, should the run stop before that.
    pub fn inheritance(&self) -> Option<Inheritance> {
        match (&self.decision, &self.facts.desired) {
            (Decision::Replace(it), Some(desired)) if matches!(it.way, Way::DeleteFirst(_)) => {
                Inheritance::of(desired, &it.old)
            }
            (Decision::Create { .. }, _) => self.facts.situation.inheritance.clone(),
            _ => None,
        }
    }

    /// Its desired value, with what its children inherit.
    pub fn with_childrens_settings(&self, desired: Desired) -> Desired {
        (self.children_inherit.iter()).fold(desired, |parent, child| child.add_to(parent))
    }

    /// What it means for the objects that live in the one that it is about.
    pub fn fate(&self) -> Fate {
        match &self.decision {
            Decision::Update(existing) => {
                let fields = &self.facts.kind.schema.fields;
                Fate::Changes(exposed::affected_in_children(fields, &existing.diff))
            }
            Decision::Replace(replacement) => Fate::Replaced(replacement.way.strategy()),
            Decision::Delete(_) => Fate::Deleted,
            _ => Fate::Stays,
        }
    }

    /// Whether it will read differently after the apply, even if nothing is written to it.
    pub fn is_stale(&self) -> bool {
        self.children_change || !self.unknown_by_parent().is_empty()
    }

    fn unknown_by_parent(&self) -> &[String] {
        match self
            .decision
            .live()
            .map(|live| self.facts.situation.parents_fate(live))
        {
            Some(Fate::Changes(unknown)) => unknown,
            _ => &[],
        }
    }

    /// The paths of an object that stays whose values are unknown until the apply.
    pub fn unknown_paths(&self) -> Vec<String> {
        let mut unknown = self.unknown_by_parent().to_vec();
        if let Decision::Update(existing) = &self.decision {
            unknown.extend(exposed::affected_paths(
                &self.facts.kind.schema.fields,
                &existing.diff,
            ));
        }
        if let Some(desired) = self.facts.desired.as_ref().filter(|it| it.inline.is_none()) {
            unknown.retain(|path| desired.written.at(path).is_none());
        }
        unknown
    }

    /// The object after the apply, as expressions see it now.
    pub fn exposed(&self, desired: &Desired) -> Value {
        let schema = &self.facts.kind.schema;
        let (Decision::Keep(existing) | Decision::Update(existing)) = &self.decision else {
            let mut value = exposed::upcoming(&schema.fields, &desired.written);
            if let Some(naming) = schema
                .naming
                .as_ref()
                .filter(|_| self.decision.handover().is_some())
            {
                // Dependents see the old name, or a stopgap's, for a while.
                value.put(&naming.field, Some(Value::Unknown));
            }
            return value;
        };
        let mut value = match existing.diff.changes.is_empty() {
            true => desired.exposed(&existing.live.value),
            false => desired.exposed(
                &existing
                    .diff
                    .applied_to(&schema.fields, &existing.live.value),
            ),
        };
        (self.unknown_paths().iter()).for_each(|path| value.put(path, Some(Value::Unknown)));
        value
    }

    /// The update that it comes to, if the object stays.
    pub fn update(&self) -> Option<&Existing> {
        match &self.decision {
            Decision::Update(existing) => Some(existing),
            Decision::Replace(it)
                if matches!(it.way.strategy(), Strategy::Successor { hops: 0, .. }) =>
            {
                Some(&it.old)
            }
            _ => None,
        }
    }

    fn has_call(&self, effect: CallEffect) -> bool {
        self.calls
            .iter()
            .flatten()
            .any(|call| call.effect == effect)
    }

    /// Whether it updates the object in a way that rolls nodes.
    pub fn rolls_nodes(&self) -> bool {
        self.update().is_some_and(|existing| {
            let mut changes = existing.diff.changes.iter();
            changes.any(|it| it.effect == ChangeEffect::RollsNodes)
                || self.has_call(CallEffect::RollsNodes)
        })
    }

    /// How many nodes its update removes. `None` while that is unknown.
    pub(crate) fn nodes_removed_by_update(&self) -> Option<u64> {
        let (existing, desired) = self.update().zip(self.facts.desired.as_ref())?;
        match Write::update(desired, &existing.live, &existing.diff) {
            Write::Update(update) => update.nodes_removed(&self.facts.kind.schema),
            _ => None,
        }
    }

    /// Its leftovers answer for themselves.
    pub fn disruption(&self) -> Disruption {
        let mut disruption = Disruption {
            nodes_rolled: self.nodes_rolled_below,
            removes_uncounted: self.update().is_some()
                && self.has_call(CallEffect::RemovesNodes)
                && self.nodes_removed_by_update().unwrap_or_default() == 0,
            ..Disruption::default()
        };
        let Some((pool, live)) = self
            .facts
            .kind
            .schema
            .pool
            .as_ref()
            .zip(self.decision.live())
        else {
            return disruption;
        };
        if self.action() == Action::NoOp {
            return disruption;
        }
        let nodes = pool::node_total(pool, &live.value);
        if self.update().is_some() {
            disruption.nodes_removed = self.nodes_removed_by_update().unwrap_or_default();
            disruption.nodes_rolled =
                u64::from(self.rolls_nodes()) * (nodes - disruption.nodes_removed);
        }
        let Decision::Replace(replacement) = &self.decision else {
            disruption.nodes_removed += nodes * u64::from(self.action() == Action::Delete);
            return disruption;
        };
        match &replacement.way {
            Way::DeleteFirst(_) => {
                (disruption.pools_replaced, disruption.nodes_removed) = (1, nodes)
            }
            Way::CreateFirst(_) => {
                (disruption.pools_replaced, disruption.nodes_removed) = (1, nodes);
                disruption.extra_nodes = nodes;
            }
            Way::Handover(handover) => {
                let discarded = handover.unfit_successor();
                disruption.nodes_removed +=
                    discarded.map_or(0, |it| pool::node_total(pool, &it.value));
                if handover.hops() > 0 {
                    // A successor starts at the live size, and comes down to a smaller declared one.
                    let declared = handover.desired.count(pool);
                    disruption.nodes_removed +=
                        declared.map_or(0, |count| pool::nodes_above(pool, &live.value, count));
                    disruption.nodes_rolled = nodes * u64::from(handover.hops());
                    disruption.pools_replaced = 1;
                    disruption.extra_nodes =
                        pool::successor_total(pool, &live.value, &handover.desired.value)
                            .max(nodes);
                }
            }
        }
        disruption
    }

    /// Why the guards do not allow it.
    pub fn objections(&self, guards: &Guards) -> Vec<Objection> {
        guards.objections("the plan", self.harm())
    }

    pub(crate) fn harm(&self) -> Harm {
        let kind = &self.facts.kind;
        let has_leftovers = self.due_deletions().any(|it| it.is_leftover);
        // Winding up a replacement that needs no successor any more is only an update.
        let replaces = match self.decision.handover() {
            Some(handover) => handover.hops() > 0 || handover.successor.is_some(),
            None => matches!(self.decision, Decision::Replace(_)),
        };
        let deletes = self.action() == Action::Delete;
        let disruption = self.disruption();
        Harm {
            deletes: deletes || has_leftovers,
            replaces: replaces || (has_leftovers && !deletes),
            takes_pools: (deletes || replaces || has_leftovers)
                && (kind.schema.pool.is_some() || kind.hosts_pools),
            rolls_nodes: self.rolls_nodes() || disruption.nodes_rolled > 0,
            removes_nodes: disruption.nodes_removed > 0 || disruption.removes_uncounted,
        }
    }
}
