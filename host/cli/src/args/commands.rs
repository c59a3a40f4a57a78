use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use trueup_core::{InstanceAddr, Target};

use super::flags::{self, Switch};
use super::{
    AdapterCommand, ApplyArgs, Global, Inputs, Locking, PlanArgs, VerifyArgs, Wrapping, spelling,
};

const AFTER_HELP: &str = "\
Try it with no account:  trueup demo

Flags take one dash or two, so -auto-approve works as it does in Terraform.
Exit 0 is success and 1 an error. 2 is a mismatch from verify, or changes from plan -detailed-exitcode.

Environment:
  TF_WORKSPACE, TF_VAR_name  As in Terraform
  TRUEUP_STATE               A folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX for the state
  TRUEUP_CACHE_DIR           Where compiled adapters are kept
  TRUEUP_LOG                 error, warn, info, debug or trace
  NO_COLOR                   Turns colour off";

/// Plans and applies changes to managed Kubernetes clusters and node pools, from the .tf files in
/// the current folder. An apply exits 0 only if the cloud was read back and matches the files.
#[derive(Parser)]
#[command(name = "trueup", version, after_help = AFTER_HELP, args_override_self = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

pub(crate) enum Invocation {
    Own(Box<Cli>),
    Wrapping(Wrapping),
}

