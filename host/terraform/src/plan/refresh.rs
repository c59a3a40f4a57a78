//! Refreshing an object, which may be a pool that an unfinished replacement has deleted.

use tonic::Status;

use crate::change::{Change, Resource};
use crate::notes::{Notes, Unchecked};
use crate::pools::{Held, heir, stopgap};
use crate::protocol::{Dynamic, Method, Note, ReadReply, ReadRequest, Whole};

pub(crate) async fn refresh(
    resource: &Resource,
    request: Whole<ReadRequest>,
) -> Result<Whole<ReadReply>, Status> {
    let connection = &resource.connection;
    let mut reply: Whole<ReadReply> = connection.process.ask(Method::Read, &request).await?;
    let Ok(change) = Change::decode(resource, [&request.state, &None, &reply.state]) else {
        return Ok(reply);
    };
    if !change.planned.is_null() {
        connection
            .sightings
            .note(change.object(&change.planned), Dynamic::Null);
    } else if !Note::any_error(&reply.notes) && stopgap::name(&change).is_some() {
        let notes = change.notes();
        match in_its_place(&change, &request, &notes).await {
            Ok(Some(held)) => {
                (reply.state, reply.private, reply.identity) =
                    (held.state.encode(), held.private, held.identity);
            }
            Ok(None) => {}
            Err(why) => stopgap::heed_failure(&change, &why, &notes),
        }
        notes.append_to(&mut reply.notes);
    }
    Ok(reply)
}

/// What the state is to hold for a pool that is gone.
async fn in_its_place(
    change: &Change,
    request: &ReadRequest,
    notes: &Notes,
) -> Result<Option<Held>, Unchecked> {
    let gone = Held {
        state: change.prior.clone(),
        private: request.private.clone(),
        identity: request.identity.clone(),
    };
    let access = change.resource.connection.access()?;
    // Kept in the state, it makes the next plan finish the replacement, or delete the stopgap too.
    if stopgap::find(change, access.cloud_for_planning())
        .await?
        .is_some()
    {
        return Ok(Some(gone));
    }
    let Some(pool) = heir::find(change).await? else {
        return Ok(None);
    };
    let held = match Held::of_pool(
        &pool,
        gone.state.clone(),
        &change.resource,
        &request.provider_meta,
    )
    .await
    {
        Ok(held) => held,
        Err(why) => {
            notes.fail(
                "an earlier run replaced it, and the new pool cannot be read",
                why.0,
            );
            return Ok(Some(gone));
        }
    };
    notes.warn(
        "an earlier run replaced it, and ended before the state was saved",
        format_args!("The state now gets the new pool, {}.", pool.id),
    );
    heir::unmark_once_saved(change, pool);
    Ok(Some(held))
}
