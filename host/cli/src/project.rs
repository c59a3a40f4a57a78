//! A folder of files, and all that the environment, `--sim` and the policy decide about it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use trueup_config::{Config, LoadOptions};
use trueup_core::state::State;
use trueup_core::{Diagnostic, Diagnostics, Severity};
use trueup_runtime::folder::{self, Folder, TerraformState};
use trueup_runtime::policy::Policy;
use trueup_runtime::store::{Session, StateAddress, Store, StoreError};
use trueup_sim::Simulator;

use crate::adapters::{self, Reach};
use crate::args::{Global, Inputs, Locking};
use crate::recording;
use crate::render::report;
use crate::terminal::{self, inert, remark};
use crate::workspace::Selection;

const SIM_FOLDER: &str = ".trueup/sim";
const SIM_SETTLE: Duration = Duration::from_secs(2);

pub(crate) struct Project {
    pub global: Global,
    /// Empty for the current folder, so that paths are shown as the user would type them.
    pub root: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub workspace: String,
    pub policy: Option<Policy>,
    simulator: OnceCell<Simulator>,
    /// Of Terraform's state. Each state is rehearsed in a simulated cloud of its own.
    tfstate_digest: OnceCell<String>,
}

/// `trueup.toml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    state: Option<String>,
}

/// The variables whose names and values are text.
pub(crate) fn process_environment() -> BTreeMap<String, String> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text).collect()
}

impl Project {
    pub(crate) fn open(global: &Global, root: &Path) -> Result<Self> {
        let mut project = Self::in_workspace(global, root, process_environment(), "")?;
        project.workspace = project.selection().current()?;
        Ok(project)
    }

    pub(crate) fn in_workspace(
        global: &Global,
        root: &Path,
        environment: BTreeMap<String, String>,
        workspace: &str,
    ) -> Result<Self> {
        let policy = global.policy.as_ref();
        let policy = policy.map(|path| Policy::load(path, &root.join(".")));
        Ok(Self {
            global: global.clone(),
            root: root.to_owned(),
            environment,
            workspace: workspace.to_owned(),
            policy: policy.transpose()?,
            simulator: OnceCell::new(),
            tfstate_digest: OnceCell::new(),
        })
    }

