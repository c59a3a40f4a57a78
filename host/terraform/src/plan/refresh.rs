//! Refreshing an object, which may be a pool that an unfinished replacement has deleted.

use tonic::Status;

use crate::change::{Change, Recorded, Resource};
use crate::notes::{Notes, Reason};
use crate::pools::{heir, pending, stopgap};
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
            .seen
            .note(change.object(&change.planned), Dynamic::Null);
    } else if !Note::any_error(&reply.notes) && stopgap::name(&change).is_some() {
        let notes = change.notes();
        match in_its_place(&change, &request, &notes).await {
            Ok(Some(held)) => {
                (reply.state, reply.private, reply.identity) =
                    (held.state.encode(), held.private, held.identity);
            }
            Ok(None) => {}
            Err(why) => pending::heed_failure(&change, &why, &notes),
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
) -> Result<Option<Recorded>, Reason> {
    let gone = Recorded {
        state: change.prior.clone(),
        private: request.private.clone(),
        identity: request.identity.clone(),
    };
    let access = change.resource.connection.access()?;
    // Kept in the state, it makes the next plan finish the replacement, or delete the stopgap too.
    let [_, stopgap] = stopgap::leftovers(change, access.cloud_for_planning(), false).await?;
    if let Some(stopgap) = stopgap {
        notes.warn(
            "it is gone, and an unfinished replacement's stopgap serves in its place",
            format_args!(
                "{} is in no state, so forgetting this resource would leave it in the cloud.",
                stopgap.id
            ),
        );
        return Ok(Some(gone));
    }
    let Some(pool) = heir::namesake(change).await? else {
        return Ok(None);
    };
    let reading = async {
        if !heir::is_marked(change, &pool).await? {
            return Ok(None);
        }
        let model = gone.state.clone();
        Recorded::of_pool(&pool, model, &change.resource, &request.provider_meta)
            .await
            .map(Some)
    };
    let held = match reading.await {
        Ok(Some(held)) => held,
        Ok(None) => return Ok(None),
        // Once the old id has left the state, nothing would tie the new pool to it.
        Err(Reason(why)) => {
            let detail = format!("{why}\n--no-drain takes it for somebody else's.");
            notes.fail(
                "it is gone, and trueup cannot tell whether its namesake replaced it",
                detail,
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
