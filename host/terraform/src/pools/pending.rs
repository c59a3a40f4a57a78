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

/// The file for one kind of work on one pool.
struct Mark {
    folder: PathBuf,
    /// Namesakes in different accounts share it.
    stem: String,
    /// What tells those apart. `None` if the adapter could not be asked.
    suffix: Option<String>,
}

impl Mark {
    async fn of(change: &Change, work: Work) -> Self {
        let resource = &change.resource;
        let short = |key: Value| secrecy::digest(&resource.type_name, &key)[..16].to_owned();
        // A create's configuration may leave out the others, which the state has.
        let required = resource
            .placing_fields()
            .filter(|it| it.presence == Presence::Required);
        let texts = required.filter_map(|it| change.subject().member(&it.name).text());
        let key = Value::List(texts.chain([change.name()]).map(Value::from).collect());
        let work = match work {
            Work::Replacement => "replacing",
            Work::Drain => "draining",
        };
        let suffix = match resource.has_accounts() {
            true => {
                let id = resource
                    .id_of(&change.subject().attributes().known_part())
                    .await;
                id.ok().map(|id| format!("-{}", short(id.as_str().into())))
            }
            false => Some(String::new()),
        };
        Self {
            folder: change.run().tool.data_folder().join("trueup"),
            stem: format!("{work}-{}", short(key)),
            suffix,
        }
    }

    fn file(&self) -> PathBuf {
        let suffix = self.suffix.as_deref().unwrap_or_default();
        self.folder.join(format!("{}{suffix}", self.stem))
    }

    /// Where either side does not say which account, any namesake's file counts.
    fn exists(&self) -> bool {
        let mut entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.any(|entry| {
            let name = entry.file_name();
            let suffix = name.to_str().and_then(|it| it.strip_prefix(&self.stem));
            suffix
                .is_some_and(|it| it.is_empty() || self.suffix.as_ref().is_none_or(|own| own == it))
        })
    }
}

pub(super) async fn note(change: &Change, work: Work) -> Result<(), Reason> {
    let mark = Mark::of(change, work).await;
    let (file, writing) = (mark.file(), fs::create_dir_all(&mark.folder));
    let writing = writing.and_then(|()| fs::write(&file, format!("{}\n", change.name())));
    writing.map_err(|error| Reason(format!("cannot write {}: {error}", file.display())))
}

pub(super) async fn clear(change: &Change, work: Work) {
    let mark = Mark::of(change, work).await;
    if mark.suffix.is_some() {
        // Any of these may be missing, and the folder stays while other work is on file.
        let _ = fs::remove_file(mark.file());
        let _ = fs::remove_file(mark.folder.join(&mark.stem));
        let _ = fs::remove_dir(&mark.folder);
    }
}

/// For when the cloud could not be asked whether work is pending.
pub(crate) async fn heed_failure(change: &Change, why: &Reason, notes: &Notes) {
    if Mark::of(change, Work::Replacement).await.exists() {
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
    if !Mark::of(change, Work::Drain).await.exists() || change.run().options.no_drain {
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
