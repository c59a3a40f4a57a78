//! Having the engine drain and delete one object, and undoing a drain that led nowhere.

use std::collections::BTreeMap;
use std::sync::Arc;

use trueup_core::decide::{Facts, Fate};
use trueup_core::desired::new_record;
use trueup_core::{Approval, Desired, Guards, Observed, Owned};
use trueup_engine::Neighbours;

use super::Mediator;
use super::pending::{self, Work};
use super::writer::Writer;
use crate::change::Change;
use crate::notes::Reason;
use crate::session::EngineSession;

/// Drains it if it is a pool, has the provider delete it, and sees that it is gone.
pub(super) async fn remove(
    change: &Change,
    (session, writer): (&EngineSession, &Writer),
    live: &Observed,
    (cluster_goes, neighbours): (bool, &Neighbours),
) -> Result<(), Reason> {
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
    // A replacement has moved pods to its stopgap, and promised to move them back.
    situation.must_drain |= !change.planned.is_null();
    let cluster = live.parent.clone().filter(|_| cluster_goes);
    situation.parents = BTreeMap::from_iter(cluster.map(|id| (id, Fate::Deleted)));
    let may_drain = kind.schema.pool.is_some() && !cluster_goes && !situation.no_drain;
    let cloud = Mediator::writing(session.access.cloud(), writer);
    let proposal = session
        .propose(&cloud, Facts::leaving(address, kind, owned, situation))
        .await?;
    let approval = Approval::of(&proposal, &Guards::default());
    let is_own = may_drain
        && live.value.at(change.resource.name_field())
            == change.prior.attributes().at(change.resource.name_field());
    if is_own {
        pending::note(change, Work::Drain).await?;
    }
    let outcome = session
        .carry_out(&cloud, (&proposal, &approval), neighbours)
        .await
        .map(drop);
    if is_own && (outcome.is_ok() || uncordon_after_failure(change, session, live).await) {
        pending::clear(change, Work::Drain).await;
    }
    Ok(outcome?)
}

/// After an interrupt the engine leaves that to the next run, which here might not know of this one.
/// True if no node stays cordoned.
pub(super) async fn uncordon_after_failure(
    change: &Change,
    session: &EngineSession,
    pool: &Observed,
) -> bool {
    let owned = session.owned(&change.address(None));
    if !owned.succession.is_some_and(|it| it.cordoned) {
        return true;
    }
    // With its delete under way, it is to get no more pods.
    owned.intent.is_none() && uncordon(change, pool).await.is_ok()
}

pub(super) async fn uncordon(change: &Change, pool: &Observed) -> Result<(), Reason> {
    let (access, kind) = (
        change.resource.connection.access()?,
        change.resource.kind()?,
    );
    let nodes = access.nodes().locate(&kind, pool).await;
    async { nodes?.uncordon().await }
        .await
        .map_err(Reason::because)
}
