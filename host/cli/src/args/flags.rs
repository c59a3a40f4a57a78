//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, Args, ValueEnum};
use serde::{Deserialize, Serialize};
use trueup_config::VariableSource;
use trueup_core::MaxDisruption;
use trueup_core::Target;
use trueup_runtime::folder;
use trueup_runtime::recording::Traffic;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Switch {
    #[value(alias = "1")]
    True,
    #[value(alias = "0")]
    False,
}

/// CI systems set a variable that has no value to the empty string. `TRUEUP_POLICY` does without
/// this, so that a policy which went missing is an error.
pub(super) fn unless_empty(variable: &'static str) -> Option<&'static str> {
    std::env::var_os(variable)
        .is_none_or(|value| !value.is_empty())
        .then_some(variable)
}

#[derive(Args, Clone, Default)]
#[command(
    next_help_heading = "Options for every command",
    next_display_order = 100
)]
pub(crate) struct Global {
    /// Switch to this folder first. Other paths are then relative to it
    #[arg(long, global = true, value_name = "FOLDER")]
    pub chdir: Option<PathBuf>,
    /// Use the built-in simulator, with its own cloud and state under .trueup/sim/
    #[arg(long, global = true)]
    pub sim: bool,
    /// For a checkout that is not trusted: this file alone decides what the run may do
    #[arg(long, global = true, value_name = "FILE", env = "TRUEUP_POLICY")]
    pub policy: Option<PathBuf>,
    /// Append a line of JSON for each request, without secrets
    #[arg(long, global = true, value_name = "FILE")]
    pub audit_log: Option<PathBuf>,
    /// Write the requests and replies to this file, without secrets, for a bug report
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Run offline, with the replies and the state from a file that --record wrote
    #[arg(long, global = true, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// With false, never ask: a question counts as answered no
    #[arg(long, global = true, env = unless_empty("TF_INPUT"), value_name = "BOOL", hide_possible_values = true,
        num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    input: Option<Switch>,
    /// No colour
    #[arg(long, global = true)]
    pub no_color: bool,
    #[arg(skip)]
    pub variables: Vec<VariableSource>,
    #[arg(skip)]
    pub traffic: Traffic,
}

impl Global {
    pub(crate) fn with_audit_log(audit_log: Option<PathBuf>) -> Self {
        Self {
            audit_log,
            ..Self::default()
        }
    }

    pub(crate) fn may_ask(&self) -> bool {
        self.input != Some(Switch::False)
    }
}

/// A later one wins, whichever of the two flags it is.
pub(super) fn variables_in_order(matches: &ArgMatches) -> Vec<VariableSource> {
    let given = |id| {
        let values = matches.try_get_many::<String>(id).ok().flatten()?;
        Some(matches.indices_of(id)?.zip(values))
    };
    let assignments = given("var").into_iter().flatten();
    let files = given("var_file").into_iter().flatten();
    let mut all: Vec<_> = assignments
        .map(|(at, text)| (at, VariableSource::Assignment(text.clone())))
        .chain(files.map(|(at, path)| (at, VariableSource::File(path.into()))))
        .collect();
    all.sort_by_key(|(at, _)| *at);
    all.into_iter().map(|(_, variable)| variable).collect()
}

#[derive(Args, Default)]
pub(crate) struct Inputs {
    /// Set a variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set variables from a file
    #[arg(long, value_name = "FILE")]
    var_file: Vec<String>,
    /// Terraform's state, or - for standard input. It supplies ids and the values of resources
    /// that have no adapter, and is only ever read
    #[arg(long, value_name = "FILE")]
    pub tfstate: Option<PathBuf>,
}

#[derive(Args, Default)]
pub(crate) struct Locking {
    /// How long to wait for another run's lock
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = humantime::parse_duration)]
    pub lock_timeout: Duration,
    /// Terraform's flag. trueup always locks to write, and never to read
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    lock: Option<Switch>,
}

/// What shapes a plan. A saved plan keeps these.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Planning {
    /// Only this resource or module, and what it depends on
    #[arg(long, value_name = "ADDRESS")]
    #[serde(with = "as_text")]
    target: Vec<Target>,
    /// Exempt a field as ignore_changes does: its path, alone or after an address
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Refuse a plan that disrupts more than this
    #[arg(long, value_name = "LEVEL")]
    max_disruption: Option<DisruptionLevel>,
    /// Replace this resource even if nothing forces it
    #[arg(long, value_name = "ADDRESS", help_heading = REPLACING)]
    #[serde(with = "as_text")]
    replace: Vec<folder::ReplaceTarget>,
    /// How to replace a pool [default: successor]
    #[arg(long, value_name = "STRATEGY", help_heading = REPLACING)]
    replace_strategy: Option<ReplaceStrategy>,
    /// Delete the old pool without evicting its pods, for a cluster whose API is out of reach
    #[arg(long, help_heading = REPLACING)]
    no_drain: bool,
    /// Keep a drained pool this long before deleting it
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, help_heading = REPLACING)]
    hold: Option<Duration>,
    #[arg(skip)]
    pub destroy: bool,
}

const REPLACING: &str = "Replacing pools";

impl Planning {
    /// What it means that nothing is left to do.
    pub(crate) fn assurance(&self, settings_left: usize, settings_unheeded: usize) -> String {
        let [left, unheeded] =
            [settings_left, settings_unheeded].map(|it| crate::terminal::count(it, "setting"));
        let left = format!("Left {left} in the cloud that the files omit");
        let unheeded = format!("Went without {unheeded} that the files declare");
        match (settings_left, settings_unheeded) {
            (0, 0) => self.plain_assurance().to_owned(),
            (_, 0) => format!("{left}; see the warnings."),
            (0, _) => format!("{unheeded}; see the warnings."),
            _ => format!("{left}. {unheeded}; see the warnings."),
        }
    }

