//! A temporary folder of files with its state, and the engine's commands on it.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tempfile::TempDir;
use trueup_config::{Config, LoadOptions};
use trueup_core::plan::{Action, Plan};
use trueup_core::state::Entry;
use trueup_core::{
    Diagnostic, Diagnostics, InstanceAddr, ObjectAddr, Observed, ResourceType, fill_import_id,
};

use super::files::SUBJECT;
use super::loan::{KubernetesApi, Loan};
use crate::adapters::{Catalog, NodeGroup};
use crate::folder::{Folder, Options, ReplaceTarget};
use crate::store::{Session, StateAddress, Store};

pub(super) struct Workbench<'a> {
    catalog: &'a Catalog,
    settle: Option<Duration>,
    folder: TempDir,
    session: Session,
    loan: Option<Rc<Loan>>,
}

const KUBECONFIG: &str = "kubeconfig";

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
            loan: None,
        })
    }

    pub(super) fn borrow_api(&mut self, api: Box<dyn KubernetesApi>) -> Result<(), Diagnostics> {
        std::fs::write(self.folder.path().join(KUBECONFIG), api.kubeconfig()).map_err(problem)?;
        self.catalog.admit_lent(&api.url());
        self.loan = Some(Rc::new(Loan::of(api)));
        Ok(())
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

    /// Only a replacement needs Kubernetes.
    fn folder_of<'e>(&'e self, config: &'e Config, options: Options) -> Folder<'e> {
        let options = Options {
            no_drain: options.replace.is_empty(),
            settle: self.settle,
            kubeconfig: (self.loan.as_ref()).map(|_| self.folder.path().join(KUBECONFIG)),
            ..options
        };
        let folder = Folder::new(config, self.catalog, options);
        let Some(loan) = self.loan.clone() else {
            return folder;
        };
        let provide = move |kind: &ResourceType, live: &Observed, group: &NodeGroup| {
            loan.provide_nodes(kind, live, group)
        };
        folder.on_locate(Rc::new(provide))
    }

    pub(super) async fn plan(&self, config: &Config) -> Result<Plan, Diagnostics> {
        let folder = self.folder_of(config, Options::default());
        Ok(folder.plan(self.session.state()).await?.plan)
    }

    /// Returns the plan that it applied. Nothing but `replace` may be replaced, and no part of the
    /// object under test deleted while the files still declare that object.
    pub(super) async fn apply(
        &self,
        config: &Config,
        replace: Option<&ObjectAddr>,
    ) -> Result<Plan, Setback> {
        let options = Options {
            replace: Vec::from_iter(replace.cloned().map(ReplaceTarget::Child)),
            ..Options::default()
        };
        let folder = self.folder_of(config, options);
        let planned = folder
            .plan_for_apply(&self.session)
            .await
            .map_err(Setback::Refused)?;
        let plan = planned.plan.clone();
        for object in &plan.objects {
            let address = &object.address;
            let is_declared = || config.block(&address.instance.block()).is_some();
            let refusal = match object.action {
                Action::Replace(_) if replace != Some(address) => {
                    format!("it would replace {address} rather than update it")
                }
                Action::Delete if address.instance.name == SUBJECT && is_declared() => format!(
                    "it would delete {address} rather than update it, with no successor for its pods; \
                     a parent's only child belongs in a single block"
                ),
                _ => continue,
            };
            return Err(Setback::Refused(problem(refusal)));
        }
        let report = folder.apply(&self.session, planned).await;
        if let Some(loan) = &self.loan {
            self.session.with(|state| loan.follow(state));
        }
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

        let options = Options {
            imports: vec![(address, id)],
            ..Options::default()
        };
        let folder = self.folder_of(config, options);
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
