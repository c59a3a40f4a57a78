//! Comparing the cloud with the files, and nothing else.

use trueup_config::Phase;
use trueup_core::Diagnostics;
use trueup_core::state::State;

use super::plan::{Aim, Planner};
use super::{Engine, Verification};

impl Engine<'_> {
    pub async fn verify(&self, state: State) -> Result<Verification, Diagnostics> {
        let planner = Planner::new(self, state, Aim::Inspect, Phase::Plan);
        let found = planner.verification.clone();
        let warnings = planner.run().await?.warnings;
        let mut verification = Verification {
            warnings,
            ..found.take()
        };
        verification
            .objects
            .sort_by(|left, right| left.address.cmp(&right.address));
        verification.unchecked.sort();
        verification.foreign.sort();
        Ok(verification)
    }
}
