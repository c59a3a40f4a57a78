//! In what order an object is replaced and, for a pool, in how many hops.

use std::sync::Arc;

use trueup_config::Block;
use trueup_core::plan::{Action, Disruption, ObjectPlan, Strategy};
use trueup_core::schema::{ChangeEffect, Naming, Pool};
use trueup_core::state::{Record, Succession};
use trueup_core::{
    Diagnostic, Diagnostics, Diff, Health, ObjectAddr, Observed, Value, exposed, pool,
};

use super::Owner;
use super::block::Outcome;
use super::claim::Claim;
use super::decision::{Decision, Step, object_plan};
use super::existing::rolls_nodes;
use super::planner::Planner;
use crate::engine::providers::Support;
use crate::engine::walk::upstream;
use crate::engine::wanted::Wanted;

impl Wanted {
    /// The count in the files, unless it is the autoscaler's or is ignored.
    pub(in crate::engine) fn declared_count(&self, pool: &Pool) -> Option<i64> {
        let is_ours =
            !pool::autoscaler_is_on(pool, &self.desired) && !self.ignored.covers(&pool.count);
        self.desired.at(&pool.count)?.as_i64().filter(|_| is_ours)
    }

    /// Whether an earlier run's successor is sound, and is what the files now ask for but for its name.
    pub(in crate::engine) fn accepts_successor(
        &self,
        naming: &Naming,
        record: &Record,
        live: &Observed,
    ) -> bool {
        let mut named = (*self.desired).clone();
        named.put(&naming.field, live.value.at(&naming.field).cloned());
        let diff = self
            .clone()
            .with_desired(named)
            .diff(Some(record), &live.value);
        !matches!(live.health, Health::Failed(_)) && !diff.replaces()
    }
}

