use std::fs;

use anyhow::{Context, Result, ensure};

use super::toolchain::Toolchain;
use super::{build, sources};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folders under adapters/, or the test fixtures `flawed`, `guide` and `rogue` [default: all]
    names: Vec<String>,
    /// Write nothing, and fail unless the checked-in components are the same bytes
    #[arg(long)]
    check: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut names = sources::adapter_names()?;
    for name in &arguments.names {
        ensure!(
            names.contains(name),
            "there is no adapter {name}; there are {}",
            names.join(", ")
        );
    }
    names.retain(|name| arguments.names.is_empty() || arguments.names.contains(name));

    let toolchain = Toolchain::find_or_install()?;
    for name in &names {
        let digest = sources::digest(name)?;
        let component = build::component(&toolchain, name)?;
        for (extension, bytes) in [("wasm", &component[..]), ("sources", digest.as_bytes())] {
            let file = sources::stored(name).with_extension(extension);
            if fs::read(&file).is_ok_and(|stored| stored == bytes) {
                continue;
            }
            ensure!(
                !arguments.check,
                "{} is not what its sources build; run `cargo xtask adapters {name}`",
                file.display()
            );
            fs::write(&file, bytes).with_context(|| format!("writing {}", file.display()))?;
        }
        println!("{name}: {} KiB", component.len().div_ceil(1024));
    }
    Ok(())
}
