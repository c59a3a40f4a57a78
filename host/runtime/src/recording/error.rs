use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("cannot write the recording {}", .0.display())]
    Unwritable(PathBuf, #[source] io::Error),
    #[error("{} exists and is not a recording, so it is left as it is; name another file", .0.display())]
    Occupied(PathBuf),
    #[error("cannot read the recording {}", .0.display())]
    Unreadable(PathBuf, #[source] io::Error),
    #[error("the recording {} is empty; a run that is killed leaves it so", .0.display())]
    Empty(PathBuf),
    #[error("{} is not a recording, or is damaged at line {line}", .path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error("the recording {} is from trueup {version}, and needs that version or a later one", .path.display())]
    Newer { path: PathBuf, version: String },
    #[error(
        "the recording has no state for the workspace {0:?}; replay the command that was recorded"
    )]
    NoState(String),
    #[error("cannot make a temporary copy of the recorded state")]
    NoScratch(#[source] io::Error),
    #[error("the replay did not go as the recording did:\n  {}", .0.join("\n  "))]
    Diverged(Vec<String>),
}
