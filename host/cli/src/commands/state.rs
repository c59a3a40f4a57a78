use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;
use trueup_core::state::{Entry, Record, State};
use trueup_core::{InstanceAddr, ModuleStep, ObjectAddr, Owned, Target};
use trueup_runtime::store::{self, Store};

use crate::args::{Locking, StateCommand, StateEdit};
use crate::project::Project;
use crate::render;
use crate::terminal::{self, confirm, count, inert, say};

/// Entries to commit, and a line about each object.
type Edit = (Vec<Entry>, Vec<String>);

pub(super) async fn run(project: &Project, command: StateCommand) -> Result<()> {
    match command {
        StateCommand::List { within } => {
            for address in project.read_state().await?.objects.keys() {
                if within.is_empty() || within.iter().any(|t| t.contains(&address.instance)) {
                    say(inert(&address.to_string()));
                }
            }
        }
        StateCommand::Show { address } => {
            let state = project.read_state().await?;
            let record = state
                .objects
                .get(&address)
                .with_context(|| missing(&address))?;
            terminal::write(render::state::object(&address, record));
        }
        StateCommand::Mv { from, to, edit } => {
            change(project, &edit, |state| moves(state, &from, &to)).await?;
        }
        StateCommand::Rm {
            targets,
            pending,
            edit,
        } => {
            change(project, &edit, |state| removals(state, &targets, pending)).await?;
        }
        StateCommand::Pull if project.policy.is_some() => {
            bail!("the state holds sensitive outputs, which a policy withholds; use `trueup show`");
        }
        StateCommand::Pull => terminal::write(store::encode(&project.read_state().await?)),
        StateCommand::Push {
            file,
            force,
            locking,
        } => push(project, &file, force, &locking).await?,
    }
    Ok(())
}

fn missing(address: &impl std::fmt::Display) -> String {
    format!("the state has nothing at {address}; `trueup state list` shows what it has")
}

async fn change(
    project: &Project,
    edit: &StateEdit,
    work_out: impl Fn(&State) -> Result<Edit>,
) -> Result<()> {
    let lines = if edit.dry_run {
        say("Dry run: the state is not changed.");
        work_out(&project.read_state().await?)?.1
    } else {
        let session = project
            .lock(&edit.locking, &CancellationToken::new())
            .await?;
        let committed = async {
            let (entries, lines) = session.with(work_out)?;
            session.commit(entries).await?;
            anyhow::Ok(lines)
        };
        let committed = committed.await;
        session.close().await?;
        committed?
    };
    lines.iter().for_each(|line| say(inert(line)));
    Ok(())
}

fn matching<'a>(state: &'a State, target: &Target) -> Result<Vec<&'a ObjectAddr>> {
    let all = Owned::addresses(state).into_iter();
    let found: Vec<_> = all.filter(|at| target.contains(&at.instance)).collect();
    if found.is_empty() {
        bail!(missing(target));
    }
    Ok(found)
}

fn removals(state: &State, targets: &[Target], only_pending: bool) -> Result<Edit> {
    let mut all = BTreeSet::new();
    for target in targets {
        all.extend(matching(state, target)?);
    }
    let (mut entries, mut lines) = (Vec::new(), Vec::new());
    for at in all {
        let owned = Owned::at(state, at);
        let kept = match only_pending {
            true => Owned {
                intent: None,
                ..owned.clone()
            },
            false => Owned::default(),
        };
        entries.extend(kept.changes_from(&owned, at));
        if !only_pending {
            if state.inheritances.contains_key(at) {
                entries.push(Entry::Inheritance(at.clone(), None));
            }
            lines.push(format!("Forgot {at}. It stays in the cloud."));
            if owned.succession.as_ref().is_some_and(|it| it.cordoned) {
                lines.push(format!(
                    "An unfinished drain may have left the nodes of {at} cordoned."
                ));
            }
            let others = owned.others();
            lines.extend(
                others.map(|id| {
                    format!("Forgot {id}, from its unfinished replacement. It stays too.")
                }),
            );
        }
        let pending = owned.intent.iter().map(|intent| &intent.request);
        lines.extend(
            pending.map(|it| format!("Forgot that {it} was sent for {at}. Whatever it did stays.")),
        );
    }
    if lines.is_empty() {
        bail!("nothing is pending there");
    }
    Ok((entries, lines))
}

