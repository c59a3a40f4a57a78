//! The walk of a plan: each declared object's situation, and then its proposal.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use trueup_config::{Block, Evaluator, Expansion, Lookback};
use trueup_core::decide::{Creator, Decision, Demand, Facts, Fate, Lifecycle, Situation};
use trueup_core::embedded::{self, Role};
use trueup_core::omitted::ChildInheritance;
use trueup_core::plan::{Action, ObjectPlan};
use trueup_core::review::Proposals;
use trueup_core::{
    BlockAddr, Diagnostic, Diagnostics, Mode, ObjectAddr, Owned, Owner, Proposal, ResourceType,
    Target, Value, exposed,
};

use super::so_far::{Fates, PlannedSoFar};
use super::triggers::{self, Written};
use crate::folder::claims::{self, Claimed};
use crate::folder::data::{self, Query};
use crate::folder::desires::Declared;
use crate::folder::pass::Pass;
use crate::folder::providers::{Schema, Served, Support, kind_of};
use crate::folder::unheeded;
use crate::folder::walk::{Visitor, upstream};

pub(super) struct Planning<'p, 'c> {
    pub pass: &'p Pass<'c>,
    pub so_far: RefCell<PlannedSoFar>,
    applied: &'p BTreeSet<BlockAddr>,
    /// Blocks under something that is replaced create-first, and so is still there when their
    /// successors are needed.
    carry_create_first: BTreeSet<&'p BlockAddr>,
    behind_deferred: RefCell<Lookback>,
    proposals: RefCell<Proposals>,
    reads: RefCell<Vec<ObjectPlan>>,
    written: RefCell<Vec<Written>>,
}

impl<'c> Visitor<'c> for Planning<'_, 'c> {
    fn evaluator(&self) -> &Evaluator<'c> {
        &self.pass.evaluator
    }

    fn enters(&self, block: &Block) -> bool {
        self.pass.scope.has_block(&block.address)
    }

    fn foreign(&self, block: &Block, problem: Diagnostic) -> Result<(), Diagnostics> {
        self.pass.foreign(block, problem)
    }

    async fn served(
        &self,
        block: &Block,
        served: &Served,
        mut expansion: Expansion,
    ) -> Result<(), Diagnostics> {
        let pass = self.pass;
        expansion.deferred = expansion.deferred.or_else(|| self.awaited_by(block));
        let Some((provider, instances)) = pass.instances(block, served, expansion)? else {
            return Ok(());
        };
        if let Schema::Data(_) = served.schema {
            let waits = |query: &Query<'_>| self.waits(query, &served.type_name);
            data::read_all(pass, block, (served, &provider), &instances, waits).await;
            return Ok(());
        }
        let kind = kind_of(&provider, &block.provider.to_string(), &served.type_name)?;
        let common = self.situation_of_block(block, &kind);
        let examine = async |claimed| self.instance(block, &common, claimed).await;
        claims::examine_instances(pass, block, &kind, &instances, examine).await
    }

    fn built_in(&self, block: &Block, deferred: Option<String>) {
        (self.so_far.borrow_mut()).pass_through(self.pass.folder.config, block);
        let deferred = deferred.or_else(|| self.awaited_by(block));
        let deferred = deferred.map(|reason| (block.address.clone(), reason));
        self.pass.findings.borrow_mut().deferred.extend(deferred);
    }

    fn failed(&self, _: &Block, problems: Diagnostics) {
        self.pass.report(problems);
    }
}

impl<'p, 'c> Planning<'p, 'c> {
    pub(super) async fn new(
        pass: &'p Pass<'c>,
        applied: &'p BTreeSet<BlockAddr>,
        written: Vec<Written>,
    ) -> Self {
        let (folder, mut create_first) = (pass.folder, Vec::new());
        for block in folder
            .config
            .blocks()
            .iter()
            .filter(|it| it.create_before_destroy)
        {
            // An object with a parent follows that instead.
            if let Ok(Support::Served(Served {
                schema: Schema::Resource(schema),
                ..
            })) = folder.providers.support(block).await
                && schema.parent.is_none()
            {
                create_first.push(block);
            }
        }
        let carry_create_first = upstream(folder.config, create_first);
        let mut so_far = PlannedSoFar::default();
        so_far.fates = Fates::of(&pass.ledger.state());
        Self {
            pass,
            so_far: RefCell::new(so_far),
            applied,
            carry_create_first,
            behind_deferred: RefCell::default(),
            proposals: RefCell::default(),
            reads: RefCell::default(),
            written: RefCell::new(written),
        }
    }

