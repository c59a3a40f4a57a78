//! The only write loop: translate from a fresh read, admit, take the lock, journal, send one call,
//! wait, and read back. A create, an update and a delete are each a [`Goal`] for it.
//!
//! After any wait the loop starts over, so a retry never carries a stale fingerprint or count.

mod create;
mod delete;
mod send;
mod update;

use std::time::Duration;

pub(crate) use create::create;
pub(crate) use delete::delete;
use trueup_core::decide::Facts;
use trueup_core::plan::{Action, Strategy};
use trueup_core::state::Purpose;
use trueup_core::{Approval, Call, Diagnostic, Diagnostics, Fault, Owned, Token, Write};
pub(crate) use update::{fingerprint, update};

use self::send::{Sent, send};
use crate::job::Job;
use crate::locks::Held;
use crate::retry;
use crate::{MaybeDelayed, World};

/// More calls than any real object needs. It stops an adapter that makes progress for ever.
const MOST_CALLS: usize = 100;

/// What the loop is to bring about.
trait Goal {
    /// What is left to do as of the last look, or `None` if it is reached.
    fn write(&self) -> Result<Option<Write>, Diagnostic>;

    /// Whether the first of these calls would get it anywhere.
    fn vet(&self, calls: &[Call]) -> Result<(), Diagnostic>;

    /// Does what must come before the first of these calls, and says whether that took time.
    async fn make_way(&mut self, _calls: &[Call]) -> Result<bool, Diagnostic> {
        Ok(false)
    }

    /// Time has passed since the last look.
    async fn look_again(&mut self) -> Result<(), Diagnostics>;

    /// Notes in `owned` what has to be durable before the first of these calls is sent.
    fn announce(&mut self, calls: &[Call], owned: &mut Owned) -> Purpose;

    /// The vendor says that the first of these calls is done, so read it back.
    async fn confirm(&mut self, calls: &[Call], id: Option<String>) -> Result<(), Diagnostics>;

    /// The call's reply was lost, so find out whether it arrived.
    async fn investigate(&mut self, call: &Call) -> Result<(), Diagnostics>;

    /// The vendor refused the call, or its operation failed. Looks at what that left.
    async fn salvage(
        &mut self,
        id: Option<String>,
        may_have_acted: bool,
    ) -> Result<Salvaged, Diagnostics>;
}

#[derive(PartialEq, Eq)]
enum Salvaged {
    /// It is done all the same, as when the refusal was of a second copy.
    Reached,
    Nothing,
}

/// The adapter's calls for a write. Fails unless they deliver all of it.
pub(crate) async fn calls_for(
    world: World<'_>,
    facts: &Facts,
    write: &Write,
) -> Result<MaybeDelayed<Vec<Call>>, Diagnostics> {
    let kind = &*facts.kind;
    let calls = world.cloud.translate(kind, &facts.for_adapter(write)).await;
    let calls = calls.map_err(|error| facts.error(error.path(), &error))?;
    let lost = write.undelivered(&kind.schema, &calls.value).into_iter().map(|path| {
        let adapter = &kind.adapter;
        let message = format!("no call of the {adapter} adapter delivers {path}, so the change would be lost");
        let help = "this is a gap in the adapter; leave the field as it was, or list it under `ignore_changes`";
        facts.error(&path, message).help(help).because(Fault::Undelivered)
    });
    let problems = Diagnostics(lost.collect());
    if problems.has_errors() {
        return Err(problems);
    }
    if calls.value.is_empty() {
        let does = if matches!(write, Write::Delete { .. }) {
            "deletes"
        } else {
            "creates"
        };
        return Err(facts
            .error("", format_args!("its adapter has no call that {does} it"))
            .into());
    }
    Ok(calls)
}

/// How one call has fared so far.
#[derive(Default)]
struct Attempts {
    unanswered: u32,
    declined: u32,
    hold_ups: retry::HoldUps,
    busy_since: Option<Duration>,
    /// That of a send which may yet arrive.
    token: Option<Token>,
}

