//! Holds what an adapter says about the cloud against the replies that it was given.
//!
//! An adapter that takes `{}` for a cluster, or a proxy's 404 for a deleted one, would have the
//! engine replace or forget something that is alive and well. These checks know no vendor, so they
//! also protect components that were released before them. `docs/adapters.md` states the rules.

mod absence;
mod mentions;
mod names;
mod presence;
mod replies;

pub(super) use absence::Absence;
pub(super) use presence::Presence;
pub(super) use replies::{
    blame_junk, lost_write, refuse_empty_objects, refuse_junk, refuse_misnamed_creation,
};
