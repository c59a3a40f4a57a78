//! Deleting an object: a pool is drained first, and every delete is read back.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonic::Status;
use trueup_core::decide::{Decision, Facts, Fate, guard_against_deletion};
use trueup_core::desired::new_record;
use trueup_core::{Approval, Desired, Guards, Observed, Owned, Value};
use trueup_engine::{Neighbours, Task};
use trueup_runtime::adapters::IdSource;

use super::writer::Writer;
use super::{Held, Mediator, stopgap};
use crate::change::Change;
use crate::notes::{Notes, Unchecked};
use crate::outlook::Object;
use crate::plan::takes_nodes_along;
use crate::protocol::{ApplyReply, ApplyRequest, Method, Whole};
use crate::workshop::Workshop;

/// All that a delete has to know beforehand.
struct Survey {
    workshop: Workshop,
    own_id: String,
    /// In the order in which they go.
    objects: Vec<Observed>,
    cluster_goes: bool,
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
        return Ok(Held::prior_in(request).into_reply());
    }
    if guard_against_deletion(&resource.schema, &resource.shaped(&change.prior)).is_some() {
        return pass_on().await;
    }
    let survey = match survey(change).await {
        Ok(survey) if survey.objects.is_empty() => return pass_on().await,
        Ok(survey) => survey,
        Err(why) => {
            stopgap::heed_failure(change, &why, notes);
            return match notes.has_errors() {
                true => Ok(Held::prior_in(request).into_reply()),
                false => pass_on().await,
            };
        }
    };
    let writer = Writer::new(change, request, Some(&survey.own_id));
    let mut outcome = Ok(());
    for live in &survey.objects {
        let surroundings = (survey.cluster_goes, &survey.neighbours);
        outcome = remove(change, (&survey.workshop, &writer), live, surroundings).await;
        if outcome.is_err() {
            break;
        }
    }
    survey.workshop.pass_on_warnings(notes);
    Ok(writer.reply(match outcome {
        Ok(()) => {
            if !survey.neighbours.heir_comes_later {
                stopgap::note_finished(change);
            }
            Held::default()
        }
        Err(why) => {
            notes.fail("it was not deleted", why.0);
            Held::prior_in(request)
        }
    }))
}

async fn survey(change: &Change) -> Result<Survey, Unchecked> {
    let (resource, run) = (&change.resource, change.run());
    let is_pool = resource.schema.pool.is_some();
    let workshop = match is_pool {
        true => Workshop::with_progress(change)?,
        false => Workshop::quiet(change)?,
    };
    let (cloud, mut neighbours) = (workshop.access.cloud(), Neighbours::default());
    let mut objects = Vec::from_iter(stopgap::own_pool(change, cloud).await?);
    if is_pool {
        let [going, coming] = run
            .outlook
            .going_and_coming(&run.tool)
            .await
            .map_err(Unchecked)?;
        let is_namesake = |it: &Object| {
            it.type_name == resource.type_name
                && resource.is_namesake(&it.attributes, &change.prior.attributes())
        };
        neighbours.heir_comes_later = coming.iter().any(is_namesake);
        // A stopgap goes on serving if the pool is made again, and that create deletes it.
        if !neighbours.heir_comes_later
            && let Some(stopgap) = stopgap::find(change, cloud).await?
        {
            if objects.is_empty() {
                objects.extend(stopgap::pool_named(change, cloud, change.name()).await?);
            }
            objects.push(stopgap);
        }
        for it in going.iter().filter(|it| it.type_name == resource.type_name) {
            neighbours
                .leaving
                .extend(resource.id_of(&it.attributes).await.ok());
            neighbours.leaving.extend(name_in(change, &it.attributes));
        }
        for it in &objects {
            neighbours.leaving.extend(
                name_in(change, &it.value)
                    .into_iter()
                    .chain([it.id.clone()]),
            );
        }
        // A pool that has been made again may have the name that it had.
        neighbours
            .leaving
            .retain(|it| !run.pools.is_newcomer(it) || objects.iter().any(|own| own.id == *it));
    }
    let cluster = objects.first().and_then(|it| it.parent.clone());
    let cluster_goes = is_pool && cluster_goes(change, &cluster).await?;
    if is_pool && !cluster_goes && !run.options.no_drain {
        neighbours.has_newcomer = run.pools.has_newcomer(&cluster).await;
    }
    Ok(Survey {
        own_id: resource.id_of(&change.prior.attributes()).await?,
        workshop,
        objects,
        cluster_goes,
        neighbours,
    })
}

fn name_in(change: &Change, value: &Value) -> Option<String> {
    Some(value.at(change.resource.name_field())?.as_str()?.to_owned())
}

/// Whether the plan deletes or replaces the cluster with this id.
pub(super) async fn cluster_goes(
    change: &Change,
    cluster: &Option<String>,
) -> Result<bool, Unchecked> {
    let (run, connection) = (change.run(), &change.resource.connection);
    let Some((type_name, cluster)) = change.resource.schema.parent.as_ref().zip(cluster.as_ref())
    else {
        return Ok(false);
    };
    let (access, adapter) = (connection.access()?, &connection.stand_in.adapter);
    let [going, _] = run
        .outlook
        .going_and_coming(&run.tool)
        .await
        .map_err(Unchecked)?;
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
    (workshop, writer): (&Workshop, &Writer),
    live: &Observed,
    (cluster_goes, neighbours): (bool, &Neighbours),
) -> Result<(), Unchecked> {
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
    let cluster = live.parent.clone().filter(|_| cluster_goes);
    situation.parents = BTreeMap::from_iter(cluster.map(|id| (id, Fate::Deleted)));
    let parents = situation.parents.clone();
    let cloud = Mediator::writing(workshop.access.cloud(), writer);
    let proposal = workshop
        .propose(&cloud, Facts::leaving(address, kind, owned, situation))
        .await?;
    let (approval, world) = (
        Approval::of(&proposal, &Guards::default()),
        workshop.world(&cloud),
    );
    let mut task = Task::new(world, &approval, &proposal.facts, None, parents);
    let decided = task.reconsider().await?;
    if matches!(decided.decision, Decision::Delete(_))
        && let Err(problems) = task.carry_out(decided, neighbours).await
    {
        uncordon_after_interrupt(change, workshop, live).await;
        return Err(problems.into());
    }
    Ok(())
}

/// The engine leaves that to the next run, which here might not know of this one.
pub(super) async fn uncordon_after_interrupt(
    change: &Change,
    workshop: &Workshop,
    pool: &Observed,
) {
    let (run, owned) = (change.run(), workshop.owned(&change.address(None)));
    let is_cordoned = owned.intent.is_none() && owned.succession.is_some_and(|it| it.cordoned);
    if let (true, Ok(kind)) = (
        run.stop.is_cancelled() && is_cordoned,
        change.resource.kind(),
    ) {
        let nodes = workshop.access.nodes().locate(&kind, pool).await;
        if let Err(error) = async { nodes?.uncordon().await }.await {
            run.say(&format!(
                "{}: its nodes may still be cordoned: {error}",
                change.name()
            ));
        }
    }
}
