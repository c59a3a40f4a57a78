//! `trueup adapter …`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use trueup_runtime::distribution::Source;

#[derive(Subcommand)]
pub(crate) enum AdapterCommand {
    /// Make a small working adapter in Rust, with a mock API and tests
    New {
        /// Of its provider block, and of the new folder
        name: String,
        /// A checkout of trueup, or its Git URL, to take the SDK from [default: a copy in the new folder]
        #[arg(long, value_name = "PATH|URL", env = "TRUEUP_SDK")]
        sdk: Option<String>,
    },
    /// Compile an adapter's crate to the component NAME.wasm
    Build {
        /// The folder with its Cargo.toml
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Show an adapter's resources, and the hosts, secrets and paths that it asks for
    Inspect {
        /// A file, oci://REGISTRY/NAME:TAG, or the name of a bundled or added adapter
        component: Source,
        /// Print its whole manifest
        #[arg(long)]
        json: bool,
    },
    /// Run the conformance kit: create, set, change, clear, reorder, import, replace and delete
    Test(TestArgs),
    /// Approve an adapter for this folder, and pin it in trueup.lock
    Add {
        /// A file, or oci://REGISTRY/NAME:TAG
        component: Source,
        /// Approve its grants without asking
        #[arg(long)]
        auto_approve: bool,
    },
    /// Take an adapter out of trueup.lock
    Remove {
        /// Of its provider block
        name: String,
    },
    /// Publish a component to an OCI registry, with Docker's credentials
    Push {
        /// The file
        component: PathBuf,
        /// oci://REGISTRY/NAME:TAG
        destination: Source,
    },
}

#[derive(Args)]
pub(crate) struct TestArgs {
    /// A file, oci://REGISTRY/NAME:TAG, or the name of a bundled or added adapter
    pub component: Source,
    /// The API to test against. Nothing outside its origin is reached
    #[arg(long, value_name = "URL", conflicts_with = "real_account")]
    pub endpoint: Option<String>,
    /// Test against the vendor itself. This creates and deletes many real objects
    #[arg(long)]
    pub real_account: bool,
    /// Only the cases whose names contain this, such as a type or a field's path
    #[arg(long, value_name = "TEXT")]
    pub only: Vec<String>,
    /// Name the cases and run none
    #[arg(long)]
    pub list: bool,
    /// How long reads may lag behind a write [default: the adapter's own figure]
    #[arg(long, value_name = "DURATION", env = "TRUEUP_SETTLE", value_parser = humantime::parse_duration)]
    pub settle: Option<Duration>,
}
