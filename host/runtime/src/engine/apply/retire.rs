//! The order of deletes: an object goes only after what stands on it.
//!
//! Deletes come last, so that updates can first let go of what is deleted. One that is in a
//! create's way is pulled forward.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, join_all};
use tokio::sync::OnceCell;
use trueup_core::plan::{Action, Strategy};
use trueup_core::state::{Entry, Record};
use trueup_core::{BlockAddr, Diagnostics, ObjectAddr};

use super::permit::Permit;
use super::{Applier, Stage};
use crate::engine::job::{Job, minutes};
use crate::engine::plan::Step;
use crate::engine::walk::upstream;
use crate::engine::{Engine, Planned};

/// Each cell holds whether its objects are out of the way.
pub(super) struct Retirements<'e> {
    objects: HashMap<&'e ObjectAddr, OnceCell<bool>>,
    dependents: HashMap<BlockAddr, (Vec<&'e ObjectAddr>, OnceCell<bool>)>,
    /// By the parent's type and id.
    children: HashMap<(&'e str, &'e str), Vec<&'e ObjectAddr>>,
    /// The type and id of each object whose replacement was called off.
    spared: RefCell<HashSet<(String, String)>>,
}

impl<'e> Retirements<'e> {
    pub(super) fn new(engine: &Engine<'_>, planned: &'e Planned) -> Self {
        let mut all = Self {
            objects: HashMap::new(),
            dependents: HashMap::new(),
            children: HashMap::new(),
            spared: RefCell::default(),
        };
        let mut edges: BTreeMap<BlockAddr, BTreeSet<BlockAddr>> = BTreeMap::new();
        for plan in planned.plan.objects.iter().filter(|plan| {
            matches!(
                plan.action,
                Action::Delete | Action::Replace(Strategy::DeleteFirst)
            )
        }) {
            all.objects.insert(&plan.address, OnceCell::new());
            let Some(Step {
                kind,
                existing: Some((record, live)),
                ..
            }) = planned.steps.get(&plan.address)
            else {
                continue;
            };
            if let Some(parent) = kind.schema.parent.as_deref().zip(live.parent.as_deref()) {
                all.children.entry(parent).or_default().push(&plan.address);
            }
            let block = plan.address.instance.block();
            // The record may predate a rename or a `depends_on`, so the files count too.
            let declared = engine
                .config
                .block(&block)
                .map(|block| engine.managed_dependencies(block))
                .unwrap_or_default();
            // Records from different applies can disagree on who depends on whom.
            for dependency in record
                .dependencies
                .union(&declared)
                .filter(|dependency| !reaches(&edges, dependency, &block))
                .collect::<Vec<_>>()
            {
                edges
                    .entry(block.clone())
                    .or_default()
                    .insert(dependency.clone());
                all.dependents
                    .entry(dependency.clone())
                    .or_default()
                    .0
                    .push(&plan.address);
            }
        }
        all
    }

    /// Calls off a replacement's delete. False if it has begun.
    pub(super) fn spare(&self, address: &ObjectAddr, step: &Step) -> bool {
        let in_time = self
            .objects
            .get(address)
            .is_none_or(|cell| cell.set(true).is_ok());
        if in_time && let Some(live) = step.live() {
            self.spared
                .borrow_mut()
                .insert((step.kind.name.clone(), live.id.clone()));
        }
        in_time
    }

    /// Whether the object that it lives in was to be replaced, and stays after all.
    pub(super) fn parent_stays(&self, step: &Step) -> bool {
        let parent = step
            .kind
            .schema
            .parent
            .clone()
            .zip(step.live().and_then(|live| live.parent.clone()));
        parent.is_some_and(|parent| self.spared.borrow().contains(&parent))
    }

    pub(super) fn goes_with_parent(&self, step: &Step) -> bool {
        step.with_parent && !self.parent_stays(step)
    }
}

fn reaches(
    edges: &BTreeMap<BlockAddr, BTreeSet<BlockAddr>>,
    from: &BlockAddr,
    to: &BlockAddr,
) -> bool {
    let (mut queue, mut seen) = (vec![from], HashSet::new());
    while let Some(block) = queue.pop() {
        queue.extend(
            edges
                .get(block)
                .into_iter()
                .flatten()
                .filter(|next| seen.insert(*next)),
        );
    }
    from == to || seen.contains(to)
}