impl Planner<'_> {
    pub(super) async fn strategy(
        &self,
        block: &Block,
        wanted: &Wanted,
        claim: &Claim,
        live: &Observed,
        diff: &Diff,
        decision: &mut Decision,
    ) -> Result<Strategy, Diagnostic> {
        let (schema, options) = (&wanted.kind.schema, &self.engine.options);
        let plain = if schema.singleton.is_none()
            && wanted.child.is_none()
            && (block.create_before_destroy
                || (!schema.unique && self.carries_create_first(block).await))
        {
            Strategy::CreateFirst
        } else {
            Strategy::DeleteFirst
        };
        let Some(pool) = &schema.pool else {
            return Ok(plain);
        };
        if options.delete_first {
            return Ok(Strategy::DeleteFirst);
        }
        let replacing = || {
            diff.changes
                .iter()
                .filter(|change| change.effect == ChangeEffect::Replaces)
        };
        let ground_vanishes = block
            .dependencies
            .iter()
            .find(|dependency| self.vanishing.borrow().contains(*dependency));
        if let Some(dependency) = ground_vanishes
            .filter(|_| replacing().any(|change| change.after == Some(Value::Unknown)))
        {
            decision.shown.warnings.push(format!(
                "it is deleted before its successor exists, because {dependency} is"
            ));
            return Ok(Strategy::DeleteFirst);
        }
        let demand = |why: String| {
            wanted
                .error("", why)
                .help("accept the outage with --replace-strategy delete-first")
        };
        if let Some(path) = held_by_both(pool, &wanted.desired, &live.value) {
            return Err(demand(format!(
                "it cannot be replaced without an outage: two pools cannot hold the same {path}"
            )));
        }
        let Some(naming) = &schema.naming else {
            return Err(demand("it cannot be replaced without an outage: its adapter does not say how to name a successor".to_owned()));
        };
        if claim.owner == Owner::Trueup
            && replacing().any(|change| {
                change.path != naming.field
                    && wanted.is_identity(&change.path)
                    && change
                        .after
                        .as_ref()
                        .is_some_and(|after| after.is_known() || self.has_new_parent(block, wanted))
            })
        {
            decision
                .shown
                .warnings
                .push("its successor is in another cluster, so its pods are not moved".to_owned());
            return Ok(Strategy::CreateFirst);
        }
        Ok(Strategy::Successor {
            hops: self.hops(wanted, naming, live, diff).await?,
            drain: !options.no_drain,
        })
    }

    /// Whether something stands on the block that is itself replaced create-first, and so is still
    /// there when the block's successor is needed. An object with a parent follows that instead.
    async fn carries_create_first(&self, block: &Block) -> bool {
        let config = self.engine.config;
        for other in config
            .blocks()
            .iter()
            .filter(|other| other.create_before_destroy)
        {
            if upstream(config, [other]).contains(&block.address)
                && matches!(self.engine.support(other).await, Ok(Support::Resource(_, _, schema)) if schema.parent.is_none())
            {
                return true;
            }
        }
        false
    }

    /// Whether an unknown parent can be taken for one that the plan creates.
    fn has_new_parent(&self, block: &Block, wanted: &Wanted) -> bool {
        self.decisions
            .borrow()
            .values()
            .any(|Decision { shown, .. }| {
                shown.action == Action::Create
                    && Some(&shown.type_name) == wanted.kind.schema.parent.as_ref()
                    && block.dependencies.contains(&shown.address.instance.block())
            })
    }

    fn succession(&self, wanted: &Wanted) -> Option<Succession> {
        self.state
            .borrow()
            .successions
            .get(&wanted.address)
            .cloned()
    }

    /// The successor that an earlier run made, if it is still in the cloud.
    pub(super) async fn surviving_successor(
        &self,
        wanted: &Wanted,
    ) -> Result<Option<(Arc<Record>, Observed)>, Diagnostic> {
        let Some(record) = self.succession(wanted).and_then(|it| it.successor) else {
            return Ok(None);
        };
        let depth = wanted.depth(Some(&record.declared));
        let live = self.cloud.object(&wanted.kind, &record.id, &depth).await;
        let live = live.map_err(|error| wanted.adapter_failure(&error))?;
        Ok(live.map(|live| (record, live)))
    }

    /// With both of its pools gone, a replacement has nothing to carry on from.
    pub(super) fn end_succession(&self, address: &ObjectAddr) {
        self.state.borrow_mut().successions.remove(address);
        self.ended_successions.borrow_mut().push(address.clone());
    }

    /// Whether a replacement that an earlier run began needs a successor whatever the fields say.
    /// Repeating `-replace` after a kill asks for the same replacement, not for another.
    fn is_still_asked(&self, wanted: &Wanted, succession: &Succession) -> bool {
        !succession.renewed && (succession.asked || self.is_named_by_replace(wanted))
    }

    /// How often the pods still have to move.
    async fn hops(
        &self,
        wanted: &Wanted,
        naming: &Naming,
        live: &Observed,
        diff: &Diff,
    ) -> Result<u8, Diagnostic> {
        let name = wanted.desired.at(&naming.field);
        if let Some(succession) = self.succession(wanted) {
            if let Some((record, successor)) = self.surviving_successor(wanted).await?
                && wanted.accepts_successor(naming, &record, &successor)
            {
                return Ok(1 + u8::from(
                    name.is_some() && name != successor.value.at(&naming.field),
                ));
            }
            if !diff.replaces() && !self.is_still_asked(wanted, &succession) {
                return Ok(0);
            }
        }
        let is_taken =
            |name: &Value| !name.is_known() || Some(name) == live.value.at(&naming.field);
        Ok(1 + u8::from(name.is_some_and(is_taken)))
    }

    /// Completes the plan of a pool that gets a successor.
    pub(super) async fn plan_hops(
        &self,
        wanted: &Wanted,
        pool: &Pool,
        live: &Observed,
        decision: &mut Decision,
    ) -> Result<(), Diagnostics> {
        let Action::Replace(Strategy::Successor { hops, drain }) = decision.shown.action else {
            return Ok(());
        };
        if let (Some(step), Some(succession)) = (&mut decision.step, self.succession(wanted)) {
            step.forced = self.is_still_asked(wanted, &succession);
            // Some of the requests have been sent already.
            decision.shown.calls = None;
        }
        if drain && hops > 0 {
            let warnings = self.preflight(wanted, pool, live, hops).await?;
            decision.shown.warnings.extend(warnings);
        }
        Ok(())
    }

    /// Blocks that this run does not apply cannot admit the new nodes before the pods move.
    pub(super) fn warn_of_late_dependents(&self, shown: &mut ObjectPlan) {
        if !matches!(
            shown.action,
            Action::Replace(Strategy::Successor { hops: 1.., .. })
        ) {
            return;
        }
        let (config, pool) = (self.engine.config, shown.address.instance.block());
        let (deferred, verification) = (self.deferred.borrow(), self.verification.borrow());
        let late = (deferred.keys().chain(&verification.foreign))
            .filter(|block| upstream(config, config.block(block)).contains(&pool));
        let late: Vec<_> = late.map(ToString::to_string).collect();
        if !late.is_empty() {
            shown.warnings.push(format!(
                "its pods move before these, which depend on it, are brought up to date: {}",
                late.join(", ")
            ));
        }
    }

    /// An earlier run deleted the old pool and was stopped before it could record its successor.
    pub(super) fn succession_without_predecessor(&self, wanted: &Wanted, claim: &Claim) -> Outcome {
        let kind = &wanted.kind;
        let strategy = Strategy::Successor {
            hops: 1,
            drain: !self.engine.options.no_drain,
        };
        let mut shown = object_plan(
            &wanted.address,
            &kind.name,
            &kind.provider_name,
            Action::Replace(strategy),
        );
        shown.reason =
            Some("an earlier run began to replace it, and the old pool is gone".to_owned());
        shown.calls = None;
        shown.disruption.pools_replaced = 1;
        let mut exposed = exposed::upcoming(&kind.schema.fields, &wanted.declaration.value);
        shown.after = Some(trueup_core::plan::Shown(trueup_core::secrecy::masked(
            &Arc::new(exposed.clone()),
            &wanted.sensitive,
        )));
        kind.schema
            .naming
            .iter()
            .for_each(|naming| exposed.put(&naming.field, Some(Value::Unknown)));
        Outcome {
            decision: Some(Decision {
                shown,
                step: Some(Step {
                    owner: claim.owner,
                    ..Step::new(kind)
                }),
            }),
            exposed,
        }
    }
}

