//! Installs and builds with the network, and then runs each check without it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use super::checks::{CHECKS, Check, Input};
use super::install::{install, succeed};
use super::namespace::loopback_only;
use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder with the vendors' specs and recordings; without it, those checks are left out
    #[arg(long, value_name = "DIR")]
    vendors: Option<PathBuf>,
    /// What the stories wrote with TRUEUP_SIM_RECORD=DIR; without it, they are run again
    #[arg(long, value_name = "DIR")]
    exchanges: Option<PathBuf>,
    /// Run only this check; may be repeated
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(CHECKS.iter().map(|check| check.name)))]
    only: Vec<String>,
    /// The program to run in place of cargo
    #[arg(long, env = "TRUEUP_CARGO", default_value = env!("CARGO"), hide_default_value = true)]
    cargo: OsString,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let (checks, left_out) = select(&arguments)?;
    let mut runner = Runner {
        cargo: arguments.cargo,
        variables: BTreeMap::new(),
        isolated: Box::new(loopback_only()?),
    };
    for (variable, folder) in [
        ("TRUEUP_INTEROP_VENDORS", &arguments.vendors),
        ("TRUEUP_INTEROP_EXCHANGES", &arguments.exchanges),
    ] {
        if let Some(folder) = folder {
            let whole = folder
                .canonicalize()
                .with_context(|| format!("cannot open {}", folder.display()))?;
            runner.variables.insert(variable, whole);
        }
    }
    for tool in checks.iter().flat_map(|check| check.tools) {
        runner.variables.extend(install(tool)?);
    }
    runner.build(&checks)?;

    let record = tempfile::tempdir()?;
    if arguments.exchanges.is_none()
        && checks
            .iter()
            .any(|check| check.inputs.contains(&Input::Exchanges))
    {
        eprintln!("Running the stories to record their requests");
        succeed(
            runner
                .isolated("stories")
                .arg("--quiet")
                .env("TRUEUP_SIM_RECORD", record.path()),
        )
        .context("the stories failed")?;
        runner
            .variables
            .insert("TRUEUP_INTEROP_EXCHANGES", record.path().into());
    }

    let outcomes: Vec<_> = checks
        .iter()
        .map(|check| {
            let start = Instant::now();
            (check.name, runner.check(check), start.elapsed().as_secs())
        })
        .collect();
    for (name, outcome, seconds) in &outcomes {
        match outcome {
            Ok(count) => println!("passed    {name} ({count} tests, {seconds} s)"),
            Err(error) => println!("FAILED    {name}: {error:#}"),
        }
    }
    for check in left_out {
        println!("left out  {}: needs --vendors DIR", check.name);
    }
    let failed = outcomes
        .iter()
        .filter(|(_, outcome, _)| outcome.is_err())
        .count();
    ensure!(failed == 0, "{failed} of {} checks failed", outcomes.len());
    Ok(())
}

/// The checks to run, and those that cannot run without `--vendors`.
fn select(arguments: &Arguments) -> Result<(Vec<&'static Check>, Vec<&'static Check>)> {
    let only = &arguments.only;
    let (checks, left_out): (Vec<_>, Vec<_>) = CHECKS
        .iter()
        .filter(|check| only.is_empty() || only.iter().any(|name| name == check.name))
        .partition(|check| arguments.vendors.is_some() || !check.inputs.contains(&Input::Vendors));
    match left_out.first() {
        Some(check) if !only.is_empty() => bail!("the check `{}` needs --vendors DIR", check.name),
        _ => Ok((checks, left_out)),
    }
}

/// What a test binary said of its failed tests. The summary repeats it, since a CI service may keep only the end of a log.
fn failures(output: &str) -> &str {
    (output.find("\nfailures:\n")).map_or("see its output above", |start| &output[start..])
}

struct Runner {
    cargo: OsString,
    isolated: Box<dyn Fn() -> Command>,
    variables: BTreeMap<&'static str, PathBuf>,
}

impl Runner {
    /// Always for the whole workspace, so that features, and so the build, are those of a plain test run.
    fn build(&self, checks: &[&Check]) -> Result<()> {
        let mut cargo = Command::new(&self.cargo);
        cargo
            .current_dir(workspace())
            .args(["test", "--workspace", "--no-run"]);
        succeed(cargo.args(checks.iter().flat_map(|check| ["--test", check.tests.0])))
    }

    /// Runs a test binary in a network with only loopback. Further arguments go to the binary.
    fn isolated(&self, binary: &str) -> Command {
        let mut command = (self.isolated)();
        command
            .arg(&self.cargo)
            .args(["test", "--workspace", "--offline", "--test", binary, "--"])
            .current_dir(workspace())
            .env_remove("TRUEUP_SIM_RECORD")
            .envs(&self.variables);
        command
    }

    /// Returns how many tests passed. A filter that matches none is a failure.
    fn check(&self, check: &Check) -> Result<usize> {
        let (binary, filter) = check.tests;
        let listing = self
            .isolated(binary)
            .args(["--ignored", "--list", filter])
            .output()?;
        ensure!(
            listing.status.success(),
            "{}",
            String::from_utf8_lossy(&listing.stderr)
        );
        let count = String::from_utf8_lossy(&listing.stdout)
            .matches(": test\n")
            .count();
        ensure!(
            count > 0,
            "no ignored test of `{binary}` matches `{filter}`"
        );
        let run = self
            .isolated(binary)
            .args(["--ignored", "--show-output", filter])
            .env("RUST_BACKTRACE", "0")
            .stderr(Stdio::inherit())
            .output()?;
        let output = String::from_utf8_lossy(&run.stdout);
        print!("{output}");
        ensure!(run.status.success(), "{}", failures(&output));
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_out(vendors: Option<&str>, only: &[&str]) -> Result<Vec<&'static str>> {
        let arguments = Arguments {
            vendors: vendors.map(PathBuf::from),
            exchanges: None,
            only: only.iter().map(ToString::to_string).collect(),
            cargo: "cargo".into(),
        };
        Ok(select(&arguments)?
            .1
            .iter()
            .map(|check| check.name)
            .collect())
    }

    #[test]
    fn a_check_without_its_input_is_named_or_refused() {
        assert!(left_out(None, &[]).unwrap().contains(&"specs"));
        assert!(left_out(Some("vendors"), &[]).unwrap().is_empty());
        assert!(left_out(None, &["specs"]).is_err());
    }
}
