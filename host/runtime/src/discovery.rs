//! Lists and reads all that a provider's credentials can see, for `trueup discover`. It only reads.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, stream};
use trueup_core::discovery::Found;
use trueup_core::schema::{Presence, ResourceSchema};
use trueup_core::state::State;
use trueup_core::{Observed, Owned, declared, embedded};

use crate::adapters::{AdapterError, Provider};

/// The gateway limits requests. This limits the sandboxes that wait for it.
const PARENTS_AT_ONCE: usize = 8;
/// One call's replies have to fit in a sandbox.
const IDS_IN_A_READ: usize = 50;

#[derive(Default)]
pub struct Inventory {
    pub found: Vec<Found>,
    /// What could not be listed or read. With any of these, `found` is not all there is.
    pub gaps: Vec<String>,
    /// The ids of the objects that are passed over because they are being deleted.
    pub leaving: Vec<String>,
}

/// Objects that `state` owns are marked with their address.
pub async fn inventory(provider: &Provider, state: &State) -> Inventory {
    let mut managed = HashMap::new();
    for address in Owned::addresses(state) {
        let owned = Owned::at(state, address);
        if let Some((_, type_name)) = owned.provider_and_type() {
            let key = |id: &String| (type_name.to_owned(), id.clone());
            managed.extend(owned.ids().map(|id| (key(id), address.to_string())));
        }
    }
    Lister { provider, managed }.within(None).await
}

struct Lister<'a> {
    provider: &'a Provider,
    /// Addresses, by type and id.
    managed: HashMap<(String, String), String>,
}

impl Lister<'_> {
    /// The objects in this one, or else those that have no parent.
    async fn within(&self, parent: Option<(&str, &str)>) -> Inventory {
        let mut inventory = Inventory::default();
        let types = self.provider.adapter().manifest().resources.iter();
        let types = types.filter(|(_, schema)| {
            schema.discovery.is_some() && schema.parent.as_deref() == parent.map(|it| it.0)
        });
        for (type_name, schema) in types {
            let ids = self.list(type_name, parent, &mut inventory.gaps).await;
            let mut objects: Vec<Found> = Vec::new();
            for ids in ids.chunks(IDS_IN_A_READ) {
                objects.extend(self.read(type_name, schema, ids, &mut inventory).await);
            }
            let contents = stream::iter(&objects)
                .map(|object| Box::pin(self.within(Some((type_name, &object.live.id)))));
            let contents: Vec<_> = contents.buffered(PARENTS_AT_ONCE).collect().await;
            for (object, inside) in objects.into_iter().zip(contents) {
                inventory.gaps.extend(inside.gaps);
                inventory.leaving.extend(inside.leaving);
                inventory.found.push(Found {
                    children: inside.found,
                    ..object
                });
            }
        }
        inventory
    }

    async fn list(
        &self,
        type_name: &str,
        parent: Option<(&str, &str)>,
        gaps: &mut Vec<String>,
    ) -> Vec<String> {
        let listing = match parent {
            None => self.provider.list_all(type_name).await,
            Some((_, id)) => (self.provider.list(type_name, id).await).map(|ids| (ids, Vec::new())),
        };
        let (ids, unlisted) = listing.unwrap_or_else(|error| (Vec::new(), vec![error.to_string()]));
        let place = parent
            .map(|(_, id)| format!(" in {id}"))
            .unwrap_or_default();
        let gap = |why| format!("could not list every {type_name}{place}: {why}");
        gaps.extend(unlisted.iter().map(gap));
        // Pages can shift while they are read, and then repeat an object.
        BTreeSet::from_iter(ids).into_iter().collect()
    }

    async fn read(
        &self,
        type_name: &str,
        schema: &Arc<ResourceSchema>,
        ids: &[String],
        inventory: &mut Inventory,
    ) -> Vec<Found> {
        let is_needed = |path: &str| {
            schema.fields.at(path).is_some_and(|it| match it.presence {
                Presence::Output => false,
                Presence::Required => true,
                _ => !embedded::declares_children(schema, path),
            })
        };
        let wanted = declared::on_demand(&schema.fields, &is_needed);
        let is_optional = |path: &String| {
            (schema.fields.at(path)).is_some_and(|it| it.presence != Presence::Required)
        };
        let may_do_without = !wanted.is_empty() && wanted.iter().all(is_optional);
        let mut objects = Vec::new();
        for (id, mut reading) in ids.iter().zip(self.readings(type_name, ids, &wanted).await) {
            let mut remarks = Vec::new();
            // Such fields come from other APIs, which the credentials may not reach.
            if let (Err(error), true) = (&reading, may_do_without) {
                let paths = wanted.join(" and ");
                remarks.push(format!(
                    "{paths} is left out, because it could not be read: {error}"
                ));
                let again = self
                    .readings(type_name, std::slice::from_ref(id), &[])
                    .await;
                reading = again.into_iter().next().unwrap_or(reading);
            }
            match reading {
                Ok(Some(live)) if !live.health.is_deleting() => objects.push(Found {
                    type_name: type_name.to_owned(),
                    schema: Arc::clone(schema),
                    live,
                    remarks,
                    managed_at: (self.managed.get(&(type_name.to_owned(), id.clone()))).cloned(),
                    children: Vec::new(),
                }),
                Ok(_) => inventory.leaving.push(id.clone()),
                Err(error) => {
                    (inventory.gaps).push(format!("could not read the {type_name} {id}: {error}"));
                }
            }
        }
        objects
    }

    async fn readings(
        &self,
        type_name: &str,
        ids: &[String],
        wanted: &[String],
    ) -> Vec<Result<Option<Observed>, AdapterError>> {
        let readings = self.provider.read(type_name, ids, wanted, true).await;
        readings.unwrap_or_else(|error| vec![Err(error); ids.len()])
    }
}
