//! Replacing a pool under its own name, from wherever an earlier run left off.
//!
//! The first hop goes to the stopgap, and the second back to the declared name. Which of them are
//! still needed follows from the pools that exist, so nothing has to be remembered.

use trueup_core::pool::autoscaler_is_on;
use trueup_core::{Health, Observed};
use trueup_engine::read_at_rest;

use super::cluster::cluster_goes;
use super::hops::Hops;
use super::pending::{self, Work};
use super::writer::Writer;
use super::{conversion, heir, stopgap};
use crate::apply::{Lag, converge, read_back};
use crate::change::{Change, Recorded, as_created};
use crate::notes::{Notes, Reason};
use crate::plan::{Takeover, replacing_paths};
use crate::protocol::{ApplyReply, ApplyRequest, Dynamic, Note, Step, Whole};
use crate::run::Afterwards;
use crate::session::EngineSession;

struct Replacement {
    hops: Hops,
    /// The pool that the state has.
    own_id: Option<String>,
    shown: Takeover,
}

struct Pools {
    named: Option<Observed>,
    stopgap: Option<Observed>,
}

/// `shown` is what the plan had.
pub(crate) async fn apply(
    change: &Change,
    request: &Whole<ApplyRequest>,
    shown: Takeover,
    notes: &Notes,
) -> Whole<ApplyReply> {
    let prior = Recorded::prior_in(request);
    if let Some(objection) = change.run().options.objection_to_losing_pools() {
        notes.refuse(objection);
        return prior.into_reply();
    }
    let it = match Replacement::prepare(change, request, shown).await {
        Ok(it) => it,
        Err(why) => {
            notes.fail("cannot replace it", why.0);
            return prior.into_reply();
        }
    };
    let outcome = it.carry_out(notes).await;
    it.hops.session.pass_on_warnings(notes);
    let (held, emptied) = match outcome {
        Ok((mut held, emptied)) => {
            if !notes.has_errors() || change.prior.is_null() {
                held.spell_as_planned(&change.planned, it.hops.writer.legacy_type_system.get());
            }
            if emptied.is_none() {
                pending::clear(change, Work::Replacement).await;
            }
            (held, emptied)
        }
        Err(Reason(why)) => {
            let detail = format!("{why}\nThe next apply through trueup carries on from here.");
            notes.fail("its replacement stopped", detail);
            (it.pool_after_failure().await.unwrap_or(prior), None)
        }
    };
    let id = held
        .state
        .member("id")
        .text()
        .unwrap_or_default()
        .to_owned();
    let reply = it.hops.writer.reply(held);
    if let Some(stopgap) = emptied {
        delete_once_saved(it.hops, stopgap, id);
    }
    reply
}

impl Replacement {
    async fn prepare(
        change: &Change,
        request: &Whole<ApplyRequest>,
        shown: Takeover,
    ) -> Result<Self, Reason> {
        let mut change = change.clone();
        restore_paused_autoscaler(&mut change, request).await?;
        change.config = conversion::config_of_heir(&change);
        let own_id = match change.prior.is_null() {
            true => None,
            false => Some(change.resource.id_of(&change.prior.attributes()).await?),
        };
        let hops = Hops {
            session: EngineSession::with_progress(&change)?,
            writer: Writer::new(&change, request, own_id.as_deref()),
            wanted: as_created(&change).await?,
            emptied: Default::default(),
            change,
        };
        Ok(Self {
            hops,
            own_id,
            shown,
        })
    }

    async fn pools(&self) -> Result<Pools, Reason> {
        let (change, cloud) = (&self.hops.change, self.hops.session.access.cloud());
        let own = stopgap::own_pool(change, cloud).await?;
        let [new, stopgap] = stopgap::leftovers(change, cloud, own.is_none()).await?;
        let named = own.or(new);
        Ok(Pools { named, stopgap })
    }

    /// A killed run's last create or delete may still be under way.
    async fn settled_pools(&self) -> Result<Pools, Reason> {
        let (
            Hops {
                change,
                session,
                wanted,
                ..
            },
            pools,
        ) = (&self.hops, self.pools().await?);
        let both = pools.named.iter().chain(&pools.stopgap);
        let is_busy =
            |it: &&Observed| pools.stopgap.is_some() && matches!(it.health, Health::Settling(_));
        let busy = Vec::from_iter(both.filter(is_busy));
        for pool in &busy {
            let facts = wanted.facts(&pool.id, change.situation());
            read_at_rest(session.world(session.access.cloud()), &facts, &pool.id).await?;
        }
        match busy.is_empty() {
            true => Ok(pools),
            false => self.pools().await,
        }
    }

