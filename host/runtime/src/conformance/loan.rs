//! A Kubernetes API that the kit lends to a vendor's mock, which has none.
//!
//! A pool gets its nodes there when the engine first asks where they are, with the labels that the
//! adapter selects them by.

use std::cell::RefCell;
use std::collections::BTreeMap;

use trueup_core::state::State;
use trueup_core::{Observed, ResourceType, pool};

use crate::adapters::NodeGroup;

type Labels = BTreeMap<String, String>;

/// One cluster, with a workload or two.
pub trait KubernetesApi {
    fn url(&self) -> String;

    fn kubeconfig(&self) -> String;

    /// Gives a pool this many Ready nodes, in place of any that it had.
    fn set_nodes(&self, pool: &str, labels: &Labels, count: u64);
}

pub(super) struct Loan {
    api: Box<dyn KubernetesApi>,
    /// By the pool's id.
    pools: RefCell<BTreeMap<String, Labels>>,
}

impl Loan {
    pub(super) fn of(api: Box<dyn KubernetesApi>) -> Self {
        let pools = RefCell::default();
        Self { api, pools }
    }

    /// Fails if the adapter's selector would take in the nodes of another pool too.
    pub(super) fn provide_nodes(
        &self,
        kind: &ResourceType,
        live: &Observed,
        group: &NodeGroup,
    ) -> Result<(), String> {
        let (id, labels) = (&live.id, Labels::from_iter(group.selector.iter().cloned()));
        let mut pools = self.pools.borrow_mut();
        if let Some((other, _)) = (pools.iter()).find(|(other, it)| *other != id && **it == labels)
        {
            return Err(format!(
                "`locate-nodes` selects the same nodes for {other} and {id}, so a drain would empty both"
            ));
        }
        if let (Some(shape), None) = (&kind.schema.pool, pools.insert(id.clone(), labels.clone())) {
            (self.api).set_nodes(id, &labels, pool::node_total(shape, &live.value));
        }
        Ok(())
    }

    /// Takes away the nodes of the pools that have been deleted.
    pub(super) fn follow(&self, state: &State) {
        self.pools.borrow_mut().retain(|id, labels| {
            let exists = state.objects.values().any(|record| record.id == *id);
            if !exists {
                self.api.set_nodes(id, labels, 0);
            }
            exists
        });
    }
}