    /// The proposals, the data sources that are read during apply, and all that the run writes.
    pub(super) fn into_results(self) -> (Proposals, Vec<ObjectPlan>, Vec<Written>) {
        (
            self.proposals.into_inner(),
            self.reads.into_inner(),
            self.written.into_inner(),
        )
    }

    pub(super) fn add(&self, proposal: Proposal) {
        self.so_far.borrow_mut().note(&proposal);
        self.written.borrow_mut().extend(Written::of(&proposal));
        self.proposals
            .borrow_mut()
            .insert(proposal.facts.address.clone(), proposal);
    }

    /// Why a block has to wait for a later round, if one that it depends on does.
    fn awaited_by(&self, block: &Block) -> Option<String> {
        let is_deferred = |it: &BlockAddr| self.pass.findings.borrow().deferred.contains_key(it);
        let config = self.pass.folder.config;
        let awaited = (self.behind_deferred.borrow_mut()).find(config, block, is_deferred)?;
        Some(format!("it depends on {awaited}"))
    }

    /// A data source is read during apply if what it looks at is about to change.
    fn waits(&self, query: &Query<'_>, type_name: &str) -> bool {
        let (block, awaits_changes) = (
            query.block,
            self.so_far
                .borrow_mut()
                .awaits_changes(self.pass.folder.config, query.block),
        );
        let waits = awaits_changes || !query.arguments.is_known();
        if waits && (awaits_changes || self.pass.folder.options.terraform.is_none()) {
            let (address, provider) = (query.instance.clone().into(), block.provider.to_string());
            self.reads.borrow_mut().push(ObjectPlan::new(
                &address,
                type_name,
                &provider,
                Action::Read,
            ));
            self.so_far
                .borrow_mut()
                .changing
                .insert(block.address.clone());
        }
        waits
    }

    fn situation_of_block(&self, block: &Block, kind: &ResourceType) -> Situation {
        let options = &self.pass.folder.options;
        let beside_terraform = options.terraform.is_some();
        Situation {
            lifecycle: Lifecycle {
                prevent_destroy: block.prevent_destroy,
                create_before_destroy: block.create_before_destroy
                    || (!kind.schema.unique && self.carry_create_first.contains(&block.address)),
                forget: false,
            },
            upstream: self.so_far.borrow_mut().upstream(
                self.pass.folder.config,
                block,
                kind,
                beside_terraform && self.pass.has_errors(),
            ),
            delete_first: options.delete_first,
            no_drain: options.no_drain,
            beside_terraform,
            location: Some(block.location.clone()),
            ..Situation::default()
        }
    }

    /// Returns the instance as expressions see it.
    async fn instance(
        &self,
        block: &Block,
        common: &Situation,
        mut claimed: Claimed,
    ) -> Result<Value, Diagnostics> {
        self.leave_import_to_terraform(block, &mut claimed);
        let (declared, is_new) = (&claimed.declared, claimed.claim().is_none());
        let desired = &declared.desired;
        let unsupported = declared
            .unsupported()
            .filter(|(path, _)| is_new || !desired.ignored.covers(path));
        for (_, problem) in unsupported {
            match self.pass.folder.config.is_trial() {
                true => self.pass.report_unheeded(unheeded::untried(problem)),
                false => self.pass.report(problem.clone()),
            }
        }
        let creator = match is_new && !self.is_ours_to_create(block) {
            true => Creator::Terraform,
            false => Creator::Trueup,
        };
        let mut proposal = self.propose(common, &claimed, creator).await?;
        if let Decision::Keep(existing) | Decision::Update(existing) = &proposal.decision {
            for warning in unheeded::ignored_edits(declared, &existing.claim, &existing.live) {
                self.pass.report_unheeded(warning);
            }
        }
        let has_children = !desired.kind.schema.embedded.is_empty();
        let mut exposed = match block.referenced || has_children {
            true => proposal.exposed(desired),
            false => Value::Unknown,
        };
        if matches!(proposal.decision, Decision::LeaveToTerraform) {
            self.pass
                .findings
                .borrow_mut()
                .untouched
                .insert(desired.address.instance.clone());
        } else if has_children {
            self.so_far.borrow_mut().note(&proposal);
            Box::pin(self.children(common, declared, &mut proposal, &mut exposed)).await?;
        }
        self.add(proposal);
        Ok(exposed)
    }

