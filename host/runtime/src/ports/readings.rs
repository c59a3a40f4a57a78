//! What one pass has read of the cloud, so that it reads each object once.

use std::cell::RefCell;
use std::collections::HashMap;

use futures::future::join_all;
use trueup_core::{Depth, Observed, ResourceType};
use trueup_engine::AdapterError;

use crate::adapters::Provider;

/// Large enough for one list request to serve many objects, small enough for a guest's memory.
pub(super) const IDS_PER_READ: usize = 2000;

/// By provider configuration and type, and then by id.
#[derive(Default)]
pub(super) struct Readings(RefCell<HashMap<(String, String), HashMap<String, Seen>>>);

struct Seen {
    object: Option<Observed>,
    depth: Depth,
}

fn key_of(kind: &ResourceType) -> (String, String) {
    (kind.provider.clone(), kind.name.clone())
}

impl Readings {
    /// Reads those of `ids` that were not yet read this deeply. A failure is returned, not kept.
    pub(super) async fn refresh(
        &self,
        reader: &Provider,
        kind: &ResourceType,
        mut ids: Vec<String>,
        depth: &Depth,
    ) -> HashMap<String, AdapterError> {
        if let Some(seen) = self.0.borrow().get(&key_of(kind)) {
            ids.retain(|id| !seen.get(id).is_some_and(|it| it.suffices(depth)));
        }
        ids.sort();
        ids.dedup();
        let batches = ids.chunks(IDS_PER_READ).map(async |ids| {
            (
                ids,
                reader
                    .read(&kind.name, ids, &depth.on_demand, depth.raw)
                    .await,
            )
        });
        let mut failures = HashMap::new();
        for (ids, readings) in join_all(batches).await {
            let readings = readings.unwrap_or_else(|error| vec![Err(error); ids.len()]);
            for (id, reading) in ids.iter().zip(readings) {
                match reading {
                    Ok(object) => self.keep(kind, id, depth, object),
                    Err(error) => drop(failures.insert(id.clone(), error)),
                }
            }
        }
        failures
    }

    pub(super) fn keep(
        &self,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
        object: Option<Observed>,
    ) {
        let (mut objects, depth) = (self.0.borrow_mut(), depth.clone());
        let seen = objects.entry(key_of(kind)).or_default();
        seen.insert(id.to_owned(), Seen { object, depth });
    }

    /// What was read, if that was deep enough.
    pub(super) fn get(
        &self,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
    ) -> Option<Option<Observed>> {
        let objects = self.0.borrow();
        let seen = objects.get(&key_of(kind))?.get(id)?;
        seen.suffices(depth).then(|| seen.object.clone())
    }

    pub(super) fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}

impl Seen {
    fn suffices(&self, depth: &Depth) -> bool {
        self.object.is_none() || self.depth.includes(depth)
    }
}
