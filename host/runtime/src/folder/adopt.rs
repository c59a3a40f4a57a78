//! Taking existing objects into trueup's state: a read and a record, with no write to the cloud.

use std::collections::BTreeSet;
use std::sync::Arc;

use trueup_core::desired::record_of;
use trueup_core::state::{Purpose, State};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Mode, ObjectAddr, Owned, Owner};
use trueup_engine::Journal;

use super::survey::{Found, Surveyed, survey};
use super::walk::upstream;
use super::{Adoption, Folder};
use crate::store::Session;

pub(super) async fn adopt(folder: &Folder<'_>, session: &Session) -> Result<Adoption, Diagnostics> {
    let surveyed = survey(folder, session.state()).await?;
    let is_terraforms = |found: &Found| found.claim.owner == Owner::Terraform;
    let taken = surveyed
        .found
        .iter()
        .filter(|(_, found)| is_terraforms(found));
    let taken: BTreeSet<_> = taken.map(|(address, _)| address.instance.block()).collect();
    if taken.is_empty() {
        let why = "there is nothing to adopt: Terraform's state has no supported resource that is not trueup's already";
        return Err(Diagnostic::error(why).into());
    }
    let mut problems = obstacles_to_splitting(folder, &taken, &surveyed);
    for (address, found) in &surveyed.found {
        let problem = |path| {
            Diagnostic::error(format!(
                "{address} sets {path}, and trueup does not support it"
            ))
        };
        problems.extend(found.unsupported.iter().map(problem));
    }
    if !problems.is_empty() {
        let help = "leave it with Terraform, and use `trueup verify --tfstate` and `trueup apply --tfstate` to check and repair it";
        return Err(folder.tidy(Diagnostics(
            problems.into_iter().map(|it| it.help(help)).collect(),
        )));
    }
    record(session, surveyed, is_terraforms).await
}

fn obstacles_to_splitting(
    folder: &Folder<'_>,
    taken: &BTreeSet<BlockAddr>,
    surveyed: &Surveyed,
) -> Vec<Diagnostic> {
    let ours: BTreeSet<_> = surveyed
        .found
        .keys()
        .map(|address| address.instance.block())
        .collect();
    let terraforms = folder
        .options
        .terraform
        .iter()
        .flat_map(|terraform| terraform.addresses());
    let terraforms: BTreeSet<_> = terraforms.map(|address| address.block()).collect();
    let mut problems = Vec::new();
    for block in folder.config.blocks() {
        let (address, error) = (&block.address, |it: String| {
            Diagnostic::error(it).at(block.location.clone())
        });
        if taken.contains(address) && block.downloaded {
            problems.push(error(format!(
                "{address} cannot be adopted: its block is in a downloaded module, where it cannot be taken from Terraform"
            )));
        }
        if address.mode == Mode::Managed && !ours.contains(address) && terraforms.contains(address)
        {
            let needed = upstream(folder.config, [block])
                .into_iter()
                .filter(|it| taken.contains(*it));
            problems.extend(needed.map(|needed| {
                error(format!(
                    "{needed} cannot be adopted: {address} stays with Terraform and refers to it"
                ))
            }));
        }
    }
    problems
}

pub(super) async fn import(
    folder: &Folder<'_>,
    session: &Session,
) -> Result<Adoption, Diagnostics> {
    let mut state = session.state();
    let asked = || {
        folder
            .options
            .imports
            .iter()
            .map(|(instance, _)| ObjectAddr::from(instance.clone()))
    };
    for address in asked() {
        if unanswered_create(&Owned::at(&state, &address)).is_some() {
            set_aside(&mut state, &address);
        } else if state.objects.contains_key(&address) {
            let problem = Diagnostic::error(format!("{address} is in the state already"));
            return Err(problem
                .help("forget it first with `trueup state rm`")
                .into());
        }
    }
    let surveyed = survey(folder, state).await?;
    let is_asked_for = |found: &Found| {
        found.claim.record.is_none()
            && asked().any(|it| it.instance == found.desired.address.instance)
    };
    for (address, found) in surveyed
        .found
        .iter()
        .filter(|(_, found)| is_asked_for(found))
    {
        if session
            .holder(&found.desired.kind.name, &found.live.id)
            .is_some()
        {
            let problem = format!(
                "{address}: {} is in the state under another address",
                found.live.id
            );
            return Err(Diagnostic::error(problem)
                .help("`trueup state mv` renames an address")
                .into());
        }
    }
    record(session, surveyed, is_asked_for).await
}

/// A create whose result only the user can name.
fn unanswered_create(owned: &Owned) -> Option<&Purpose> {
    let purpose = owned.intent.as_ref().map(|intent| &intent.purpose);
    purpose.filter(|it| matches!(it, Purpose::Create { record, .. } if record.id.is_empty()))
}

/// Lets the survey go by the imported id, and not by what the address had before that create.
fn set_aside(state: &mut State, address: &ObjectAddr) {
    let entries = Owned::default().changes_from(&Owned::at(state, address), address);
    entries.into_iter().for_each(|entry| state.record(entry));
}

async fn record(
    session: &Session,
    surveyed: Surveyed,
    chosen: impl Fn(&Found) -> bool,
) -> Result<Adoption, Diagnostics> {
    let mut adoption = Adoption {
        adopted: Vec::new(),
        warnings: surveyed.verification.warnings,
    };
    let mut entries = Vec::new();
    for (address, found) in surveyed.found.iter().filter(|(_, it)| chosen(it)) {
        let (mut desired, live) = (found.desired.clone(), &found.live);
        let pending = (found.desired.triggers.iter()).find(|it| it.pending_from.is_some());
        if let Some(trigger) = pending.filter(|_| found.claim.owner == Owner::Terraform) {
            desired = desired.as_terraform_made_it();
            adoption.warnings.push(Diagnostic::warning(format!(
                "{address}: the next apply replaces it, because Terraform has yet to apply a change to {}",
                trigger.source
            )));
        }
        let earlier = session.owned(address);
        let mut owned = Owned {
            intent: None,
            ..earlier.clone()
        };
        match unanswered_create(&earlier) {
            Some(purpose) => owned.name(purpose, &live.id),
            None => owned.current = Some(Arc::new(record_of(&desired, live, None))),
        }
        entries.extend(owned.changes_from(&earlier, address));
        adoption.adopted.push((
            address.clone(),
            desired.kind.import_id(&live.value, &live.id),
        ));
    }
    Journal::commit(session, entries).await?;
    Ok(adoption)
}
