use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use trueup_runtime::adapters::is_adapter_name;

use super::sdk;
use crate::adapters;
use crate::terminal::say;

/// A working adapter named `acme`. A folder with a `Cargo.toml` would be left out of this package.
const TEMPLATE: &[(&str, &str)] = &[
    (".gitignore", include_str!("../../../template/gitignore")),
    (
        "Cargo.toml",
        include_str!("../../../template/Cargo.toml.in"),
    ),
    ("README.md", include_str!("../../../template/README.md")),
    (
        "example/main.tf",
        include_str!("../../../template/example/main.tf"),
    ),
    ("mock_api.py", include_str!("../../../template/mock_api.py")),
    ("src/api.rs", include_str!("../../../template/src/api.rs")),
    (
        "src/cluster.rs",
        include_str!("../../../template/src/cluster.rs"),
    ),
    ("src/pool.rs", include_str!("../../../template/src/pool.rs")),
    ("src/lib.rs", include_str!("../../../template/src/lib.rs")),
    (
        "src/tests.rs",
        include_str!("../../../template/src/tests.rs"),
    ),
];

pub(super) fn run(name: &str, source: Option<&str>) -> Result<()> {
    ensure!(
        is_adapter_name(name) && name.starts_with(|first: char| first.is_ascii_lowercase()),
        "{name:?} cannot name an adapter: start with a lower-case letter, and use only those, digits and `-`"
    );
    ensure!(
        !adapters::is_bundled(name),
        "{name} is the name of a bundled adapter"
    );
    let (dependency, mut files) = match source {
        Some(source) => (dependency(source)?, Vec::new()),
        None => (
            format!("{{ path = \"{}/adapter\" }}", sdk::FOLDER),
            sdk::files()?,
        ),
    };
    let folder = Path::new(name);
    fs::create_dir(folder).with_context(|| format!("cannot make the folder {name}"))?;
    for (file, text) in TEMPLATE {
        let text = (text.replace("acme", name))
            .replace("ACME", &name.to_uppercase().replace('-', "_"))
            .replace("{ sdk }", &dependency);
        files.push(((*file).to_owned(), text));
    }
    for (file, text) in files {
        let path = folder.join(file);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    say(format_args!(
        "Made the {name} adapter. {name}/README.md says how to build and test it."
    ));
    Ok(())
}

/// The SDK as Cargo.toml names it.
fn dependency(sdk: &str) -> Result<String> {
    if sdk.contains("://") {
        return Ok(format!("{{ git = {} }}", toml::Value::from(sdk)));
    }
    let folder = std::path::absolute(sdk)?;
    let found = [folder.join("adapters/sdk"), folder]
        .into_iter()
        .find(|folder| {
            fs::read_to_string(folder.join("Cargo.toml"))
                .is_ok_and(|text| text.contains("name = \"trueup-adapter-sdk\""))
        });
    let found = found.with_context(|| {
        format!("{sdk} is neither a checkout of trueup nor a URL such as https://… or ssh://…")
    })?;
    Ok(format!(
        "{{ path = {} }}",
        toml::Value::from(found.display().to_string())
    ))
}
