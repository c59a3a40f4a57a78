//! A copy of the SDK that this binary was built with, for an adapter to keep in its own folder.

use anyhow::{Context, Result};
use toml::{Table, Value};

/// The folder of the copy, within the adapter's.
pub(super) const FOLDER: &str = "sdk";

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk_sources.rs"));
const WORKSPACE: &str = include_str!("../../../../../Cargo.toml");
const PACKAGES: [(&str, &str); 2] = [
    (
        "adapter",
        include_str!("../../../../../adapters/sdk/Cargo.toml"),
    ),
    ("contract", include_str!("../../../../../wit/Cargo.toml")),
];

/// Each file's path within the adapter's folder, and its text.
pub(super) fn files() -> Result<Vec<(String, String)>> {
    let sources = SOURCES.iter();
    let mut files: Vec<_> = sources
        .map(|(path, text)| (format!("{FOLDER}/{path}"), (*text).to_owned()))
        .collect();
    let workspace: Table = WORKSPACE.parse()?;
    for (folder, manifest) in PACKAGES {
        let manifest = standing_alone(manifest.parse()?, &workspace["workspace"]);
        let manifest = manifest.context("the SDK's Cargo.toml inherits what trueup's lacks")?;
        files.push((
            format!("{FOLDER}/{folder}/Cargo.toml"),
            manifest.to_string(),
        ));
    }
    Ok(files)
}

/// With all that it inherits from trueup's workspace written out.
fn standing_alone(mut manifest: Table, workspace: &Value) -> Option<Table> {
    manifest.retain(|section, _| matches!(section, "package" | "dependencies"));
    for (section, entries) in manifest.iter_mut() {
        for (name, entry) in entries.as_table_mut()?.iter_mut() {
            if entry.get("workspace").is_some() {
                *entry = workspace.get(section)?.get(name)?.clone();
            }
            if let Some(path) = entry.get_mut("path") {
                *path = "../contract".into();
            }
        }
    }
    Some(manifest)
}
