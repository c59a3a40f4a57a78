//! Deleting an object: a pool is drained first, and every delete is read back.

use tonic::Status;
use trueup_core::Observed;
use trueup_core::decide::guard_against_deletion;
use trueup_engine::Neighbours;

use super::cluster::{cluster_goes, name_in, pools_left_behind};
use super::emptying::remove;
use super::pending::{self, Work};
use super::stopgap;
use super::writer::Writer;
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
            pending::heed_failure(change, &why, notes).await;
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
                pending::clear(change, Work::Replacement).await;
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
    let [going, coming] = run
        .rest_of_plan
        .going_and_coming(&run.tool)
        .await
        .map_err(Reason)?;
    let is_here = |it: &Object| {
        it.type_name == resource.type_name && resource.is_beside(&it.attributes, &prior)
    };
    let coming = in_its_account(change, coming.into_iter().filter(is_here)).await;
    let going = in_its_account(change, going.into_iter().filter(is_here)).await;
    let staying = run.rest_of_plan.staying().into_iter().filter(is_here);
    let mut staying = in_its_account(change, staying).await;
    staying.retain(|it| resource.key(&it.attributes) != change.key());
    let is_heir = |it: &Object| resource.is_namesake(&it.attributes, &prior);
    prepared.is_made_again = coming.iter().chain(&staying).any(is_heir);
    let mut heir_comes_later = prepared.is_made_again;
    // A stopgap goes on serving if the pool is made again, and is then that resource's to delete.
    let cloud = prepared.session.access.cloud();
    let leftovers = stopgap::leftovers(change, cloud, objects.is_empty()).await?;
    if !prepared.is_made_again || leftovers[1].is_none() {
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
        let count = async |all: Vec<Object>| {
            in_its_account(change, all.into_iter().filter(is_here))
                .await
                .len()
        };
        heir_comes_later |= !run.pools.await_creates(planned, count).await;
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

async fn in_its_account(change: &Change, all: impl Iterator<Item = Object>) -> Vec<Object> {
    let mut kept = Vec::new();
    for it in all {
        if !change.is_foreign(&it.attributes).await {
            kept.push(it);
        }
    }
    kept
}