impl Applier<'_> {
    /// Deletes an object that the plan deletes, after its dependents, and only once.
    pub(super) fn retire<'a>(&'a self, address: &'a ObjectAddr) -> LocalBoxFuture<'a, bool> {
        async move {
            let (Some(cell), Some(step)) = (
                self.retirements.objects.get(address),
                self.steps.get(address),
            ) else {
                return true;
            };
            *cell
                .get_or_init(async || {
                    self.retirements.goes_with_parent(step)
                        || (self.clear_the_way(address, step).await
                            && self.retire_now(address, step).await)
                })
                .await
        }
        .boxed_local()
    }

    async fn retire_all(&self, addresses: &[&ObjectAddr]) -> bool {
        let outcomes = join_all(addresses.iter().map(|address| self.retire(address))).await;
        outcomes.into_iter().all(|gone| gone)
    }

    async fn retire_dependents(&self, address: &ObjectAddr) -> bool {
        match self
            .retirements
            .dependents
            .get(&address.instance.block())
            .filter(|_| address.child.is_none())
        {
            Some((dependents, cell)) => *cell.get_or_init(|| self.retire_all(dependents)).await,
            None => true,
        }
    }

    async fn clear_the_way(&self, address: &ObjectAddr, step: &Step) -> bool {
        let children = step.live().and_then(|live| {
            self.retirements
                .children
                .get(&(step.kind.name.as_str(), live.id.as_str()))
        });
        self.retire_dependents(address).await
            && self.retire_all(children.map_or(&[], Vec::as_slice)).await
    }

    async fn retire_now(&self, address: &ObjectAddr, step: &Step) -> bool {
        let plan = self.plans[address];
        let stage = if plan.action == Action::Delete {
            Stage::Done
        } else {
            Stage::Partly
        };
        let deleting = self.attempt(address, plan.action, async || {
            let (record, succession) = self.session.with(|state| {
                (
                    state.objects.get(address).cloned(),
                    state.successions.get(address).cloned(),
                )
            });
            let job = self.deletion_job(address, step);
            if let Some(successor) = succession.and_then(|succession| succession.successor) {
                self.delete(&job, &successor, Permit::Free).await?;
            }
            if let Some(record) = record {
                for id in &record.deposed {
                    self.delete(
                        &job,
                        &Record {
                            id: id.clone(),
                            ..(*record).clone()
                        },
                        Permit::Free,
                    )
                    .await?;
                }
                // The plan shows no call for an object that was to go with its parent.
                let permit = if step.with_parent {
                    Permit::Free
                } else {
                    Permit::Whole(plan, step)
                };
                self.delete(&job, &record, permit).await?;
                self.forget_with_children(address, step, &record.id, None)
                    .await?;
            }
            Ok(((), stage))
        });
        deleting.await.is_some()
    }

    fn deletion_job<'j>(&'j self, address: &ObjectAddr, step: &Step) -> Job<'j> {
        let limit = step
            .delete_timeout
            .unwrap_or(minutes(step.kind.schema.timeouts.delete));
        Job::new(self.engine, address, &step.kind, limit)
    }

    /// Stores `remaining` at the address, and drops the records of what went with the object `id`.
    async fn forget_with_children(
        &self,
        address: &ObjectAddr,
        step: &Step,
        id: &str,
        remaining: Option<Arc<Record>>,
    ) -> Result<(), Diagnostics> {
        let mut entries = vec![
            Entry::Object(address.clone(), remaining),
            Entry::Intent(address.clone(), None),
            Entry::Succession(address.clone(), None),
        ];
        let children = self
            .retirements
            .children
            .get(&(step.kind.name.as_str(), id))
            .into_iter()
            .flatten();
        for &child in children.filter(|child| self.steps[**child].with_parent) {
            if self.session.with(|state| {
                state.objects.get(child).map(|record| &record.id) == self.plans[child].id.as_ref()
            }) {
                entries.push(Entry::Object(child.clone(), None));
            }
            if self.plans[child].action == Action::Delete {
                self.report
                    .borrow_mut()
                    .done
                    .insert(child.clone(), Action::Delete);
            }
        }
        Ok(self.commit(entries).await?)
    }

    /// Orphans, and the predecessors of objects that were replaced create-first.
    pub(super) async fn retire_the_rest(&self) {
        // An object whose update did not happen may still be using what it used to depend on.
        let is_behind = |address: &ObjectAddr, step: &Step| match self.plans[address].action {
            Action::Delete => false,
            Action::NoOp => step.needs_predecessor(),
            _ => !self.report.borrow().done.contains_key(address),
        };
        let behind: Vec<_> = self
            .steps
            .iter()
            .filter(|(address, step)| is_behind(address, step))
            .collect();
        let mut still_needed: HashSet<_> = behind
            .iter()
            .flat_map(|(_, step)| &step.existing)
            .flat_map(|(record, _)| record.dependencies.clone())
            .collect();
        still_needed.extend(behind.iter().map(|(address, _)| address.instance.block()));
        for (address, cell) in &self.retirements.objects {
            if self.plans[address].action != Action::Delete
                || still_needed.contains(&address.instance.block())
            {
                // Fails where the outcome is known already, which is the one to keep.
                let _ = cell.set(false);
            }
        }
        self.retire_predecessors(&behind).await;
        join_all(
            self.retirements
                .objects
                .keys()
                .map(|address| self.retire(address)),
        )
        .await;
    }

    async fn retire_predecessors(&self, behind: &[(&ObjectAddr, &Step)]) {
        let config = self.engine.config;
        let in_use = upstream(
            config,
            behind
                .iter()
                .filter_map(|(address, _)| config.block(&address.instance.block())),
        );
        let mut records: Vec<_> = self.session.with(|state| {
            state
                .objects
                .iter()
                .filter(|(_, record)| !record.deposed.is_empty())
                .map(|(address, record)| (address.clone(), record.clone()))
                .collect()
        });
        records.sort_by_cached_key(|(address, _)| {
            std::cmp::Reverse(
                config
                    .blocks()
                    .iter()
                    .position(|block| block.address == address.instance.block()),
            )
        });
        for (address, mut record) in records {
            let is_ready = !self.failed.borrow().contains(&address)
                && !behind.iter().any(|(other, _)| **other == address)
                && !in_use.contains(&address.instance.block());
            let Some(step) = self
                .steps
                .get(&address)
                .filter(|_| is_ready && self.plans[&address].action != Action::Delete)
            else {
                continue;
            };
            if !self.retire_dependents(&address).await {
                continue;
            }
            self.attempt(&address, self.plans[&address].action, async || {
                while let Some(id) = Arc::make_mut(&mut record).deposed.pop() {
                    let job = self.deletion_job(&address, step);
                    self.delete(
                        &job,
                        &Record {
                            id: id.clone(),
                            ..(*record).clone()
                        },
                        Permit::Free,
                    )
                    .await?;
                    self.forget_with_children(&address, step, &id, Some(record.clone()))
                        .await?;
                }
                Ok(((), Stage::Done))
            })
            .await;
        }
    }
}