fn moves(state: &State, from: &Target, to: &Target) -> Result<Edit> {
    let taken: BTreeSet<_> = Owned::addresses(state)
        .into_iter()
        .map(|at| &at.instance)
        .collect();
    let (mut entries, mut lines) = (Vec::new(), Vec::new());
    let (mut records, mut renamed) = (state.objects.clone(), BTreeMap::new());
    for old in matching(state, from)? {
        let new = ObjectAddr {
            instance: destination(&old.instance, from, to)?,
            child: old.child.clone(),
        };
        if state.intents.contains_key(old)
            || state.successions.contains_key(old)
            || state.inheritances.contains_key(old)
        {
            bail!("{old} has unfinished work; run `trueup apply` first");
        }
        if taken.contains(&new.instance) {
            bail!("the state already has {}", new.instance);
        }
        lines.push(format!("Moved {old} to {new}."));
        renamed.insert(old.instance.block(), new.instance.block());
        entries.extend(Owned::default().changes_from(&Owned::at(state, old), old));
        let record = records.remove(old).with_context(|| missing(old))?;
        if records.insert(new.clone(), record).is_some() {
            bail!("several instances would end up at {new}; move them one at a time");
        }
    }
    // Dependencies order deletes, so they follow the move.
    let blocks: BTreeSet<_> = records.keys().map(|at| at.instance.block()).collect();
    for (address, record) in records {
        let mut record = Record::clone(&record);
        for (old, new) in &renamed {
            if record.dependencies.contains(old) {
                record
                    .dependencies
                    .retain(|block| block != old || blocks.contains(old));
                record.dependencies.insert(new.clone());
            }
        }
        if state
            .objects
            .get(&address)
            .is_none_or(|stored| **stored != record)
        {
            entries.push(Entry::Object(address, Some(Arc::new(record))));
        }
    }
    Ok((entries, lines))
}

/// A key that `from` leaves out stays with the instance.
fn destination(instance: &InstanceAddr, from: &Target, to: &Target) -> Result<InstanceAddr> {
    let mut moved = instance.clone();
    match (from, to) {
        (Target::Module(from), Target::Module(to)) => {
            let mut steps: Vec<ModuleStep> = to.clone();
            if let (Some(ModuleStep { key: None, .. }), Some(last)) =
                (from.last(), steps.last_mut())
            {
                last.key = last
                    .key
                    .take()
                    .or(instance.module[from.len() - 1].key.clone());
            }
            moved.module.splice(..from.len(), steps);
        }
        (Target::Resource(_), Target::Module(to)) => moved.module = to.clone(),
        (Target::Resource(from), Target::Resource(to)) => {
            if (from.mode, &from.type_name) != (to.mode, &to.type_name) {
                bail!("{from} cannot move to {to}, which has another type");
            }
            let kept = instance.key.clone().filter(|_| from.key.is_none());
            moved = to.clone();
            moved.key = to.key.clone().or(kept);
        }
        (Target::Module(_), Target::Resource(_)) => bail!("a module can only move to a module"),
    }
    Ok(moved)
}

async fn push(project: &Project, file: &Path, force: bool, locking: &Locking) -> Result<()> {
    let bytes = project.read_input(file)?;
    let state = match file.is_file() {
        true => Store::at_file(file.to_owned()).read().await?,
        false => store::decode(&bytes, "the pushed state")?,
    };
    let objects = count(state.objects.len(), "object");
    let session = project
        .lock_even_if_empty(locking, &CancellationToken::new())
        .await?;
    let pushed = session.push(state, force).await;
    session.close().await?;
    pushed?;
    say(inert(&format!("Pushed {objects} to {}.", project.store()?)));
    Ok(())
}

pub(super) async fn force_unlock(project: &Project, id: &str, force: bool) -> Result<()> {
    project.check_may_write()?;
    if !force {
        let question = "End this lock? If its holder is still running, that run will fail.";
        confirm(
            &project.global,
            question,
            "-force",
            &CancellationToken::new(),
        )
        .await?;
    }
    project.store()?.force_unlock(id).await?;
    say("Unlocked. The next apply carries on from the journal.");
    Ok(())
}
