//! What else is happening to a cluster's pools at this moment.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use trueup_core::{Desired, Observed, pool};

use crate::change::Change;

#[derive(Default)]
pub(crate) struct Traffic {
    /// By cluster.
    turns: RefCell<HashMap<Option<String>, Arc<Mutex<()>>>>,
    /// It has a receiver for each pool that is being created.
    creating: watch::Sender<()>,
    /// The pools with nodes that the run has made, each with its name.
    newcomers: RefCell<Vec<(Observed, String)>>,
}

impl Traffic {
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
        change
            .resource
            .schema
            .pool
            .as_ref()
            .map(|_| self.creating.subscribe())
    }

    pub(crate) fn note_newcomer(&self, desired: &Desired, live: &Observed) {
        let has_nodes = desired.kind.schema.pool.iter().any(|shape| {
            [&*live.value, &*desired.value].into_iter().any(|it| {
                let initial = shape.initial_count.as_ref().and_then(|path| it.at(path));
                pool::node_total(shape, it) > 0 || initial.is_some_and(|it| !it.is_zero())
            })
        });
        let name = || desired.address.instance.name.clone();
        self.newcomers
            .borrow_mut()
            .extend(has_nodes.then(|| (live.clone(), name())));
    }

    pub(super) fn is_newcomer(&self, name_or_id: &str) -> bool {
        let newcomers = self.newcomers.borrow();
        newcomers
            .iter()
            .any(|(live, name)| live.id == name_or_id || name == name_or_id)
    }

    /// Whether the run has made a pool in this cluster. One that is on its way may be where the pods
    /// are meant to go, so it is waited for.
    pub(super) async fn has_newcomer(&self, cluster: &Option<String>) -> bool {
        self.creating.closed().await;
        self.newcomers
            .borrow()
            .iter()
            .any(|(live, _)| live.parent == *cluster)
    }
}
