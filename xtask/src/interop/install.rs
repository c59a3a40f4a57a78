//! Installs a tool into the user's cache, unless the same packages are already there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::tools::{Source, Tool};
use crate::adapters::Toolchain;
use crate::workspace;

/// Returns the tool's variables, each with a path that exists.
pub(crate) fn install(tool: &Tool) -> Result<Vec<(&'static str, PathBuf)>> {
    let home = std::env::home_dir().context("there is no home folder to install tools in")?;
    let cache = home.join(".cache/trueup/interop");
    fs::create_dir_all(&cache)?;
    let lock = File::create(cache.join(format!("{}.lock", tool.name)))?;
    lock.lock()?;

    let folder = cache.join(tool.name);
    let wanted = match tool.source {
        Source::Conda(packages) => packages.join("\n"),
        Source::Python(requirements) => fs::read_to_string(workspace().join(requirements))?,
        Source::Debian(package) => package.to_owned(),
        Source::WasmToolchain => Toolchain::find_or_install()?.sysroot.display().to_string(),
    };
    // Written last, so that an interrupted install starts over.
    let receipt = folder.join("installed.txt");
    if fs::read_to_string(&receipt).ok().as_ref() != Some(&wanted) {
        eprintln!("Installing {} in {}", tool.name, folder.display());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fetch(&tool.source, &folder).with_context(|| format!("installing {}", tool.name))?;
        fs::write(&receipt, wanted)?;
    }
    let export = |(variable, path): &(&'static str, &str)| {
        let path = folder.join(path);
        ensure!(
            path.exists(),
            "{} is missing; delete {} to install it again",
            path.display(),
            folder.display()
        );
        Ok((*variable, path))
    };
    tool.exports.iter().map(export).collect()
}

fn fetch(source: &Source, folder: &Path) -> Result<()> {
    match source {
        Source::Debian(package) => {
            fs::create_dir_all(folder)?;
            succeed(
                Command::new("apt-get")
                    .args(["download", package])
                    .current_dir(folder),
            )?;
            let archive = fs::read_dir(folder)?
                .next()
                .context("apt-get downloaded nothing")??;
            succeed(
                Command::new("dpkg-deb")
                    .arg("--extract")
                    .arg(archive.path())
                    .arg(folder),
            )
        }
        Source::WasmToolchain => {
            fs::create_dir_all(folder)?;
            let programs = Toolchain::find_or_install()?.sysroot.join("bin");
            succeed(Command::new("ln").arg("-s").arg(programs).arg(folder))
        }
        Source::Conda(packages) => succeed(
            Command::new("micromamba")
                .args([
                    "create",
                    "--yes",
                    "--quiet",
                    "--channel",
                    "conda-forge",
                    "--prefix",
                ])
                .arg(folder)
                .args(*packages),
        ),
        Source::Python(requirements) => {
            succeed(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
            succeed(
                Command::new(folder.join("bin/python"))
                    .args([
                        "-m",
                        "pip",
                        "install",
                        "--quiet",
                        "--disable-pip-version-check",
                        "-r",
                    ])
                    .arg(workspace().join(requirements)),
            )
        }
    }
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .with_context(|| format!("cannot run {program}; is it installed?"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}