    async fn children(
        &self,
        common: &Situation,
        declared: &Declared,
        parent: &mut Proposal,
        exposed: &mut Value,
    ) -> Result<(), Diagnostics> {
        let is_new = matches!(parent.action(), Action::Create | Action::Replace(_));
        let claim = parent.facts.claim().filter(|_| !is_new);
        let children = claims::children(self.pass, declared, claim.as_ref(), exposed).await?;
        let (passing, lasting): (Vec<_>, Vec<_>) = children
            .iter()
            .flatten()
            .partition(|it| it.declared.desired.role() == Role::CreationOnly);
        let creator = match (
            is_new,
            parent.facts.owned.current.is_none() && common.beside_terraform,
        ) {
            (true, _) => Creator::Parent,
            (false, true) => Creator::Terraform,
            (false, false) => Creator::Trueup,
        };
        let (mut problems, mut inheritances) = (Diagnostics::default(), Vec::new());
        let mut singles = Vec::new();
        for proposal in join_all(
            lasting
                .iter()
                .map(|child| self.propose(common, child, creator)),
        )
        .await
        {
            match proposal {
                Ok(proposal) => {
                    parent.children_change |= !is_new && proposal.action() != Action::NoOp;
                    if let Some(child) = proposal.facts.desired.as_ref().filter(|_| is_new) {
                        let left = proposal.decision.left_by_predecessor();
                        inheritances.extend(ChildInheritance::of(child, left));
                    }
                    let single = proposal.facts.desired.iter();
                    let single = single.filter(|it| it.address.is_single_child());
                    singles.extend(single.map(|it| (it.clone(), proposal.exposed(it))));
                    self.add(proposal);
                }
                Err(more) => problems.append(more),
            }
        }
        if !inheritances.is_empty() {
            self.pass_on(parent, inheritances).await?;
        }
        for child in passing.iter().filter(|_| is_new) {
            let address = &child.declared.desired.address;
            parent
                .remarks
                .notes
                .push(format!("{address} is created with it, and then deleted"));
        }
        let schema = &declared.desired.kind.schema;
        if parent.children_change {
            let upcoming = exposed::upcoming(&schema.fields, &declared.desired.written);
            embedded::child_blocks(schema)
                .for_each(|it| exposed.put(&it.name, upcoming.at(&it.name).cloned()));
        }
        for (child, seen) in &singles {
            embedded::expose_single(schema, exposed, child, seen);
        }
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }

    /// The parent's own call makes its children, so it is planned again with what they inherit.
    async fn pass_on(
        &self,
        parent: &mut Proposal,
        children_inherit: Vec<ChildInheritance>,
    ) -> Result<(), Diagnostics> {
        parent.children_inherit = children_inherit;
        let mut facts = parent.facts.clone();
        facts.desired = facts.desired.map(|it| parent.with_childrens_settings(it));
        *parent = Proposal {
            children_inherit: std::mem::take(&mut parent.children_inherit),
            ..trueup_engine::propose(self.pass.world(), facts).await?
        };
        Ok(())
    }

