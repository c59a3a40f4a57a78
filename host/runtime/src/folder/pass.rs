//! One pass over the files, the state and the cloud that only reads: what plan and verify share.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use futures::future::join_all;
use trueup_config::{Block, Evaluator, Expansion, Phase};
use trueup_core::decide::{Facts, Situation};
use trueup_core::state::State;
use trueup_core::{
    BlockAddr, Diagnostic, Diagnostics, InstanceAddr, Mode, ObjectAddr, Owned, Target, Value,
};
use trueup_engine::{Journal, Waiting, World};

use super::ledger::Ledger;
use super::providers::{Served, Support, mistakes};
use super::publish::publish_foreign;
use super::scope::Scope;
use super::{Folder, ReplaceTarget, secrets};
use crate::adapters::Provider;
use crate::ports::Vendors;
use crate::store::Session;

pub(super) struct Pass<'p> {
    pub folder: &'p Folder<'p>,
    pub evaluator: Evaluator<'p>,
    pub cloud: Vendors,
    pub ledger: Ledger<'p>,
    pub scope: Scope<'p>,
    pub imports: HashMap<InstanceAddr, String>,
    /// Whether an object of Terraform's that the files rename is shown as its replacement. Only a
    /// plan that is not applied may do so, since the state could also be another workspace's.
    pub shows_renames: bool,
    pub findings: RefCell<Findings>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub diagnostics: Diagnostics,
    /// Blocks that cannot be looked at yet, each with the reason.
    pub deferred: BTreeMap<BlockAddr, String>,
    /// How many declared settings the run goes without.
    pub settings_unheeded: usize,
    /// Resources that have no adapter.
    pub foreign: Vec<BlockAddr>,
    /// What an earlier run left unfinished, a sentence each.
    pub pending: Vec<String>,
    /// The tokens of an earlier run's calls that may yet arrive.
    pub tokens: HashMap<ObjectAddr, trueup_core::Token>,
    /// The objects that the files declare.
    pub declared: HashSet<ObjectAddr>,
    /// Instances whose stored objects stay as they are, though the pass did not look at them.
    pub untouched: HashSet<InstanceAddr>,
    /// Children that were for creation only and are still there.
    pub to_be_removed: HashSet<ObjectAddr>,
    /// Terraform's objects that the files rename or place elsewhere, each with those fields.
    pub renamed: HashMap<InstanceAddr, Vec<String>>,
    /// The providers whose stored objects have been read ahead.
    pub read_ahead: HashMap<String, std::rc::Rc<tokio::sync::OnceCell<()>>>,
}

impl<'p> Pass<'p> {
    pub(super) async fn begin(
        folder: &'p Folder<'p>,
        state: State,
        session: Option<&'p Session>,
        phase: Phase,
        cloud: Vendors,
    ) -> Self {
        secrets::read_holders(folder, &state).await;
        folder.newcomers.note_state(&state);
        let mut diagnostics = folder.config.warnings().clone();
        let mut pass = Self {
            folder,
            evaluator: Evaluator::new(folder.config, phase),
            cloud,
            ledger: Ledger::open(folder.config, state, session, &mut diagnostics),
            scope: Scope::new(folder.config, &folder.options.targets),
            imports: HashMap::new(),
            shows_renames: false,
            findings: RefCell::new(Findings {
                diagnostics,
                ..Findings::default()
            }),
        };
        let mut foreign = HashSet::new();
        for block in folder
            .config
            .blocks()
            .iter()
            .filter(|it| pass.scope.has_block(&it.address))
        {
            let type_name = block.address.type_name.as_str();
            match folder.providers.support(block).await {
                Ok(Support::Foreign(_) | Support::BuiltIn(_)) => drop(foreign.insert(type_name)),
                Ok(Support::Served(served)) if folder.options.terraform.is_some() => {
                    let name = &served.adapter.manifest().name;
                    let warning = folder.catalog.unlisted_alias(name, type_name);
                    pass.report(Diagnostics(Vec::from_iter(warning)));
                }
                _ => {}
            }
        }
        match pass
            .evaluator
            .imports_of(|type_name| !foreign.contains(type_name))
        {
            Ok(imports) => pass.imports = imports.into_iter().map(|it| (it.to, it.id)).collect(),
            Err(problems) => pass.report(problems),
        }
        pass.imports.extend(folder.options.imports.iter().cloned());
        pass
    }