    /// Returns the pool for the state, and a stopgap that is still to be deleted.
    async fn carry_out(&self, notes: &Notes) -> Result<(Recorded, Option<Observed>), Reason> {
        let (hops, change) = (&self.hops, &self.hops.change);
        let Pools { named, stopgap } = self.pools().await?;
        let gone = || Reason::because("it has been deleted since the plan");
        let cluster = named.or(stopgap).ok_or_else(gone)?.parent;
        if cluster_goes(change, &cluster).await? {
            return Err(Reason::because(
                "its cluster is replaced or deleted in this run too",
            ));
        }
        let _turn = change.run().pools.take_turn(&cluster).await;
        let Pools {
            mut named,
            mut stopgap,
        } = self.settled_pools().await?;
        pending::note(change, Work::Replacement).await?;

        if let Some(pool) = &named
            && !self
                .bring_up_to_date(pool, stopgap.is_some(), notes)
                .await?
        {
            stopgap = Some(hops.leave(pool, stopgap.as_ref()).await?);
            named = None;
        }
        let Some(stopgap) = stopgap else {
            return Ok((self.for_the_state(named.ok_or_else(gone)?).await?, None));
        };
        let own_id = self.own_id.as_deref();
        let (pool, mut stays) = hops.come_back(&stopgap, named.as_ref(), own_id).await?;
        // Where the nodes cannot bear a mark for the new id, the stopgap has to stay as one.
        if stays && (own_id == Some(&pool.id) || heir::mark(change, &pool).await) {
            hops.delete(&stopgap).await?;
            stays = false;
        }
        // The new pool was made at the old one's size, and now comes down to the declared one.
        converge(
            change,
            (&hops.session, Lag::Over),
            (&hops.wanted, &pool.id),
            notes,
        )
        .await?;
        let held = self.for_the_state(pool.clone()).await?;
        self.ask_provider_again(&pool.id, notes).await?;
        Ok((held, stays.then_some(stopgap)))
    }

    /// Has the provider update the pool under the declared name. False if it has to be made again.
    async fn bring_up_to_date(
        &self,
        pool: &Observed,
        is_resumed: bool,
        notes: &Notes,
    ) -> Result<bool, Reason> {
        let writer = &self.hops.writer;
        let planned = writer.plan_update(&pool.id).await?;
        let is_broken = is_resumed && matches!(pool.health, Health::Failed(_));
        if is_broken || !replacing_paths(&planned.change, &planned.reply).is_empty() {
            let why = "would have to be made again, which the plan did not show; ask for that with -replace";
            return match self.shown {
                Takeover::WindUp => Err(Reason(format!("{} {why}", pool.id))),
                Takeover::Replacement => Ok(false),
            };
        }
        if !planned.change.prior.is_like(&planned.change.planned) {
            let state = writer.update(&pool.id, &planned).await?;
            read_back(&planned.change, &state, notes).await;
        }
        Ok(true)
    }

    async fn for_the_state(&self, pool: Observed) -> Result<Recorded, Reason> {
        let held = self.hops.writer.read_afresh(&pool.id).await?;
        if self.own_id.as_ref().is_some_and(|id| *id != pool.id) {
            heir::unmark_once_saved(&self.hops.change, pool);
        }
        Ok(held)
    }

    /// The provider knows attributes that the adapter lacks, so it has the last word.
    async fn ask_provider_again(&self, id: &str, notes: &Notes) -> Result<(), Reason> {
        let (change, planned) = (&self.hops.change, self.hops.writer.plan_update(id).await?);
        let initial = change
            .resource
            .schema
            .pool
            .as_ref()
            .and_then(|it| it.initial_count.as_deref());
        let is_binding = conversion::binding_initial_count(change).await.is_some();
        for path in replacing_paths(&planned.change, &planned.reply) {
            if let Some(Step::Name(name)) = path.first()
                && name != "id"
                && (is_binding || initial != Some(name))
            {
                let detail = format!(
                    "Its provider would replace it again, unless ignore_changes lists {name}."
                );
                notes.fail(
                    format_args!("the new pool's {name} is not as planned"),
                    detail,
                );
            }
        }
        Ok(())
    }

    /// For the state. `None` if that is to stay as it was, with the stopgap to show the rest.
    async fn pool_after_failure(&self) -> Option<Recorded> {
        let Pools { named, stopgap } = self.pools().await.ok()?;
        let pool = named.filter(|it| stopgap.is_none() || self.own_id.as_ref() == Some(&it.id))?;
        self.for_the_state(pool).await.ok()
    }
}

/// A killed run leaves the old pool's autoscaler off, and `ignore_changes` would pass that on to the
/// new pool. The stopgap shows that it was on, and the apply's own configuration says how.
async fn restore_paused_autoscaler(
    change: &mut Change,
    request: &ApplyRequest,
) -> Result<(), Reason> {
    let resource = change.resource.clone();
    let Some((shape, setting)) = resource
        .schema
        .pool
        .as_ref()
        .and_then(|it| Some((it, it.autoscaler.as_ref()?)))
    else {
        return Ok(());
    };
    let written = Dynamic::decode(&request.config).unwrap_or_default();
    let is_on = |config| autoscaler_is_on(shape, &resource.shaped(config));
    if is_on(&written) && !is_on(&change.config) {
        let access = resource.connection.access()?;
        let [_, stopgap] = stopgap::leftovers(change, access.cloud(), false).await?;
        if stopgap.is_some_and(|it| autoscaler_is_on(shape, &it.value)) {
            let path = written.path_to(setting);
            change.config.set(&path, written.at(&path).clone());
        }
    }
    Ok(())
}

/// `id` is the new pool's.
fn delete_once_saved(hops: Hops, stopgap: Observed, id: String) {
    const STAYS: &str = "its stopgap stays until the next apply through trueup";
    let run = hops.change.resource.connection.run.clone();
    let if_skipped = Some(Note::error(
        format!("trueup: {}: {STAYS}", hops.change.name()),
        "",
    ));
    let work = Box::pin(async move {
        let notes = hops.change.notes();
        match hops.delete(&stopgap).await {
            Ok(()) => pending::clear(&hops.change, Work::Replacement).await,
            Err(why) => notes.fail(STAYS, why.0),
        }
        hops.session.pass_on_warnings(&notes);
        notes.take()
    });
    run.once_saved(Afterwards {
        work,
        id,
        if_skipped,
    });
}
