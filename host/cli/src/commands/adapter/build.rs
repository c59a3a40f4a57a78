use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use wit_component::ComponentEncoder;

use super::inspect::Candidate;
use super::paths::remappings;
use crate::project::Project;
use crate::terminal::say;

/// It has no WASI, so the component imports only what the contract offers.
const TARGET: &str = "wasm32-unknown-unknown";

/// One of the lines that cargo prints.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub(super) async fn run(project: &Project, folder: &Path) -> Result<()> {
    ensure!(
        folder.join("Cargo.toml").is_file(),
        "there is no Cargo.toml in {}; `trueup adapter new` makes an adapter's crate",
        folder.display()
    );
    check_target(project, folder)?;
    let module = fs::read(compile(project, folder)?).context("cannot read what cargo built")?;
    let component = (ComponentEncoder::default().validate(true).module(&module))
        .and_then(|mut encoder| encoder.encode())
        .context("cannot make a component of the crate")?;
    let candidate = Candidate::of(project, component).await?;

    let path = folder.join(format!("{}.wasm", candidate.manifest.name));
    fs::write(&path, &candidate.component)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let size = candidate.component.len().div_ceil(1024);
    say(format_args!(
        "Built {} ({size} KiB)\n{}",
        path.display(),
        candidate.digest()
    ));
    Ok(())
}

fn check_target(project: &Project, folder: &Path) -> Result<()> {
    let output = Command::new(project.variable("RUSTC").unwrap_or("rustc"))
        .args(["--print", "target-libdir", "--target", TARGET])
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run rustc; install Rust from https://rustup.rs")?;
    ensure!(
        Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir(),
        "this Rust has no {TARGET} target; add it with `rustup target add {TARGET}`"
    );
    Ok(())
}

/// Cargo takes its flags from one place only, so these join the user's own where those are.
fn cargo_with(project: &Project, flags: Vec<String>) -> Command {
    const ENCODED: &str = "CARGO_ENCODED_RUSTFLAGS";
    const SEPARATOR: &str = "\x1f";
    let mut cargo = Command::new("cargo");
    cargo.env_remove("RUSTFLAGS").env_remove(ENCODED);
    let mut all: Vec<&str> = match (project.variable(ENCODED), project.variable("RUSTFLAGS")) {
        (Some(encoded), _) => encoded.split(SEPARATOR).collect(),
        (None, plain) => plain.unwrap_or_default().split_whitespace().collect(),
    };
    if all.is_empty() {
        let setting = format!("target.{TARGET}.rustflags = {}", toml::Value::from(flags));
        cargo.args(["--config", &setting]);
    } else {
        all.extend(flags.iter().map(String::as_str));
        cargo.env(ENCODED, all.join(SEPARATOR));
    }
    cargo
}

/// The core module's path.
fn compile(project: &Project, folder: &Path) -> Result<PathBuf> {
    let flags = remappings(folder, project.variable("RUSTC").unwrap_or("rustc"), TARGET)?;
    let output = cargo_with(project, flags)
        .args([
            "rustc",
            "--lib",
            "--crate-type",
            "cdylib",
            "--release",
            "--target",
            TARGET,
        ])
        .args(["--message-format", "json-render-diagnostics"])
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the adapter does not build");
    let lines = output.stdout.split(|byte| *byte == b'\n');
    let artifacts = lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    (artifacts.flat_map(|artifact| artifact.filenames))
        .rfind(|file| file.extension() == Some("wasm".as_ref()))
        .context("cargo built no .wasm file")
}
