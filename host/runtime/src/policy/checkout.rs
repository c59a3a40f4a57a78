//! Which files the author of a pull request controls.

use std::io;
use std::path::{Path, PathBuf};

/// The Git work tree that holds a folder of `.tf` files, or else that folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout(PathBuf);

impl Checkout {
    pub fn around(folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let mut top = folder.as_path();
        for ancestor in folder.ancestors() {
            let marker = ancestor.join(".git");
            if marker.exists() {
                top = ancestor;
            }
            // A submodule's marker is a file, and the repository around it is no more trusted.
            if marker.is_dir() {
                break;
            }
        }
        Ok(Self(top.to_owned()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether the checkout holds `path`, or a symbolic link on the way to it. The path need not
    /// exist.
    pub fn controls(&self, path: &Path) -> bool {
        let Ok(path) = std::path::absolute(path) else {
            return true;
        };
        let inside = |real: PathBuf| real.starts_with(&self.0);
        let through_link = path
            .ancestors()
            .filter(|step| step.is_symlink())
            .filter_map(|link| link.parent()?.canonicalize().ok())
            .any(inside);
        let nearest = path.ancestors().find_map(|step| step.canonicalize().ok());
        through_link || nearest.is_none_or(inside)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn covers_the_whole_work_tree_and_its_links() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        for folder in ["repo/.git", "repo/vendored/prod", "trusted"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        fs::write(at("repo/vendored/.git"), "gitdir: ../.git/modules/x").unwrap();
        symlink(at("trusted"), at("repo/out")).unwrap();
        symlink(at("repo"), at("trusted/in")).unwrap();

        let checkout = Checkout::around(&at("repo/vendored/prod")).unwrap();
        for path in ["repo/a", "repo/new/cache", "repo/out/a", "trusted/in/a"] {
            assert!(checkout.controls(&at(path)), "{path}");
        }
        for path in ["trusted/a", "repo/vendored/../../trusted/a", "repository"] {
            assert!(!checkout.controls(&at(path)), "{path}");
        }
    }
}
