//! A folder of `.tf` files with its state: which objects there are, and in what order.
//!
//! Validate, verify, plan and apply are visitors of one [`walk`] over the blocks. How one object is
//! decided is `trueup_core`'s business, and how it is changed is `trueup_engine`'s.
//!
//! The futures here are not `Send`. One thread steers, while guest code and requests run on the
//! runtime's workers.

mod accounts;
mod adopt;
mod apply;
mod brought;
mod built_in;
mod claims;
mod data;
mod desires;
mod exemptions;
mod ledger;
mod newcomers;
mod no_adapter;
mod options;
mod pass;
mod plan;
mod providers;
mod publish;
mod report;
mod residents;
mod scope;
mod secrets;
mod seeds;
mod strays;
mod survey;
mod terraform;
mod unheeded;
mod validate;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub use no_adapter::{advice, named};
pub use options::{Options, ReplaceTarget};
pub use plan::Planned;
pub use report::{Adoption, Coverage, Report, Stray, Validation, Verification};
pub use seeds::Seed;
pub use terraform::TerraformState;
use tokio_util::sync::CancellationToken;
use trueup_config::Config;
use trueup_core::state::State;
use trueup_core::{Diagnostic, Diagnostics, Guards, ObjectAddr, Value};
pub use trueup_engine::Event;
use trueup_engine::{Cloud, Journal, Locks, World};

use self::built_in::RemoteStates;
use self::exemptions::Exemptions;
use self::providers::Providers;
use crate::adapters::Catalog;
use crate::ports::{Clusters, SystemClock};
use crate::store::Session;

pub struct Folder<'a> {
    config: &'a Config,
    catalog: &'a Catalog,
    options: Options,
    providers: Providers<'a>,
    newcomers: newcomers::Newcomers,
    remote_states: RemoteStates,
    exemptions: Exemptions,
    clusters: Clusters,
    clock: SystemClock,
    locks: Locks,
    observer: Box<dyn Fn(Event) + 'a>,
    /// What the engine has warned of while it applied.
    warnings: Rc<RefCell<Diagnostics>>,
    warn: Box<dyn Fn(Diagnostic)>,
    /// Terraform's pools that this run replaced, which its state still has under their old ids.
    renewed_ids: RefCell<HashMap<ObjectAddr, String>>,
    /// Whether the objects that hold secrets have been read for a recording.
    has_read_holders: Cell<bool>,
}

impl<'a> Folder<'a> {
    pub fn new(config: &'a Config, catalog: &'a Catalog, options: Options) -> Self {
        let built_ins = built_in::blocks(config, options.terraform.as_ref());
        let providers = Providers::new(config, catalog, built_ins);
        let warnings = Rc::<RefCell<Diagnostics>>::default();
        let sink = warnings.clone();
        Self {
            config,
            catalog,
            exemptions: Exemptions::new(&options.ignore),
            clusters: Clusters {
                on_locate: None,
                connections: providers.connections.clone(),
                kubeconfig: options.kubeconfig.clone(),
            },
            providers,
            newcomers: Default::default(),
            remote_states: RemoteStates::default(),
            renewed_ids: RefCell::new(options.renewed_ids.clone()),
            options,
            clock: SystemClock::new(catalog.traffic()),
            locks: Locks::default(),
            observer: Box::new(|_| {}),
            warnings,
            warn: Box::new(move |warning| sink.borrow_mut().push(warning)),
            has_read_holders: Cell::default(),
        }
    }

    pub fn observed_by(self, observer: &'a dyn Fn(Event)) -> Self {
        let catalog = self.catalog;
        let observer = Box::new(move |mut event| {
            if let Event::Step { step, .. } = &mut event {
                *step = catalog.redact(step);
            }
            observer(event);
        });
        Self { observer, ..self }
    }

    pub(crate) fn on_locate(mut self, listener: Rc<crate::ports::OnLocate>) -> Self {
        self.clusters.on_locate = Some(listener);
        self
    }

    pub fn cancelled_by(mut self, cancel: CancellationToken) -> Self {
        self.clock.cancel = cancel;
        self
    }

    /// Checks the files with no state, no credentials and no network. Resources that have no adapter
    /// are listed in the coverage. They are errors unless `lenient`.
    pub async fn validate(&self, lenient: bool) -> Validation {
        validate::validate(self, lenient).await
    }

