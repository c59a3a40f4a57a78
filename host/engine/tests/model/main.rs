//! A seeded walk of the engine against a small model of a cloud, in process and on a paused clock.
//!
//! A step is an edit, a revert, a change in the console, a jump of the wall clock, or an apply under
//! random guards that may meet junk, throttling, lost replies and a kill. The checks are in
//! [`oracle`]. `TRUEUP_MODEL_STEPS=1000000` walks further, and `TRUEUP_MODEL_SEED=N` tells one story.

mod adapter;
mod cloud;
mod driver;
mod files;
mod machine;
mod oracle;
mod walk;

use std::collections::BTreeMap;

const STEPS_IN_A_STORY: u64 = 40;
const USUAL_STEPS: u64 = 12_000;

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable)
        .ok()
        .map(|text| text.parse().expect(variable))
}

#[test]
fn nothing_is_written_unasked_or_orphaned_and_success_means_a_match() {
    if let Some(seed) = number("TRUEUP_MODEL_SEED") {
        return drop(walk::story(seed, STEPS_IN_A_STORY, true));
    }
    let mut seen = BTreeMap::new();
    for seed in 0..number("TRUEUP_MODEL_STEPS").unwrap_or(USUAL_STEPS) / STEPS_IN_A_STORY {
        for (event, times) in walk::story(seed, STEPS_IN_A_STORY, false) {
            *seen.entry(event).or_insert(0) += times;
        }
    }
    println!("{seen:#?}");
    // A walk that never gets into trouble would prove nothing.
    for event in [
        "success",
        "killed",
        "refused",
        "throttled",
        "junk",
        "lie",
        "reply lost",
        "leftover shown",
        "stopgap deleted",
        "pool drained",
        "pending create refused",
    ] {
        assert!(seen.contains_key(event), "the walk never met: {event}");
    }
}
