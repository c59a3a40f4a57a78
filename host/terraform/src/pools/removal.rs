//! Deleting an object: a pool is drained first, and every delete is read back.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonic::Status;
use trueup_core::decide::{Facts, Fate, guard_against_deletion};
use trueup_core::desired::new_record;
use trueup_core::{Approval, Depth, Desired, Guards, Observed, Owned, Value};
use trueup_engine::Neighbours;
use trueup_runtime::adapters::IdSource;

use super::pending::{self, Work};
use super::writer::Writer;
use super::{Mediator, stopgap};
use crate::change::{Change, Recorded};
use crate::notes::{Notes, Reason};
use crate::plan::takes_nodes_along;
use crate::protocol::{ApplyReply, ApplyRequest, Method, Whole};
use crate::rest_of_plan::Object;
use crate::session::EngineSession;

/// All that a delete has to know beforehand.
struct Preparation {
    session: EngineSession,
    own_id: String,
    /// In the order in which they go.
    objects: Vec<Observed>,
    cluster_goes: bool,
    /// Under the same name, later in this run or at another address.
    is_made_again: bool,
    neighbours: Neighbours,
}

pub(crate) async fn apply(
    change: &Change,
    request: &Whole<ApplyRequest>,
    notes: &Notes,
) -> Result<Whole<ApplyReply>, Status> {
    let (resource, connection) = (&change.resource, &change.resource.connection);
    let pass_on = async || connection.process.ask(Method::Apply, request).await;
    // The plan does not see every replacement that the tool forces.
    if let Some(objection) = change.run().options.objection_to_losing_pools()
        && takes_nodes_along(
            &connection.stand_in.adapter,
            &resource.type_name,
            &change.prior.attributes(),
        )
    {
        notes.refuse(objection);
        return Ok(Recorded::prior_in(request).into_reply());
    }
    if guard_against_deletion(&resource.schema, &resource.shaped(&change.prior)).is_some() {
        return pass_on().await;
    }
    let prepared = match prepare(change).await {
        Ok(prepared) if prepared.objects.is_empty() => return pass_on().await,
        Ok(prepared) => prepared,
        Err(why) => {
            pending::heed_failure(change, &why, notes);
            return match notes.has_errors() {
                true => Ok(Recorded::prior_in(request).into_reply()),
                false => pass_on().await,
            };
        }
    };
    // The tool was told of that failure only as a warning, and so goes on to delete the old pool.
    if let Some(name) = change.run().pools.failed_create()
        && resource.schema.pool.is_some()
        && !prepared.cluster_goes
    {
        notes.fail("it was not deleted", format_args!("The new pool {name} is missing or broken, and may be where its pods are meant to go."));
        return Ok(Recorded::prior_in(request).into_reply());
    }
    let writer = Writer::new(change, request, Some(&prepared.own_id));
    let stranded = pools_left_behind(change, &prepared.own_id).await;
    let mut outcome = Ok(());
    for live in &prepared.objects {
        let surroundings = (prepared.cluster_goes, &prepared.neighbours);
        outcome = remove(change, (&prepared.session, &writer), live, surroundings).await;
        if outcome.is_err() {
            break;
        }
    }
    prepared.session.pass_on_warnings(notes);
    Ok(writer.reply(match outcome {
        Ok(()) => {
            for name in stranded {
                notes.warn(
                    format_args!(
                        "the pool {name} went with it, and this plan does not make that again"
                    ),
                    "Apply once more to create it.",
                );
                change.run().fall_short();
            }
            if !prepared.is_made_again {
                pending::clear(change, Work::Replacement);
            }
            Recorded::default()
        }
        Err(why) => {
            notes.fail("it was not deleted", why.0);
            Recorded::prior_in(request)
        }
    }))
}

