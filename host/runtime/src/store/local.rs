//! State in a folder: the state file, and beside it `.journal`, `.backup` and `.lock`.
//!
//! People delete lock files. A run that has anything in flight therefore locks its journal as well,
//! which keeps others out. Before each write it also makes sure that no other run got in earlier.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use trueup_core::state::State;

use super::format::{self, Batch, Loaded};
use super::{Holder, StoreError, file_lock};

#[derive(Clone)]
pub(super) struct StateFile(pub PathBuf);

pub(super) struct Writer {
    file: StateFile,
    journal: Option<File>,
    /// Where the last whole batch ends. Anything after it was never acknowledged.
    journal_length: u64,
    /// Of the state file as this run found it or last wrote it.
    digest: Option<[u8; 32]>,
    holder: Holder,
    lock: File,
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
        let locked = || StoreError::Locked {
            place: self.place(),
            holder: self.holder(),
        };
        let lock = self.take_lock()?.ok_or_else(locked)?;
        if file_lock::is_held(&self.beside("journal")) {
            return Err(locked());
        }
        self.sign(&lock, holder)?;
        let (loaded, length) = self.load()?;
        if !loaded.journalled {
            remove_if_present(&self.beside("journal"))?;
        }
        let writer = Writer {
            file: self.clone(),
            journal: None,
            journal_length: if loaded.journalled { length } else { 0 },
            digest: self.digest()?,
            holder: holder.clone(),
            lock,
        };
        Ok((writer, loaded))
    }

    fn take_lock(&self) -> Result<Option<File>, StoreError> {
        let path = self.beside("lock");
        fs::create_dir_all(folder_of(&path))
            .and_then(|()| file_lock::take(&path))
            .map_err(|cause| StoreError::io("lock", path.display(), cause))
    }

    fn sign(&self, mut lock: &File, holder: &Holder) -> Result<(), StoreError> {
        let note = format::line(serde_json::to_vec(holder));
        lock.set_len(0)
            .and_then(|()| lock.write_all(&note))
            .map_err(|cause| StoreError::io("lock", self.beside("lock").display(), cause))
    }

    fn digest(&self) -> Result<Option<[u8; 32]>, StoreError> {
        Ok(read_if_present(&self.0)?.map(|bytes| Sha256::digest(bytes).into()))
    }

    fn holder(&self) -> Holder {
        let note = fs::read(self.beside("lock")).unwrap_or_default();
        serde_json::from_slice(&note).unwrap_or_default()
    }

    pub(super) fn why_not_unlock(&self) -> StoreError {
        let place = self.place();
        let is_held = |ending| file_lock::is_held(&self.beside(ending));
        match is_held("lock") || is_held("journal") {
            true => StoreError::HolderAlive {
                place,
                holder: self.holder(),
            },
            false => StoreError::NotLocked { place },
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
    /// Takes the lock again if its file was deleted, unless another run has used the gap.
    fn keep_lock(&mut self) -> Result<(), StoreError> {
        if file_lock::is_at(&self.lock, &self.file.beside("lock")) {
            return Ok(());
        }
        let path = self.file.beside("journal");
        let kept_others_out = (self.journal.as_ref()).is_some_and(|it| file_lock::is_at(it, &path));
        match self.file.take_lock()? {
            Some(lock) if kept_others_out || self.nobody_wrote()? => {
                self.file.sign(&lock, &self.holder)?;
                self.lock = lock;
                Ok(())
            }
            // The other run is about to find the journal locked.
            None if kept_others_out => Ok(()),
            _ => Err(StoreError::LockLost {
                place: self.file.place(),
            }),
        }
    }

    /// Files that were deleted along with the lock's do not count: the next checkpoint restores them.
    fn nobody_wrote(&self) -> Result<bool, StoreError> {
        let journal = read_if_present(&self.file.beside("journal"))?;
        let digest = self.file.digest()?;
        Ok((digest.is_none() || digest == self.digest)
            && journal.is_none_or(|bytes| bytes.len() as u64 == self.journal_length))
    }

    pub(super) async fn append(&mut self, batch: Vec<u8>) -> Result<(), StoreError> {
        self.keep_lock()?;
        let path = self.file.beside("journal");
        let place = path.display().to_string();
        // After a failure it is opened afresh, which cuts off what that write left behind.
        let open = self.journal.take();
        let (start, added) = (self.journal_length, batch.len() as u64);
        let journal = blocking(place, move || {
            let journal = match open {
                Some(journal) => journal,
                None => {
                    let mut journal = file_lock::open_private(&path, &mut File::options())?;
                    // Elsewhere a lock would keep readers out too.
                    if cfg!(unix) {
                        journal.try_lock()?;
                    }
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
        self.keep_lock()?;
        let bytes = format::encode(state);
        let digest = Sha256::digest(&bytes).into();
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
        self.digest = Some(digest);
        // It stays locked until it is gone, or this could remove the next run's.
        let removed = remove_if_present(&self.file.beside("journal"));
        self.journal = None;
        self.journal_length = 0;
        removed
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
