//! Files in the data folder that say which pools a run is at work on. Only a kill or a failure
//! leaves one, and CI loses them, so they add to what the cloud shows and never stand in for it.

use std::fs;
use std::path::PathBuf;

use trueup_core::schema::Presence;
use trueup_core::{Value, secrecy};

use super::stopgap;
use crate::change::Change;
use crate::notes::{Notes, Reason};
use crate::run::Afterwards;
use crate::tool::Verb;

#[derive(Clone, Copy)]
pub(super) enum Work {
    Replacement,
    Drain,
}

/// The files for one kind of work on a pool, and on its namesakes in other accounts. Their names
/// share a stem, and end in a suffix for the account.
struct Marks {
    folder: PathBuf,
    stem: String,
}

impl Marks {
    fn of(change: &Change, work: Work) -> Self {
        // A create's configuration may leave out the others, which the state has.
        let required =
            (change.resource.placing_fields()).filter(|it| it.presence == Presence::Required);
        let texts = required.filter_map(|it| change.subject().member(&it.name).text());
        let key = Value::List(texts.chain([change.name()]).map(Value::from).collect());
        let work = match work {
            Work::Replacement => "replacing",
            Work::Drain => "draining",
        };
        Self {
            folder: change.run().tool.data_folder().join("trueup"),
            stem: format!("{work}-{}", short_digest(change, &key)),
        }
    }

    fn file(&self, suffix: &str) -> PathBuf {
        self.folder.join(format!("{}{suffix}", self.stem))
    }

    fn suffixes(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let suffix = |entry: fs::DirEntry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix(&self.stem)?
                    .to_owned(),
            )
        };
        entries.filter_map(suffix).collect()
    }
}

fn short_digest(change: &Change, key: &Value) -> String {
    secrecy::digest(&change.resource.type_name, key)[..16].to_owned()
}

/// `None` if the adapter cannot be asked. Asking may take a request, and most plans find no file to ask about.
async fn own_suffix(change: &Change) -> Option<String> {
    if !change.resource.has_accounts() {
        return Some(String::new());
    }
    let subject = change.subject().attributes().known_part();
    let id = change.resource.id_of(&subject).await.ok()?;
    Some(format!("-{}", short_digest(change, &id.as_str().into())))
}

/// Where either side does not say which account, any namesake's file counts.
async fn is_on_file(change: &Change, work: Work) -> bool {
    let found = Marks::of(change, work).suffixes();
    !found.is_empty()
        && (own_suffix(change).await)
            .is_none_or(|own| found.iter().any(|it| it.is_empty() || *it == own))
}

pub(super) async fn note(change: &Change, work: Work) -> Result<(), Reason> {
    let marks = Marks::of(change, work);
    let file = marks.file(&own_suffix(change).await.unwrap_or_default());
    let writing = fs::create_dir_all(&marks.folder);
    let writing = writing.and_then(|()| fs::write(&file, format!("{}\n", change.name())));
    writing.map_err(|error| Reason(format!("cannot write {}: {error}", file.display())))
}

pub(super) async fn clear(change: &Change, work: Work) {
    let marks = Marks::of(change, work);
    if !marks.suffixes().is_empty()
        && let Some(own) = own_suffix(change).await
    {
        // Either may be missing, and the folder stays while other work is on file.
        let _ = fs::remove_file(marks.file(&own));
        let _ = fs::remove_file(marks.file(""));
        let _ = fs::remove_dir(&marks.folder);
    }
}

/// For when the cloud could not be asked whether work is pending.
pub(crate) async fn heed_failure(change: &Change, why: &Reason, notes: &Notes) {
    if is_on_file(change, Work::Replacement).await {
        notes.fail(
            "a run began to replace it, and trueup cannot see how far that got",
            &why.0,
        );
    } else if !change.prior.is_null() {
        // A new pool's cluster may not exist yet.
        notes.unchecked(why);
    }
}

/// For a pool that a killed run was about to delete, and that is wanted after all.
pub(crate) async fn uncordon_if_a_drain_was_killed(change: &Change, notes: &Notes) {
    if !is_on_file(change, Work::Drain).await || change.run().options.no_drain {
        return;
    }
    notes.warn(
        "an earlier run began to drain it",
        "The next apply through trueup, without a saved plan, uncordons its nodes.",
    );
    if change.run().tool.verb() == Verb::Plan {
        return;
    }
    let (run, change) = (change.run(), change.clone());
    let id = change
        .prior
        .member("id")
        .text()
        .unwrap_or_default()
        .to_owned();
    let work = Box::pin(async move {
        let uncordoning = async {
            let access = change.resource.connection.access()?;
            match stopgap::own_pool(&change, access.cloud()).await? {
                Some(pool) => super::emptying::uncordon(&change, &pool).await,
                None => Ok(()),
            }
        };
        let notes = change.notes();
        match uncordoning.await {
            Ok(()) => clear(&change, Work::Drain).await,
            Err(why) => notes.fail("its nodes may still be cordoned", why.0),
        }
        notes.take()
    });
    run.once_saved(Afterwards {
        work,
        id,
        if_skipped: None,
    });
}
