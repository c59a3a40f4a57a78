//! What trueup adds to a provider's writes.

mod read_back;

pub(crate) use read_back::{Lag, ReadBack, converge, read_back};
use tonic::Status;

use crate::change::{Change, Recorded, Resource};
use crate::notes::Notes;
use crate::plan::{Intervention, Takeover};
use crate::pools::{removal, replacement, stopgap};
use crate::protocol::{ApplyReply, ApplyRequest, Dynamic, Method, Note, Whole};

pub(crate) async fn apply(
    resource: &Resource,
    mut request: Whole<ApplyRequest>,
) -> Result<Whole<ApplyReply>, Status> {
    let values = [&request.prior, &request.config, &request.planned];
    let Ok(mut change) = Change::decode(resource, values) else {
        // The plan has said that this cannot be checked.
        return resource
            .connection
            .process
            .ask(Method::Apply, &request)
            .await;
    };
    let (run, notes) = (&resource.connection.run, change.notes());
    let mut reply = if change.planned.is_null() {
        removal::apply(&change, &request, &notes).await?
    } else if change.prior.is_null() {
        create(&change, &request, &notes).await?
    } else {
        let interventions = &resource.connection.interventions;
        let intervention = interventions.borrow().get(&change.key()).cloned();
        let intervention = intervention.unwrap_or_default();
        change.config = intervention.config.clone().unwrap_or(change.config);
        if intervention.is_respelled {
            request.config = change.config.encode();
        }
        match intervention.takeover {
            Some(shown) => {
                (request.private, request.identity) = intervention.prior_data;
                replacement::apply(&change, &request, shown, &notes).await
            }
            None => write(&change, request, &intervention, &notes).await?,
        }
    };
    // An error from a create taints the object, and the next apply would replace it.
    let is_created = change.prior.is_null()
        && Dynamic::decode(&reply.state).is_none_or(|state| !state.is_null());
    if is_created && notes.turn_errors_into_warnings() {
        run.fall_short();
    }
    notes.append_to(&mut reply.notes);
    Ok(reply)
}

async fn create(
    change: &Change,
    request: &Whole<ApplyRequest>,
    notes: &Notes,
) -> Result<Whole<ApplyReply>, Status> {
    let _creating = change.run().pools.begin_create(change);
    if stopgap::exists_now(change, notes).await {
        return Ok(replacement::apply(change, request, Takeover::Replacement, notes).await);
    }
    if notes.has_errors() {
        return Ok(Recorded::prior_in(request).into_reply());
    }

    write(change, request.clone(), &Intervention::default(), notes).await
}

/// Has the provider make a change, and reads that back.
async fn write(
    change: &Change,
    mut request: Whole<ApplyRequest>,
    intervention: &Intervention,
    notes: &Notes,
) -> Result<Whole<ApplyReply>, Status> {
    let mut own = change.clone();
    for (name, value) in &intervention.opened {
        own.planned.set_member(name, value.clone());
        request.planned = own.planned.encode();
    }
    let process = &change.resource.connection.process;
    let mut reply: Whole<ApplyReply> = process.ask(Method::Apply, &request).await?;
    let state = Dynamic::decode(&reply.state).filter(|it| !it.is_null());
    let Some(state) = state.filter(|_| !Note::any_error(&reply.notes)) else {
        return Ok(reply);
    };
    let outcome = read_back(&own, &state, notes).await;
    if outcome == ReadBack::AsWritten && intervention.opened.is_empty() {
        return Ok(reply);
    }
    let written = Recorded {
        state,
        private: reply.private.clone(),
        identity: reply.identity.clone(),
    };
    let (resource, meta) = (&change.resource, &request.provider_meta);
    let reading = match outcome {
        ReadBack::AsWritten => written.refreshed(resource, meta).await,
        ReadBack::Repaired | ReadBack::Differs => written.read_afresh(resource, meta).await,
    };
    match reading {
        Ok(mut held) => {
            if outcome != ReadBack::Differs || change.prior.is_null() {
                held.spell_as_planned(&change.planned, reply.legacy_type_system);
            }
            held.put_in(&mut reply);
        }
        // Dependents would be given the outputs as they were before the write.
        Err(why) if !intervention.opened.is_empty() => {
            notes.fail("its new outputs could not be read", why.0)
        }
        Err(why) => notes.warn(
            "the state may lag behind the cloud until its next refresh",
            why.0,
        ),
    }
    Ok(reply)
}
