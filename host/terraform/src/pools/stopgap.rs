//! The pool that serves while another is made again under the same name.
//!
//! Its name follows from that pool's, which is the mark that a replacement leaves in the cloud: any
//! later run finds it, from any checkout. It is deleted last, so while it exists work is pending.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tokio::sync::OnceCell;
use trueup_core::{Depth, Observed, Value, naming, secrecy};
use trueup_engine::Cloud;

use super::cluster::name_in;
use super::heir;
use super::pending::{self, Work};
use crate::change::Change;
use crate::notes::{Notes, Reason};

type Listing = OnceCell<Result<Vec<String>, Reason>>;

/// The names of the pools in each cluster, so that a plan asks once for all of them.
#[derive(Default)]
pub(crate) struct Listings(RefCell<HashMap<(String, String), Rc<Listing>>>);

fn own_name(change: &Change) -> Option<&str> {
    change.subject().member(change.resource.name_field()).text()
}

/// The digest tells apart two long names that are cut to the same length. Releases have to agree on
/// this, or one would not find what another left.
pub(super) fn suffix(change: &Change) -> Option<String> {
    let digest = secrecy::digest("stopgap", &own_name(change)?.into());
    let Some(rule) = &change.resource.schema.name_suffix else {
        return Some(format!("trueup{}", &digest[..4]));
    };
    // Where there is no room for a word, it starts with a letter that few names have there.
    let letters = (0..rule.length as usize).map(|position| {
        let number = usize::from_str_radix(&digest[position * 4..][..4], 16).unwrap_or_default();
        let alphabet: &[u8] = match position {
            0 => b"jqxz",
            _ => b"0123456789abcdefghijklmnopqrstuvwxyz",
        };
        char::from(alphabet[number % alphabet.len()])
    });
    Some(letters.collect())
}

/// `None` unless this is a pool that can have one.
pub(crate) fn name(change: &Change) -> Option<String> {
    let schema = &change.resource.schema;
    schema.pool.as_ref()?;
    let value = change.resource.shaped(change.subject());
    let name = naming::stopgap(schema, &value, &suffix(change)?);
    name.filter(|it| Some(it.as_str()) != own_name(change))
}

/// The pool of this name in the same cluster as the one that is changed.
pub(super) async fn pool_named(
    change: &Change,
    cloud: &dyn Cloud,
    name: &str,
) -> Result<Option<Observed>, Reason> {
    let (resource, kind) = (&change.resource, change.resource.kind()?);
    let mut sought = resource.shaped(change.subject());
    sought.put(resource.name_field(), Some(name.into()));
    let is_known = |field: &str| sought.at(field).is_none_or(Value::is_known);
    if !resource.placing_fields().all(|it| is_known(&it.name)) {
        return Ok(None);
    }
    let sought = sought.known_part();
    let canonical = resource.canonical(&kind, [&sought]).await;
    let found = cloud
        .find(&kind, &canonical.map_or(sought, |[it]| it))
        .await;
    match &found.map_err(Reason::because)?[..] {
        [] => Ok(None),
        [id] => (cloud.read(&kind, id, &Depth::default()).await).map_err(Reason::because),
        _ => Err(Reason(format!("several pools are named {name}"))),
    }
}

async fn find(change: &Change, cloud: &dyn Cloud) -> Result<Option<Observed>, Reason> {
    match name(change) {
        Some(name) => pool_named(change, cloud, &name).await,
        None => Ok(None),
    }
}

/// The pool that the state has, if it is still there.
pub(super) async fn own_pool(
    change: &Change,
    cloud: &dyn Cloud,
) -> Result<Option<Observed>, Reason> {
    if change.prior.is_null() {
        return Ok(None);
    }
    let (kind, depth) = (change.resource.kind()?, Depth::default());
    let id = change.resource.id_of(&change.prior.attributes()).await?;
    cloud
        .read(&kind, &id, &depth)
        .await
        .map_err(Reason::because)
}

pub(crate) async fn has_outlived_its_pool(change: &Change) -> bool {
    match change.resource.connection.access() {
        Ok(access) => matches!(own_pool(change, access.cloud()).await, Ok(None)),
        Err(_) => false,
    }
}

