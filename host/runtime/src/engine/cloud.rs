//! What this run has read of the cloud, so that a plan reads each object once.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use trueup_core::{Observed, Value};

use super::providers::Kind;
use crate::adapters::{AdapterError, Provider};

/// Large enough for one list request to serve many objects, small enough for a guest's memory.
const IDS_PER_READ: usize = 2000;

/// Provider name and type.
type Shelf = (String, String);

#[derive(Default)]
pub(super) struct Cloud {
    readers: RefCell<HashMap<String, Provider>>,
    objects: RefCell<HashMap<Shelf, HashMap<String, Seen>>>,
    data: RefCell<HashMap<(Shelf, String), Value>>,
}

struct Seen {
    object: Option<Observed>,
    depth: Depth,
}

/// How much of an object to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Depth {
    pub on_demand: Vec<String>,
    pub raw: bool,
}

impl Depth {
    fn includes(&self, other: &Self) -> bool {
        (self.raw || !other.raw)
            && other
                .on_demand
                .iter()
                .all(|path| self.on_demand.contains(path))
    }
}

fn shelf(kind: &Kind) -> Shelf {
    (kind.provider_name.clone(), kind.name.clone())
}

impl Cloud {
    /// The provider, with equal requests sharing one reply.
    pub(super) fn reader(&self, provider: &Provider, provider_name: &str) -> Provider {
        self.readers
            .borrow_mut()
            .entry(provider_name.to_owned())
            .or_insert_with(|| provider.sharing_reads())
            .clone()
    }

    /// Reads those of `ids` that were not yet read this deeply. A failure is returned, not kept.
    pub(super) async fn refresh(
        &self,
        kind: &Kind,
        ids: Vec<String>,
        depth: &Depth,
    ) -> HashMap<String, AdapterError> {
        let mut ids = ids;
        if let Some(seen) = self.objects.borrow().get(&shelf(kind)) {
            ids.retain(|id| {
                !seen
                    .get(id)
                    .is_some_and(|seen| seen.object.is_none() || seen.depth.includes(depth))
            });
        }
        ids.sort();
        ids.dedup();
        let reader = self.reader(&kind.provider, &kind.provider_name);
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
            let mut objects = self.objects.borrow_mut();
            let seen = objects.entry(shelf(kind)).or_default();
            for (id, reading) in ids.iter().zip(readings) {
                match reading {
                    Ok(object) => drop(seen.insert(
                        id.clone(),
                        Seen {
                            object,
                            depth: depth.clone(),
                        },
                    )),
                    Err(error) => drop(failures.insert(id.clone(), error)),
                }
            }
        }
        failures
    }

    /// One object, from an earlier batch if that read enough of it.
    pub(super) async fn object(
        &self,
        kind: &Kind,
        id: &str,
        depth: &Depth,
    ) -> Result<Option<Observed>, AdapterError> {
        if let Some(error) = self
            .refresh(kind, vec![id.to_owned()], depth)
            .await
            .into_values()
            .next()
        {
            return Err(error);
        }
        Ok(self.known(kind, id))
    }

    pub(super) fn known(&self, kind: &Kind, id: &str) -> Option<Observed> {
        self.objects
            .borrow()
            .get(&shelf(kind))?
            .get(id)?
            .object
            .clone()
    }

    pub(super) async fn data(
        &self,
        provider: &Provider,
        provider_name: &str,
        type_name: &str,
        arguments: &Value,
        afresh: bool,
    ) -> Result<Value, AdapterError> {
        let key = (
            (provider_name.to_owned(), type_name.to_owned()),
            arguments.to_string(),
        );
        if !afresh && let Some(value) = self.data.borrow().get(&key) {
            return Ok(value.clone());
        }
        let reader = if afresh {
            provider.clone()
        } else {
            self.reader(provider, provider_name)
        };
        let value = reader.read_data(type_name, arguments).await?;
        self.data.borrow_mut().insert(key, value.clone());
        Ok(value)
    }

    pub(super) fn forget_all(&self) {
        self.readers.borrow_mut().clear();
        self.objects.borrow_mut().clear();
    }

    /// Drops these objects and their children, so that they are read again.
    pub(super) fn forget(&self, families: &HashSet<String>) {
        self.readers.borrow_mut().clear();
        for seen in self.objects.borrow_mut().values_mut() {
            seen.retain(|id, seen| {
                let outside = |object: &Observed| {
                    !object
                        .parent
                        .as_ref()
                        .is_some_and(|parent| families.contains(parent))
                };
                !families.contains(id) && seen.object.as_ref().is_some_and(outside)
            });
        }
    }
}

/// The id that an object shares with its parent and siblings.
pub(super) fn family(object: &Observed) -> String {
    object.parent.clone().unwrap_or_else(|| object.id.clone())
}
