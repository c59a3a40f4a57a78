//! Runs a program that gives credentials, so that the checkout has no say in which one it is.

use std::env::{join_paths, split_paths};
use std::ffi::OsStr;
use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tokio::sync::oneshot;

use crate::adapters::Surroundings;

/// Whether a program of this name is on the part of `PATH` that is used.
pub(super) fn exists(surroundings: &Surroundings, program: &str) -> bool {
    let names = [program.to_owned(), format!("{program}.cmd")];
    let folders = search_path(surroundings, program);
    (folders.iter()).any(|folder| names.iter().any(|name| folder.join(name).is_file()))
}

/// `PATH`, without the folders in which the checkout could put a program of this name.
fn search_path(surroundings: &Surroundings, program: &str) -> Vec<PathBuf> {
    let path = (surroundings.variable("PATH")).or(surroundings.variable("Path"));
    let is_users = |folder: &PathBuf| {
        folder.is_absolute()
            && !surroundings.is_in_checkout(folder)
            && !surroundings.is_in_checkout(&folder.join(program))
    };
    let folders = split_paths(path.unwrap_or_default());
    folders.filter(is_users).collect()
}

/// `sought` is the program that is looked for on `PATH`, which `program` may be a shell for. It
/// starts at the top of the file system, so that no relative path leads into the checkout.
pub(super) async fn run(
    surroundings: &Surroundings,
    sought: &str,
    program: &OsStr,
    arguments: &[&OsStr],
) -> io::Result<Output> {
    let name = Path::new(sought).file_name().unwrap_or_default();
    let mut folders = search_path(surroundings, &name.to_string_lossy());
    // An empty `PATH` means the current folder, and an unset one the system's usual folders.
    if folders.is_empty() {
        folders.push(MAIN_SEPARATOR_STR.into());
    }
    if Path::new(sought).is_absolute() && surroundings.is_untrusted(Path::new(sought)) {
        let why = "under a policy, no program is run from inside the checkout";
        return Err(io::Error::other(why));
    }
    let mut command = Command::new(program);
    command.args(arguments).env_clear();
    command.envs(surroundings.variables());
    command.env("PATH", join_paths(folders).map_err(io::Error::other)?);
    command.current_dir(MAIN_SEPARATOR_STR).stdin(Stdio::null());
    // A thread of the runtime's would keep an interrupted run from ending until the program has.
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || sender.send(command.output()));
    receiver.await.map_err(io::Error::other)?
}
