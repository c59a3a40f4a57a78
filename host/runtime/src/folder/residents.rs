//! The pools that a cluster really has, whatever the files and the state say.

use std::rc::Rc;

use trueup_core::{Depth, Observed, ResourceType, Value, pool};
use trueup_engine::{AdapterError, Answer, Cloud};

use super::pass::Pass;

pub(super) struct Resident {
    pub kind: Rc<ResourceType>,
    pub live: Observed,
}

impl Resident {
    pub(super) fn name(&self) -> &str {
        name_in(&self.kind, &self.live.value).unwrap_or(&self.live.id)
    }

    pub(super) fn nodes(&self) -> u64 {
        let shape = self.kind.schema.pool.as_ref();
        shape.map_or(0, |shape| pool::node_total(shape, &self.live.value))
    }
}

pub(super) fn name_in<'v>(kind: &ResourceType, pool: &'v Value) -> Option<&'v str> {
    pool.at(&kind.schema.naming.as_ref()?.field)?.as_str()
}

/// The pools in the object `id`, but for the known ones and those that are being deleted. An adapter
/// that cannot list its pools has none.
pub(super) async fn other_pools(
    pass: &Pass<'_>,
    (parent, id): (&ResourceType, &str),
    is_known: impl Fn(&str) -> bool,
) -> Answer<Vec<Resident>> {
    let provider = pass.cloud.provider(parent)?;
    let types = provider.adapter().manifest().resources.iter();
    let pool_types = types.filter(|(_, schema)| {
        schema.listable && schema.pool.is_some() && schema.parent.as_ref() == Some(&parent.name)
    });
    let mut residents = Vec::new();
    for (type_name, schema) in pool_types {
        let kind = pass.folder.providers.sibling(parent, type_name);
        let kind = kind.map_err(|problem| AdapterError::Internal(problem.message))?;
        let depth = Depth::default().counting_nodes(schema);
        let ids = provider.list(type_name, id).await?;
        for id in ids.iter().filter(|id| !is_known(id)) {
            let live = pass.cloud.read(&kind, id, &depth).await?;
            let staying = live.filter(|live| !live.health.is_deleting());
            residents.extend(staying.map(|live| Resident {
                kind: kind.clone(),
                live,
            }));
        }
    }
    Ok(residents)
}
