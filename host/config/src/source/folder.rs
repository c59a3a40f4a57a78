//! Which files of a folder count, and their blocks taken together.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use trueup_core::{Diagnostic, Diagnostics, SourceFile};

use super::{Disk, Section, json, native, overrides};

/// Reads a configuration's files, and keeps a digest of all that it has read.
pub(crate) struct Reader<'d> {
    pub disk: &'d Disk,
    /// The first `.tofu` file that was read.
    pub tofu_file: Option<String>,
    digest: Sha256,
}

impl<'d> Reader<'d> {
    pub(crate) fn new(disk: &'d Disk) -> Self {
        Self {
            disk,
            tofu_file: None,
            digest: Sha256::new(),
        }
    }

    pub(crate) fn digest(self) -> String {
        hex::encode(self.digest.finalize())
    }

    pub(crate) fn file(
        &mut self,
        folder: &Path,
        name: &str,
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        let file = self.disk.source(&folder.join(name))?;
        for part in [name, &file.text] {
            self.digest.update((part.len() as u64).to_le_bytes());
            self.digest.update(part);
        }
        Ok(file)
    }

    /// The names in a folder, less hidden files and subfolders.
    pub(crate) fn names(&self, folder: &Path) -> Result<BTreeSet<String>, Diagnostic> {
        let list = || -> std::io::Result<_> {
            let mut names = BTreeSet::new();
            for entry in fs::read_dir(self.disk.permit(folder)?)? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if !name.starts_with('.') && !entry.file_type()?.is_dir() {
                    names.insert(name);
                }
            }
            Ok(names)
        };
        list().map_err(|error| {
            Diagnostic::error(format!(
                "cannot read the folder {}: {error}",
                self.shown(folder)
            ))
        })
    }

    fn shown(&self, folder: &Path) -> String {
        let is_root = folder.as_os_str().is_empty();
        if is_root { self.disk.root() } else { folder }
            .display()
            .to_string()
    }

    /// The top-level blocks of a module, with overrides merged in, and whether all of its files
    /// could be parsed.
    pub(crate) fn sections(
        &mut self,
        folder: &Path,
        problems: &mut Diagnostics,
    ) -> Result<(Vec<Section>, bool), Diagnostic> {
        let names = self.names(folder)?;
        let files: Vec<_> = names
            .iter()
            .filter_map(|name| Some((name, stem(name, &names)?)))
            .collect();
        if files.is_empty() {
            return Err(Diagnostic::error(format!(
                "there are no .tf files in {}",
                self.shown(folder)
            )));
        }
        let (mut base, mut changes, mut whole) = (Vec::new(), Vec::new(), true);
        for (name, stem) in files {
            if name[stem.len()..].starts_with(".tofu") && self.tofu_file.is_none() {
                self.tofu_file = Some(folder.join(name).display().to_string());
            }
            let parse = if name.ends_with(".json") {
                json::parse
            } else {
                native::parse
            };
            match self.file(folder, name).and_then(|file| parse(&file)) {
                Ok(body) => {
                    problems.0.extend(body.attributes.into_iter().map(|stray| {
                        Diagnostic::error(format!("`{}` is set outside any block", stray.name))
                            .at(stray.location)
                            .help("values for variables go in a .tfvars file")
                    }));
                    let is_override = stem == "override" || stem.ends_with("_override");
                    if is_override { &mut changes } else { &mut base }.extend(body.sections);
                }
                Err(problem) => {
                    problems.push(problem);
                    whole = false;
                }
            }
        }
        if whole {
            overrides::apply(&mut base, changes, problems);
        }
        Ok((base, whole))
    }
}

/// The name without its ending, if it is a file to load. `x.tofu` stands in for `x.tf`.
fn stem<'n>(name: &'n str, all: &BTreeSet<String>) -> Option<&'n str> {
    let (rest, json) = name
        .strip_suffix(".json")
        .map_or((name, ""), |rest| (rest, ".json"));
    let unless_shadowed = |stem: &&str| !all.contains(&format!("{stem}.tofu{json}"));
    rest.strip_suffix(".tofu")
        .or_else(|| rest.strip_suffix(".tf").filter(unless_shadowed))
}
