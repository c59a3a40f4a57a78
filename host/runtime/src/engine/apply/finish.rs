//! The last word: read every family that was written to again, plan again, and find nothing to do.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use tokio::time::Instant;
use trueup_config::Phase;
use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::{BlockAddr, Diagnostic, Diagnostics};

use crate::engine::job::Patience;
use crate::engine::plan::{Aim, Planner};
use crate::engine::{Engine, Planned, Report};
use crate::store::Session;

impl Engine<'_> {
    pub(super) async fn finish(
        &self,
        session: &Session,
        applied: Planned,
        phase: Phase,
        touched: &HashSet<String>,
        report: &mut Report,
    ) {
        let deferred: BTreeSet<_> = applied
            .plan
            .deferred
            .iter()
            .map(|deferred| deferred.block.clone())
            .collect();
        let postponed_deletes = applied.postpones_deletes();
        let is_settled = !applied
            .plan
            .objects
            .iter()
            .any(|object| object.action != Action::NoOp)
            && applied.plan.outputs.is_empty()
            && touched.is_empty();
        let last = if is_settled {
            Ok(applied)
        } else {
            self.plan_again(session, applied, phase, touched, &deferred)
                .await
        };
        let mut last = match last {
            Ok(last) => last,
            Err(problems) => return report.diagnostics.append(problems),
        };
        let has_round = |object: &ObjectPlan| object.action != Action::NoOp;
        if !is_settled
            && (last.plan.objects.iter().any(has_round)
                || !last.plan.deferred.is_empty()
                || (postponed_deletes && !last.plan.pending.is_empty()))
        {
            // What was put off is in the next round's plan.
            report.skipped.clear();
            report.next = Some(last);
            return;
        }
        last.plan
            .unmet
            .iter()
            .for_each(|unmet| report.diagnostics.push(Diagnostic::error(unmet)));
        if let Err(error) = session.commit(std::mem::take(&mut last.bookkeeping)).await {
            report
                .diagnostics
                .push(Diagnostic::error(error.to_string()));
        }
        last.outputs
            .into_iter()
            .for_each(|outputs| session.set_outputs(outputs));
    }

    /// A plan whose only work is that of the blocks that were deferred, and the deletes that wait for them.
    async fn plan_again(
        &self,
        session: &Session,
        applied: Planned,
        phase: Phase,
        touched: &HashSet<String>,
        deferred: &BTreeSet<BlockAddr>,
    ) -> Result<Planned, Diagnostics> {
        let postponed_deletes = applied.postpones_deletes();
        let is_undone = |object: &&ObjectPlan| match object.action {
            Action::NoOp | Action::Read => false,
            Action::Delete | Action::Forget if postponed_deletes => false,
            _ => !deferred.contains(&object.address.instance.block()),
        };
        let Planned {
            mut cloud,
            blocks,
            steps,
            plan,
            ..
        } = applied;
        let window = steps
            .values()
            .map(|step| self.settling_window(&step.kind))
            .max()
            .unwrap_or_default();
        drop((steps, plan));
        let (since, mut patience) = (Instant::now(), Patience::new(window));
        loop {
            cloud.forget(touched);
            let again = Planner::new(self, session.state(), Aim::Change, phase)
                .after(blocks.clone(), cloud)
                .run()
                .await;
            let left = again.as_ref().map_or_else(Diagnostics::clone, |again| {
                let undone = again.plan.objects.iter().filter(is_undone);
                Diagnostics(undone.flat_map(|object| self.undone(object)).collect())
            });
            if !left.has_errors() {
                return again;
            }
            // Reads can lag, so this is believed only when it lasts.
            if patience.is_spent() || self.cancel.is_cancelled() {
                return Err(left);
            }
            cloud = again.map(|again| again.cloud).unwrap_or_default();
            self.cancel
                .run_until_cancelled(tokio::time::sleep(
                    (since.elapsed() / 2).max(Duration::from_millis(100)),
                ))
                .await;
        }
    }

    fn undone(&self, object: &ObjectPlan) -> Vec<Diagnostic> {
        let at = self
            .config
            .block(&object.address.instance.block())
            .map(|block| block.location.clone());
        let error = |message: String| {
            Diagnostic::error(format!("{}: {message}", object.address))
                .at(at.clone())
                .help("the next plan shows what is left to do")
        };
        match object.action {
            Action::Create => vec![error("it does not exist after the apply".to_owned())],
            Action::Delete | Action::Forget => {
                vec![error("it is still on record after the apply".to_owned())]
            }
            _ if object.changes.is_empty() => vec![error(
                "it still has to be replaced after the apply".to_owned(),
            )],
            _ => {
                let text = |shown: &Option<trueup_core::plan::Shown>, otherwise: &str| {
                    shown
                        .as_ref()
                        .map_or_else(|| otherwise.to_owned(), |shown| shown.0.to_string())
                };
                let differs = |change: &trueup_core::plan::FieldDiff| {
                    error(format!(
                        "{} does not match after the apply: wanted {}, got {}",
                        change.path,
                        text(&change.after, "it cleared"),
                        text(&change.before, "nothing")
                    ))
                };
                object.changes.iter().map(differs).collect()
            }
        }
    }
}
