//! Planning a folder: a proposal for each object, reviewed as a whole. It never writes to the cloud.

mod checks;
mod forecast;
mod graph;
mod orphans;
mod outputs;
mod planning;
mod so_far;
mod triggers;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use graph::{Graph, member};
pub(super) use so_far::Fates;
use trueup_config::Phase;
use trueup_core::plan::{Action, Deferred, Plan};
use trueup_core::review::Proposals;
use trueup_core::state::{Entry, Output, State};
use trueup_core::{BlockAddr, Diagnostics, ObjectAddr, show};

use self::planning::Planning;
use self::triggers::Written;
use super::Folder;
use super::pass::Pass;
use super::walk::walk;
use crate::ports::Vendors;
use crate::store::Session;

/// A plan, and what apply needs to carry it out.
pub struct Planned {
    pub plan: Plan,
    pub warnings: Diagnostics,
    pub(super) proposals: Proposals,
    /// The data sources that are read during apply.
    pub(super) reads: BTreeSet<ObjectAddr>,
    /// What to record before the first write: moves, imports, and declarations that need no write.
    pub(super) bookkeeping: Vec<Entry>,
    /// `None` leaves the stored outputs alone.
    pub(super) outputs: Option<BTreeMap<String, Output>>,
    /// As it will stand once this is applied.
    pub(super) round: Round,
}

/// What one round of a run hands on to the next.
pub(super) struct Round {
    pub phase: Phase,
    /// It keeps the data sources' answers.
    pub cloud: Vendors,
    /// Blocks that this run has applied, so their `-replace` and their triggers are spent.
    pub applied: BTreeSet<BlockAddr>,
    /// What it has written, which can still trigger a block that was deferred.
    written: Vec<Written>,
}

impl Round {
    pub(super) fn first(folder: &Folder<'_>) -> Self {
        Self {
            phase: Phase::Plan,
            cloud: Vendors::sharing_reads(&folder.providers.connections),
            applied: BTreeSet::new(),
            written: Vec::new(),
        }
    }

    /// The same, for planning once more from fresh reads of every object.
    pub(super) fn again(&self) -> Self {
        Self {
            phase: self.phase,
            cloud: self.cloud.without_objects(),
            applied: self.applied.clone(),
            written: self.written.clone(),
        }
    }
}

impl Planned {
    /// Deletes come last of all, so they wait for a round that is still to come: its objects may
    /// be using what is deleted, or be what takes over from it.
    pub(super) fn postpones_deletes(&self) -> bool {
        let leads_on = |action| !matches!(action, Action::NoOp | Action::Delete | Action::Forget);
        !self.plan.deferred.is_empty()
            && (!self.reads.is_empty() || self.proposals.values().any(|it| leads_on(it.action())))
    }
}

pub(super) async fn plan(
    folder: &Folder<'_>,
    state: State,
    session: Option<&Session>,
    Round {
        phase,
        cloud,
        applied,
        written,
    }: Round,
) -> Result<Planned, Diagnostics> {
    let mut pass = Pass::begin(folder, state, session, phase, cloud).await;
    pass.shows_renames = session.is_none();
    let planning = Planning::new(&pass, &applied, written).await;
    let blocks: Vec<_> = folder.config.blocks().iter().collect();
    pass.unless_interrupted(async {
        match folder.options.destroy {
            true => orphans::prepare_to_destroy(&pass).await,
            false => walk(folder, &blocks, &planning).await,
        }
        // After an error, an object that was not looked at may still be in the files.
        if !pass.has_errors() {
            orphans::propose_all(&planning).await;
        }
    })
    .await?;
    let (mut proposals, reads, written) = planning.into_results();
    let (outputs, output_changes) = outputs::outputs(&pass);
    // `destroy` is about trueup's own objects.
    let terraform = (folder.options.terraform.as_ref()).filter(|_| !folder.options.destroy);
    let (mut leaving, mut plan) = (forecast::Leaving::default(), Plan::default());
    if let Some(terraform) = terraform.filter(|_| !pass.has_errors()) {
        leaving = Box::pin(forecast::leaving(&pass, terraform, &proposals)).await;
        plan.unmet.clone_from(&leaving.unmet);
    }
    if !pass.has_errors() {
        checks::check(&pass, &mut proposals, &reads, &leaving, phase).await;
    }
    if let Some(terraform) = terraform.filter(|_| !pass.has_errors()) {
        plan.forecast = Box::pin(forecast::forecast(&pass, terraform, &proposals, leaving)).await;
    }
    let warnings = pass.conclude()?;
    pass.drop_undeclared_inheritances();

    let findings = pass.findings.take();
    plan.objects.reserve(proposals.len());
    for (address, proposal) in &proposals {
        for mut row in show::rows(proposal) {
            row.moved_from = pass
                .ledger
                .moved_from
                .get(address)
                .filter(|_| !row.leftover)
                .cloned();
            plan.objects.push(row);
        }
        plan.pending.extend(show::pending(proposal));
        plan.unmet.extend(proposal.remarks.unmet.iter().cloned());
        if session.is_some() {
            pass.ledger.put(address, &proposal.owned_at_start());
            pass.ledger.put_inheritance(address, proposal.inheritance());
        }
    }
    let is_planned =
        |block: &&BlockAddr| pass.scope.has_block(block) && !findings.deferred.contains_key(block);
    let applied = blocks
        .iter()
        .map(|it| &it.address)
        .filter(is_planned)
        .cloned()
        .collect();
    let read_addresses = reads.iter().map(|row| row.address.clone()).collect();
    if !reads.is_empty() {
        plan.objects.extend(reads);
        plan.objects
            .sort_by(|left, right| left.address.cmp(&right.address));
    }
    plan.settings_unheeded = findings.settings_unheeded;
    plan.pending.extend(findings.pending);
    plan.pending.sort();
    plan.unmet.sort();
    plan.outputs = output_changes;
    plan.deferred = findings
        .deferred
        .into_iter()
        .map(|(block, reason)| Deferred { block, reason })
        .collect();
    plan.terraform_serial = folder
        .options
        .terraform
        .as_ref()
        .map(|terraform| terraform.serial);
    Ok(Planned {
        plan,
        warnings,
        // Only an apply needs them, and they are most of a fleet's memory.
        proposals: if session.is_some() {
            proposals
        } else {
            Proposals::new()
        },
        reads: read_addresses,
        bookkeeping: pass.ledger.bookkeeping(),
        outputs,
        round: Round {
            phase,
            cloud: pass.cloud,
            applied,
            written,
        },
    })
}
