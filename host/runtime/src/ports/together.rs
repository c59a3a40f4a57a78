//! Reads that many objects ask for at the same moment, made as one call of the adapter. It can then
//! serve a cluster's pools from one request. That call begins only after the last of them has asked.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures::future::{FutureExt, LocalBoxFuture, Shared};
use trueup_core::{Depth, Observed, ResourceType};

use super::readings::IDS_PER_READ;
use crate::adapters::Provider;

/// Fewer objects are read one by one, since the list that has them may be long.
const LEAST: usize = 8;

/// A batch is read once nobody has joined it for this long.
const GATHERING: Duration = Duration::from_millis(2);

/// One object's retries keep the whole batch waiting, and the others' readings grow old meanwhile.
/// Writes are made from fresh reads, so those are not taken from a batch that took longer than this.
const FRESH_FOR: Duration = Duration::from_millis(500);

/// A provider configuration, a type and a depth.
type Key = (String, String, Depth);
type Found = Shared<LocalBoxFuture<'static, Rc<HashMap<String, Option<Observed>>>>>;

struct Batch {
    ids: BTreeSet<String>,
    found: Found,
}

/// The batches that can still be joined.
#[derive(Clone)]
pub(super) struct Together {
    open: Rc<RefCell<BTreeMap<Key, Batch>>>,
    time_limit: Duration,
}

impl Together {
    /// For reads that a write, or the verdict on one, is made from.
    pub(super) fn fresh() -> Self {
        Self {
            open: Rc::default(),
            time_limit: FRESH_FOR,
        }
    }

    /// For a plan, which keeps its readings until it ends.
    pub(super) fn patient() -> Self {
        Self {
            open: Rc::default(),
            time_limit: Duration::MAX,
        }
    }

    /// The object, or that the vendor said of this very one that it is gone. `None` leaves it to a
    /// read of it alone, so that one object's trouble is not taken for another's.
    pub(super) async fn read(
        &self,
        provider: &Provider,
        kind: &ResourceType,
        id: &str,
        depth: &Depth,
    ) -> Option<Option<Observed>> {
        // Which objects meet is a matter of timing, which a replay could not repeat.
        if provider.is_recorded() {
            return None;
        }
        let key = (kind.provider.clone(), kind.name.clone(), depth.clone());
        let found = {
            let mut open = self.open.borrow_mut();
            let batch = open.entry(key).or_insert_with_key(|key| Batch {
                ids: BTreeSet::new(),
                found: self.start(provider.clone(), key.clone()),
            });
            if batch.ids.len() < IDS_PER_READ {
                batch.ids.insert(id.to_owned());
            }
            batch.found.clone()
        };
        found.await.get(id).cloned()
    }

    fn start(&self, provider: Provider, key: Key) -> Found {
        let (open, time_limit) = (Rc::downgrade(&self.open), self.time_limit);
        let reading = async move {
            let mut asked = 0;
            loop {
                let now_asked = open.upgrade()?.borrow().get(&key)?.ids.len();
                if std::mem::replace(&mut asked, now_asked) == now_asked {
                    break;
                }
                tokio::time::sleep(GATHERING).await;
            }
            let batch = open.upgrade()?.borrow_mut().remove(&key)?;
            let ids = Some(Vec::from_iter(batch.ids)).filter(|ids| ids.len() >= LEAST)?;
            let (_, type_name, depth) = &key;
            let began = tokio::time::Instant::now();
            let reading = provider.read(type_name, &ids, &depth.on_demand, depth.raw);
            let readings = tokio::time::timeout(time_limit, reading).await.ok()?;
            // A timeout lets a late result through if nothing polled it in between.
            if began.elapsed() > time_limit {
                return None;
            }
            let found = ids.into_iter().zip(readings.ok()?);
            Some(found.filter_map(|(id, it)| Some((id, it.ok()?))).collect())
        };
        reading
            .map(|found| Rc::new(found.unwrap_or_default()))
            .boxed_local()
            .shared()
    }
}
