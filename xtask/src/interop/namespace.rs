//! A network that has only loopback.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::install::succeed;

/// Makes commands whose further arguments are a program to run in such a network.
pub(crate) fn loopback_only() -> Result<impl Fn() -> Command> {
    let command = |flags: &[&str]| {
        let mut command = Command::new("unshare");
        command
            .args(flags)
            .args(["sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
        command
    };
    // Directly for root, and in a user namespace for others.
    let ways = [&["--net"][..], &["--net", "--map-root-user"]];
    let flags = ways.into_iter().find(|flags| succeed(command(flags).arg("true").stderr(Stdio::null())).is_ok()).context(
        "cannot make a network with only loopback: this needs Linux with `unshare`, `ip`, and either root or user namespaces",
    )?;
    Ok(move || command(flags))
}
