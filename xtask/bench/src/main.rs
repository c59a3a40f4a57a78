//! Runs trueup and OpenTofu on the same files against the same simulator, and prints Markdown tables.
//!
//! It is a crate of its own so that the simulator is optimised. `cargo xtask bench` builds it, installs
//! OpenTofu, and runs it in a network that has only loopback.

mod eks;
mod fleet;
mod growth;
mod inside;
mod measure;
mod scale;
mod side_by_side;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Parser)]
struct Arguments {
    #[arg(long)]
    trueup: PathBuf,
    /// A conda prefix with OpenTofu and the Google provider
    #[arg(long)]
    peer: PathBuf,
    /// The same with the AWS provider
    #[arg(long)]
    aws_peer: PathBuf,
    /// Runs of each measurement; the median is shown
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Measure only this; may be repeated
    #[arg(long)]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// One pool, with a warm and a cold cache
    One,
    /// A plan of 100 pools, and a label change on them
    Hundred,
    Thousand,
    /// trueup alone, from 1,000 to 10,000 pools
    Scale,
    /// trueup alone, on folders that are large in one way each
    Growth,
    /// OpenTofu through `trueup tofu` against OpenTofu alone, on 100 pools
    Inside,
    /// A plan of 100 EKS node groups
    Eks,
}

fn main() -> anyhow::Result<()> {
    let words: Vec<OsString> = std::env::args_os().collect();
    if let [_, flag, report, program, rest @ ..] = &words[..]
        && flag == measure::FLAG
    {
        return measure::supervise(report.as_ref(), program, rest);
    }
    let arguments = Arguments::parse();
    let wanted = |part| arguments.only.is_empty() || arguments.only.contains(&part);
    let sizes = [(Part::One, 1), (Part::Hundred, 100), (Part::Thousand, 1000)];
    let sizes: Vec<_> = sizes
        .into_iter()
        .filter(|(part, _)| wanted(*part))
        .map(|(_, pools)| pools)
        .collect();
    if !sizes.is_empty() {
        side_by_side::run(&arguments, &sizes)?;
    }
    if wanted(Part::Eks) {
        eks::run(&arguments)?;
    }
    if wanted(Part::Scale) {
        scale::run(&arguments)?;
    }
    if wanted(Part::Growth) {
        growth::run(&arguments)?;
    }
    if wanted(Part::Inside) {
        inside::run(&arguments)?;
    }
    Ok(())
}
