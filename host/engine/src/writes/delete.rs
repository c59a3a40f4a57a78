//! Deleting one object, and seeing that it is gone.

use std::time::Duration;

use trueup_core::state::Purpose;
use trueup_core::{Approval, Call, Diagnostic, Diagnostics, Observed, Owned, Value, Write, holds};

use super::{Goal, Salvaged, pursue};
use crate::job::Job;
use crate::watch;

struct Deleting<'d> {
    job: &'d Job<'d>,
    id: String,
    live: Option<Observed>,
    /// How many calls it needed when the last was sent. Each has to lower that.
    calls_left: usize,
}

/// Returns once the object reads as gone, or a singleton as reset. `live` is a fresh reading. The
/// caller lets go of its record and closes the intent.
pub(crate) async fn delete(
    job: &Job<'_>,
    approval: &Approval,
    live: Observed,
) -> Result<(), Diagnostics> {
    let (id, live) = (live.id.clone(), Some(live));
    pursue(
        job,
        approval,
        &mut Deleting {
            job,
            id,
            live,
            calls_left: usize::MAX,
        },
    )
    .await
}

impl Deleting<'_> {
    fn is_done(&self, live: Option<&Observed>) -> bool {
        let schema = &self.job.kind().schema;
        match (live, &schema.singleton) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(live), Some(singleton)) => singleton.reset.iter().all(|(path, reset)| {
                let wanted = schema.fields.at(path).zip(Value::from_json(reset));
                wanted.is_none_or(|(field, reset)| holds(field, &reset, live.value.at(path)))
            }),
        }
    }

    async fn watch(&mut self, is_patient: bool) -> Result<(), Diagnostics> {
        let window = if is_patient {
            self.job.settling_window()
        } else {
            Duration::ZERO
        };
        self.live = watch::until(self.job, &self.id, window, |live| self.is_done(live)).await?;
        Ok(())
    }

    /// No delete of ours is known to have arrived, so one read is not enough to call it gone.
    async fn doubt_gone(&mut self) -> Result<(), Diagnostics> {
        if self.live.is_none() {
            self.live = watch::read(self.job, &self.id).await?;
        }
        Ok(())
    }
}

impl Goal for Deleting<'_> {
    fn write(&self) -> Result<Option<Write>, Diagnostic> {
        let live = self.live.as_ref().filter(|live| !self.is_done(Some(live)));
        Ok(live.map(|live| Write::delete(live, &self.job.facts.last_declared())))
    }

    fn vet(&self, calls: &[Call]) -> Result<(), Diagnostic> {
        if calls.len() < self.calls_left {
            return Ok(());
        }
        let is_singleton = self.job.kind().schema.singleton.is_some();
        let what = if is_singleton {
            "was not reset"
        } else {
            "is still there"
        };
        let problem = self.job.error(format_args!(
            "the vendor accepted the delete, and the object {what}"
        ));
        Err(problem.help("the next plan shows the delete again"))
    }

    async fn look_again(&mut self) -> Result<(), Diagnostics> {
        self.live = watch::read(self.job, &self.id).await?;
        self.doubt_gone().await
    }

    fn announce(&mut self, _: &[Call], _: &mut Owned) -> Purpose {
        Purpose::Delete {
            id: self.id.clone(),
        }
    }

    async fn confirm(&mut self, calls: &[Call], _: Option<String>) -> Result<(), Diagnostics> {
        self.calls_left = calls.len();
        self.watch(calls.len() == 1).await
    }

    async fn investigate(&mut self, call: &Call) -> Result<(), Diagnostics> {
        self.watch(!call.repeatable).await?;
        self.doubt_gone().await
    }

    /// It may have been refused because it had just gone.
    async fn salvage(&mut self, _: Option<String>, _: bool) -> Result<Salvaged, Diagnostics> {
        self.look_again().await?;
        Ok(if self.is_done(self.live.as_ref()) {
            Salvaged::Reached
        } else {
            Salvaged::Nothing
        })
    }
}
