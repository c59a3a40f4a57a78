//! `trueup [FLAGS] terraform ARGS…`, where all that follows the tool's name is the tool's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Command, CommandFactory, Parser};

use super::flags::{DisruptionLevel, ReplaceStrategy, unless_empty};
use super::spelling;

const TOOLS: [(&str, &str); 2] = [
    (
        "terraform",
        "Run Terraform with read-back, repair, drains and safe replacements",
    ),
    ("tofu", "The same for OpenTofu"),
];

/// These go before the tool's name.
#[derive(Parser)]
#[command(
    name = "trueup",
    override_usage = "trueup [OPTIONS] terraform|tofu [ARGS]...",
    args_override_self = true
)]
pub(crate) struct WrappingFlags {
    /// Refuse a plan that disrupts more than this
    #[arg(long, value_name = "LEVEL", env = unless_empty("TRUEUP_MAX_DISRUPTION"))]
    pub max_disruption: Option<DisruptionLevel>,
    /// Fail on what trueup could not check, instead of warning
    #[arg(long, env = unless_empty("TRUEUP_MUST_CHECK"), value_parser = BoolishValueParser::new())]
    pub must_check: bool,
    /// Show values in messages, though a provider is not told which are sensitive
    #[arg(long, env = unless_empty("TRUEUP_SHOW_VALUES"), value_parser = BoolishValueParser::new())]
    pub show_values: bool,
    /// With delete-first, leave every replacement to the tool [default: successor]
    #[arg(long, value_name = "STRATEGY", env = unless_empty("TRUEUP_REPLACE_STRATEGY"))]
    pub replace_strategy: Option<ReplaceStrategy>,
    /// Delete pools without evicting their pods, for a cluster whose API is out of reach
    #[arg(long, env = unless_empty("TRUEUP_NO_DRAIN"), value_parser = BoolishValueParser::new())]
    pub no_drain: bool,
    /// How long a drain may go with no pod moving [default: the pool's delete timeout]
    #[arg(long, value_name = "DURATION", env = unless_empty("TRUEUP_DRAIN_TIMEOUT"), value_parser = humantime::parse_duration)]
    pub drain_timeout: Option<Duration>,
    /// Drain through this kubeconfig, instead of the one that the vendor gives
    #[arg(long, value_name = "FILE", env = unless_empty("TRUEUP_KUBECONFIG"))]
    pub kubeconfig: Option<PathBuf>,
    /// How long reads may lag behind a write before a mismatch counts [default: the adapter's]
    #[arg(long, value_name = "DURATION", env = unless_empty("TRUEUP_SETTLE"), value_parser = humantime::parse_duration)]
    pub settle: Option<Duration>,
    /// Append a line of JSON for each of trueup's own requests, without secrets
    #[arg(long, value_name = "FILE", env = unless_empty("TRUEUP_AUDIT_LOG"))]
    pub audit_log: Option<PathBuf>,
}

pub(crate) struct Wrapping {
    pub flags: WrappingFlags,
    pub tool: &'static str,
    pub arguments: Vec<OsString>,
}

impl Wrapping {
    /// `None` if the command is one of trueup's own. `own` has every flag of both kinds.
    pub(super) fn of(own: &Command, words: &[OsString]) -> Option<Result<Self, clap::Error>> {
        let tool_named = |name: &str| TOOLS.iter().map(|it| it.0).find(|it| *it == name);
        let link = Path::new(words.first()?).file_name()?.to_str();
        let (tool, flags, arguments) =
            match link.and_then(|it| tool_named(it.strip_prefix("trueup-")?)) {
                Some(tool) => (tool, &words[..1], &words[1..]),
                None => {
                    let at = spelling::first_operand(own, words)?;
                    (
                        tool_named(words[at].to_str()?)?,
                        &words[..at],
                        &words[at + 1..],
                    )
                }
            };
        let flags = spelling::double_dashes(&WrappingFlags::command(), flags.to_vec());
        Some(WrappingFlags::try_parse_from(flags).map(|flags| Self {
            flags,
            tool,
            arguments: arguments.to_vec(),
        }))
    }

    /// Adds the tools to a command's help.
    pub(super) fn listed_in(command: Command) -> Command {
        // The options for every command do not hold here, and one of the same name keeps them out.
        let global = command.get_arguments().filter(|it| it.is_global_set());
        let shadows = global.filter(|it| it.get_id() != "audit_log");
        let shadows = Vec::from_iter(shadows.map(|it| it.clone().global(false).hide(true)));
        let tool = |(name, about)| {
            WrappingFlags::command()
                .name(name)
                .about(about)
                .args(&shadows)
        };
        command.subcommands(TOOLS.map(tool))
    }
}
