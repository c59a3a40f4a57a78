//! What trueup adds to a provider's plan.

mod creation;
mod deletion;
mod earlier;
mod effects;
mod refresh;
mod seen;
mod spelling;
mod takeovers;
mod update;

pub(crate) use deletion::takes_nodes_along;
pub(crate) use refresh::refresh;
pub(crate) use seen::SeenInState;
pub(crate) use takeovers::Takeovers;
use tonic::Status;
pub(crate) use update::{Intervention, Takeover, replacing_paths};

use crate::change::{Change, Resource};
use crate::notes::Notes;
use crate::protocol::{Note, PlanReply, PlanRequest, Whole};

pub(crate) async fn plan(
    resource: &Resource,
    request: Whole<PlanRequest>,
) -> Result<Whole<PlanReply>, Status> {
    let mut reply = resource.connection.providers_plan(&request).await?;
    if Note::any_error(&reply.notes) || reply.deferred.is_some() {
        return Ok(reply);
    }
    let change = match Change::decode(resource, [&request.prior, &request.config, &reply.planned]) {
        Ok(change) => change,
        Err(why) => {
            let options = &resource.connection.run.options;
            let must_check = options.must_check || options.objection_to_losing_pools().is_some();
            let notes = Notes::new(resource.type_name.clone(), must_check);
            notes.unchecked(&why);
            notes.append_to(&mut reply.notes);
            return Ok(reply);
        }
    };
    let notes = change.notes();
    if change.planned.is_null() {
        deletion::plan(&change, &notes).await;
    } else if change.run().tool.destroys() {
        return Ok(reply);
    } else if change.prior.is_null() {
        creation::plan(&change, &request, &notes).await;
    } else {
        reply = update::plan(change, request, reply, &notes).await?;
    }
    notes.append_to(&mut reply.notes);
    Ok(reply)
}
