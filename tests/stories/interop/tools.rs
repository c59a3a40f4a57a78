//! The programs and folders that `cargo xtask interop` provides.

use std::path::PathBuf;
use std::process::Command;

use crate::harness::repository;

/// The path in `TRUEUP_INTEROP_{name}`.
#[track_caller]
pub(crate) fn provided(name: &str) -> PathBuf {
    match std::env::var_os(format!("TRUEUP_INTEROP_{name}")) {
        Some(path) => path.into(),
        None => panic!("TRUEUP_INTEROP_{name} is not set; run this through `cargo xtask interop`"),
    }
}

/// Runs a module in `tests/interop`, with nothing of this process's environment.
pub(crate) fn python(module: &str) -> Command {
    python_in("PYTHON", module)
}

/// The same in another tool's environment.
pub(crate) fn python_in(tool: &str, module: &str) -> Command {
    let mut command = Command::new(provided(tool));
    command.args(["-B", "-m", module]).env_clear();
    command.current_dir(repository().join("tests/interop"));
    command
}

/// The standard output of a command that must exit with `code`.
#[track_caller]
pub(crate) fn exits(code: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert_eq!(
        output.status.code(),
        Some(code),
        "{command:?}\n{stdout}{stderr}"
    );
    stdout.into_owned()
}
