//! Planning a delete, and a replacement that stays the tool's.

use trueup_core::decide::guard_against_deletion;
use trueup_core::schema::Guard;
use trueup_core::terraform::in_schema_shape;
use trueup_core::{Depth, Value, hosts_pools, pool};
use trueup_runtime::adapters::Adapter;

use crate::change::Change;
use crate::notes::{Notes, Reason, nodes};
use crate::pools::stopgap;
use crate::rest_of_plan::Object;

/// Whether it is a pool's type, or a cluster's.
pub(super) fn holds_nodes(adapter: &Adapter, type_name: &str) -> bool {
    adapter.resource(type_name).is_some_and(|(name, schema)| {
        schema.pool.is_some() || hosts_pools(adapter.manifest(), name)
    })
}

/// Whether deleting this object deletes a pool.
pub(crate) fn takes_nodes_along(adapter: &Adapter, type_name: &str, attributes: &Value) -> bool {
    let is_abandoned = adapter.resource(type_name).is_some_and(|(_, schema)| {
        let guard = guard_against_deletion(schema, &in_schema_shape(&schema.fields, attributes));
        matches!(guard, Some(Guard::Abandon { .. }))
    });
    holds_nodes(adapter, type_name) && !is_abandoned
}

/// Holds the loss of an object to `--max-disruption`. True if it takes nodes along, and that is
/// allowed and has not been said yet.
pub(super) fn note_going(change: &Change, old: Object, notes: &Notes) -> bool {
    let (run, adapter) = (change.run(), &change.resource.connection.stand_in.adapter);
    if !takes_nodes_along(adapter, &old.type_name, &old.attributes) {
        return false;
    }
    let is_news = run.rest_of_plan.note_going(old);
    match run.options.objection_to_losing_pools() {
        Some(objection) => notes.refuse(objection),
        None => return is_news,
    }
    false
}

pub(super) async fn plan(change: &Change, notes: &Notes) {
    name_leftovers(change, notes).await;
    if note_going(change, change.object(&change.prior), notes) {
        let (what, how) = loss(change, notes).await;
        notes.warn(format_args!("deleting it removes {what}"), how);
    }
}

/// `why` trueup does not make it an update, if it is a pool.
pub(super) async fn plan_replacement(change: &Change, why: &str, notes: &Notes) {
    if !note_going(change, change.object(&change.prior), notes) {
        return;
    }
    name_leftovers(change, notes).await;
    let (run, (what, how)) = (change.run(), loss(change, notes).await);
    let order = run
        .lifecycles
        .has(&run.tool, change, |_, it| it.create_before_destroy);
    let order = match order.await {
        Ok(true) => "Its successor is created first.",
        Ok(false) => "The delete comes first, so its capacity is missing until the create is done.",
        Err(_) => "The delete comes first, unless it has create_before_destroy.",
    };
    let detail = format!("{order} {how} {why}");
    notes.warn(
        format_args!("replacing it removes {what}"),
        detail.trim_end(),
    );
}

async fn name_leftovers(change: &Change, notes: &Notes) {
    if !stopgap::exists(change, notes).await {
        return;
    }
    let resource = &change.resource;
    let fate = match guard_against_deletion(&resource.schema, &resource.shaped(&change.prior)) {
        Some(_) => "stay in the cloud, in no state",
        None => "are drained and deleted too",
    };
    let (name, stopgap) = (change.name(), stopgap::name(change).unwrap_or_default());
    let detail = format!("Its stopgap {stopgap}, and a new {name} if that run made one, {fate}.");
    notes.warn("an earlier run did not finish replacing it", detail);
}

/// What goes, and how.
async fn loss(change: &Change, notes: &Notes) -> (String, &'static str) {
    if change.resource.schema.pool.is_none() {
        return ("all of its nodes".into(), "No pool is drained.");
    }
    let what = count_nodes(change)
        .await
        .map(|it| it.map_or("what is left of it".into(), nodes))
        .unwrap_or_else(|why| {
            notes.unchecked(&why);
            "its nodes".into()
        });
    let how = match change.run().options.no_drain {
        true => "It is not drained, because of --no-drain.",
        false => "It is drained first, if its cluster stays and has other nodes.",
    };
    (what, how)
}

/// `None` if it is gone.
async fn count_nodes(change: &Change) -> Result<Option<u64>, Reason> {
    let (resource, kind) = (&change.resource, change.resource.kind()?);
    let (access, id) = (
        resource.connection.access()?,
        resource.id_of(&change.prior.attributes()).await?,
    );
    let depth = Depth::default().counting_nodes(&kind.schema);
    let live = access.cloud_for_planning().read(&kind, &id, &depth).await;
    let live = live.map_err(Reason::because)?;
    let both = kind.schema.pool.as_ref().zip(live);
    Ok(both.map(|(shape, live)| pool::node_total(shape, &live.value)))
}
