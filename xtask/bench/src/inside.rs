//! OpenTofu on its own, and the same OpenTofu through `trueup tofu`.

use std::time::Duration;

use anyhow::Result;

use crate::Arguments;
use crate::fleet::Fleet;
use crate::measure::Cost;

const LATENCIES: [u64; 2] = [0, 50];

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    println!(
        "\n| Work | Latency | Command | Wall | CPU | Memory | Requests |\n|---|---|---|--:|--:|--:|--:|"
    );
    let fleet = Fleet::new(arguments, 10, 10)?;
    fleet.create_with_tofu()?;
    // The first run of trueup compiles the adapter, which later ones find in the cache.
    fleet.tofu_through_trueup("plan")?;
    compare(arguments, &fleet, "No-change plan, 100 pools", || {
        "plan -detailed-exitcode".to_owned()
    })?;

    let mut release = 0;
    let mut relabel = |command: &str| {
        release += 1;
        format!("{command} -var release=r{release}")
    };
    compare(arguments, &fleet, "Plan of one label on 100 pools", || {
        relabel("plan")
    })?;
    fleet.sim.set_operation_duration(Duration::from_secs(1));
    compare(arguments, &fleet, "One label changed on 100 pools", || {
        relabel("apply -auto-approve -parallelism=50")
    })
}

/// The two take turns, so that a change in the machine's load falls on both.
fn compare(
    arguments: &Arguments,
    fleet: &Fleet<'_>,
    work: &str,
    mut command: impl FnMut() -> String,
) -> Result<()> {
    for latency in LATENCIES {
        fleet.sim.set_latency(Duration::from_millis(latency));
        let (mut plain, mut through) = (Vec::new(), Vec::new());
        for _ in 0..arguments.runs {
            plain.push(fleet.tofu(&command())?);
            through.push(fleet.tofu_through_trueup(&command())?);
        }
        let (plain, through) = (Cost::median_of(&plain), Cost::median_of(&through));
        println!("| {work} | {latency} ms | `tofu` | {} |", plain.cells());
        println!("| | | `trueup tofu` | {} |", through.cells());
        println!("| | | ratio | {} |", through.ratios(plain, 2));
    }
    Ok(())
}
