//! Reading back what a provider wrote, and sending again what it lost.

use trueup_core::decide::{Decision, Facts};
use trueup_core::{
    Approval, Diagnostics, Fault, FieldChange, Health, Observed, pool, secrecy, show,
};
use trueup_engine::{Neighbours, read_after_write};

use crate::change::{Change, Part, parts, unsupported_changes};
use crate::notes::{Notes, Reason, in_words};
use crate::protocol::Dynamic;
use crate::session::EngineSession;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReadBack {
    /// It matches, or could not be checked.
    AsWritten,
    Repaired,
    Differs,
}

/// Whether a difference may only be a read that lags behind the provider's write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lag {
    Possible,
    Over,
}

/// `state` is what the provider says it has made of the change.
pub(crate) async fn read_back(change: &Change, state: &Dynamic, notes: &Notes) -> ReadBack {
    unsupported_changes(change)
        .iter()
        .for_each(|why| notes.unchecked(why));
    let mut worst = ReadBack::AsWritten;
    let reading = async {
        let session = EngineSession::quiet(change)?;
        for part in parts(change, state).await? {
            let converging = async {
                let Some(id) = part.id(change, state, session.access.cloud()).await? else {
                    notes.fail(
                        format_args!("its {} does not exist", part.label()),
                        format_args!("The plan changes its {}.", part.changed.join(", ")),
                    );
                    return Ok(ReadBack::Differs);
                };
                converge(change, (&session, Lag::Possible), (&part, &id), notes).await
            };
            match converging.await {
                Ok(outcome) => worst = worst.max(outcome),
                Err(why) => notes.unchecked(&why),
            }
        }
        Ok(())
    };
    reading.await.unwrap_or_else(|why| notes.unchecked(&why));
    worst
}

/// Brings the fields that the plan changes, and no others, to their planned values.
pub(crate) async fn converge(
    change: &Change,
    (session, lag): (&EngineSession, Lag),
    (part, id): (&Part, &str),
    notes: &Notes,
) -> Result<ReadBack, Reason> {
    let mut part = part.clone();
    // Moving a pool's size into new bounds is left to its autoscaler, as the provider leaves it.
    for bound in part.desired.kind.schema.pool.iter().flat_map(pool::bounds) {
        part.before
            .put(bound, part.desired.value.at(bound).cloned());
    }
    let (desired, facts) = (&part.desired, part.facts(id, change.situation()));
    let missing = |live: &Observed| {
        let mut changes = desired
            .diff(facts.owned.current.as_deref(), &live.value)
            .changes;
        changes.retain(|it| !it.implied);
        changes
    };
    let world = session.world(session.access.cloud());
    let has_arrived = |live: &Observed| live.health == Health::Ready && missing(live).is_empty();
    let is_final = |live: &Observed| lag == Lag::Over || has_arrived(live);
    let reading = match read_after_write(world, &facts, id, is_final).await {
        Ok(Some(live)) => Ok(live),
        Ok(None) => Err((
            "the provider reported success, and it does not exist",
            id.to_owned(),
        )),
        Err(problem) if problem.fault == Some(Fault::Stopped) => {
            Err(("it did not come to rest", in_words(problem)))
        }
        Err(problem) => return Err(problem.into()),
    };
    if change.prior.is_null() {
        change
            .run()
            .pools
            .note_created(desired, reading.as_ref().ok());
    }
    let live = match reading {
        Ok(live) => live,
        Err((summary, detail)) => {
            notes.fail(summary, detail);
            return Ok(ReadBack::Differs);
        }
    };
    let lost = missing(&live);
    if lost.is_empty() {
        let Health::Failed(why) = &live.health else {
            return Ok(ReadBack::AsWritten);
        };
        notes.fail("it is not healthy", desired.without_secrets(why.clone()));
        return Ok(ReadBack::Differs);
    }
    let paths = Vec::from_iter(lost.iter().map(|it| &*it.path)).join(", ");
    let described = Vec::from_iter(lost.iter().map(|it| describe(&part, &live, it))).join("\n");
    Ok(match repair(change, session, facts.clone()).await {
        Ok(()) if lag == Lag::Over => ReadBack::Repaired,
        Ok(()) => {
            let detail = format!("{described}\ntrueup sent it again, and has read it back.");
            notes.warn(
                format_args!("repaired {paths}, which the provider lost"),
                detail,
            );
            ReadBack::Repaired
        }
        Err(problems) => {
            let detail = format!("{described}\nThe repair failed: {}", in_words(problems));
            notes.fail(format_args!("{paths} did not read back as planned"), detail);
            ReadBack::Differs
        }
    })
}

async fn repair(
    change: &Change,
    session: &EngineSession,
    mut facts: Facts,
) -> Result<(), Diagnostics> {
    let cloud = session.access.cloud();
    // If the adapter wants a replacement, finding that out need not involve Kubernetes.
    (facts.situation.delete_first, facts.situation.no_drain) = (true, true);
    let proposal = session.propose(cloud, facts).await?;
    if !matches!(proposal.decision, Decision::Update(_) | Decision::Keep(_)) {
        let why = "only a new object would match, and the plan did not show one";
        return Err(proposal.facts.error("", why).into());
    }
    let approval = Approval::of(&proposal, &change.run().options.guards());
    let neighbours = Neighbours::default();
    session
        .carry_out(cloud, (&proposal, &approval), &neighbours)
        .await
        .map(drop)
}

fn describe(part: &Part, live: &Observed, change: &FieldChange) -> String {
    let desired = &part.desired;
    let place = match &desired.address.child {
        Some(child) => format!("{} of {}", change.path, child.name()),
        None => change.path.clone(),
    };
    let sensitive = desired.sensitive_with(None, &live.value);
    if secrecy::reveals(&sensitive, &change.path) {
        let hint = desired
            .shared
            .conceals_values
            .then_some(" (--show-values says how)");
        return format!(
            "{place} differed from the plan{}.",
            hint.unwrap_or_default()
        );
    }
    let shown = show::change(desired, &desired.value, &sensitive, change);
    let [wanted, got] = [shown.after, shown.before.or(shown.default)]
        .map(|it| it.map_or_else(|| "nothing".to_owned(), |it| it.0.to_string()));
    format!("{place}: the plan has {wanted}, and the cloud had {got}.")
}
