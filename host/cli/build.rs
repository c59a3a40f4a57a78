//! Lists the SDK's sources, which `trueup adapter new` copies into a new adapter's folder.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Each file or folder of this repository, with its place in the copy.
const SOURCES: [(&str, &str); 5] = [
    ("adapters/sdk/src", "adapter/src"),
    ("adapters/sdk/tests/fixtures", "adapter/tests/fixtures"),
    ("wit/v1", "adapter/wit"),
    ("wit/src", "contract/src"),
    ("LICENSE", "LICENSE"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let repository = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let mut entries = String::new();
    for (source, place) in SOURCES {
        println!("cargo::rerun-if-changed=../../{source}");
        list(&repository.join(source), place, &mut entries)?;
    }
    let file = Path::new(&env::var("OUT_DIR")?).join("sdk_sources.rs");
    Ok(fs::write(file, format!("&[{entries}]"))?)
}

fn list(source: &Path, place: &str, entries: &mut String) -> Result<(), Box<dyn Error>> {
    if source.is_file() {
        return Ok(writeln!(entries, "({place:?}, include_str!({source:?})),")?);
    }
    let mut names = Vec::new();
    for entry in fs::read_dir(source)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    (names.iter())
        .try_for_each(|name| list(&source.join(name), &format!("{place}/{name}"), entries))
}