    /// Compares the cloud with the files, and nothing else.
    pub async fn verify(&self, state: State) -> Result<Verification, Diagnostics> {
        no_adapter::check(self).await?;
        survey::verify(self, state).await
    }

    /// For showing and saving. To apply, use [`plan_for_apply`](Self::plan_for_apply).
    pub async fn plan(&self, mut state: State) -> Result<Planned, Diagnostics> {
        no_adapter::check(self).await?;
        self.keep_only_places(&mut state).await;
        plan::plan(self, state, None, plan::Round::first(self)).await
    }

    /// The values that were last read are most of a fleet's state, and all that a plan takes from
    /// them is where a provider's default has put each object.
    async fn keep_only_places(&self, state: &mut State) {
        let mut adapters = HashMap::new();
        let mut last = Arc::new(Value::empty_object());
        for record in state.objects.values_mut() {
            let name = &record.type_name;
            if !adapters.contains_key(name) {
                // An adapter that does not load is reported where its objects are planned.
                let adapter = self.catalog.for_type(name).await.ok().flatten();
                adapters.insert(name.clone(), adapter);
            }
            let schema = adapters[name].as_ref().and_then(|it| it.resource(name));
            let fields = schema.iter().flat_map(|(_, it)| it.fields.iter());
            let mut place = Value::empty_object();
            for field in fields.filter(|it| it.setting.is_some()) {
                place.put(&field.name, record.value.at(&field.name).cloned());
            }
            // Neighbours are mostly in the same place.
            if *last != place {
                last = Arc::new(place);
            }
            Arc::make_mut(record).value = last.clone();
        }
    }

    /// First waits for, and records, whatever an earlier run left pending.
    pub async fn plan_for_apply(&self, session: &Session) -> Result<Planned, Diagnostics> {
        no_adapter::check(self).await?;
        plan::plan(
            self,
            session.state(),
            Some(session),
            plan::Round::first(self),
        )
        .await
    }

    /// Writes only what `planned` shows, reads each write back, and then plans again.
    pub async fn apply(&self, session: &Session, planned: Planned) -> Report {
        let mut report = apply::apply(self, session, planned).await;
        report.diagnostics.append(self.warnings.take());
        report.diagnostics = self.tidy(std::mem::take(&mut report.diagnostics));
        report
    }

    /// Takes over every supported resource that Terraform's state has, or none.
    pub async fn adopt(&self, session: &Session) -> Result<Adoption, Diagnostics> {
        adopt::adopt(self, session).await
    }

    /// Records the objects of `Options::imports`.
    pub async fn import(&self, session: &Session) -> Result<Adoption, Diagnostics> {
        adopt::import(self, session).await
    }

    /// The objects of Terraform's state, for a simulator to start with.
    pub async fn seeds(&self) -> Result<Vec<Seed>, Diagnostics> {
        seeds::seeds(self).await
    }

    /// The new ids of Terraform's pools that have been replaced.
    pub fn renewed_ids(&self) -> HashMap<ObjectAddr, String> {
        self.renewed_ids.borrow().clone()
    }

    pub fn into_options(self) -> Options {
        self.options
    }

    fn world<'w>(&'w self, cloud: &'w dyn Cloud, journal: &'w dyn Journal) -> World<'w> {
        World {
            cloud,
            journal,
            accounts: Some(&*self.providers.connections),
            nodes: &self.clusters,
            clock: &self.clock,
            locks: &self.locks,
            observer: &*self.observer,
            warn: &*self.warn,
            settle: self.options.settle,
            hold: self.options.hold,
            only_plans: self.catalog.policy().is_some_and(|it| !it.allows_writes()),
        }
    }

    fn guards(&self) -> Guards {
        Guards {
            max_disruption: self.options.max_disruption,
            refused: self
                .catalog
                .policy()
                .map(|it| it.refused().clone())
                .unwrap_or_default(),
        }
    }

    fn tidy(&self, diagnostics: Diagnostics) -> Diagnostics {
        let served = self.providers.served.borrow();
        let grouped = no_adapter::grouped(diagnostics, self.config, &served);
        report::tidy(grouped, self.catalog)
    }
}