impl Invocation {
    pub(crate) fn from_process() -> Result<Self, clap::Error> {
        let (command, words) = (
            Wrapping::listed_in(Cli::command()),
            Vec::from_iter(std::env::args_os()),
        );
        if let Some(wrapping) = Wrapping::of(&command, &words) {
            return wrapping.map(Self::Wrapping);
        }
        let words = spelling::double_dashes(&command, words);
        let matches = command.try_get_matches_from(words)?;
        let mut cli = Cli::from_arg_matches(&matches)?;
        if let Some((_, matches)) = matches.subcommand() {
            cli.global.variables = flags::variables_in_order(matches);
        }
        Ok(Self::Own(Box::new(cli)))
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show what an apply would do, down to the requests. Writes nothing
    Plan(PlanArgs),
    /// Make the cloud match the files, and read it back to be sure
    Apply {
        /// A plan saved by `plan -out`. It is applied without asking, unless it is stale
        #[arg(value_name = "PLAN", conflicts_with_all = ["Planning", "destroy"])]
        saved: Option<PathBuf>,
        /// The same as `trueup destroy`
        #[arg(long)]
        destroy: bool,
        #[command(flatten)]
        args: ApplyArgs,
    },
    /// Delete everything that is in trueup's state
    Destroy(ApplyArgs),
    /// List each declared field that the cloud does not hold. Writes nothing
    ///
    /// Run it after `terraform apply` to catch changes that were reported and never made:
    /// terraform state pull | trueup verify --tfstate -
    ///
    /// Exits 0 for a match, 2 for a mismatch, and 1 for an error or when nothing was checked.
    Verify(VerifyArgs),
    /// Check the files, with no credentials and no network
    Validate {
        /// Also list which resources and attributes trueup can manage
        #[arg(long)]
        coverage: bool,
        /// Print JSON, as `terraform validate -json` does
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        inputs: Inputs,
    },
    /// Take Terraform's supported resources into trueup's state, with no cloud write
    #[command(mut_arg("tfstate", |flag| flag.required(true)))]
    Adopt {
        /// Only this resource or module
        #[arg(long, value_name = "ADDRESS")]
        target: Vec<Target>,
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        locking: Locking,
    },
    /// Take one existing object into trueup's state, with no cloud write
    Import {
        /// Its resource block, such as some_type.main
        address: InstanceAddr,
        /// As `terraform import` takes it
        id: String,
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        locking: Locking,
    },
    /// Write .tf with import blocks for the clusters and pools that exist. Only reads the cloud
    ///
    /// Exits 1 if anything could not be listed or read, also when it has written the rest.
    #[command(mut_arg("tfstate", |flag| flag.hide(true)))]
    Discover(DiscoverArgs),
    /// Show the state, or a saved plan
    Show {
        /// A plan saved by `plan -out`
        #[arg(value_name = "PLAN")]
        saved: Option<PathBuf>,
        #[command(flatten)]
        format: flags::Format,
        #[command(flatten)]
        detail: flags::Detail,
    },
    /// Show the outputs of the last apply
    Output {
        /// Only this one. A sensitive one needs -raw or -json
        name: Option<String>,
        /// Print JSON, sensitive values included
        #[arg(long)]
        json: bool,
        /// Print one string, number or boolean bare, for scripts
        #[arg(long, requires = "name", conflicts_with = "json")]
        raw: bool,
    },
    /// Look at or edit the state. Never touches the cloud
    #[command(subcommand)]
    State(StateCommand),
    /// Keep several states for the same files
    #[command(subcommand)]
    Workspace(WorkspaceCommand),
    /// End the lock of a run that is gone, without waiting for its lease
    ForceUnlock {
        /// From the error that says that the state is locked
        id: String,
        /// Do not ask
        #[arg(long)]
        force: bool,
    },
    /// Fetch the adapters that trueup.lock pins. Without any, it is optional
    Init(InitArgs),
    /// List the supported types, or one type's fields and what changing them does
    Schema {
        /// A type such as some_type or data.some_type, or an adapter's name for all of its types
        #[arg(value_name = "TYPE")]
        name: Option<String>,
        #[command(flatten)]
        format: flags::Format,
    },
    /// Watch trueup handle real bug reports on the simulator. Needs no files or account
    Demo {
        /// Play only this one
        #[arg(value_parser = crate::commands::demo::names())]
        story: Option<String>,
    },
    /// Write, test, publish and add adapters for other clouds
    #[command(subcommand)]
    Adapter(AdapterCommand),
    /// Run the built-in simulator
    #[command(subcommand)]
    Sim(SimCommand),
    /// Print the version
    Version,
    /// Print a completion script for a shell
    Completions {
        /// For bash, add `source <(trueup completions bash)` to ~/.bashrc
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
pub(crate) struct DiscoverArgs {
    /// An adapter's name, such as google. `trueup schema` lists them
    pub vendor: String,
    /// A new file to write, instead of standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub inputs: Inputs,
}

/// Terraform's flags, which have nothing to do here.
#[derive(clap::Args)]
pub(crate) struct InitArgs {
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true",
        aliases = ["reconfigure", "migrate-state", "force-copy", "backend", "get", "lock"])]
    upgrade: Vec<Switch>,
    #[arg(long, hide = true, aliases = ["lockfile", "plugin-dir", "lock-timeout"])]
    backend_config: Vec<String>,
}

#[derive(Subcommand)]
pub(crate) enum StateCommand {
    /// List the addresses in the state
    List {
        /// Only those of these resources or modules
        #[arg(value_name = "ADDRESS")]
        within: Vec<Target>,
    },
    /// Show an object as it was last read
    Show {
        /// As `state list` prints it
        address: trueup_core::ObjectAddr,
    },
    /// Give a resource or a module another address
    Mv {
        /// Its address now
        from: Target,
        /// Its new address
        to: Target,
        #[command(flatten)]
        edit: StateEdit,
    },
    /// Forget resources and anything pending on them, leaving them in the cloud
    Rm {
        /// Resources or modules
        #[arg(value_name = "ADDRESS", required = true)]
        targets: Vec<Target>,
        /// Forget only a call that an earlier run left unanswered, and keep the resource
        #[arg(long)]
        pending: bool,
        #[command(flatten)]
        edit: StateEdit,
    },
    /// Print the state, with its journal folded in. It holds sensitive outputs
    Pull,
    /// Overwrite the state with a file, as when moving it to a bucket
    Push {
        /// A state file, or - for standard input
        file: PathBuf,
        /// Even if the present state is later or unrelated
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        locking: Locking,
    },
}

#[derive(clap::Args)]
pub(crate) struct StateEdit {
    /// Only say what would change
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub locking: Locking,
}

#[derive(Subcommand)]
pub(crate) enum WorkspaceCommand {
    /// Print the current workspace
    Show,
    /// List the workspaces that have a state
    List,
    /// Switch to a workspace that has a state
    Select {
        /// The workspace
        name: String,
        /// Even if it has none yet
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        or_create: Option<Switch>,
    },
    /// Start a workspace and switch to it
    New {
        /// Letters, digits, `-`, `_` and `.`
        name: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum SimCommand {
    /// Serve every vendor's API on loopback, and print the variables that point clients at it
    Serve {
        /// A loopback address. Port 0 picks a free one
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
        listen: SocketAddr,
        /// Keep the cloud in this folder, instead of in memory
        #[arg(long, value_name = "FOLDER")]
        folder: Option<PathBuf>,
        /// How long each operation takes
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        operation_time: Option<Duration>,
        /// Added to every request
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        latency: Option<Duration>,
    },
}

impl Command {
    /// Its name, if its output is to be a pull request comment.
    pub(crate) fn comment_title(&self) -> Option<&'static str> {
        let (name, format) = match self {
            Self::Plan(args) => ("plan", &args.format),
            Self::Verify(args) => ("verify", &args.format),
            _ => return None,
        };
        (format.chosen() == super::PlanFormat::Markdown).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent_and_every_flag_has_help() {
        fn check(command: &clap::Command) {
            for flag in command.get_arguments().filter(|flag| !flag.is_hide_set()) {
                assert!(flag.get_help().is_some(), "{command} {}", flag.get_id());
            }
            command.get_subcommands().for_each(check);
        }
        Cli::command().debug_assert();
        check(&Cli::command());
    }
}