    pub(crate) fn selection(&self) -> Selection<'_> {
        Selection {
            root: &self.root,
            environment: &self.environment,
            trusted: self.policy.is_none(),
            simulated: self.global.sim,
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name)?;
        (!value.is_empty()).then_some(value)
    }

    pub(crate) fn load_options(&self) -> LoadOptions {
        let data_folder = self.variable("TF_DATA_DIR");
        let modules = data_folder.map(|folder| self.root.join(folder).join("modules"));
        // That folder may be read, so a link in the checkout must not get to choose it.
        let planted =
            |folder: &PathBuf| (self.policy.iter()).any(|p| p.checkout().controls(folder));
        let modules = modules.filter(|folder| !planted(folder));
        LoadOptions {
            root: self.root.join("."),
            workspace: self.workspace.clone(),
            variables: self.global.variables.clone(),
            environment: self.environment.clone(),
            untrusted: self.policy.is_some(),
            checkout: (self.policy.as_ref()).map(|policy| policy.checkout().path().to_owned()),
            modules: modules.and_then(|folder| folder.canonicalize().ok()),
            unset_variables_unknown: false,
            ignores_defaults: false,
            variables_on_demand: true,
            outputs_need_variables: true,
            texts: self.global.traffic.texts(),
            stand_ins: (self.global.sim).then_some(crate::trial::usual_attributes),
        }
    }

    pub(crate) async fn config(&self, inputs: &Inputs) -> Result<Config> {
        let options = LoadOptions {
            outputs_need_variables: inputs.tfstate.is_none() && !self.global.sim,
            ..self.load_options()
        };
        let mut config = self.load(&options, inputs.tfstate.is_some()).await?;
        if config.providers_depend_on_state() {
            config = config.keeping_recorded_providers(&self.read_state().await?)?;
        }
        report(config.warnings());
        if self.global.traffic.texts().is_some() {
            recording::note_sensitive_texts(self, &config).await?;
        }
        Ok(config)
    }

    /// A failure also has the attribute mistakes of the blocks that it leaves intact.
    /// With `lenient`, what trueup does not support is not one of them.
    pub(crate) async fn load(
        &self,
        options: &LoadOptions,
        lenient: bool,
    ) -> Result<Config, Diagnostics> {
        let mut problems = match Config::load(options) {
            Ok(config) => return Ok(config),
            Err(problems) => problems,
        };
        if let Some(rest) = Config::salvage(options)
            && let Ok(catalog) = adapters::catalog(self, Reach::Offline)
        {
            let folder = Folder::new(&rest, &catalog, folder::Options::default());
            let mut more = folder.validate(lenient).await.diagnostics;
            let said = |it: &Diagnostic| (it.place(), it.message.clone());
            let known: HashSet<_> = problems.0.iter().map(said).collect();
            (more.0).retain(|one| one.severity == Severity::Error && !known.contains(&said(one)));
            problems.append(more);
        }
        Err(problems)
    }

    /// Adds `--tfstate`, and what `--sim` implies.
    pub(crate) fn options(
        &self,
        mut options: folder::Options,
        inputs: &Inputs,
    ) -> Result<folder::Options> {
        if let Some(path) = &inputs.tfstate {
            let bytes = self.read_input(path)?;
            if self.global.sim {
                let digest = trueup_runtime::adapters::digest_of(&bytes);
                self.tfstate_digest
                    .get_or_init(|| digest[digest.len() - 12..].to_owned());
            }
            let text = std::str::from_utf8(&bytes)
                .map_err(|_| anyhow!("Terraform's state is not UTF-8 text; save it as UTF-8"))?;
            let state = TerraformState::parse(text.trim_start_matches('\u{feff}'));
            options.terraform = Some(state.map_err(trueup_core::Diagnostics::from)?);
        }
        options.settle = options.settle.or(self.global.sim.then_some(SIM_SETTLE));
        Ok(options)
    }

    /// A file that the user named, where `-` is standard input.
    pub(crate) fn read_input(&self, path: &Path) -> Result<Vec<u8>> {
        if path == Path::new("-") {
            return terminal::read_all().context("cannot read standard input");
        }
        let path = self.root.join(path);
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Started on first use, since only one process at a time can have its cloud.
    pub(crate) fn simulator(&self) -> Result<&Simulator> {
        if let Some(simulator) = self.simulator.get() {
            return Ok(simulator);
        }
        let simulator = Simulator::start(trueup_sim::Options {
            folder: Some(self.sim_folder()?),
            keep_log: false,
            lenient: true,
            ..trueup_sim::Options::default()
        })?;
        Ok(self.simulator.get_or_init(|| simulator))
    }

    pub(crate) fn sim_folder(&self) -> Result<PathBuf> {
        if self.policy.is_some() {
            bail!("--sim keeps its cloud inside the checkout, so it cannot be used with a policy");
        }
        let folder = self.root.join(SIM_FOLDER);
        Ok(match self.tfstate_digest.get() {
            Some(digest) => folder.join(format!("rehearsal-{digest}")),
            None => folder,
        })
    }

    /// `None` under a policy that names no place for it.
    fn state_address(&self) -> Result<Option<StateAddress>> {
        if self.global.sim {
            return Ok(Some(StateAddress::Folder(self.sim_folder()?)));
        }
        if let Some((policy, path)) = self.policy.as_ref().zip(self.global.policy.as_ref()) {
            let base = path.parent().unwrap_or(path);
            let address = policy
                .state_location()
                .map(|at| StateAddress::parse(at, base));
            return Ok(address.transpose()?);
        }
        let address = match self.variable("TRUEUP_STATE") {
            Some(address) => address.to_owned(),
            None => self.settings()?.state.unwrap_or_default(),
        };
        Ok(Some(StateAddress::parse(&address, &self.root)?))
    }

    fn settings(&self) -> Result<Settings> {
        let path = self.root.join("trueup.toml");
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Settings::default()),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        toml::from_str(&text).map_err(|error| {
            let file = std::sync::Arc::new(trueup_core::SourceFile::new(
                path.display().to_string(),
                text.clone(),
            ));
            let problem = Diagnostic::error(format!("invalid settings: {}", error.message()))
                .at(error
                    .span()
                    .map(|span| trueup_core::Location { file, span }))
                .help("the one setting is written state = \"s3://BUCKET/PREFIX\"");
            trueup_core::Diagnostics::from(problem).into()
        })
    }

    pub(crate) fn store(&self) -> Result<Store> {
        if let Some(player) = self.global.traffic.player() {
            return Ok(player.store(&self.root, &self.workspace)?);
        }
        let address = self.state_address()?.context(
            "the policy names no place for the state; write `state = \"s3://BUCKET/PREFIX\"`, or a folder, at its top",
        )?;
        Ok(Store::open_under(
            self.policy.as_ref(),
            &address,
            &self.workspace,
        )?)
    }

    pub(crate) async fn read_state(&self) -> Result<State> {
        let state = match self.global.replay.is_some() || self.state_address()?.is_some() {
            true => self.store()?.read().await?,
            false => State::default(),
        };
        self.note_starting_state(&state);
        self.check_not_left_behind(&state).await?;
        Ok(state)
    }

    fn note_starting_state(&self, state: &State) {
        if let Some(recorder) = self.global.traffic.recorder() {
            recorder.note_state(&self.root, &self.workspace, state);
        }
    }

    /// Planning against a new, empty place would create everything a second time.
    async fn check_not_left_behind(&self, state: &State) -> Result<()> {
        let is_elsewhere = self.global.sim || self.global.replay.is_some();
        if state.serial > 0 || is_elsewhere || self.policy.is_some() {
            return Ok(());
        }
        let beside = Store::open(&StateAddress::Folder(self.root.clone()), &self.workspace)?;
        let left = beside.read().await?;
        if left.objects.is_empty() && left.intents.is_empty() {
            return Ok(());
        }
        bail!(
            "{} is empty, and {beside} is not; move it there with `trueup state push {beside}`, or delete it to start afresh",
            self.store()?
        )
    }

    pub(crate) async fn lock(
        &self,
        locking: &Locking,
        cancel: &CancellationToken,
    ) -> Result<Session> {
        let session = self.lock_even_if_empty(locking, cancel).await?;
        if let Err(error) = self.check_not_left_behind(&session.state()).await {
            session.close().await?;
            return Err(error);
        }
        Ok(session)
    }

    pub(crate) fn check_may_write(&self) -> Result<()> {
        if self.policy.as_ref().is_some_and(|p| !p.allows_writes()) {
            bail!("the policy allows no writes; to allow them, write `writes = true` at its top");
        }
        Ok(())
    }

    pub(crate) async fn lock_even_if_empty(
        &self,
        locking: &Locking,
        cancel: &CancellationToken,
    ) -> Result<Session> {
        self.check_may_write()?;
        let (store, who) = (self.store()?, self.who());
        let session = match store.lock(&who, Duration::ZERO).await {
            Err(StoreError::Locked { holder, .. }) if !locking.lock_timeout.is_zero() => {
                remark(inert(&format!("Waiting for the lock, held by {holder}.")));
                let waiting = store.lock(&who, locking.lock_timeout);
                cancel
                    .run_until_cancelled(waiting)
                    .await
                    .context("interrupted")??
            }
            session => session?,
        };
        session.with(|state| self.note_starting_state(state));
        Ok(session)
    }

    fn who(&self) -> String {
        let user = self.variable("USER").or(self.variable("USERNAME"));
        let host = fs::read_to_string("/etc/hostname").unwrap_or_default();
        let host = self.variable("COMPUTERNAME").unwrap_or(host.trim());
        let (user, process) = (user.unwrap_or("someone"), std::process::id());
        format!("{user}@{host} (process {process})")
    }
}