/// A field in which the successor would hold something that the old pool holds.
fn held_by_both<'p>(pool: &'p Pool, desired: &Value, live: &Value) -> Option<&'p String> {
    pool.exclusive.iter().find(|path| {
        let held = live.at(path).and_then(Value::as_list).unwrap_or_default();
        desired
            .at(path)
            .and_then(Value::as_list)
            .is_some_and(|wanted| wanted.iter().any(|entry| held.contains(entry)))
    })
}

pub(super) fn disruption(
    pool: &Pool,
    strategy: Strategy,
    wanted: &Wanted,
    live: &Observed,
    shown: &ObjectPlan,
) -> Disruption {
    let nodes = pool::node_total(pool, &live.value);
    // A successor starts at the live size, and comes down to a smaller declared one at the end.
    let declared = (wanted.declared_count(pool)).map(|count| {
        count
            .unsigned_abs()
            .saturating_mul(pool::nodes_per_count(pool, &live.value))
    });
    let surplus = declared.map_or(0, |declared| nodes.saturating_sub(declared));
    let (pools_replaced, nodes_rolled, nodes_removed, extra_nodes) = match strategy {
        Strategy::Successor { hops: 0, .. } => {
            (0, nodes * u64::from(rolls_nodes(shown)), surplus, 0)
        }
        Strategy::Successor { hops, .. } => (1, nodes * u64::from(hops), surplus, nodes),
        Strategy::CreateFirst => (1, 0, nodes, nodes),
        Strategy::DeleteFirst => (1, 0, nodes, 0),
    };
    Disruption {
        pools_replaced,
        nodes_rolled,
        nodes_removed,
        extra_nodes,
    }
}
