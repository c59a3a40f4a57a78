//! The file system as a configuration may see it, and files as text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use trueup_core::{Diagnostic, Location, SourceFile};
use trueup_lang::{Files, LocalFiles};

use crate::{LoadOptions, limits};

#[derive(Debug)]
pub(crate) struct Disk {
    local: LocalFiles,
    /// For untrusted files: the only folders that they may reach, with links resolved.
    bounds: Option<Vec<PathBuf>>,
}

impl Disk {
    pub(crate) fn new(options: &LoadOptions) -> Result<Self, Diagnostic> {
        let resolved = |folder: &PathBuf| {
            fs::canonicalize(folder).map_err(|error| {
                Diagnostic::error(format!(
                    "cannot open the folder {}: {error}",
                    folder.display()
                ))
            })
        };
        let checkout = options.checkout.as_ref().unwrap_or(&options.root);
        let bounds = [checkout].into_iter().chain(&options.modules).map(resolved);
        let home = options
            .environment
            .get("HOME")
            .filter(|_| !options.untrusted);
        Ok(Self {
            local: LocalFiles {
                base: resolved(&options.root)?,
                home: home.map(PathBuf::from),
            },
            bounds: options.untrusted.then(|| bounds.collect()).transpose()?,
        })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.local.base
    }

    /// The whole path for one that starts at the root, unless it is out of bounds.
    pub(crate) fn permit(&self, path: &Path) -> io::Result<PathBuf> {
        let path = self.root().join(path);
        let Some(bounds) = &self.bounds else {
            return Ok(path);
        };
        // A missing file is judged by its nearest folder, so the answer does not tell what exists
        // outside. A dangling link has no resolved form, and is refused.
        let nearest = path
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok());
        let real = nearest
            .and_then(|part| fs::canonicalize(part).ok())
            .unwrap_or_default();
        let refusal = match bounds
            .iter()
            .find_map(|bound| real.strip_prefix(bound).ok())
        {
            None => "it is outside the checkout, which the policy does not allow",
            Some(inside)
                if inside
                    .iter()
                    .any(|part| holds_secrets(&part.to_string_lossy())) =>
            {
                "the policy does not allow reading Git's files or a state"
            }
            Some(_) => return Ok(path),
        };
        Err(io::Error::new(io::ErrorKind::PermissionDenied, refusal))
    }

    /// Reads a regular file that the configuration itself led to.
    pub(crate) fn source(&self, path: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
        let name = path.display().to_string();
        match self.exists(path) {
            Ok(_) => read_text(&self.root().join(path), name),
            Err(error) => Err(unreadable(&name, &error)),
        }
    }
}

/// What a CI job puts into a checkout: the token that it cloned with, and state.
fn holds_secrets(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == ".git"
        || name == ".trueup"
        || name.contains(".tfstate")
        || name.starts_with("trueup.") && name.contains("state")
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.local.read(&self.permit(path)?)
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        self.local.exists(&self.permit(path)?)
    }

    fn list(&self, folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
        let mut files = self.local.list(&self.permit(folder)?, depth)?;
        files.retain(|file| self.permit(&folder.join(file)).is_ok());
        Ok(files)
    }

    fn absolute(&self, path: &Path) -> io::Result<PathBuf> {
        self.local.absolute(path)
    }

    fn home(&self) -> io::Result<PathBuf> {
        self.local.home()
    }
}

fn unreadable(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {name}: {error}"))
}

/// The text with no byte-order mark and with Unix line ends, so that heredocs hold the same
/// wherever the file was saved.
pub(crate) fn read_text(path: &Path, name: String) -> Result<Arc<SourceFile>, Diagnostic> {
    let limit = limits::FILE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(&name, &error))?;
    if bytes.len() as u64 > limit {
        let message = format!(
            "{name} is larger than the limit of {} MiB",
            limits::FILE_MIB
        );
        return Err(Diagnostic::error(message).help("split it into several files"));
    }
    if bytes.contains(&0) {
        let message =
            format!("{name} is not UTF-8 text: it has zero bytes, as UTF-16 and binary files do");
        return Err(Diagnostic::error(message).help("save it as UTF-8"));
    }
    match String::from_utf8(bytes) {
        Ok(text) => {
            let text = text
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .replace('\r', "\n");
            Ok(Arc::new(SourceFile::new(name, text)))
        }
        Err(error) => {
            let start = error.utf8_error().valid_up_to();
            let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
            let span = start..text.ceil_char_boundary(start + 1);
            Err(Diagnostic::error(format!("{name} is not UTF-8 text"))
                .at(Location {
                    file: Arc::new(SourceFile::new(name, text)),
                    span,
                })
                .help("save it as UTF-8"))
        }
    }
}
