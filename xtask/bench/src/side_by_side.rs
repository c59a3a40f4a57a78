//! The two tools on the same work.

use std::time::Duration;

use anyhow::Result;

use crate::Arguments;
use crate::fleet::Fleet;
use crate::measure::Cost;

pub(crate) const PLAN: &str = "plan -detailed-exitcode";
pub(crate) const LATENCIES: [u64; 2] = [0, 100];
const POOLS_PER_CLUSTER: usize = 10;

pub(crate) const HEADING: &str =
    "| Work | Latency | Tool | Wall | CPU | Memory | Requests |\n|---|---|---|--:|--:|--:|--:|";

pub(crate) fn run(arguments: &Arguments, sizes: &[usize]) -> Result<()> {
    println!("{HEADING}");
    for &pools in sizes {
        let mut fleet = Fleet::new(
            arguments,
            pools.div_ceil(POOLS_PER_CLUSTER),
            pools.min(POOLS_PER_CLUSTER),
        )?;
        fleet.create_for_both()?;
        for latency in LATENCIES {
            fleet.sim.set_latency(Duration::from_millis(latency));
            let tofu = Cost::median(arguments.runs, |_| fleet.tofu(PLAN))?;
            let trueup = Cost::median(arguments.runs, |_| fleet.trueup(PLAN))?;
            print_rows(
                &format!(
                    "No-change plan, {pools} pool{}",
                    if pools == 1 { "" } else { "s" }
                ),
                latency,
                tofu,
                trueup,
            );
            if pools <= 100 && latency == 0 {
                let cold = Cost::median(arguments.runs, |_| {
                    fleet
                        .empty_the_compile_cache()
                        .and_then(|()| fleet.trueup(PLAN))
                })?;
                print_rows("The same, cold cache", latency, tofu, cold);
                fleet.trueup("validate")?;
            }
        }
        if pools == 100 {
            change_one_label(arguments, &mut fleet)?;
        }
    }
    Ok(())
}

fn change_one_label(arguments: &Arguments, fleet: &mut Fleet<'_>) -> Result<()> {
    fleet.sim.set_operation_duration(Duration::from_secs(1));
    for latency in LATENCIES {
        fleet.sim.set_latency(Duration::from_millis(latency));
        // With its default of ten at once, OpenTofu would be slower still.
        let tofu = Cost::median(arguments.runs, |run| {
            fleet.tofu(&format!(
                "apply -auto-approve -parallelism=50 -var release=tofu{latency}-{run}"
            ))
        })?;
        let trueup = Cost::median(arguments.runs, |run| {
            fleet.trueup(&format!(
                "apply -auto-approve -var release=trueup{latency}-{run}"
            ))
        })?;
        print_rows("One label changed on 100 pools", latency, tofu, trueup);
    }
    Ok(())
}

pub(crate) fn print_rows(work: &str, latency: u64, tofu: Cost, trueup: Cost) {
    println!("| {work} | {latency} ms | OpenTofu | {} |", tofu.cells());
    println!("| | | trueup | {} |", trueup.cells());
    println!("| | | ratio | {} |", tofu.ratios(trueup, 1));
}