    async fn propose(
        &self,
        common: &Situation,
        claimed: &Claimed,
        creator: Creator,
    ) -> Result<Proposal, Diagnostics> {
        let Claimed {
            declared,
            owned,
            offered,
        } = claimed;
        let situation = Situation {
            claim: offered.clone(),
            parents: self.parents(
                &declared.desired.kind,
                owned,
                offered.as_ref().map(|it| &it.id),
            ),
            demand: (self.demand(declared, claimed.claim().map(|it| it.owner)))
                .or_else(|| self.changed_trigger(claimed)),
            inheritance: self.pass.ledger.inheritance(&declared.desired.address),
            token: self.pass.token(&declared.desired.address),
            creator,
            timeouts: declared.declaration.timeouts,
            ..common.clone()
        };
        let facts = Facts::declared(declared.desired.clone(), owned.clone(), situation);
        trueup_engine::propose(self.pass.world(), facts).await
    }

    /// What becomes of the objects that an address's own live in, by their records and their readings.
    pub(super) fn parents(
        &self,
        kind: &ResourceType,
        owned: &Owned,
        offered: Option<&String>,
    ) -> BTreeMap<String, Fate> {
        let read = owned
            .ids()
            .chain(offered)
            .filter_map(|id| self.pass.cloud.known(kind, id)?.parent);
        let recorded = owned
            .serving()
            .into_iter()
            .filter_map(|record| record.parent.clone());
        self.so_far
            .borrow()
            .fates
            .of_parents(kind, recorded.chain(read))
    }

    fn demand(
        &self,
        Declared {
            desired,
            declaration,
        }: &Declared,
        owner: Option<Owner>,
    ) -> Option<Demand> {
        let address = &desired.address;
        if !self.applied.is_empty() && self.applied.contains(&address.instance.block()) {
            return None;
        }
        if self
            .pass
            .folder
            .options
            .replace
            .iter()
            .any(|target| target.names(address))
        {
            return Some(Demand::Flag);
        }
        let trigger = triggers::fired(declaration, &self.written.borrow()).cloned();
        let trigger = trigger.or_else(|| triggers::flagged(desired, &self.pass.folder.options));
        // Only `-replace` lets trueup replace an object of Terraform's. The forecast shows the rest.
        trigger
            .filter(|_| desired.inline.is_none() && owner != Some(Owner::Terraform))
            .map(Demand::Trigger)
    }

    /// The record decides, so this holds in every round, and until the new object is on record.
    fn changed_trigger(&self, claimed: &Claimed) -> Option<Demand> {
        let desired = &claimed.declared.desired;
        desired.triggers.first()?;
        let (claim, options) = (claimed.claim()?, &self.pass.folder.options);
        let record = claim.prior()?;
        // With part of the folder out of sight, a value may be unknown although nothing changes.
        let sees_all = options.targets.is_empty() && options.terraform.is_none();
        let so_far = self.so_far.borrow();
        let changed = desired.triggers.iter().find(|trigger| {
            let will_change = || sees_all || so_far.changing.contains(&trigger.source.block());
            trigger.has_changed(record).unwrap_or_else(will_change)
        })?;
        Some(Demand::Trigger(Target::Resource(changed.source.clone())))
    }

    /// Terraform reads the same `import` block, so acting on it would give the object two owners.
    fn leave_import_to_terraform(&self, block: &Block, claimed: &mut Claimed) {
        let instance = &claimed.declared.desired.address.instance;
        let mut asked = self.pass.folder.options.imports.iter();
        if let Some(claim) = claimed.offered.as_mut().filter(|it| it.import.is_some())
            && !asked.any(|(address, _)| address == instance)
            && !self.is_ours_to_create(block)
        {
            claim.owner = Owner::Terraform;
        }
    }

    /// Beside Terraform, only what builds on our own objects is ours to create. Terraform could not:
    /// it has let go of them.
    fn is_ours_to_create(&self, block: &Block) -> bool {
        let is_related = |other: &BlockAddr| {
            other.mode == Mode::Managed
                && (*other == block.address || block.dependencies.contains(other))
        };
        let is_ours = |address: &ObjectAddr| is_related(&address.instance.block());
        self.pass.folder.options.terraform.is_none()
            || self.pass.ledger.state().objects.keys().any(is_ours)
            || self.so_far.borrow().creating.keys().any(is_related)
    }
}
