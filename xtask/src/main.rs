//! Build and check tasks, run as `cargo xtask TASK`.

mod adapters;
mod bench;
mod interop;
mod release;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rebuild the bundled adapters' WebAssembly components
    Adapters(adapters::Arguments),
    /// Check against other people's programs, specs and clients, on loopback only
    Interop(interop::Arguments),
    /// Measure trueup beside OpenTofu, on the simulator
    Bench(bench::Arguments),
    /// Build a checksummed archive under target/dist, and try its examples
    Release,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Adapters(arguments) => adapters::run(&arguments),
        Task::Interop(arguments) => interop::run(arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Release => release::run(),
    }
}

/// The top of the checkout.
fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}
