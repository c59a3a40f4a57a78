//! What else is happening to a cluster's pools at this moment.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::{sleep, timeout};
use trueup_core::{Desired, Health, Observed, pool};

use crate::change::Change;
use crate::rest_of_plan::Object;

/// The tool starts a delete and an unrelated create together, and the create takes longer to arrive.
const HEAD_START: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct PoolActivity {
    /// By cluster.
    turns: RefCell<HashMap<Option<String>, Arc<Mutex<()>>>>,
    /// It has a receiver for each pool that is being created.
    creating: watch::Sender<()>,
    /// The configuration of each create of a pool so far.
    begun: RefCell<Vec<Object>>,
    /// The pools with nodes that the run has made, each with its name.
    newcomers: RefCell<Vec<(Observed, String)>>,
    /// The name of a new pool that is missing or broken.
    failed: RefCell<Option<String>>,
}

impl PoolActivity {
    /// A cluster has one replacement at a time.
    pub(super) async fn take_turn(&self, cluster: &Option<String>) -> OwnedMutexGuard<()> {
        let turn = self
            .turns
            .borrow_mut()
            .entry(cluster.clone())
            .or_default()
            .clone();
        turn.lock_owned().await
    }

    /// The create counts as under way until this is dropped.
    pub(crate) fn begin_create(&self, change: &Change) -> Option<watch::Receiver<()>> {
        change.resource.schema.pool.as_ref()?;
        self.begun.borrow_mut().push(change.object(&change.config));
        Some(self.creating.subscribe())
    }

    /// `live` is how it read back, if it did.
    pub(crate) fn note_created(&self, desired: &Desired, live: Option<&Observed>) {
        let (Some(shape), None) = (&desired.kind.schema.pool, desired.inline) else {
            return;
        };
        let name = desired.address.instance.name.clone();
        let Some(live) = live.filter(|it| !matches!(it.health, Health::Failed(_))) else {
            return drop(self.failed.replace(Some(name)));
        };
        let has_nodes = [&*live.value, &*desired.value].into_iter().any(|it| {
            let initial = shape.initial_count.as_ref().and_then(|path| it.at(path));
            pool::node_total(shape, it) > 0 || initial.is_some_and(|it| !it.is_zero())
        });
        self.newcomers
            .borrow_mut()
            .extend(has_nodes.then(|| (live.clone(), name)));
    }

    /// A pool on its way may be where a deleted pool's pods are meant to go. False if fewer than
    /// the `planned` creates begin soon, and the rest are taken to wait for that delete.
    pub(super) async fn await_creates(
        &self,
        planned: usize,
        count_those_here: impl AsyncFn(Vec<Object>) -> usize,
    ) -> bool {
        let all_begun = async {
            let begun = || self.begun.borrow().clone();
            while count_those_here(begun()).await < planned {
                sleep(HEAD_START / 200).await;
            }
        };
        let have_all_begun = timeout(HEAD_START, all_begun).await.is_ok();
        self.creating.closed().await;
        have_all_begun
    }

    /// The names and ids of the pools that the run has made in this cluster.
    pub(super) fn newcomers(&self, cluster: &Option<String>) -> Vec<String> {
        let newcomers = self.newcomers.borrow();
        let here = newcomers.iter().filter(|(live, _)| live.parent == *cluster);
        here.flat_map(|(live, name)| [live.id.clone(), name.clone()])
            .collect()
    }

    pub(super) fn failed_create(&self) -> Option<String> {
        self.failed.borrow().clone()
    }
}