async fn prepare(change: &Change) -> Result<Preparation, Reason> {
    let (resource, run) = (&change.resource, change.run());
    let is_pool = resource.schema.pool.is_some();
    let session = match is_pool {
        true => EngineSession::with_progress(change)?,
        false => EngineSession::quiet(change)?,
    };
    let own = stopgap::own_pool(change, session.access.cloud()).await?;
    let mut prepared = Preparation {
        own_id: resource.id_of(&change.prior.attributes()).await?,
        objects: Vec::from_iter(own),
        cluster_goes: false,
        is_made_again: false,
        neighbours: Neighbours::default(),
        session,
    };
    if !is_pool {
        return Ok(prepared);
    }
    let (prior, objects) = (change.prior.attributes(), &mut prepared.objects);
    let [mut going, mut coming] = run
        .rest_of_plan
        .going_and_coming(&run.tool)
        .await
        .map_err(Reason)?;
    let is_here = |it: &Object| {
        it.type_name == resource.type_name && resource.is_beside(&it.attributes, &prior)
    };
    going.retain(is_here);
    coming.retain(is_here);
    let is_heir = |it: &Object| resource.is_namesake(&it.attributes, &prior);
    let mut staying = run.rest_of_plan.staying();
    staying.retain(|it| is_here(it) && !change.is_about(&it.attributes));
    prepared.is_made_again = coming.iter().chain(&staying).any(is_heir);
    let mut heir_comes_later = prepared.is_made_again;
    // A stopgap goes on serving if the pool is made again, and is then that resource's to delete.
    if !prepared.is_made_again {
        let cloud = prepared.session.access.cloud();
        let leftovers = stopgap::leftovers(change, cloud, objects.is_empty()).await?;
        objects.extend(leftovers.into_iter().flatten());
    }
    let cluster = objects.first().and_then(|it| it.parent.clone());
    prepared.cluster_goes = cluster_goes(change, &cluster).await?;
    if !prepared.cluster_goes && !run.options.no_drain {
        // A create that needs a pool's name has to wait for its delete.
        let has_to_wait = |it: &&Object| {
            going
                .iter()
                .any(|old| resource.is_namesake(&it.attributes, &old.attributes))
        };
        let planned = coming.len() - coming.iter().filter(has_to_wait).count();
        heir_comes_later |= !run.pools.await_creates(planned, is_here).await;
    }
    let (newcomers, mut leaving) = (run.pools.newcomers(&cluster), Vec::new());
    for it in &going {
        leaving.extend(resource.id_of(&it.attributes).await.ok());
        leaving.extend(name_in(change, &it.attributes));
    }
    // A pool that has been made again has the name that it had, and may have the id.
    leaving.retain(|it| !newcomers.contains(it));
    for it in objects {
        leaving.extend(
            name_in(change, &it.value)
                .into_iter()
                .chain([it.id.clone()]),
        );
    }
    prepared.neighbours = Neighbours {
        leaving,
        has_newcomer: !newcomers.is_empty(),
        heir_comes_later,
    };
    Ok(prepared)
}

/// The pools in this cluster that the plan takes to stay, as when they refer to it only by name.
async fn pools_left_behind(change: &Change, cluster: &str) -> Vec<String> {
    let (run, connection) = (change.run(), &change.resource.connection);
    let (Ok(access), Ok(own)) = (connection.access(), change.resource.kind()) else {
        return Vec::new();
    };
    let plan = run.rest_of_plan.going_and_coming(&run.tool).await;
    let ([going, _], mut names) = (plan.unwrap_or_default(), Vec::new());
    for it in run
        .rest_of_plan
        .staying()
        .iter()
        .filter(|it| own.hosts_pools && !going.contains(it))
    {
        let reading = async {
            let kind = access
                .kind(&it.type_name)
                .ok()
                .filter(|it| it.schema.pool.is_some())?;
            let source = IdSource::Terraform(it.attributes.to_json().to_string());
            let id = access.provider().parse_id(&kind.name, source).await.ok()?;
            access
                .cloud_for_planning()
                .read(&kind, &id, &Depth::default())
                .await
                .ok()?
        };
        let inside = reading
            .await
            .filter(|it| it.parent.as_deref() == Some(cluster));
        names.extend(inside.map(|it| name_in(change, &it.value).unwrap_or(it.id)));
    }
    names
}

