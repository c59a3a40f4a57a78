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

async fn file(change: &Change, work: Work) -> PathBuf {
    let resource = &change.resource;
    // A create's configuration may leave out the others, which the state has.
    let required = resource
        .placing_fields()
        .filter(|it| it.presence == Presence::Required);
    let texts = required.filter_map(|it| change.subject().member(&it.name).text());
    // Only the adapter's id tells namesakes in different accounts apart.
    let id = match resource.connection.stand_in.adapter.manifest().account {
        Some(_) => (resource
            .id_of(&change.subject().attributes().known_part())
            .await)
            .ok(),
        None => None,
    };
    let texts = texts.chain([change.name()]).chain(id.as_deref());
    let key = Value::List(texts.map(Value::from).collect());
    let digest = secrecy::digest(&resource.type_name, &key);
    let work = match work {
        Work::Replacement => "replacing",
        Work::Drain => "draining",
    };
    let folder = change.run().tool.data_folder().join("trueup");
    folder.join(format!("{work}-{}", &digest[..16]))
}

pub(super) async fn note(change: &Change, work: Work) -> Result<(), Reason> {
    let file = file(change, work).await;
    let writing = file.parent().map_or(Ok(()), fs::create_dir_all);
    let writing = writing.and_then(|()| fs::write(&file, format!("{}\n", change.name())));
    writing.map_err(|error| Reason(format!("cannot write {}: {error}", file.display())))
}

pub(super) async fn clear(change: &Change, work: Work) {
    let file = file(change, work).await;
    // Either may be missing, and the folder stays while other work is on file.
    let _ = fs::remove_file(&file).and_then(|()| file.parent().map_or(Ok(()), fs::remove_dir));
}

/// For when the cloud could not be asked whether work is pending.
pub(crate) async fn heed_failure(change: &Change, why: &Reason, notes: &Notes) {
    if file(change, Work::Replacement).await.exists() {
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
    if !file(change, Work::Drain).await.exists() || change.run().options.no_drain {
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
