//! Finding out what became of a call that an earlier run journalled and did not see through. It
//! only reads the cloud.

use std::time::Duration;

use trueup_core::decide::Facts;
use trueup_core::plan::Action;
use trueup_core::state::{Intent, Purpose, Record};
use trueup_core::{Diagnostic, Fault, Observed, Outcome, Owned, Place, Progress, Token, Value};

use crate::job::Job;
use crate::writes::fingerprint;
use crate::{Event, World, watch};

/// After this long, an object with the right name may as well be somebody else's.
const LONG_AGO: Duration = Duration::from_secs(6 * 3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiting {
    /// Sees the call through to an object at rest, as is needed before another write.
    UntilAtRest,
    /// Only finds the object.
    Not,
}

pub struct Recovered {
    /// With the intent closed.
    pub owned: Owned,
    /// The vendor's message, if its operation failed.
    pub failure: Option<String>,
    /// The call's token, if the vendor was not seen to take it. A repeat of the call has to bear it.
    pub token: Option<Token>,
}

pub async fn recover(
    world: World<'_>,
    facts: &Facts,
    waiting: Waiting,
) -> Result<Recovered, Diagnostic> {
    let mut owned = facts.owned.clone();
    let Some(intent) = owned.intent.take() else {
        return Ok(Recovered {
            owned,
            failure: None,
            token: None,
        });
    };
    let action = match intent.purpose {
        Purpose::Create { .. } => Action::Create,
        Purpose::Update { .. } => Action::Update,
        Purpose::Delete { .. } => Action::Delete,
    };
    let (job, address) = (Job::new(world, facts, action), || facts.address.clone());
    let found = match waiting {
        Waiting::Not => made(&job, &intent, Duration::ZERO)
            .await
            .map(|id| (id, None)),
        Waiting::UntilAtRest => {
            (world.observer)(Event::Resuming {
                address: address(),
                action,
            });
            let found = see_through(&job, &intent).await;
            (world.observer)(Event::Resumed { address: address() });
            found
        }
    };
    let (id, failure) = found?;
    let is_unseen = id.is_none() && intent.continuation.is_none();
    let is_unnamed =
        matches!(&intent.purpose, Purpose::Create { record, .. } if record.id.is_empty());
    let is_new = |id: &String| is_unnamed || !owned.ids().any(|known| known == id);
    if let Some(id) = id.filter(is_new) {
        owned.name(&intent.purpose, &id);
    }
    Ok(Recovered {
        owned,
        failure,
        token: intent.token.filter(|_| is_unseen),
    })
}

/// The id of the object that a create made or an update renamed, and the vendor's message on failure.
async fn see_through(
    job: &Job<'_>,
    intent: &Intent,
) -> Result<(Option<String>, Option<String>), Diagnostic> {
    require_same_place(job, intent).await?;
    // The wall clock may be wrong, so however old the intent looks, reads get the whole window.
    let (mut window, mut id, mut failure) = (job.settling_window(), None, None);
    if let Some(continuation) = &intent.continuation {
        let polling = Progress {
            id: None,
            outcome: Outcome::Poll(continuation.clone()),
        };
        match watch::follow(job, polling, async |_| Ok(())).await {
            Ok(Progress {
                outcome: Outcome::Failed(error),
                ..
            }) => failure = Some(error.to_string()),
            Ok(progress) => id = progress.id,
            Err(problem) if problem.fault == Some(Fault::Stopped) => return Err(problem),
            // Vendors forget old operations. The object itself tells the rest.
            Err(_) => job.may_go_on()?,
        }
    }
    if failure.is_some() && !matches!(intent.purpose, Purpose::Create { .. }) {
        window = Duration::ZERO;
    }
    match &intent.purpose {
        Purpose::Create { .. } => {
            if id.is_none() {
                id = made(job, intent, window).await?;
            }
            if let Some(id) = &id {
                watch::at_rest(job, id).await?;
            }
        }
        Purpose::Update {
            id: written,
            delivers,
            before,
        } => {
            let arrived = |object: Option<&Observed>| {
                object.is_some_and(|object| fingerprint(&object.value, delivers) != *before)
            };
            watch::until(job, id.as_ref().unwrap_or(written), window, arrived).await?;
        }
        Purpose::Delete { id: deleted } => {
            let window = if job.kind().schema.singleton.is_some() {
                Duration::ZERO
            } else {
                window
            };
            watch::until(job, deleted, window, |object| object.is_none()).await?;
            id = None;
        }
    }
    Ok((id, failure))
}

/// What `find` needs to look for the object that a create was to make.
pub(crate) fn sought(record: &Record, identity: &Value) -> Value {
    let mut value = (*record.declared).clone();
    for (name, member) in identity.as_object().into_iter().flatten() {
        value.put(name, Some(member.clone()));
    }
    value
}

/// Whether an object with a create's identity cannot be its result.
pub(crate) fn is_spoken_for(job: &Job<'_>, create: &Purpose, id: &str) -> bool {
    matches!(create, Purpose::Create { seen, .. } if seen.iter().any(|it| it == id))
        || (job.world.journal.holder(&job.kind().name, id).is_some()
            && !job.owned().may_regain(create, id))
}

/// Finding nothing in another project or account proves nothing.
async fn require_same_place(job: &Job<'_>, intent: &Intent) -> Result<(), Diagnostic> {
    let (Purpose::Create { record, .. }, Some(place)) = (&intent.purpose, &intent.place) else {
        return Ok(());
    };
    if !record.id.is_empty() {
        return Ok(());
    }
    let mut moved = job.kind().displacement_from(place);
    if moved.is_none() && place.has_account() {
        moved = place.displacement(&Place::default().in_account(job.account().await?));
    }
    let Some(moved) = moved else {
        return Ok(());
    };
    let (request, address) = (&intent.request, &job.facts.address);
    let problem = job.error(format_args!(
        "an earlier run sent {request} and got no answer, and {moved}"
    ));
    Err(problem.help(format!(
        "put that back for one apply, so that it finds what was made; or look for yourself, \
         and then run `trueup state rm --pending '{address}'`"
    )))
}

/// The id of what a create has made, if the intent is one and anything came of it.
async fn made(
    job: &Job<'_>,
    intent: &Intent,
    window: Duration,
) -> Result<Option<String>, Diagnostic> {
    let Purpose::Create {
        record, identity, ..
    } = &intent.purpose
    else {
        return Ok(None);
    };
    if !record.id.is_empty() {
        return Ok(Some(record.id.clone()));
    }
    require_same_place(job, intent).await?;
    let (kind, address) = (job.kind(), &job.facts.address);
    let is_taken = |id: &str| is_spoken_for(job, &intent.purpose, id);
    let found = watch::search(job, &sought(record, identity), window, is_taken).await?;
    let age = Duration::from_secs(
        job.world
            .clock
            .seconds_since_epoch()
            .abs_diff(intent.sent_at),
    );
    // A name that we made up is nobody else's, however long ago that was.
    let is_made_up = |path: &String| record.declared.at(path) != identity.at(path);
    let has_own_name = kind
        .schema
        .naming
        .iter()
        .any(|naming| is_made_up(&naming.field));
    let Some(id) = found.as_ref().filter(|_| age > LONG_AGO && !has_own_name) else {
        return Ok(found);
    };
    let import_id = watch::read(job, id)
        .await?
        .map_or(id.clone(), |it| kind.import_id(&it.value, id));
    let (request, hours) = (&intent.request, age.as_secs() / 3600);
    let problem = job.error(format_args!(
        "{request} went unanswered {hours} hours ago, and {id} may be its result or somebody else's"
    ));
    Err(problem.help(format!(
        "if it is yours, run `trueup import '{address}' '{import_id}'`; if not, `trueup state rm --pending '{address}'`"
    )))
}
