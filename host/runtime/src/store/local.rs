//! State in a folder: the state file, and beside it `.journal`, `.backup` and `.lock`.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use trueup_core::state::State;

use super::format::{self, Batch, Loaded};
use super::{Holder, StoreError};

#[derive(Clone)]
pub(super) struct StateFile(pub PathBuf);

pub(super) struct Writer {
    file: StateFile,
    journal: Option<File>,
    /// Where the last whole batch ends. Anything after it was never acknowledged.
    journal_length: u64,
    /// The operating system frees it when the process ends, however that happens.
    _lock: File,
}

impl StateFile {
    fn beside(&self, ending: &str) -> PathBuf {
        self.0.with_added_extension(ending)
    }

    fn place(&self) -> String {
        self.0.display().to_string()
    }

    pub(super) fn read(&self) -> Result<State, StoreError> {
        self.load().map(|(loaded, _)| loaded.state)
    }

    fn load(&self) -> Result<(Loaded, u64), StoreError> {
        // In this order, a checkpoint between the two reads loses nothing.
        let journal_path = self.beside("journal");
        let journal = read_if_present(&journal_path)?.unwrap_or_default();
        let mut loaded = Loaded::default();
        if let Some(bytes) = read_if_present(&self.0)? {
            loaded.state = format::decode(&bytes, &self.place())?;
        }
        let mut lines: Vec<_> = journal.split_inclusive(|byte| *byte == b'\n').collect();
        // A kill cuts the last line short, and a power failure may leave zeros in it.
        lines.pop_if(|line| !line.ends_with(b"\n") || line.contains(&0));
        let place = journal_path.display().to_string();
        for line in &lines {
            loaded.journalled |= Batch::replay(line, &place, &mut loaded.state)?;
        }
        Ok((loaded, lines.iter().map(|line| line.len() as u64).sum()))
    }

    pub(super) fn lock(&self, holder: &Holder) -> Result<(Writer, Loaded), StoreError> {
        let path = self.beside("lock");
        let failed = |cause| StoreError::io("lock", path.display(), cause);
        fs::create_dir_all(folder_of(&path)).map_err(failed)?;
        let mut lock = open_private(&path).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) => {
                return Err(StoreError::Locked {
                    place: self.place(),
                    holder: self.holder(),
                });
            }
        }
        let note = format::line(serde_json::to_vec(holder));
        lock.set_len(0)
            .and_then(|()| lock.write_all(&note))
            .map_err(failed)?;
        let (loaded, length) = self.load()?;
        if !loaded.journalled {
            remove_if_present(&self.beside("journal"))?;
        }
        let writer = Writer {
            file: self.clone(),
            journal: None,
            journal_length: if loaded.journalled { length } else { 0 },
            _lock: lock,
        };
        Ok((writer, loaded))
    }

    fn holder(&self) -> Holder {
        let note = fs::read(self.beside("lock")).unwrap_or_default();
        serde_json::from_slice(&note).unwrap_or_default()
    }

    pub(super) fn why_not_unlock(&self) -> StoreError {
        let place = self.place();
        match File::open(self.beside("lock")).map(|lock| lock.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => StoreError::HolderAlive {
                place,
                holder: self.holder(),
            },
            _ => StoreError::NotLocked { place },
        }
    }

    pub(super) fn neighbours(&self) -> Result<Vec<String>, StoreError> {
        let folder = folder_of(&self.0);
        match fs::read_dir(folder) {
            Ok(entries) => Ok(entries
                .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
                .collect()),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(cause) => Err(StoreError::io("list", folder.display(), cause)),
        }
    }
}

impl Writer {
    pub(super) async fn append(&mut self, batch: Vec<u8>) -> Result<(), StoreError> {
        let path = self.file.beside("journal");
        let place = path.display().to_string();
        // After a failure it is opened afresh, which cuts off what that write left behind.
        let open = self.journal.take();
        let (start, added) = (self.journal_length, batch.len() as u64);
        let journal = blocking(place, move || {
            let journal = match open {
                Some(journal) => journal,
                None => {
                    let mut journal = open_private(&path)?;
                    journal.set_len(start)?;
                    journal.seek(SeekFrom::End(0))?;
                    sync_folder(&path)?;
                    journal
                }
            };
            (&journal).write_all(&batch)?;
            journal.sync_data()?;
            Ok(journal)
        });
        self.journal = Some(journal.await?);
        self.journal_length += added;
        Ok(())
    }

    pub(super) async fn write(&mut self, state: &State) -> Result<(), StoreError> {
        let bytes = format::encode(state);
        let previous = read_if_present(&self.file.0)?;
        let file = self.file.clone();
        blocking(self.file.place(), move || {
            if let Some(previous) = previous {
                replace(&file.beside("backup"), &previous)?;
            }
            replace(&file.0, &bytes)?;
            sync_folder(&file.0)
        })
        .await?;
        self.journal = None;
        self.journal_length = 0;
        remove_if_present(&self.file.beside("journal"))
    }
}

async fn blocking<T: Send + 'static>(
    place: String,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, StoreError> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished
        .unwrap_or_else(|stopped| Err(io::Error::other(stopped)))
        .map_err(|cause| StoreError::io("write", place, cause))
}

/// All or nothing, and for the owner's eyes only, as every temporary file is.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix("trueup.state.new-")
        .tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn open_private(path: &Path) -> io::Result<File> {
    // These files are written in place, so a link that came with a checkout would be followed.
    if path.is_symlink() {
        return Err(io::Error::other("it is a symbolic link"));
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// Makes a new name durable.
fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder_of(path))?.sync_all()?;
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(StoreError::io("read", path.display(), cause)),
    }
}

fn remove_if_present(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(StoreError::io("remove", path.display(), cause))
        }
        _ => Ok(()),
    }
}
