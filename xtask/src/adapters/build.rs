//! Compiles one adapter to the same bytes from any folder.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wit_component::ComponentEncoder;

use super::toolchain::{TARGET, Toolchain};
use crate::workspace;

pub(super) fn component(toolchain: &Toolchain, name: &str) -> Result<Vec<u8>> {
    let folder = workspace().join("target/adapters");
    let mut cargo = Command::new(toolchain.program("cargo"));
    for (variable, _) in env::vars_os() {
        if affects_builds(&variable.to_string_lossy()) {
            cargo.env_remove(variable);
        }
    }
    let status = cargo
        .current_dir(workspace())
        .env("RUSTC", toolchain.program("rustc"))
        .env(
            "CARGO_ENCODED_RUSTFLAGS",
            remappings(toolchain)?.join("\x1f"),
        )
        .args(["rustc", "--quiet", "--lib", "--crate-type", "cdylib"])
        .args(["--profile", "adapter", "--target", TARGET])
        .args(["--package", &format!("trueup-adapter-{name}")])
        .arg("--target-dir")
        .arg(&folder)
        .status()
        .context("running cargo")?;
    ensure!(status.success(), "the {name} adapter does not build");

    let module = folder.join(format!("{TARGET}/adapter/trueup_adapter_{name}.wasm"));
    let module = fs::read(&module).with_context(|| format!("reading {}", module.display()))?;
    ComponentEncoder::default()
        .validate(true)
        .module(&module)?
        .encode()
        .with_context(|| format!("making a component of the {name} adapter"))
}

/// All of cargo's and rustc's variables, apart from those that say how to reach the registry.
fn affects_builds(variable: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|one| variable.starts_with(one));
    starts(&["CARGO_", "RUSTC", "RUSTFLAGS"])
        && !starts(&["CARGO_HOME", "CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTR"])
}

/// Source paths end up in panic messages. The workspace's own are already relative.
fn remappings(toolchain: &Toolchain) -> Result<Vec<String>> {
    let cargo_home = (env::var_os("CARGO_HOME").map(PathBuf::from))
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("there is no home folder")?;
    let mut flags = Vec::new();
    let mut remap = |from: PathBuf, to: &str| {
        flags.push(format!("--remap-path-prefix={}={to}", from.display()));
    };
    for registry in fs::read_dir(cargo_home.join("registry/src"))? {
        remap(registry?.path(), "/registry");
    }
    // With rust-src installed, rustc would point into it rather than at the release's commit.
    let version = Command::new(toolchain.program("rustc"))
        .arg("-vV")
        .output()?;
    let version = String::from_utf8(version.stdout)?;
    let commit = (version
        .lines()
        .find_map(|line| line.strip_prefix("commit-hash: ")))
    .context("rustc did not name its commit")?;
    let library = toolchain.sysroot.join("lib/rustlib/src/rust");
    remap(library, &format!("/rustc/{commit}"));
    flags.sort();
    Ok(flags)
}
