//! The one way from an expression to the file system.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

/// Paths arrive as the expression wrote them, with `~` expanded, so they may be relative.
///
/// `try` and `can` do not catch [`io::ErrorKind::PermissionDenied`]: use it to refuse a path.
pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Whether a regular file is there. Anything else that is there is an error.
    fn exists(&self, path: &Path) -> io::Result<bool>;
    /// The regular files at most `depth` levels below `folder`, relative to it. A missing folder
    /// has none.
    fn list(&self, folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>>;
    fn absolute(&self, path: &Path) -> io::Result<PathBuf>;
    fn home(&self) -> io::Result<PathBuf>;
}

/// The whole local file system.
#[derive(Debug, Clone)]
pub struct LocalFiles {
    /// Where relative paths start.
    pub base: PathBuf,
    pub home: Option<PathBuf>,
}

impl Files for LocalFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a named pipe would wait for ever.
        self.exists(path)?;
        let mut bytes = Vec::new();
        // One byte more than the limit is enough for the caller to refuse the file.
        File::open(self.base.join(path))?
            .take(limits::STRING_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        match fs::metadata(self.base.join(path)) {
            Ok(metadata) if metadata.is_file() => Ok(true),
            Ok(_) => Err(io::Error::other("it is not a regular file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn list(&self, folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
        let folder = self.base.join(folder);
        let mut files = Vec::new();
        if !folder.is_dir() {
            return Ok(files);
        }
        for entry in walkdir::WalkDir::new(&folder)
            .max_depth(depth)
            .follow_links(true)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    files.extend(entry.path().strip_prefix(&folder).map(Path::to_path_buf));
                }
                Ok(_) => {}
                // A link that loops or dangles leads to no further file.
                Err(error)
                    if error
                        .io_error()
                        .is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(files)
    }

    fn absolute(&self, path: &Path) -> io::Result<PathBuf> {
        std::path::absolute(self.base.join(path))
    }

    fn home(&self) -> io::Result<PathBuf> {
        self.home
            .clone()
            .ok_or_else(|| io::Error::other("the home folder is not known"))
    }
}