    fn plain_assurance(&self) -> &'static str {
        match (self.destroy, self.target.is_empty(), self.ignore.is_empty()) {
            (true, true, _) => "Nothing of trueup's is left in the cloud.",
            (true, false, _) => "Nothing that was targeted is left in the cloud.",
            (false, false, _) => "What was targeted matches the files; the rest was not looked at.",
            (false, true, false) => "The cloud matches the files, apart from the ignored fields.",
            (false, true, true) => "The cloud matches the files.",
        }
    }

    pub(crate) fn options(&self, pace: &Pace) -> folder::Options {
        folder::Options {
            destroy: self.destroy,
            targets: self.target.clone(),
            replace: self.replace.clone(),
            delete_first: self.replace_strategy == Some(ReplaceStrategy::DeleteFirst),
            no_drain: self.no_drain,
            hold: self.hold.unwrap_or_default(),
            kubeconfig: pace.kubeconfig.clone(),
            max_disruption: self.max_disruption.map(Into::into).unwrap_or_default(),
            parallelism: pace.parallelism.map(usize::from),
            settle: pace.settle,
            ignore: self.ignore.clone(),
            ..folder::Options::default()
        }
    }
}

/// How a run goes about its work. These do not change what it does.
#[derive(Args, Default)]
pub(crate) struct Pace {
    /// How many objects to write at once [default: what the vendors allow]
    #[arg(long, value_name = "N")]
    parallelism: Option<std::num::NonZeroUsize>,
    /// How long reads may lag behind a write before a mismatch counts [default: the adapter's]
    #[arg(long, value_name = "DURATION", env = unless_empty("TRUEUP_SETTLE"), value_parser = humantime::parse_duration)]
    settle: Option<Duration>,
    /// Drain through this kubeconfig, instead of the one that the vendor gives
    #[arg(long, value_name = "FILE", help_heading = REPLACING)]
    kubeconfig: Option<PathBuf>,
    /// Terraform's flags. trueup always reads the cloud, and has one form of warning
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true",
        alias = "compact-warnings")]
    refresh: Vec<Switch>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DisruptionLevel {
    /// No node is rolled or removed
    None,
    /// Nodes may be rolled or removed, but no pool replaced or deleted
    Roll,
    /// Anything
    Replace,
}

impl From<DisruptionLevel> for MaxDisruption {
    fn from(level: DisruptionLevel) -> Self {
        match level {
            DisruptionLevel::None => Self::None,
            DisruptionLevel::Roll => Self::Roll,
            DisruptionLevel::Replace => Self::Replace,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReplaceStrategy {
    /// Create another pool, drain the old one into it, then delete the old one
    Successor,
    /// Delete the pool and then create it again, with an outage
    DeleteFirst,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(crate) enum PlanFormat {
    #[default]
    Text,
    Markdown,
    Json,
}

#[derive(Args)]
pub(crate) struct Format {
    /// How to print it
    #[arg(long, default_value = "text")]
    format: PlanFormat,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Format {
    pub(crate) fn chosen(&self) -> PlanFormat {
        if self.json {
            PlanFormat::Json
        } else {
            self.format
        }
    }
}

#[derive(Args, Clone, Copy, Default)]
pub(crate) struct Detail {
    /// Show each request's whole path and body, instead of what fits the terminal
    #[arg(long)]
    pub full_requests: bool,
}

#[derive(Args)]
pub(crate) struct PlanArgs {
    /// Save the plan, for `trueup apply FILE` and `trueup show FILE`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Exit 2 if there are changes
    #[arg(long)]
    pub detailed_exitcode: bool,
    /// Plan to delete everything in the state
    #[arg(long)]
    pub destroy: bool,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub detail: Detail,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub pace: Pace,
    #[command(flatten)]
    locking: Locking,
}

#[derive(Args, Default)]
pub(crate) struct ApplyArgs {
    /// Do not ask before writing
    #[arg(long)]
    pub auto_approve: bool,
    /// Change at most this many node pools at a time, and begin no more of them after a failure
    #[arg(long, value_name = "N")]
    pub pools_at_once: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    pub detail: Detail,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub pace: Pace,
    #[command(flatten)]
    pub locking: Locking,
}

#[derive(Args)]
pub(crate) struct VerifyArgs {
    /// The folders to check. Relative paths in other flags are taken from each [default: .]
    #[arg(value_name = "FOLDER")]
    pub folders: Vec<PathBuf>,
    /// Also fail on pools and clearable fields that only the cloud has, and on what could not be checked
    #[arg(long)]
    pub strict: bool,
    /// Exempt a field as ignore_changes does: its path, alone or after an address
    #[arg(long, value_name = "PATH")]
    pub ignore: Vec<String>,
    /// Only this resource or module
    #[arg(long, value_name = "ADDRESS")]
    pub target: Vec<Target>,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub inputs: Inputs,
}

mod as_text {
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use trueup_core::AddressError;

    pub(super) fn serialize<S: Serializer>(
        targets: &[impl ToString],
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(targets.iter().map(ToString::to_string))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err = AddressError>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        let texts = Vec::<String>::deserialize(from)?;
        let targets = texts
            .iter()
            .map(|text| text.parse().map_err(D::Error::custom));
        targets.collect()
    }
}
