//! The last word: read everything that is declared again, plan again, and find nothing to do.

use std::collections::BTreeSet;
use std::time::Duration;

use trueup_core::decide::Decision;
use trueup_core::plan::Action;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Proposal, show};
use trueup_engine::retry::Patience;
use trueup_engine::{Clock, Journal};

use crate::folder::plan::plan;
use crate::folder::{Folder, Planned, Report};
use crate::store::Session;

const LEAST_PAUSE: Duration = Duration::from_millis(100);

pub(super) async fn finish(
    folder: &Folder<'_>,
    session: &Session,
    applied: Planned,
    report: &mut Report,
) {
    // A plan with nothing to do waits for nobody's approval, so it is itself that read.
    let is_fresh = !applied.plan.has_work();
    let last = match is_fresh {
        true => Ok(applied),
        false => plan_again(folder, session, applied).await,
    };
    let mut last = match last {
        Ok(last) => last,
        Err(problems) => return report.diagnostics.append(problems),
    };
    if last
        .proposals
        .values()
        .any(|it| it.writes() || it.action() == Action::Forget)
        || !last.plan.deferred.is_empty()
    {
        // What was put off is in the next round's plan.
        report.skipped.clear();
        report.next = Some(last);
        return;
    }
    report.settings_left = last.plan.settings_left();
    report.settings_unheeded = last.plan.settings_unheeded;
    last.plan
        .unmet
        .iter()
        .for_each(|unmet| report.diagnostics.push(Diagnostic::error(unmet)));
    last.plan
        .pending
        .iter()
        .for_each(|pending| report.diagnostics.push(Diagnostic::warning(pending)));
    if let Err(problem) = Journal::commit(session, std::mem::take(&mut last.bookkeeping)).await {
        report.diagnostics.push(problem);
    }
    last.outputs
        .into_iter()
        .for_each(|outputs| session.set_outputs(outputs));
}

/// A plan whose only work is that of the blocks that were deferred, and the deletes that wait for them.
async fn plan_again(
    folder: &Folder<'_>,
    session: &Session,
    applied: Planned,
) -> Result<Planned, Diagnostics> {
    let deferred: BTreeSet<BlockAddr> = applied
        .plan
        .deferred
        .iter()
        .map(|it| it.block.clone())
        .collect();
    let postponed_deletes = applied.postpones_deletes();
    let is_undone = |proposal: &&Proposal| match proposal.action() {
        Action::NoOp => proposal.writes() && deferred.is_empty(),
        Action::Delete | Action::Forget if postponed_deletes => false,
        _ => !deferred.contains(&proposal.facts.address.instance.block()),
    };
    let written = applied.proposals.values().filter(|it| it.writes());
    let least_pause =
        (written.clone().map(|it| it.facts.kind.least_poll)).fold(LEAST_PAUSE, Ord::max);
    let window = written
        .map(|it| {
            folder
                .options
                .settle
                .unwrap_or(it.facts.kind.settling_window)
        })
        .max();
    let (clock, round) = (&folder.clock, applied.round.again());
    drop(applied);
    let (since, mut patience) = (clock.now(), Patience::new(window.unwrap_or_default()));
    loop {
        let again = plan(folder, session.state(), Some(session), round.again()).await;
        let left = again.as_ref().map_or_else(Diagnostics::clone, |again| {
            Diagnostics(
                again
                    .proposals
                    .values()
                    .filter(is_undone)
                    .flat_map(undone)
                    .collect(),
            )
        });
        if !left.has_errors() {
            return again;
        }
        // Reads can lag, so this is believed only when it lasts.
        if patience.is_spent(clock.now()) || clock.is_interrupted() {
            return Err(left);
        }
        clock
            .sleep(((clock.now() - since) / 2).max(least_pause))
            .await;
    }
}

fn undone(proposal: &Proposal) -> Vec<Diagnostic> {
    let error = |message: String| {
        proposal
            .facts
            .error("", message)
            .help("the next plan shows what is left to do")
    };
    let message = match (&proposal.decision, &proposal.facts.desired) {
        (Decision::Create { .. }, _) => "it does not exist after the apply",
        (Decision::Keep(_), _) => "its predecessor is still there after the apply",
        (decision, Some(desired))
            if let Some(it) = decision.existing().filter(|it| !it.diff.changes.is_empty()) =>
        {
            let sensitive = desired.sensitive_with(it.claim.prior(), &it.live.value);
            let differs = |change| {
                let shown = show::change(desired, &desired.value, &sensitive, change);
                let wanted = shown
                    .after
                    .map_or_else(|| "it cleared".to_owned(), |it| it.0.to_string());
                let got = shown
                    .before
                    .map_or_else(|| "nothing".to_owned(), |it| it.0.to_string());
                error(format!(
                    "{} does not match after the apply: wanted {wanted}, got {got}",
                    shown.path
                ))
            };
            return it.diff.changes.iter().map(differs).collect();
        }
        (Decision::Replace(_), _) => "it still has to be replaced after the apply",
        _ => "it is still on record after the apply",
    };
    vec![error(message.to_owned())]
}
