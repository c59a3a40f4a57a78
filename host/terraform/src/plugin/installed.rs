//! The providers that `init` installed, and whether the lock file vouches for them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;
use sha2::{Digest, Sha256};
use trueup_core::Diagnostic;
use walkdir::WalkDir;

const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(crate) struct Locked {
    /// Such as `registry.terraform.io/hashicorp/google`.
    pub address: String,
    version: String,
    hashes: Vec<String>,
}

/// Without a lock file there are none, and the tool itself says what to do about that.
pub(crate) fn locked_providers(folder: &Path) -> Result<Vec<Locked>, Diagnostic> {
    let unreadable = |why: String| Diagnostic::error(format!("cannot read {LOCK_FILE}: {why}"));
    let text = match fs::read_to_string(folder.join(LOCK_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        text => text.map_err(|error| unreadable(error.to_string()))?,
    };
    let body = hcl_edit::parser::parse_body(text.trim_start_matches('\u{feff}'));
    let body = body.map_err(|error| unreadable(error.message().to_owned()))?;
    let entry = |block: &Block| {
        let attribute = |name| Some(&block.body.get_attribute(name)?.value);
        let hashes = attribute("hashes").and_then(Expression::as_array);
        let hashes = hashes.into_iter().flatten().filter_map(Expression::as_str);
        Some(Locked {
            address: block.labels.first()?.as_str().to_owned(),
            version: attribute("version")?.as_str()?.to_owned(),
            hashes: hashes.map(str::to_owned).collect(),
        })
    };
    let entries = body
        .get_blocks("provider")
        .map(entry)
        .collect::<Option<_>>();
    entries.ok_or_else(|| unreadable("a provider in it has no version".to_owned()))
}

impl Locked {
    /// The last part of its address.
    pub(crate) fn name(&self) -> &str {
        self.address.rsplit('/').next().unwrap_or_default()
    }

    /// Its program, if that is installed. It fails unless the lock file has the package's hash.
    pub(crate) fn program(&self, data_folder: &Path) -> Result<Option<PathBuf>, Diagnostic> {
        let versions = data_folder.join("providers").join(&self.address);
        let package = versions.join(&self.version).join(platform());
        let address = &self.address;
        let unreadable = |error| Diagnostic::error(format!("cannot read {address}: {error}"));
        let files = match package.canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            package => Package::at(package.map_err(unreadable)?).map_err(unreadable)?,
        };
        if !self.hashes.contains(&files.hash().map_err(unreadable)?) {
            let message = format!(
                "the installed {address} {} does not match any h1: checksum in {LOCK_FILE}, so it is not started",
                self.version
            );
            return Err(Diagnostic::error(message).help("run `init` to install it again"));
        }
        let stem = format!("terraform-provider-{}", self.name());
        let is_program = |name: &&String| {
            let rest = name.strip_prefix(&stem).filter(|_| !name.contains('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
        };
        let program = files.names.iter().find(is_program);
        Ok(program.map(|name| files.folder.join(name)))
    }
}

/// As Go spells it.
fn platform() -> String {
    let system = match std::env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let processor = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{system}_{processor}")
}

struct Package {
    folder: PathBuf,
    /// Of every file in it, sorted.
    names: Vec<String>,
}

impl Package {
    fn at(folder: PathBuf) -> io::Result<Self> {
        let mut names = Vec::new();
        for entry in WalkDir::new(&folder) {
            let entry = entry?;
            if let Ok(name) = entry.path().strip_prefix(&folder)
                && !entry.file_type().is_dir()
            {
                names.push(name.to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(Self { folder, names })
    }

    /// Go's directory hash: the SHA-256 of what `sha256sum` prints for the files.
    fn hash(&self) -> io::Result<String> {
        let mut listing = Sha256::new();
        for name in &self.names {
            let mut file = BufReader::with_capacity(1 << 20, File::open(self.folder.join(name))?);
            let mut content = Sha256::new();
            while let length @ 1.. = file.fill_buf()?.len() {
                content.update(file.buffer());
                file.consume(length);
            }
            listing.update(format!("{}  {name}\n", hex::encode(content.finalize())));
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finalize())))
    }
}