/// For a plan: whether an earlier run has left a stopgap, or a new pool that the state lacks.
pub(crate) async fn exists(change: &Change, notes: &Notes) -> bool {
    let Some(name) = name(change) else {
        return false;
    };
    let looking = async {
        let access = change.resource.connection.access()?;
        let cloud = access.cloud_for_planning();
        let own = own_pool(change, cloud).await?;
        let is_gone = !change.prior.is_null() && own.is_none();
        let cluster = own.and_then(|it| it.parent);
        if let Some(cluster) = cluster.filter(|_| change.resource.schema.listable)
            && !is_listed(change, &cluster, &name).await?
        {
            return Ok(false);
        }
        let pools = leftovers(change, cloud, is_gone).await?;
        Ok(pools.iter().any(Option::is_some))
    };
    reported(change, looking.await, notes).await
}

/// Whether the cluster has a pool of this name.
async fn is_listed(change: &Change, cluster: &str, name: &str) -> Result<bool, Reason> {
    let (connection, kind) = (&change.resource.connection, change.resource.kind()?);
    let access = connection.access()?;
    let key = (kind.name.clone(), cluster.to_owned());
    let listing = connection
        .listings
        .0
        .borrow_mut()
        .entry(key)
        .or_default()
        .clone();
    let names = listing.get_or_init(async || {
        let pools = access
            .objects_in(&kind, cluster)
            .await
            .map_err(Reason::because)?;
        Ok(pools
            .iter()
            .filter_map(|it| name_in(change, &it.value))
            .collect())
    });
    let names = names.await.as_ref().map_err(Reason::clone)?;
    Ok(names.iter().any(|it| it == name))
}

/// For an apply.
pub(crate) async fn exists_now(change: &Change, notes: &Notes) -> bool {
    let looking = async {
        let access = change.resource.connection.access()?;
        Ok(leftovers(change, access.cloud(), false).await?[1].is_some())
    };
    name(change).is_some() && reported(change, looking.await, notes).await
}

async fn reported(change: &Change, exists: Result<bool, Reason>, notes: &Notes) -> bool {
    match &exists {
        Ok(true) => {}
        Ok(false) => pending::clear(change, Work::Replacement).await,
        Err(why) => pending::heed_failure(change, why, notes).await,
    }
    exists.unwrap_or_default()
}

pub(crate) fn announce(change: &Change, notes: &Notes) {
    let stopgap = name(change).unwrap_or_default();
    let detail = format!(
        "This apply brings the pool to what the files say and records it. If the stopgap \
         {stopgap} still exists, its pods are moved and it is deleted."
    );
    notes.warn("an earlier run did not finish replacing it", detail);
    let objection = change.run().options.objection_to_losing_pools();
    objection.into_iter().for_each(|it| notes.refuse(it));
}

/// Its id in Terraform's state.
pub(super) fn terraform_id(pool: &Observed) -> String {
    let id = pool.value.at("id").and_then(Value::as_str);
    id.unwrap_or(&pool.id).to_owned()
}

/// Whether another resource has this pool, as after an import. Its name then marks nothing.
async fn is_anothers(change: &Change, pool: &Observed) -> Result<bool, Reason> {
    let (run, resource) = (change.run(), &change.resource);
    let state = run.lifecycles.in_state(&run.tool).await.map_err(Reason)?;
    let mut all = run.rest_of_plan.staying();
    all.extend(state.iter().map(Into::into));
    let name = resource.name_field();
    for it in all.iter().filter(|it| it.type_name == resource.type_name) {
        if it.attributes.at(name) == pool.value.at(name)
            && !change.is_about(&it.attributes).await
            && resource
                .id_of(&it.attributes)
                .await
                .is_ok_and(|id| id == pool.id)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What an unfinished replacement has left besides the pool in the state: a new pool under the
/// declared name if that one `is_gone`, and the stopgap.
pub(crate) async fn leftovers(
    change: &Change,
    cloud: &dyn Cloud,
    is_gone: bool,
) -> Result<[Option<Observed>; 2], Reason> {
    let stopgap = find(change, cloud).await?;
    // A shared name alone never makes a pool ours, but with the stopgap beside it, it does.
    let named = match stopgap {
        Some(_) if is_gone => pool_named(change, cloud, change.name()).await?,
        None if is_gone => heir::find(change).await?,
        _ => None,
    };
    let mut both = [named, stopgap];
    for place in &mut both {
        if let Some(pool) = place
            && is_anothers(change, pool).await?
        {
            *place = None;
        }
    }
    Ok(both)
}
