//! A new pool that has another id than the one that it replaced, before the state knows of it.
//!
//! The tool may be killed after the stopgap has gone and before it saves its state. A shared name
//! never makes a pool ours, so meanwhile the new pool's nodes bear the id that the state still has.

use trueup_core::Observed;

use super::stopgap;
use crate::change::Change;
use crate::notes::Reason;
use crate::run::Afterwards;

async fn predecessor(change: &Change) -> Result<String, Reason> {
    change.resource.id_of(&change.prior.attributes()).await
}

/// False if that cannot be done, as when it has no nodes.
pub(super) async fn mark(change: &Change, pool: &Observed) -> bool {
    let marking = async {
        let (access, kind) = (
            change.resource.connection.access()?,
            change.resource.kind()?,
        );
        let predecessor = predecessor(change).await?;
        let marked = access.mark_as_heir((&kind, pool), Some(&predecessor)).await;
        marked.map_err(Reason::because)?;
        is_marked(change, pool).await
    };
    !change.prior.is_null() && !change.run().options.no_drain && marking.await.unwrap_or(false)
}

async fn is_marked(change: &Change, pool: &Observed) -> Result<bool, Reason> {
    if change.run().options.no_drain {
        return Ok(false);
    }
    let (access, kind) = (
        change.resource.connection.access()?,
        change.resource.kind()?,
    );
    let predecessor = predecessor(change).await?;
    let is_marked = access.is_heir_of((&kind, pool), &predecessor).await;
    is_marked.map_err(Reason::because)
}

/// For a pool in the state that is gone: the pool that has its name now.
pub(crate) async fn namesake(change: &Change) -> Result<Option<Observed>, Reason> {
    if change.prior.is_null() {
        return Ok(None);
    }
    let access = change.resource.connection.access()?;
    stopgap::pool_named(change, access.cloud(), change.name()).await
}

/// The same, if its nodes say that it has taken over.
pub(super) async fn find(change: &Change) -> Result<Option<Observed>, Reason> {
    match namesake(change).await? {
        Some(pool) if is_marked(change, &pool).await? => Ok(Some(pool)),
        _ => Ok(None),
    }
}

/// A mark that stays names a pool that is gone, and so does no harm.
pub(super) fn unmark_once_saved(change: &Change, pool: Observed) {
    if change.run().options.no_drain {
        return;
    }
    let (run, change) = (change.run(), change.clone());
    let id = stopgap::terraform_id(&pool);
    let work = Box::pin(async move {
        let (resource, notes) = (&change.resource, change.notes());
        if let (Ok(access), Ok(kind)) = (resource.connection.access(), resource.kind())
            && let Err(error) = access.mark_as_heir((&kind, &pool), None).await
        {
            notes.warn("its nodes keep the annotation trueup/replaces", error);
        }
        notes.take()
    });
    run.once_saved(Afterwards {
        work,
        id,
        if_skipped: None,
    });
}
