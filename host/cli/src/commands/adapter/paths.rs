//! Keeping this machine's folders out of a component, so that anyone can build the same bytes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    manifest_path: PathBuf,
}

/// Flags for rustc, which puts the path of each source file into its panic messages. Those in the
/// adapter's own workspace are relative already.
pub(super) fn remappings(folder: &Path, rustc: &str, target: &str) -> Result<Vec<String>> {
    let listing = [
        "metadata",
        "--format-version=1",
        "--filter-platform",
        target,
    ];
    let metadata: Metadata = serde_json::from_str(&output("cargo", &listing, folder)?)?;
    let mut places = vec![(metadata.target_directory, "/target".to_owned())];
    for package in metadata.packages {
        let home = package.manifest_path.parent();
        let outside = home.filter(|it| !it.starts_with(&metadata.workspace_root));
        let name = format!("/{}-{}", package.name, package.version);
        places.extend(outside.map(|it| (it.to_owned(), name)));
    }
    // With rust-src installed, rustc would point into it rather than at its release's commit.
    let version = output(rustc, &["-vV"], folder)?;
    if let Some(commit) = (version.lines()).find_map(|line| line.strip_prefix("commit-hash: ")) {
        let sysroot = output(rustc, &["--print", "sysroot"], folder)?;
        let library = Path::new(sysroot.trim()).join("lib/rustlib/src/rust");
        places.push((library, format!("/rustc/{commit}")));
    }
    // The last one that matches counts, so a folder has to come before those within it.
    places.sort();
    let flag =
        |(from, to): (PathBuf, String)| format!("--remap-path-prefix={}={to}", from.display());
    Ok(places.into_iter().map(flag).collect())
}

fn output(program: &str, arguments: &[&str], folder: &Path) -> Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "the adapter does not build");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
