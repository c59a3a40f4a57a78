//! Which adapters there are, and what each is built from.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::workspace;

/// The adapter that misbehaves for the sandbox's stories. It is not bundled and uses no SDK.
const ROGUE: &str = "rogue";
/// The adapter whose bugs the conformance kit must catch. It is not bundled.
const FLAWED: &str = "flawed";
/// The adapter that `trueup adapter new` writes. It is not bundled.
const GUIDE: &str = "guide";

/// Where the component and its digest are checked in, without their extensions.
pub(super) fn stored(name: &str) -> PathBuf {
    let folder = match name {
        ROGUE | FLAWED | GUIDE => "tests/fixtures",
        _ => "host/cli/bundled",
    };
    workspace().join(folder).join(name)
}

pub(super) fn adapter_names() -> Result<Vec<String>> {
    let mut names = entries("adapters")?;
    names.retain(|name| name != "sdk");
    names.extend([FLAWED, GUIDE, ROGUE].map(String::from));
    Ok(names)
}

/// A line with the SHA-256 of the adapter's, the SDK's and the contract's sources.
pub(super) fn digest(name: &str) -> Result<String> {
    let mut hasher = Sha256::new();
    if name == ROGUE {
        hash(&format!("tests/fixtures/{name}"), &mut hasher)?;
    } else {
        let folder = if [FLAWED, GUIDE].contains(&name) {
            "tests/fixtures"
        } else {
            "adapters"
        };
        for package in [&format!("{folder}/{name}"), "adapters/sdk", "wit"] {
            hash(&format!("{package}/Cargo.toml"), &mut hasher)?;
            hash(&format!("{package}/src"), &mut hasher)?;
        }
    }
    if name == GUIDE {
        hash("host/cli/template/src", &mut hasher)?;
    }
    hash("wit/v1", &mut hasher)?;
    Ok(hex::encode(hasher.finalize()) + "\n")
}

fn hash(path: &str, hasher: &mut Sha256) -> Result<()> {
    let file = workspace().join(path);
    if file.is_dir() {
        return (entries(path)?.iter())
            .try_for_each(|name| hash(&format!("{path}/{name}"), hasher));
    }
    let text = fs::read_to_string(file).with_context(|| format!("reading {path}"))?;
    // A checkout may have either line ending.
    hasher.update(format!("{path}\0{}\0", text.replace("\r\n", "\n")));
    Ok(())
}

/// A folder's names in order, without the hidden ones that editors leave.
fn entries(folder: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(workspace().join(folder)).with_context(|| folder.to_owned())? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bundled_components_were_built_from_these_sources() {
        let mut stale = adapter_names().unwrap();
        stale.retain(|name| {
            let built_from = fs::read_to_string(stored(name).with_extension("sources"));
            built_from.unwrap_or_default().trim() != digest(name).unwrap().trim()
        });
        let names = stale.join(" ");
        assert!(stale.is_empty(), "run `cargo xtask adapters {names}`");
    }
}
