//! Reading an object, and reading it again until something holds.

use std::time::Duration;

use trueup_core::decide::Facts;
use trueup_core::desired::as_made_with_parent;
use trueup_core::plan::Action;
use trueup_core::{Desired, Diagnostic, Health, Observed, Outcome, Owned, Progress, Value};

use crate::job::Job;
use crate::retry::{self, Patience};
use crate::{Answer, World};

/// Rides out a vendor's bad minute.
pub(crate) async fn patiently<T>(
    job: &Job<'_>,
    attempt: impl AsyncFn() -> Answer<T>,
) -> Result<T, Diagnostic> {
    let (since, mut failures) = (job.now(), 0);
    loop {
        let error = match attempt().await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        failures += 1;
        let is_worth_it = failures < retry::FAILED_READS
            || (job.has_written.get() && job.now() - since < retry::LONGEST_OUTAGE);
        if !retry::is_passing(&error) || !is_worth_it || job.is_overdue() {
            return Err(job.failure(error));
        }
        job.pause(since).await?;
    }
}

/// Always afresh. `None` only if the vendor says that it is gone.
pub(crate) async fn read(job: &Job<'_>, id: &str) -> Result<Option<Observed>, Diagnostic> {
    patiently(job, async || {
        job.world.cloud.reread(job.kind(), id, &job.depth).await
    })
    .await
}

pub(crate) async fn find(job: &Job<'_>, value: &Value) -> Result<Vec<String>, Diagnostic> {
    patiently(job, async || job.world.cloud.find(job.kind(), value).await).await
}

/// Reads until the object is at rest and `goal` holds. Reads can lag, so a miss is believed only
/// once the object has been at rest for `window`; the last reading is returned either way.
pub(crate) async fn until(
    job: &Job<'_>,
    id: &str,
    window: Duration,
    goal: impl Fn(Option<&Observed>) -> bool,
) -> Result<Option<Observed>, Diagnostic> {
    let (since, mut patience) = (job.now(), Patience::new(window));
    loop {
        let object = read(job, id).await?;
        if let Some(Health::Settling(status)) = object.as_ref().map(|it| &it.health) {
            patience = Patience::new(window);
            job.step(format_args!("waiting while it is {status}"));
        } else if goal(object.as_ref()) || patience.is_spent(job.now()) {
            return Ok(object);
        } else if job.is_overdue() {
            // "Gone" is acted on, so it is not believed for want of time.
            return object.map_or_else(|| job.may_go_on().map(|()| None), |it| Ok(Some(it)));
        } else {
            job.step("reading back");
        }
        job.pause(since).await?;
    }
}

/// An object that is known to have existed, once the vendor has finished with it.
pub(crate) async fn at_rest(job: &Job<'_>, id: &str) -> Result<Option<Observed>, Diagnostic> {
    until(job, id, job.settling_window(), |live| live.is_some()).await
}

/// The same, but in whatever state it is: one that is stuck partway must still be deletable.
pub(crate) async fn as_it_is(job: &Job<'_>, id: &str) -> Result<Option<Observed>, Diagnostic> {
    let (since, mut patience) = (job.now(), Patience::new(job.settling_window()));
    loop {
        let object = read(job, id).await?;
        if object.is_some() || patience.is_spent(job.now()) {
            return Ok(object);
        }
        job.pause(since).await?;
    }
}

/// Polls a continuation until its outcome is something else. `note` hears of each new id or
/// continuation, to journal it.
pub(crate) async fn follow(
    job: &Job<'_>,
    mut progress: Progress,
    note: impl AsyncFn(&Progress) -> Result<(), Diagnostic>,
) -> Result<Progress, Diagnostic> {
    let since = job.now();
    while let Outcome::Poll(continuation) = &progress.outcome {
        job.step(crate::operation::waiting_for(continuation));
        job.pause(since).await?;
        let poll = async || job.world.cloud.resumed(job.kind(), continuation).await;
        let mut next = patiently(job, poll).await?;
        next.id = next.id.or(progress.id.clone());
        let has_moved_on = matches!(&next.outcome, Outcome::Poll(new) if new != continuation);
        if next.id != progress.id || has_moved_on {
            note(&next).await?;
        }
        progress = next;
    }
    Ok(progress)
}

/// What a create whose reply was lost has made, if anything: an object with its identity that is not
/// spoken for.
pub(crate) async fn search(
    job: &Job<'_>,
    value: &Value,
    window: Duration,
    is_spoken_for: impl Fn(&str) -> bool,
) -> Result<Option<String>, Diagnostic> {
    job.step("finding its id");
    let (since, mut patience) = (job.now(), Patience::new(window));
    loop {
        let mut found = find(job, value).await?;
        found.retain(|id| !is_spoken_for(id));
        if found.len() > 1 {
            let (ids, address) = (found.join(", "), &job.facts.address);
            let message =
                format!("a create went unanswered, and any of these may be its result: {ids}");
            return Err(job
                .error(message)
                .help(format!("say which with `trueup import '{address}' ID`")));
        }
        if !found.is_empty() || patience.is_spent(job.now()) {
            return Ok(found.pop());
        }
        job.pause(since).await?;
    }
}

/// The id of the child that its parent's create has just made. One that is not `expected` is looked
/// for only once.
pub async fn find_new_child(
    world: World<'_>,
    child: &Desired,
    expected: bool,
) -> Result<Option<String>, Diagnostic> {
    let facts = Facts::declared(child.clone(), Owned::default(), Default::default());
    let job = Job::new(world, &facts, Action::Create);
    job.has_written.set(true);
    let window = if expected {
        job.settling_window()
    } else {
        Duration::ZERO
    };
    search(&job, &as_made_with_parent(child), window, |_| false).await
}

/// For an object that someone else has just written to. It is read until `goal` holds, or for as
/// long as reads may lag, and the last reading is returned either way.
pub async fn read_after_write(
    world: World<'_>,
    facts: &Facts,
    id: &str,
    goal: impl Fn(&Observed) -> bool,
) -> Result<Option<Observed>, Diagnostic> {
    let job = Job::new(world, facts, Action::Update);
    job.has_written.set(true);
    until(&job, id, job.settling_window(), |it| it.is_some_and(&goal)).await
}

/// For an object whose outputs have changed though nothing was written to it.
pub async fn read_at_rest(
    world: World<'_>,
    facts: &Facts,
    id: &str,
) -> Result<Option<Observed>, Diagnostic> {
    at_rest(&Job::new(world, facts, Action::Update), id).await
}