fn name_in(change: &Change, value: &Value) -> Option<String> {
    Some(value.at(change.resource.name_field())?.as_str()?.to_owned())
}

/// Whether the plan deletes or replaces the cluster with this id.
pub(super) async fn cluster_goes(
    change: &Change,
    cluster: &Option<String>,
) -> Result<bool, Reason> {
    let (run, connection) = (change.run(), &change.resource.connection);
    let Some((type_name, cluster)) = change.resource.schema.parent.as_ref().zip(cluster.as_ref())
    else {
        return Ok(false);
    };
    let (access, adapter) = (connection.access()?, &connection.stand_in.adapter);
    let [going, _] = run
        .rest_of_plan
        .going_and_coming(&run.tool)
        .await
        .map_err(Reason)?;
    for it in going {
        if adapter
            .resource(&it.type_name)
            .is_some_and(|(name, _)| name == type_name)
            && takes_nodes_along(adapter, &it.type_name, &it.attributes)
        {
            let source = IdSource::Terraform(it.attributes.to_json().to_string());
            if access
                .provider()
                .parse_id(type_name, source)
                .await
                .is_ok_and(|id| id == *cluster)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Drains it if it is a pool, has the provider delete it, and sees that it is gone.
pub(super) async fn remove(
    change: &Change,
    (session, writer): (&EngineSession, &Writer),
    live: &Observed,
    (cluster_goes, neighbours): (bool, &Neighbours),
) -> Result<(), Reason> {
    let (kind, address) = (change.resource.kind()?, change.address(None));
    let declared = Desired::plain(
        address.clone(),
        kind.clone(),
        change.resource.shaped(change.subject()),
    );
    let owned = Owned {
        current: Some(Arc::new(new_record(&declared, &live.id))),
        ..Owned::default()
    };
    let mut situation = change.situation();
    // A replacement has moved pods to its stopgap, and promised to move them back.
    situation.must_drain |= !change.planned.is_null();
    let cluster = live.parent.clone().filter(|_| cluster_goes);
    situation.parents = BTreeMap::from_iter(cluster.map(|id| (id, Fate::Deleted)));
    let may_drain = kind.schema.pool.is_some() && !cluster_goes && !situation.no_drain;
    let cloud = Mediator::writing(session.access.cloud(), writer);
    let proposal = session
        .propose(&cloud, Facts::leaving(address, kind, owned, situation))
        .await?;
    let approval = Approval::of(&proposal, &Guards::default());
    let is_own = may_drain
        && live.value.at(change.resource.name_field())
            == change.prior.attributes().at(change.resource.name_field());
    if is_own {
        pending::note(change, Work::Drain)?;
    }
    let outcome = session
        .carry_out(&cloud, (&proposal, &approval), neighbours)
        .await
        .map(drop);
    if is_own && (outcome.is_ok() || uncordon_after_failure(change, session, live).await) {
        pending::clear(change, Work::Drain);
    }
    Ok(outcome?)
}

/// After an interrupt the engine leaves that to the next run, which here might not know of this one.
/// True if no node stays cordoned.
pub(super) async fn uncordon_after_failure(
    change: &Change,
    session: &EngineSession,
    pool: &Observed,
) -> bool {
    let owned = session.owned(&change.address(None));
    if !owned.succession.is_some_and(|it| it.cordoned) {
        return true;
    }
    // With its delete under way, it is to get no more pods.
    owned.intent.is_none() && uncordon(change, pool).await.is_ok()
}

pub(super) async fn uncordon(change: &Change, pool: &Observed) -> Result<(), Reason> {
    let (access, kind) = (
        change.resource.connection.access()?,
        change.resource.kind()?,
    );
    let nodes = access.nodes().locate(&kind, pool).await;
    async { nodes?.uncordon().await }
        .await
        .map_err(Reason::because)
}
