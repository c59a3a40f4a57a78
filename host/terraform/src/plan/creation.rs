//! Planning a create, which may be the second half of a replacement.

use trueup_core::desired::creation_value;
use trueup_core::{Value, Write};

use super::{deletion, effects};
use crate::change::{Change, as_created, unsupported_changes};
use crate::notes::{Notes, Reason};
use crate::pools::stopgap;
use crate::protocol::PlanRequest;
use crate::rest_of_plan::Object;

pub(super) async fn plan(change: &Change, request: &PlanRequest, notes: &Notes) {
    let (run, connection) = (change.run(), &change.resource.connection);
    let is_first_time = run.rest_of_plan.note_coming(change.object(&change.config));
    let replaced = connection
        .seen
        .replaced_by(change, !request.private.is_empty());
    let replaced = match replaced {
        None => tainted_beside(change, notes).await,
        found => found,
    };
    if let Some(old) = replaced {
        let was_planned = run.takeovers.has(&change.resource.key(&old.attributes));
        if deletion::note_going(change, old, notes) {
            let summary = format!(
                "{} replaces it itself, with no successor from trueup",
                run.tool.program
            );
            let detail = "The delete comes first, unless it has create_before_destroy. A pool is \
                          drained first, if its cluster stays and has other nodes.";
            notes.warn(summary, detail);
            // The tool drops the warnings of a second call.
            if was_planned {
                notes.take().iter().for_each(|note| run.say_note(note));
            }
        }
        return;
    }
    if is_first_time && stopgap::exists(change, notes).await {
        stopgap::announce(change, notes);
    }
    if run.options.must_check
        && let Some(why) = unsupported_changes(change)
    {
        notes.unchecked(&why);
    }
    match objections(change).await {
        Ok(objections) => effects::pass_on(objections, notes),
        // The provider may be configured from something that this plan creates.
        Err(_) if !run.options.must_check => {}
        Err(why) => notes.unchecked(&why),
    }
    if !is_first_time {
        notes.drop_warnings();
    }
}

/// A tainted pool's heir has nothing in common with it if its name is generated. Reading the state
/// takes time, so that is done only where the answer decides whether the plan may go on.
async fn tainted_beside(change: &Change, notes: &Notes) -> Option<Object> {
    let (run, resource) = (change.run(), &change.resource);
    run.options.objection_to_losing_pools()?;
    resource.schema.pool.as_ref()?;
    let state = run.lifecycles.in_state(&run.tool).await;
    let state = state
        .map_err(|why| notes.fail("cannot tell whether it replaces a pool", why))
        .ok()?;
    let (wanted, tainted) = (
        change.config.attributes(),
        state.iter().filter(|it| it.is_tainted),
    );
    for it in tainted.map(Object::from) {
        if it.type_name == resource.type_name
            && resource.is_beside(&wanted, &it.attributes)
            && !resource
                .are_in_different_accounts(&it.attributes, &wanted)
                .await
        {
            return Some(it);
        }
    }
    None
}

async fn objections(change: &Change) -> Result<Vec<String>, Reason> {
    let access = change.resource.connection.access()?;
    let desired = match as_created(change).await {
        Ok(part) if change.resource.schema.singleton.is_none() => part.desired,
        Ok(_) => return Ok(Vec::new()),
        Err(Reason(objection)) => return Ok(vec![objection]),
    };
    let write = Write::create(creation_value(&desired, |_| Value::Unknown));
    let verdict = access
        .cloud_for_planning()
        .check(&desired.kind, &write)
        .await;
    let verdict = verdict
        .map_err(|error| desired.error(error.path(), &error))?
        .value;
    let remarks = verdict.errors.into_iter().chain(verdict.warnings);
    Ok(remarks
        .map(|it| desired.without_secrets(it.message))
        .collect())
}
