//! The operating system's lock on a file, which ends with the process however that ends.
//!
//! On Unix the lock stays with a file that is deleted, and whoever comes next locks a new file of
//! the same name. So a holder has to ask whether its file still has the name.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Gives `None` if another process holds the lock.
pub(super) fn take(path: &Path) -> io::Result<Option<File>> {
    let mut options = File::options();
    // Others may read and write it, but not delete it.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0b11);
    let file = open_private(path, &mut options)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

pub(super) fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

#[cfg(unix)]
pub(super) fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}

/// Windows does not let the file that [`take`] opened be deleted or renamed.
#[cfg(not(unix))]
pub(super) fn is_at(_: &File, _: &Path) -> bool {
    true
}

pub(super) fn open_private(path: &Path, options: &mut std::fs::OpenOptions) -> io::Result<File> {
    // These files are written in place, so a link that came with a checkout would be followed.
    if path.is_symlink() {
        return Err(io::Error::other("it is a symbolic link"));
    }
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}
