//! What one run of a program costs.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use wait4::Wait4;

pub(crate) const FLAG: &str = "--supervise";

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub seconds: f64,
    /// User and system time, of the program and those that it started.
    pub cpu_seconds: f64,
    /// The peak resident size of its largest process.
    pub mebibytes: f64,
    pub requests: f64,
}

/// Runs in a small process of its own, because a child starts with its parent's peak memory.
pub(crate) fn supervise(report: &Path, program: &OsStr, arguments: &[OsString]) -> Result<()> {
    let started = Instant::now();
    let ended = Command::new(program).args(arguments).spawn()?.wait4()?;
    let (seconds, usage) = (started.elapsed().as_secs_f64(), ended.rusage);
    std::fs::write(
        report,
        format!(
            "{seconds} {} {}",
            (usage.utime + usage.stime).as_secs_f64(),
            usage.maxrss
        ),
    )?;
    std::process::exit(ended.status.code().unwrap_or(1))
}

impl Cost {
    pub(crate) fn read(report: &Path, requests: usize) -> Result<Self> {
        let figures: Vec<f64> = std::fs::read_to_string(report)?
            .split(' ')
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        let [seconds, cpu_seconds, bytes] =
            figures.try_into().ok().context("a malformed report")?;
        Ok(Self {
            seconds,
            cpu_seconds,
            mebibytes: bytes / f64::from(1 << 20),
            requests: requests as f64,
        })
    }

    pub(crate) fn median(runs: u8, mut run: impl FnMut(u8) -> Result<Self>) -> Result<Self> {
        let costs: Vec<_> = (0..runs).map(&mut run).collect::<Result<_>>()?;
        Ok(Self::median_of(&costs))
    }

    pub(crate) fn median_of(costs: &[Self]) -> Self {
        let middle = |figure: fn(&Self) -> f64| {
            let mut figures: Vec<_> = costs.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        Self {
            seconds: middle(|cost| cost.seconds),
            cpu_seconds: middle(|cost| cost.cpu_seconds),
            mebibytes: middle(|cost| cost.mebibytes),
            requests: middle(|cost| cost.requests),
        }
    }

    /// Four cells of a table.
    pub(crate) fn cells(self) -> String {
        format!(
            "{:.3} s | {:.3} s | {:.0} MiB | {}",
            self.seconds, self.cpu_seconds, self.mebibytes, self.requests
        )
    }

    /// The same four, as multiples of `base`.
    pub(crate) fn ratios(self, base: Self, decimals: usize) -> String {
        let ratios = [
            self.seconds / base.seconds,
            self.cpu_seconds / base.cpu_seconds,
            self.mebibytes / base.mebibytes,
            self.requests / base.requests,
        ];
        ratios
            .map(|ratio| format!("{ratio:.decimals$}×"))
            .join(" | ")
    }
}
