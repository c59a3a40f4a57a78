//! A temporary folder of files with its state, and the engine's commands on it.

use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use trueup_config::{Config, LoadOptions};
use trueup_core::plan::{Action, Plan};
use trueup_core::state::Entry;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, ObjectAddr, fill_import_id};

use crate::adapters::Catalog;
use crate::folder::{Folder, Options};
use crate::store::{Session, StateAddress, Store};

pub(super) struct Workbench<'a> {
    catalog: &'a Catalog,
    settle: Option<Duration>,
    folder: TempDir,
    session: Session,
}

pub(super) enum Setback {
    /// Nothing was written.
    Refused(Diagnostics),
    Failed(Diagnostics),
}

fn problem(error: impl ToString) -> Diagnostics {
    Diagnostic::error(error.to_string()).into()
}

impl<'a> Workbench<'a> {
    pub(super) async fn open(
        catalog: &'a Catalog,
        settle: Option<Duration>,
    ) -> Result<Self, Diagnostics> {
        let folder = TempDir::with_prefix("trueup-conformance-").map_err(problem)?;
        let store = Store::open(&StateAddress::Folder(folder.path().to_owned()), "default");
        let session = store
            .map_err(problem)?
            .lock("the conformance kit", Duration::ZERO)
            .await;
        Ok(Self {
            catalog,
            settle,
            folder,
            session: session.map_err(problem)?,
        })
    }

    pub(super) fn declare(&self, text: &str) -> Result<Config, Diagnostics> {
        let root = self.folder.path().to_owned();
        std::fs::write(root.join("main.tf.json"), text).map_err(problem)?;
        // Samples are the adapter's words, so `file()` in one must not reach the user's files.
        Config::load(&LoadOptions {
            root,
            untrusted: true,
            texts: self.catalog.traffic().texts(),
            ..LoadOptions::default()
        })
    }

    fn folder_of<'e>(
        &'e self,
        config: &'e Config,
        imports: Vec<(InstanceAddr, String)>,
    ) -> Folder<'e> {
        let options = Options {
            no_drain: true,
            settle: self.settle,
            imports,
            ..Options::default()
        };
        Folder::new(config, self.catalog, options)
    }

    pub(super) async fn plan(&self, config: &Config) -> Result<Plan, Diagnostics> {
        let folder = self.folder_of(config, Vec::new());
        Ok(folder.plan(self.session.state()).await?.plan)
    }

    /// Returns the plan that it applied. No case is about a replacement, so one is refused.
    pub(super) async fn apply(&self, config: &Config) -> Result<Plan, Setback> {
        let folder = self.folder_of(config, Vec::new());
        let planned = folder
            .plan_for_apply(&self.session)
            .await
            .map_err(Setback::Refused)?;
        let plan = planned.plan.clone();
        let mut objects = plan.objects.iter();
        if let Some(object) = objects.find(|object| matches!(object.action, Action::Replace(_))) {
            let refusal = format!("it would replace {} rather than update it", object.address);
            return Err(Setback::Refused(problem(refusal)));
        }
        let report = folder.apply(&self.session, planned).await;
        match report.diagnostics.has_errors() {
            true => Err(Setback::Failed(report.diagnostics)),
            false => Ok(plan),
        }
    }

    /// Forgets an object and its embedded children, and imports it again.
    pub(super) async fn reimport(
        &self,
        config: &Config,
        address: InstanceAddr,
        template: Option<&str>,
    ) -> Result<(), Diagnostics> {
        let mut records = self.session.state().objects;
        records.retain(|held, _| held.instance == address);
        let record = records.get(&ObjectAddr::from(address.clone()));
        let record = record.ok_or_else(|| problem("it is not in the state"))?;
        let id = fill_import_id(template, &record.value, &record.id);
        let forget = records.keys().map(|held| Entry::Object(held.clone(), None));
        self.session
            .commit(forget.collect())
            .await
            .map_err(problem)?;

        let folder = self.folder_of(config, vec![(address, id)]);
        let imported = folder.import(&self.session).await;
        if imported.is_err() {
            let restore = records
                .into_iter()
                .map(|(held, record)| Entry::Object(held, Some(record)));
            self.session
                .commit(restore.collect())
                .await
                .map_err(problem)?;
        }
        imported.map(drop)
    }

    /// The folder, which is kept, if its state still holds something.
    pub(super) async fn close(self) -> Result<Option<PathBuf>, Diagnostics> {
        let is_clean = self
            .session
            .with(|state| state.objects.is_empty() && state.intents.is_empty());
        self.session.close().await.map_err(problem)?;
        Ok((!is_clean).then(|| self.folder.keep()))
    }
}
