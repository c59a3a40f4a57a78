//! The file that `plan -out` writes: a plan, and enough about its inputs to tell when it is stale.
//! It is a stored format, whose members are only ever added.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use trueup_config::{Config, VariableSource};
use trueup_core::plan::Plan;
use trueup_core::state::State;
use trueup_core::{Diagnostic, Diagnostics};
use trueup_runtime::adapters::{Catalog, digest_of};

use crate::args::Planning;
use crate::project::Project;
use crate::render::{JsonContext, suggests_secret};

const FORMAT: u32 = 1;
/// A word this long that the plan does not show might be a secret, whatever the files call it.
const SHORTEST_SECRET: usize = 8;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedPlan {
    trueup_plan: u32,
    pub basis: Basis,
    pub planning: Planning,
    pub tfstate: Option<PathBuf>,
    /// The `-var` and `-var-file` flags, less any value that may be secret.
    flags: Vec<Flag>,
    /// Likewise for `TF_VAR_*`.
    environment: BTreeMap<String, String>,
    pub plan: Plan,
    #[serde(default)]
    pub json_context: JsonContext,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Flag {
    Var(String),
    VarFile(PathBuf),
}

/// All that a plan was made from, apart from the cloud.
#[derive(Serialize, Deserialize)]
pub(crate) struct Basis {
    pub workspace: String,
    pub simulated: bool,
    files: String,
    salt: String,
    /// Salted digests, by name.
    variables: BTreeMap<String, String>,
    lineage: String,
    serial: u64,
    adapters: BTreeMap<String, String>,
}

impl Basis {
    pub(crate) fn new(project: &Project, config: &Config, state: &State) -> Self {
        let salt = uuid::Uuid::new_v4().to_string();
        Self {
            workspace: project.workspace.clone(),
            simulated: project.global.sim,
            files: config.digest(),
            variables: variable_digests(config, &salt),
            salt,
            lineage: state.lineage.clone(),
            serial: state.serial,
            adapters: BTreeMap::new(),
        }
    }

    pub(crate) fn with_adapters(self, adapters: BTreeMap<String, String>) -> Self {
        Self { adapters, ..self }
    }

    pub(crate) fn check_project(&self, project: &Project) -> Result<()> {
        match (self.simulated, project.global.sim) {
            (true, false) => Err(stale("it was made with --sim")),
            (false, true) => Err(stale("it was made without --sim")),
            _ if self.workspace != project.workspace => Err(stale(format!(
                "it is for the workspace {:?}, and this is {:?}",
                self.workspace, project.workspace
            ))),
            _ => Ok(()),
        }
    }

    pub(crate) async fn check_inputs(&self, config: &Config, catalog: &Catalog) -> Result<()> {
        if self.files != config.digest() {
            return Err(stale("the files have changed"));
        }
        for name in self.adapters.keys() {
            catalog.for_type(name).await?;
        }
        if let Some(name) = first_difference(&self.adapters, &catalog.digests()) {
            return Err(stale(format!("the {name} adapter has changed")));
        }
        match first_difference(&self.variables, &variable_digests(config, &self.salt)) {
            None => Ok(()),
            Some(name) => {
                let message =
                    format!("the variable `{name}` has another value than in the saved plan");
                let help = "a value that may be secret is not saved, so give it again with -var or TF_VAR_*; for a new value, plan again";
                Err(Diagnostics::from(Diagnostic::error(message).help(help)).into())
            }
        }
    }

    pub(crate) fn check_state(&self, state: &State) -> Result<()> {
        if self.serial > 0 && self.lineage != state.lineage {
            return Err(stale("it was made from another state"));
        }
        if self.serial != state.serial {
            let (then, now) = (self.serial, state.serial);
            return Err(stale(format!(
                "the state has changed, from serial {then} to {now}"
            )));
        }
        Ok(())
    }
}

pub(crate) fn stale(reason: impl std::fmt::Display) -> anyhow::Error {
    let problem = Diagnostic::error(format!("the saved plan is stale: {reason}"));
    Diagnostics::from(problem.help("make a new plan")).into()
}

/// So that a slip such as `-out main.tf` loses nothing.
fn holds_something_else(path: &Path) -> bool {
    let is_ours = |text: &str| text.is_empty() || text.contains("\"trueup_plan\"");
    path.symlink_metadata().is_ok_and(|it| it.is_file())
        && !std::fs::read_to_string(path).is_ok_and(|text| is_ours(&text))
}

fn variable_digests(config: &Config, salt: &str) -> BTreeMap<String, String> {
    let digest = |(name, value): (&str, serde_json::Value)| {
        let salted = format!("{salt}\0{name}\0{value}");
        (name.to_owned(), digest_of(salted.as_bytes()))
    };
    config.variables().map(digest).collect()
}

fn first_difference<'a>(
    saved: &'a BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Option<&'a String> {
    saved.keys().find(|name| saved.get(*name) != now.get(*name))
}

impl SavedPlan {
    pub(crate) fn new(
        project: &Project,
        config: &Config,
        basis: Basis,
        planning: Planning,
        tfstate: Option<PathBuf>,
        plan: Plan,
        json_context: JsonContext,
    ) -> Result<Self> {
        let public = serde_json::to_string(&plan)?;
        let harmless = |name: &str, value: &str| {
            let mut words = value.split(|c: char| c.is_whitespace() || "\"[]{},=:".contains(c));
            basis.variables.contains_key(name)
                && !config.is_sensitive_variable(name)
                && !suggests_secret(&format!("{name} {value}"))
                && words.all(|word| word.len() < SHORTEST_SECRET || public.contains(word))
        };
        let flags = project
            .global
            .variables
            .iter()
            .filter_map(|flag| match flag {
                VariableSource::File(path) => Some(Flag::VarFile(path.clone())),
                VariableSource::Assignment(text) => {
                    let (name, value) = text.split_once('=')?;
                    harmless(name.trim(), value).then(|| Flag::Var(text.clone()))
                }
            });
        let mut environment = project.environment.clone();
        environment.retain(|name, value| {
            (name.strip_prefix("TF_VAR_")).is_some_and(|name| harmless(name, value))
        });
        Ok(Self {
            trueup_plan: FORMAT,
            flags: flags.collect(),
            environment,
            basis,
            planning,
            tfstate: tfstate.filter(|path| path != Path::new("-")),
            plan,
            json_context,
        })
    }

    /// Puts the saved variables under those of this run.
    pub(crate) fn restore_variables(&self, project: &mut Project) {
        let trusted = project.policy.is_none();
        let flags = self.flags.iter().filter_map(|flag| match flag {
            Flag::Var(text) => Some(VariableSource::Assignment(text.clone())),
            // The policy lets the command line name a file outside the checkout, but not a plan.
            Flag::VarFile(path) => {
                (trusted || path.is_relative()).then(|| VariableSource::File(path.clone()))
            }
        });
        project.global.variables.splice(..0, flags);
        for (name, value) in &self.environment {
            if name.starts_with("TF_VAR_") && !project.environment.contains_key(name) {
                project.environment.insert(name.clone(), value.clone());
            }
        }
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        if holds_something_else(path) {
            let name = path.display();
            bail!("{name} exists and is not a trueup plan; give -out another name, or delete it");
        }
        let write = || {
            let folder = path.parent().unwrap_or(path).join(".");
            // A temporary file is private, and replaces a link instead of following it.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.persist(path)?;
            std::io::Result::Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            trueup_plan: u32,
        }
        let name = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        match serde_json::from_slice::<Header>(&bytes).map(|header| header.trueup_plan) {
            Ok(..=FORMAT) => serde_json::from_slice(&bytes)
                .map_err(|error| anyhow!("the saved plan {name} is damaged: {error}")),
            Ok(format) => bail!(
                "{name} has format {format}, and this trueup reads formats up to {FORMAT}; use a newer trueup"
            ),
            Err(_) => bail!("{name} is not a whole plan saved by `trueup plan -out`"),
        }
    }
}
