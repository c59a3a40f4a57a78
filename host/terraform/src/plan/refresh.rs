//! Refreshing an object, which may be a pool that an unfinished replacement has deleted.

use tonic::Status;

use crate::change::{Change, Resource};
use crate::notes::Notes;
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
        if is_unfinished(&change, &notes).await {
            reply.state.clone_from(&request.state);
            reply.private.clone_from(&request.private);
            reply.identity.clone_from(&request.identity);
        }
        notes.append_to(&mut reply.notes);
    }
    Ok(reply)
}

/// Whether a pool that is gone has left others. Kept in the state, it makes the next plan finish its
/// replacement, or delete those too.
async fn is_unfinished(change: &Change, notes: &Notes) -> bool {
    let looking = async {
        let access = change.resource.connection.access()?;
        stopgap::leftovers(change, access.cloud_for_planning(), true).await
    };
    let why = match looking.await {
        Ok(pools) => {
            for pool in pools.iter().flatten() {
                notes.warn(
                    "it is gone, and an unfinished replacement has left a pool in its place",
                    format_args!("{} is in no state, so forgetting this resource would leave it in the cloud.", pool.id),
                );
            }
            return pools.iter().any(Option::is_some);
        }
        Err(why) => why,
    };
    // Once the old id has left the state, nothing would tie a new pool to it.
    let has_namesake = matches!(heir::namesake(change).await, Ok(Some(_)));
    match has_namesake {
        true => notes.fail(
            "it is gone, and trueup cannot tell whether its namesake replaced it",
            format_args!("{}\n--no-drain takes it for somebody else's.", why.0),
        ),
        false => pending::heed_failure(change, &why, notes).await,
    }
    has_namesake
}
