//! trueup alone, on fleets that would take OpenTofu too long.

use anyhow::Result;

use crate::Arguments;
use crate::fleet::Fleet;
use crate::measure::Cost;

const WORK: [&str; 3] = ["Create", "No-change plan", "One label changed"];

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    println!("\n| Fleet | Work | Wall | CPU | Memory | Requests |\n|---|---|--:|--:|--:|--:|");
    measure(arguments, 1, 500)?;
    let small = measure(arguments, 100, 10)?;
    let large = measure(arguments, 1000, 10)?;
    for ((work, small), large) in WORK.into_iter().zip(small).zip(large) {
        println!(
            "| 10,000 against 1,000 | {work} | {} |",
            large.ratios(small, 1)
        );
    }
    Ok(())
}

fn measure(arguments: &Arguments, clusters: usize, pools_each: usize) -> Result<[Cost; 3]> {
    let mut fleet = Fleet::new(arguments, clusters, pools_each)?;
    // Otherwise this would measure GKE's request quota, which trueup keeps to.
    fleet
        .environment
        .push(("TRUEUP_QUOTA_FACTOR", "1000".to_owned()));
    // The first two runs fill the cache.
    Cost::median(2, |_| fleet.trueup("validate"))?;
    let costs = [
        fleet.trueup("apply -auto-approve")?,
        Cost::median(arguments.runs, |_| fleet.trueup("plan -detailed-exitcode"))?,
        Cost::median(arguments.runs, |run| {
            fleet.trueup(&format!("apply -auto-approve -var release=next{run}"))
        })?,
    ];
    for (work, cost) in WORK.into_iter().zip(costs) {
        println!(
            "| {clusters} × {pools_each} pools | {work} | {} |",
            cost.cells()
        );
    }
    Ok(costs)
}