    pub(super) fn world(&self) -> World<'_> {
        self.folder.world(&self.cloud, &self.ledger)
    }

    pub(super) fn report(&self, problems: impl Into<Diagnostics>) {
        self.findings.borrow_mut().diagnostics.append(problems);
    }

    /// Warns of a declared setting that the run goes without.
    pub(super) fn report_unheeded(&self, warning: Diagnostic) {
        self.findings.borrow_mut().settings_unheeded += 1;
        self.report(warning);
    }

    pub(super) fn has_errors(&self) -> bool {
        self.findings.borrow().diagnostics.has_errors()
    }

    /// Its warnings, or else its errors.
    pub(super) fn conclude(&self) -> Result<Diagnostics, Diagnostics> {
        let diagnostics = self
            .folder
            .tidy(std::mem::take(&mut self.findings.borrow_mut().diagnostics));
        if diagnostics.has_errors() {
            Err(diagnostics)
        } else {
            Ok(diagnostics)
        }
    }

    pub(super) async fn unless_interrupted(
        &self,
        work: impl Future<Output = ()>,
    ) -> Result<(), Diagnostic> {
        let done = self.folder.clock.cancel.run_until_cancelled(work).await;
        done.ok_or_else(|| Diagnostic::error("interrupted before anything was written"))
    }

    pub(super) fn foreign(&self, block: &Block, problem: Diagnostic) -> Result<(), Diagnostics> {
        if block.address.mode == Mode::Managed && !self.evaluator.is_switched_off(block) {
            self.findings
                .borrow_mut()
                .foreign
                .push(block.address.clone());
            let warning = super::newcomers::warning(self.folder, block);
            self.report(Diagnostics(Vec::from_iter(warning)));
        }
        // Terraform's state has no values for it either, and nothing else would say why.
        if block.address.mode == Mode::Data
            && block.referenced
            && self.folder.options.terraform.is_some()
            && self.folder.providers.is_built_in(&block.address)
        {
            self.report(Diagnostic {
                severity: trueup_core::Severity::Warning,
                message: format!(
                    "the outputs of {} are unknown: {}",
                    block.address, problem.message
                ),
                ..problem.clone()
            });
        }
        Ok(publish_foreign(
            self.folder,
            &self.evaluator,
            block,
            problem,
        )?)
    }

    /// The provider and the instances in scope, or `None` if there is nothing to look at for now.
    pub(super) fn instances(
        &self,
        block: &Block,
        served: &Served,
        Expansion {
            instances,
            mut deferred,
        }: Expansion,
    ) -> Result<Option<(Provider, Vec<InstanceAddr>)>, Diagnostics> {
        let (evaluator, fields) = (&self.evaluator, served.fields());
        if instances.is_empty() && deferred.is_none() {
            return Ok(None);
        }
        let provider = self
            .folder
            .providers
            .provider(evaluator, &block.provider, &served.adapter);
        let provider = provider.map_err(|mut problems| {
            // One run should show the block's own mistakes too.
            (instances.iter())
                .for_each(|it| problems.append(mistakes(evaluator.declare(it, fields))));
            problems
        })?;
        if provider.is_none() {
            let name = &block.provider;
            deferred.get_or_insert_with(|| {
                format!("provider {name} depends on a value that is not known yet")
            });
        }
        if let Some(reason) = deferred {
            self.report(
                evaluator
                    .declare_unexpanded(block, fields)
                    .err()
                    .unwrap_or_default(),
            );
            self.findings
                .borrow_mut()
                .deferred
                .insert(block.address.clone(), reason);
            evaluator.publish_unknown(block);
            return Ok(None);
        }
        let (instances, others): (Vec<_>, Vec<_>) = instances
            .into_iter()
            .partition(|it| self.scope.has_instance(it));
        for instance in others {
            evaluator.publish(&instance, fields, &Value::Unknown, &[])?;
            self.findings.borrow_mut().untouched.insert(instance);
        }
        Ok(provider.map(|provider| (provider, instances)))
    }

    /// Settles the journalled calls of these addresses, so that their objects can be claimed.
    pub(super) async fn recover(
        &self,
        concerns: impl Fn(&ObjectAddr) -> bool,
    ) -> Result<(), Diagnostics> {
        let pending: Vec<_> = self
            .ledger
            .state()
            .intents
            .keys()
            .filter(|it| concerns(it))
            .cloned()
            .collect();
        if pending.is_empty() {
            return Ok(());
        }
        let outcomes = join_all(
            pending
                .iter()
                .map(|address| Box::pin(self.recover_one(address))),
        )
        .await;
        self.cloud.forget_objects();
        let problems = Diagnostics(
            outcomes
                .into_iter()
                .filter_map(Result::err)
                .flat_map(|it| it.0)
                .collect(),
        );
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }

    async fn recover_one(&self, address: &ObjectAddr) -> Result<(), Diagnostics> {
        let owned = self.ledger.owned(address);
        let Some(intent) = owned.intent.clone() else {
            return Ok(());
        };
        let stored = (intent.provider.as_str(), intent.type_name.as_str());
        let kind = self
            .folder
            .providers
            .stored_kind(&self.evaluator, stored)
            .await?;
        let facts = Facts::leaving(
            address.clone(),
            kind,
            owned,
            self.stored_situation(address).await,
        );
        let waiting = if self.ledger.session.is_some() {
            Waiting::UntilAtRest
        } else {
            Waiting::Not
        };
        let fresh = Vendors::fresh(&self.folder.providers.connections);
        let recovered =
            trueup_engine::recover(self.folder.world(&fresh, &self.ledger), &facts, waiting)
                .await?;
        self.ledger.put_durably(address, &recovered.owned).await?;
        let token = recovered.token.map(|token| (address.clone(), token));
        self.findings.borrow_mut().tokens.extend(token);
        if waiting == Waiting::Not {
            let request = &intent.request;
            (self.findings.borrow_mut().pending)
                .push(format!("{address}: an earlier run did not see {request} through; apply waits for it and carries on"));
        }
        if let Some(failure) = recovered.failure {
            self.report(Diagnostic::warning(format!(
                "{address}: the call that an earlier run left pending failed: {failure}"
            )));
        }
        Ok(())
    }

    pub(super) fn token(&self, address: &ObjectAddr) -> Option<trueup_core::Token> {
        self.findings.borrow().tokens.get(address).cloned()
    }

    /// What the files still say about an object that is known from the state.
    pub(super) async fn stored_situation(&self, address: &ObjectAddr) -> Situation {
        let mut situation = Situation {
            no_drain: self.folder.options.no_drain,
            token: self.token(address),
            ..Situation::default()
        };
        if let Some(block) = self.folder.config.block(&address.instance.block()) {
            situation.location = Some(block.location.clone());
            if let Ok(Support::Served(served)) = self.folder.providers.support(block).await
                && let Ok(declaration) = self.evaluator.declare(&address.instance, served.fields())
            {
                situation.timeouts = declaration.timeouts;
            }
        }
        situation
    }

    /// The addresses that own something and that the files do not declare, in or out of scope.
    pub(super) fn undeclared(&self) -> Vec<ObjectAddr> {
        let state = self.ledger.state();
        Owned::addresses(&state)
            .into_iter()
            .filter(|it| !self.stays(it))
            .cloned()
            .collect()
    }

    /// A block that is written at such an address later is another object, and inherits nothing.
    pub(super) fn drop_undeclared_inheritances(&self) {
        let heirs: Vec<_> = self.ledger.state().inheritances.keys().cloned().collect();
        for address in heirs {
            if self.scope.is_targeted(&address.instance) && !self.stays(&address) {
                self.ledger.put_inheritance(&address, None);
            }
        }
    }

    fn stays(&self, address: &ObjectAddr) -> bool {
        let findings = self.findings.borrow();
        findings.declared.contains(address)
            || (findings.untouched.contains(&address.instance)
                && !findings.to_be_removed.contains(address))
            || findings.deferred.contains_key(&address.instance.block())
    }

    /// A mistyped address must not pass for "nothing to do". `found` are the objects that it looked at.
    pub(super) fn every_flag_has_its_object<'a>(
        &self,
        found: impl Iterator<Item = &'a ObjectAddr> + Clone,
    ) {
        let (options, config) = (&self.folder.options, self.folder.config);
        let findings = self.findings.borrow();
        let is_later =
            |target: &Target| findings.deferred.keys().any(|block| target.touches(block));
        let is_already_destroyed = |target: &Target, block| {
            let has_it = |it: Expansion| {
                it.deferred.is_some() || it.instances.iter().any(|it| target.contains(it))
            };
            options.destroy && self.evaluator.expand(block).is_ok_and(has_it)
        };
        let has_no_objects = |target: &Target| {
            config
                .blocks()
                .iter()
                .filter(|block| target.touches(&block.address))
                .any(|block| {
                    block.address.mode == Mode::Data
                        || self.folder.providers.is_built_in(&block.address)
                        || self.evaluator.is_switched_off(block)
                        || is_already_destroyed(target, block)
                })
        };
        let is_idle = |target: &Target| {
            !found.clone().any(|it| target.contains(&it.instance))
                && !is_later(target)
                && !has_no_objects(target)
        };
        let targets = options.targets.iter().filter(|target| is_idle(target));
        let replaced = options.replace.iter().filter(|target| match target {
            ReplaceTarget::Resources(target) => is_idle(target),
            ReplaceTarget::Child(child) => !found.clone().any(|it| it == child),
        });
        let flags = (targets.map(|it| format!("-target={it}")))
            .chain(replaced.map(|it| format!("-replace={it}")));
        let mut problems: Vec<_> = flags
            .map(|flag| {
                Diagnostic::error(format!("{flag} matches nothing that trueup manages here"))
                    .help("`trueup state list` shows the addresses")
            })
            .collect();
        let lacks_block = |instance: &&InstanceAddr| {
            self.scope.is_targeted(instance)
                && !findings.declared.contains(&(*instance).clone().into())
                && !is_later(&Target::Resource((*instance).clone()))
                && !findings.foreign.contains(&instance.block())
        };
        if !options.destroy {
            problems.extend(self.imports.keys().filter(lacks_block).map(|instance| {
                Diagnostic::error(format!(
                    "cannot import to {instance}: the files declare no such resource"
                ))
                .help("write its block first")
            }));
        }
        if !options.destroy && findings.deferred.is_empty() {
            problems.extend(self.folder.exemptions.idle());
        }
        drop(findings);
        self.report(Diagnostics(problems));
    }
}
