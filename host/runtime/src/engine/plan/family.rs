//! What a parent's plan does to the objects that live in it, checked once every object is decided.

use std::collections::HashMap;

use trueup_core::plan::{Action, ObjectPlan, Strategy};
use trueup_core::{Diagnostic, pool};

use super::audit::{Decisions, goes, steps};
use super::decision::{Decision, Step};
use super::existing::rolls_nodes;
use super::planner::Planner;
use crate::engine::cloud::Depth;
use crate::engine::walk::upstream;
use crate::engine::wanted::deepened;

/// By type and id.
fn going(decisions: &Decisions) -> HashMap<(&String, &String), &ObjectPlan> {
    steps(decisions)
        .filter(|(shown, _)| goes(shown))
        .filter_map(|(shown, step)| Some(((&step.kind.name, &step.live()?.id), shown)))
        .collect()
}

impl Planner<'_> {
    pub(super) fn children_follow_parents(&self, decisions: &Decisions) {
        let going = going(decisions);
        let displacers: HashMap<_, _> = steps(decisions)
            .filter_map(|(shown, step)| Some((step.displaces.as_ref()?, &shown.address)))
            .collect();
        for (shown, step) in steps(decisions).filter(|_| !going.is_empty()) {
            let parent = step
                .kind
                .schema
                .parent
                .as_ref()
                .zip(step.live().and_then(|live| live.parent.as_ref()));
            let Some(parent) = parent.and_then(|parent| going.get(&parent)) else {
                continue;
            };
            let (block, parents_block) = (
                shown.address.instance.block(),
                parent.address.instance.block(),
            );
            let is_ordered = || {
                block == parents_block
                    || upstream(self.engine.config, self.engine.config.block(&block))
                        .contains(&parents_block)
            };
            let outlives_parent = !matches!(
                shown.action,
                Action::Delete | Action::Forget | Action::Replace(Strategy::DeleteFirst)
            );
            if let Some(heir) = displacers
                .get(&parent.address)
                .filter(|_| outlives_parent && parent.action == Action::Delete)
            {
                self.refuse(&shown.address, format_args!("it lives in {}, which the plan deletes first to free its name for {heir}", parent.address),
format!("if the block was renamed, add a `moved` block from {} to {heir}; otherwise choose another name, or destroy the old one first", parent.address));
            } else if parent.action == Action::Delete
                && !goes(shown)
                && shown.action != Action::Forget
            {
                self.refuse(
                    &shown.address,
                    format_args!("it lives in {}, which the plan deletes", parent.address),
                    "remove both from the files, or neither",
                );
            } else if parent.action != Action::Delete
                && !matches!(shown.action, Action::Delete | Action::Forget)
                && !is_ordered()
            {
                let help = format!(
                    "add depends_on = [{parents_block}], so that it is made again afterwards"
                );
                self.refuse(
                    &shown.address,
                    format_args!(
                        "it lives in {}, which the plan replaces, and does not depend on it",
                        parent.address
                    ),
                    help,
                );
            }
        }
    }

    /// A parent takes along children that the plan does not delete: those that are deferred, out of
    /// `-target`'s sight, or to be forgotten.
    pub(super) fn nothing_goes_unannounced(&self, decisions: &Decisions) {
        let going = going(decisions);
        let state = self.state.borrow();
        for (address, record) in state.objects.iter().filter(|_| !going.is_empty()) {
            let schema = self.engine.providers.schema(&record.type_name);
            let parent_type = schema.and_then(|schema| schema.parent.clone());
            let Some(parent) = (parent_type.as_ref().zip(record.parent.as_ref()))
                .and_then(|parent| going.get(&parent))
            else {
                continue;
            };
            let (config, parent) = (self.engine.config, &parent.address);
            let is_decided = decisions.contains_key(address);
            let refuse = |promise: &str, help: &str| {
                self.refuse(
                    address,
                    format_args!("it would be destroyed with {parent}, and {promise}"),
                    help,
                )
            };
            let warn = |what: &str| {
                self.report(Diagnostic::warning(format!(
                    "{address} is deleted with {parent}, {what}"
                )))
            };
            if !is_decided
                && config
                    .block(&address.instance.block())
                    .is_some_and(|block| block.prevent_destroy)
            {
                refuse(
                    "it has prevent_destroy",
                    "undo the change, or remove prevent_destroy",
                );
            } else if !is_decided {
                warn("and a later apply makes it again");
            } else if decisions[address].shown.action != Action::Forget {
                continue;
            } else if config.forgets(&address.instance) {
                refuse(
                    "a `removed` block says to keep it",
                    "keep both, or destroy both",
                );
            } else if self.is_left_behind(address, record) {
                warn("whatever its own deletion policy says");
            }
        }
    }

    /// A cluster's upgrade may take its pools along.
    pub(super) async fn count_pools_rolled_by_parents(&self, decisions: &mut Decisions) {
        let is_rolling_parent = |(shown, step): &(&ObjectPlan, &Step)| {
            shown.action == Action::Update && step.kind.schema.pool.is_none() && rolls_nodes(shown)
        };
        let rolling: HashMap<_, _> = steps(decisions)
            .filter(is_rolling_parent)
            .filter_map(|(shown, _)| Some((shown.id.clone()?, shown.address.clone())))
            .collect();
        if rolling.is_empty() {
            return;
        }
        let mut rolled = Vec::new();
        for (shown, step) in
            steps(decisions).filter(|(shown, _)| !goes(shown) && shown.disruption.nodes_rolled == 0)
        {
            if let (Some(pool), Some(live)) = (&step.kind.schema.pool, step.live())
                && let Some(parent) = live.parent.as_ref().and_then(|parent| rolling.get(parent))
            {
                let depth = Depth {
                    raw: false,
                    ..deepened(&step.kind, Depth::default())
                };
                match self.cloud.object(&step.kind, &live.id, &depth).await {
                    Ok(counted) => rolled.push((
                        parent.clone(),
                        shown.address.clone(),
                        counted.map_or(0, |live| pool::node_total(pool, &live.value)),
                    )),
                    Err(error) => {
                        self.report(Diagnostic::error(format!("{}: {error}", shown.address)))
                    }
                }
            }
        }
        for (parent, pool, nodes) in rolled {
            if let Some(Decision { shown, .. }) = decisions.get_mut(&parent) {
                shown.disruption.nodes_rolled += nodes;
                shown
                    .warnings
                    .push(format!("this also rolls the nodes of {pool} ({nodes})"));
            }
        }
    }
}
