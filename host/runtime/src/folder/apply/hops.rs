//! The pools that are partway through a replacement, one at a time in each cluster.
//!
//! Each sweep moves such a pool one hop. The sweep brings up the successor and applies the pool's
//! dependents with both pools' nodes, and the old pool is emptied and deleted after it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use futures::future::join_all;
use trueup_core::{Desired, ObjectAddr, Observed, Value};
use trueup_engine::Hop;

use super::Run;
use super::tally::Stage;
use crate::folder::walk::upstream;

#[derive(Default)]
pub(super) struct Hops<'h> {
    /// Those whose successor is ready.
    paused: RefCell<Vec<(Desired, Hop<'h>)>>,
    /// By the cluster's id.
    turns: RefCell<HashMap<String, Turn>>,
    needs_another_sweep: Cell<bool>,
}

/// A pool keeps its cluster's turn to the end, so one that fails holds back the rest.
struct Turn {
    holder: ObjectAddr,
    is_awaited: bool,
}

fn cluster(pool: &Observed) -> &String {
    pool.parent.as_ref().unwrap_or(&pool.id)
}

impl<'h> Hops<'h> {
    /// A pool that an earlier run began on goes first.
    pub(super) fn takes_turn(&self, run: &Run<'_>, address: &ObjectAddr, pool: &Observed) -> bool {
        let begun = || {
            let mut proposals = run.planned.proposals.iter();
            let found = proposals.find(|(other, it)| {
                it.facts.owned.succession.is_some()
                    && it
                        .decision
                        .handover()
                        .is_some_and(|it| cluster(&it.old) == cluster(pool))
                    && !run.tally.is_done(other)
            });
            found.map(|(other, _)| other)
        };
        let mut turns = self.turns.borrow_mut();
        let first = || Turn {
            holder: begun().unwrap_or(address).clone(),
            is_awaited: false,
        };
        let turn = turns.entry(cluster(pool).clone()).or_insert_with(first);
        turn.is_awaited |= turn.holder != *address;
        turn.holder == *address
    }

    pub(super) fn end_turn(&self, address: &ObjectAddr, pool: &Observed) {
        let mut turns = self.turns.borrow_mut();
        if turns
            .get(cluster(pool))
            .is_some_and(|turn| turn.holder == *address)
            && turns
                .remove(cluster(pool))
                .is_some_and(|turn| turn.is_awaited)
        {
            self.needs_another_sweep.set(true);
        }
    }

    pub(super) fn pause(&self, desired: &Desired, hop: Hop<'h>) {
        self.needs_another_sweep.set(true);
        self.paused.borrow_mut().push((desired.clone(), hop));
    }

    /// If a data source's arguments name a successor, the same arguments for its old pool. Dependents
    /// that list nodes through a data source must see both pools' too.
    pub(super) fn about_predecessors(&self, arguments: &Value) -> Option<Value> {
        let mut members = arguments.as_object()?.clone();
        for (desired, hop) in self.paused.borrow().iter() {
            let naming = desired
                .kind
                .schema
                .naming
                .iter()
                .map(|naming| naming.field.as_str());
            for path in naming.chain(["id"]) {
                let new = hop.successor().and_then(|it| it.value.at(path));
                if let Some((old, new)) = hop.old().value.at(path).zip(new) {
                    members
                        .iter_mut()
                        .filter(|(_, it)| *it == new)
                        .for_each(|(_, it)| *it = old.clone());
                }
            }
        }
        Some(Value::Object(members)).filter(|changed| changed != arguments)
    }
}

/// Ends the hops of this sweep. True if another sweep is needed.
pub(super) async fn finish_all(run: &Run<'_>) -> bool {
    let (config, paused) = (run.folder.config, run.hops.paused.take());
    let troubled = config
        .blocks()
        .iter()
        .filter(|it| !paused.is_empty() && run.tally.is_troubled(&it.address));
    let unready = &upstream(config, troubled);
    join_all(
        paused
            .into_iter()
            .map(async |(Desired { address, .. }, hop)| {
                let work = async || match unready.contains(&address.instance.block()) {
                    true => Err(hop
                        .abandon(
                            "its pods were not moved, because something that depends on it failed",
                        )
                        .await),
                    false => hop.finish().await.map(|()| ((), Stage::Partly)),
                };
                run.tally
                    .attempt(&address, run.planned.proposals[&address].action(), work)
                    .await
            }),
    )
    .await;
    run.hops.needs_another_sweep.take()
}
