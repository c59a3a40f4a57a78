//! `cargo xtask bench`: builds the benchmark, installs its peer, and runs it on loopback only.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::interop::{TOFU_AWS, TOFU_GOOGLE_7, install, loopback_only, succeed};
use crate::release::build_optimised;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// `--runs N`, and `--only one|hundred|thousand|scale|growth|inside|eks`
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    options: Vec<OsString>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let (_, peer) = install(&TOFU_GOOGLE_7)?
        .pop()
        .context("OpenTofu has no folder")?;
    let (_, aws_peer) = install(&TOFU_AWS)?
        .pop()
        .context("the AWS provider has no folder")?;
    let [trueup, bench] = build_optimised(["trueup", "trueup-bench"])?;
    succeed(
        loopback_only()?()
            .arg(bench)
            .arg("--trueup")
            .arg(trueup)
            .arg("--peer")
            .arg(peer)
            .arg("--aws-peer")
            .arg(aws_peer)
            .args(&arguments.options),
    )
}
