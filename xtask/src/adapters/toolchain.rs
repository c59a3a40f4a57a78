//! The one Rust release that builds the components, since their bytes depend on it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const VERSION: &str = "1.96.0";
pub(super) const TARGET: &str = "wasm32-unknown-unknown";

pub(crate) struct Toolchain {
    pub(crate) sysroot: PathBuf,
}

impl Toolchain {
    /// What is already installed; failing that rustup's, and last conda-forge's.
    pub(crate) fn find_or_install() -> Result<Self> {
        let home = env::home_dir().context("there is no home folder")?;
        let prefix = home.join(".cache/trueup/wasm-toolchain");
        let found = Self::of_rustup()
            .or_else(|| Self::at(&prefix))
            .or_else(Self::install_with_rustup);
        found.map_or_else(|| Self::install_with_micromamba(&prefix), Ok)
    }

    pub(super) fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(name)
    }

    fn at(sysroot: &Path) -> Option<Self> {
        let toolchain = Self {
            sysroot: sysroot.to_owned(),
        };
        let version = output(Command::new(toolchain.program("rustc")).arg("--version"))?;
        let has_target = sysroot.join("lib/rustlib").join(TARGET).is_dir();
        (has_target && version.split(' ').nth(1) == Some(VERSION)).then_some(toolchain)
    }

    fn of_rustup() -> Option<Self> {
        let arguments = ["run", VERSION, "rustc", "--print", "sysroot"];
        let mut rustup = Command::new("rustup");
        let sysroot = output(rustup.args(arguments).env("RUSTUP_AUTO_INSTALL", "0"))?;
        Self::at(Path::new(sysroot.trim()))
    }

    fn install_with_rustup() -> Option<Self> {
        let mut rustup = Command::new("rustup");
        rustup.args(["toolchain", "install", VERSION, "--no-self-update"]);
        output(rustup.args(["--profile", "minimal", "--target", TARGET]))?;
        Self::of_rustup()
    }

    fn install_with_micromamba(prefix: &Path) -> Result<Self> {
        let version = output(Command::new("rustc").arg("-vV")).context("running rustc")?;
        let host = (version.lines().find_map(|line| line.strip_prefix("host: ")))
            .context("rustc did not name its host")?;
        let status = Command::new("micromamba")
            .args(["create", "--yes", "--no-deps", "--channel", "conda-forge"])
            .arg("--prefix")
            .arg(prefix)
            .arg(format!("rust={VERSION}"))
            .args([host, TARGET].map(|target| format!("rust-std-{target}={VERSION}")))
            .status()
            .with_context(|| format!("installing Rust {VERSION} needs rustup or micromamba"))?;
        ensure!(status.success(), "micromamba could not install Rust");
        Self::at(prefix).with_context(|| format!("{} does not work", prefix.display()))
    }
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.stderr(Stdio::null()).output().ok()?;
    (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
