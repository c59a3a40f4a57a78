//! Pools that are in a declared cluster, and in no file or state. They are named and never touched.

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;
use trueup_core::{Desired, Mode, ObjectAddr, Owned, ResourceType};

use super::pass::Pass;
use super::residents::{Resident, name_in, other_pools};
use super::survey::Found;
use super::{Stray, Verification};
use crate::adapters::IdSource;

/// `unclaimed` are the declared objects that no state has an id for.
pub(super) async fn add_strays(
    pass: &Pass<'_>,
    found: &BTreeMap<ObjectAddr, Found>,
    unclaimed: &[Desired],
    verification: &mut Verification,
) {
    let known = known_ids(pass, found);
    let clusters: Vec<_> = (found.iter())
        .filter(|(_, it)| it.desired.kind.hosts_pools)
        .collect();
    let listings = clusters.iter().map(|(_, cluster)| {
        let home = (&*cluster.desired.kind, cluster.live.id.as_str());
        other_pools(pass, home, |id| known.contains(id))
    });
    let listings = join_all(listings).await;
    let mut terraforms = BTreeMap::new();
    for ((address, _), listing) in clusters.into_iter().zip(listings) {
        let pools = listing.unwrap_or_else(|error| {
            let why = format!("its pools could not be listed: {error}");
            let why = pass.folder.catalog.redact(&why);
            verification.unchecked.push((address.to_string(), why));
            Vec::new()
        });
        for pool in pools.iter().filter(|pool| !is_declared(pool, unclaimed)) {
            let (kind, live) = (&pool.kind, &pool.live);
            let key = (kind.provider.clone(), kind.name.clone());
            if !terraforms.contains_key(&key) {
                terraforms.insert(key.clone(), terraform_ids(pass, kind).await);
            }
            if !terraforms[&key].contains(&live.id) {
                verification.strays.push(Stray {
                    cluster: address.clone(),
                    type_name: kind.name.clone(),
                    name: pool.name().to_owned(),
                    import_id: kind.import_id(&live.value, &live.id),
                    nodes: pool.nodes(),
                });
            }
        }
    }
    (verification.strays).sort_by(|a, b| (&a.cluster, &a.name).cmp(&(&b.cluster, &b.name)));
}

fn known_ids(pass: &Pass<'_>, found: &BTreeMap<ObjectAddr, Found>) -> HashSet<String> {
    let state = pass.ledger.state();
    let mut ids: HashSet<_> = found.values().map(|it| it.live.id.clone()).collect();
    for address in Owned::addresses(&state) {
        ids.extend(Owned::at(&state, address).ids().cloned());
    }
    ids
}

/// Such a pool has been reported already, as a block that was never applied.
fn is_declared(pool: &Resident, unclaimed: &[Desired]) -> bool {
    unclaimed.iter().any(|it| {
        it.kind.name == pool.kind.name && name_in(&it.kind, &it.value) == Some(pool.name())
    })
}

/// Terraform's state may hold pools that these files do not, or that `-target` leaves out.
async fn terraform_ids(pass: &Pass<'_>, kind: &ResourceType) -> HashSet<String> {
    let mut ids = HashSet::new();
    let (Some(terraform), Ok(provider)) =
        (&pass.folder.options.terraform, pass.cloud.provider(kind))
    else {
        return ids;
    };
    for address in terraform.addresses() {
        let own_type = provider.adapter().resource(&address.type_name);
        if address.mode == Mode::Managed
            && own_type.is_some_and(|(name, _)| name == kind.name)
            && let Some(attributes) = terraform.attributes(address)
        {
            let source = IdSource::Terraform(attributes.to_string());
            ids.extend(provider.parse_id(&kind.name, source).await.ok());
        }
    }
    ids
}