/// The intent stays in the journal until its outcome is known, so an error leaves it for the next
/// run. On success the caller closes it, together with what it records.
async fn pursue(
    job: &Job<'_>,
    approval: &Approval,
    goal: &mut impl Goal,
) -> Result<(), Diagnostics> {
    let (mut held, mut attempts) = (Held::default(), Attempts::default());
    let (mut has_turn, mut sent, mut counted) = (false, 0, None);
    attempts.token.clone_from(&job.facts.situation.token);
    loop {
        let admitting = async {
            let Some(write) = goal.write()? else {
                return Ok(None);
            };
            let MaybeDelayed {
                value: calls,
                was_held_up,
            } = calls_for(job.world, job.facts, &write).await?;
            goal.vet(&calls)?;
            if sent >= MOST_CALLS {
                return Err(no_progress(job, &calls[0]).into());
            }
            let admitted = approval
                .admit(&write, &calls[0])
                .map_err(|it| job.refusal(it))?;
            let steps_left = steps_left(approval, &write, &calls);
            Ok::<_, Diagnostics>(Some((calls, admitted, steps_left, was_held_up)))
        };
        let (calls, admitted, steps_left, was_held_up) = match admitting.await {
            Ok(Some(next)) => next,
            Ok(None) => return Ok(()),
            Err(problems) => {
                return attempts
                    .close(job)
                    .await
                    .map_or_else(|it| Err(it.into()), |()| Err(problems));
            }
        };
        if was_held_up {
            attempts.close(job).await?;
            attempts.hold_ups.count(job.facts)?;
            job.step("reading again after a retry");
            goal.look_again().await?;
            continue;
        }
        // A retry is the same step again.
        if let Some(left) = steps_left
            && counted.replace((sent, left)) != Some((sent, left))
        {
            job.advance(left);
        }
        match goal.make_way(&calls).await {
            Ok(false) => {}
            Ok(true) => {
                goal.look_again().await?;
                continue;
            }
            Err(problem) => {
                attempts.close(job).await?;
                return Err(problem.into());
            }
        }
        let call = &calls[0];
        let mut has_waited = held.take(job, call.lock.as_ref()).await?;
        if !std::mem::replace(&mut has_turn, true) {
            let since = job.now();
            has_waited |= job.world.cloud.take_turn(job.kind()).await;
            job.extend(job.now() - since);
        }
        if has_waited {
            goal.look_again().await?;
            continue;
        }
        has_turn = false;
        let token = attempts.token_for(job, call);
        match send(job, approval, (admitted, token.clone()), |owned| {
            goal.announce(&calls, owned)
        })
        .await?
        {
            Sent::Done(id) => {
                goal.confirm(&calls, id).await?;
                (held, attempts, sent) = (Held::default(), Attempts::default(), sent + 1);
            }
            Sent::Busy(why) => {
                attempts.close(job).await?;
                job.step(format_args!("busy: {why}"));
                job.pause(*attempts.busy_since.get_or_insert_with(|| job.now()))
                    .await?;
                goal.look_again().await?;
            }
            Sent::Declined {
                problem,
                retries,
                after,
            } => {
                attempts.close(job).await?;
                let pause =
                    retry::pause(attempts.declined, retries, after, job.world.clock.jitter());
                attempts.declined += 1;
                job.sleep(pause.ok_or(problem)?).await?;
                goal.look_again().await?;
            }
            Sent::Unanswered(why) => {
                attempts.unanswered += 1;
                attempts.token = token;
                job.sleep(retry::backoff(
                    attempts.unanswered - 1,
                    job.world.clock.jitter(),
                ))
                .await?;
                goal.investigate(call).await?;
                if attempts.unanswered >= retry::MOST_UNANSWERED && goal.write()?.is_some() {
                    return Err(gave_up(job, call, &why).into());
                }
            }
            Sent::Failed {
                id,
                may_have_acted,
                problem,
            } => {
                if goal.salvage(id, may_have_acted).await? == Salvaged::Nothing {
                    attempts.close(job).await?;
                    return Err(problem.into());
                }
            }
        }
    }
}

/// Each call is a step, except in a replacement by a successor, which counts its own stages.
fn steps_left(approval: &Approval, write: &Write, calls: &[Call]) -> Option<usize> {
    match (approval.action(), write) {
        (Action::Replace(Strategy::Successor { .. }), _) => None,
        (Action::Replace(Strategy::DeleteFirst), Write::Delete { .. }) => Some(calls.len() + 1),
        _ => Some(calls.len()),
    }
}

impl Attempts {
    fn token_for(&self, job: &Job<'_>, call: &Call) -> Option<Token> {
        let random = || (job.world.clock).random_text(&format!("token {}", job.facts.address), 24);
        let place = job.kind().token_place.as_ref()?;
        Token::for_request(place, &call.request, self.token.as_ref(), random)
    }

    /// Nothing is in flight now, unless an earlier send went unanswered and may yet arrive.
    async fn close(&self, job: &Job<'_>) -> Result<(), Diagnostic> {
        match self.unanswered {
            0 => job.conclude(|_| {}).await,
            _ => Ok(()),
        }
    }
}

fn no_progress(job: &Job<'_>, call: &Call) -> Diagnostic {
    job.error(format_args!("{} would make no progress", call.request))
}

fn gave_up(job: &Job<'_>, call: &Call, why: &str) -> Diagnostic {
    let (request, times) = (&call.request, retry::MOST_UNANSWERED);
    job.error(format_args!(
        "{request} went unanswered {times} times: {why}"
    ))
    .help("the next apply finds out what became of it, and carries on")
}
