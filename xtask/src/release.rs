//! `cargo xtask release`: an archive of the binary, the manual and the examples, with its checksum.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::interop::succeed;
use crate::workspace;

fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(
        || workspace().join("target"),
        |folder| workspace().join(folder),
    )
}

/// Returns the path of each package's binary.
pub(crate) fn build_optimised<const N: usize>(packages: [&str; N]) -> Result<[PathBuf; N]> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(workspace())
        .args(["build", "--release", "--locked"]);
    succeed(cargo.args(packages.iter().flat_map(|package| ["--package", package])))?;
    Ok(packages.map(|package| target().join("release").join(package)))
}

pub(crate) fn run() -> Result<()> {
    let [binary] = build_optimised(["trueup"])?;
    let name = format!(
        "trueup-{}-{}-{}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let folder = target().join("dist");
    fs::create_dir_all(&folder)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    let mut git = Command::new("git");
    git.current_dir(workspace())
        .arg("archive")
        .arg(format!("--prefix={name}/"))
        .arg("--add-file")
        .arg(&binary)
        .arg("--output")
        .arg(&archive);
    succeed(git.args(["HEAD", "README.md", "LICENSE", "docs", "examples"]))?;
    let checksum = hex::encode(Sha256::digest(fs::read(&archive)?));
    fs::write(
        folder.join(format!("{name}.tar.gz.sha256")),
        format!("{checksum}  {name}.tar.gz\n"),
    )?;

    let examples = try_examples(&archive, &name)?;
    println!(
        "{}\nSHA-256 {checksum}\nIts binary applied {examples} examples on the simulator.",
        archive.display()
    );
    Ok(())
}

/// Unpacks the archive outside the checkout, and applies each example that needs no other adapter.
fn try_examples(archive: &Path, name: &str) -> Result<usize> {
    let elsewhere = tempfile::tempdir()?;
    succeed(
        Command::new("tar")
            .arg("-xzf")
            .arg(archive)
            .current_dir(elsewhere.path()),
    )?;
    let unpacked = elsewhere.path().join(name);
    let mut applied = 0;
    for example in fs::read_dir(unpacked.join("examples"))? {
        let example = example?.path();
        if example.join("main.tf").exists() && !example.join("manifest.json").exists() {
            let mut trueup = Command::new(unpacked.join("trueup"));
            trueup
                .args(["apply", "--sim", "-auto-approve"])
                .current_dir(&example)
                .env_clear()
                .env("HOME", elsewhere.path());
            let output = trueup.output().context("cannot run the archive's binary")?;
            ensure!(
                output.status.success(),
                "{} failed:\n{}",
                example.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            applied += 1;
        }
    }
    ensure!(applied > 0, "the archive has no example");
    Ok(applied)
}
