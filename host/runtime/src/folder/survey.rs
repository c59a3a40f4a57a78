//! Reading every declared object and comparing it. Nothing is decided or translated, and expressions
//! see the cloud as it is. `verify` reports this, and `adopt` and `import` record it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::future::join_all;
use trueup_config::{Block, Evaluator, Expansion, Phase};
use trueup_core::embedded::{self, Role};
use trueup_core::state::State;
use trueup_core::{
    Claim, Depth, Desired, Diagnostic, Diagnostics, ObjectAddr, Observed, Owner, Value, Verified,
    exposed,
};
use trueup_engine::Cloud;

use super::claims::{self, Claimed};
use super::pass::Pass;
use super::providers::{Schema, Served, kind_of};
use super::strays::add_strays;
use super::walk::{Visitor, walk};
use super::{Folder, Verification, brought, data, unheeded};
use crate::ports::Vendors;

pub(super) struct Surveyed {
    pub verification: Verification,
    pub found: BTreeMap<ObjectAddr, Found>,
    /// The declared objects that no state has an id for.
    unclaimed: Vec<Desired>,
}

/// A declared object that exists.
pub(super) struct Found {
    pub desired: Desired,
    pub claim: Claim,
    pub live: Observed,
    /// The attributes that its block sets, trueup cannot manage, and nothing exempts.
    pub unsupported: Vec<String>,
}

pub(super) struct Survey<'s, 'c> {
    pass: &'s Pass<'c>,
    objects: RefCell<Vec<Verified>>,
    found: RefCell<BTreeMap<ObjectAddr, Found>>,
    unclaimed: RefCell<Vec<Desired>>,
}

pub(super) async fn survey(folder: &Folder<'_>, state: State) -> Result<Surveyed, Diagnostics> {
    survey_in(&begin(folder, state).await).await
}

/// The same, and what else is in the declared clusters.
pub(super) async fn verify(folder: &Folder<'_>, state: State) -> Result<Verification, Diagnostics> {
    let pass = begin(folder, state).await;
    let Surveyed {
        mut verification,
        found,
        unclaimed,
    } = survey_in(&pass).await?;
    let search = add_strays(&pass, &found, &unclaimed, &mut verification);
    pass.unless_interrupted(search).await?;
    Ok(verification)
}

async fn begin<'p>(folder: &'p Folder<'p>, state: State) -> Pass<'p> {
    let cloud = Vendors::sharing_reads(&folder.providers.connections);
    Pass::begin(folder, state, None, Phase::Plan, cloud).await
}

async fn survey_in(pass: &Pass<'_>) -> Result<Surveyed, Diagnostics> {
    let (folder, survey) = (pass.folder, Survey::of(pass));
    let blocks: Vec<_> = folder.config.blocks().iter().collect();
    pass.unless_interrupted(async {
        walk(folder, &blocks, &survey).await;
        // After an error, an object that was not looked at may still be in the files.
        if !pass.has_errors() {
            survey.add_orphans().await;
        }
    })
    .await?;
    let mut objects = survey.objects.take();
    if !pass.has_errors() {
        pass.every_flag_has_its_object(objects.iter().map(|it| &it.address));
        survey.one_address_each();
    }
    objects.sort_by(|left, right| left.address.cmp(&right.address));
    let (warnings, mut findings) = (pass.conclude()?, pass.findings.take());
    findings.foreign.sort();
    let deferred = findings.deferred.into_iter();
    let unchecked = deferred
        .map(|(block, reason)| (block.to_string(), reason))
        .collect();
    let verification = Verification {
        objects,
        strays: Vec::new(),
        unchecked,
        foreign: findings.foreign,
        warnings,
    };
    Ok(Surveyed {
        verification,
        found: survey.found.take(),
        unclaimed: survey.unclaimed.take(),
    })
}

impl<'c> Visitor<'c> for Survey<'_, 'c> {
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
        expansion: Expansion,
    ) -> Result<(), Diagnostics> {
        let Some((provider, instances)) = self.pass.instances(block, served, expansion)? else {
            return Ok(());
        };
        if let Schema::Data(_) = served.schema {
            let waits = |query: &data::Query<'_>| !query.arguments.is_known();
            data::read_all(self.pass, block, (served, &provider), &instances, waits).await;
            return Ok(());
        }
        let kind = kind_of(&provider, &block.provider.to_string(), &served.type_name)?;
        let examine = async |claimed| self.instance(claimed).await;
        claims::examine_instances(self.pass, block, &kind, &instances, examine).await
    }

    fn built_in(&self, block: &Block, deferred: Option<String>) {
        let deferred = deferred.map(|reason| (block.address.clone(), reason));
        self.pass.findings.borrow_mut().deferred.extend(deferred);
    }

    fn failed(&self, _: &Block, problems: Diagnostics) {
        self.pass.report(problems);
    }
}

impl<'s, 'c> Survey<'s, 'c> {
    pub(super) fn of(pass: &'s Pass<'c>) -> Self {
        Self {
            pass,
            objects: RefCell::default(),
            found: RefCell::default(),
            unclaimed: RefCell::default(),
        }
    }

    async fn instance(&self, claimed: Claimed) -> Result<Value, Diagnostics> {
        let desired = &claimed.declared.desired;
        let Some(live) = self.object(&claimed).await? else {
            self.pass
                .findings
                .borrow_mut()
                .untouched
                .insert(desired.address.instance.clone());
            return Ok(exposed::upcoming(
                &desired.kind.schema.fields,
                &desired.written,
            ));
        };
        let mut exposed = desired.exposed(&live.value);
        if !desired.kind.schema.embedded.is_empty() {
            let children = claims::children(
                self.pass,
                &claimed.declared,
                claimed.claim().as_ref(),
                &exposed,
            )
            .await?;
            let lasting = children
                .iter()
                .flatten()
                .filter(|it| it.declared.desired.role() != Role::CreationOnly);
            let outcomes = join_all(lasting.clone().map(|child| self.object(child))).await;
            for (child, outcome) in lasting.map(|it| &it.declared.desired).zip(outcomes) {
                if let Some(live) = outcome?.filter(|_| child.address.is_single_child()) {
                    let seen = child.exposed(&live.value);
                    embedded::expose_single(&desired.kind.schema, &mut exposed, child, &seen);
                }
            }
        }
        Ok(exposed)
    }

    async fn object(&self, claimed: &Claimed) -> Result<Option<Observed>, Diagnostic> {
        let desired = &claimed.declared.desired;
        let missing = |problem: &str| {
            (self.objects.borrow_mut())
                .push(Verified::with_problem(&desired.address, problem.to_owned()));
            Ok(None)
        };
        let Some(claim) = claimed.claim() else {
            self.unclaimed.borrow_mut().push(desired.clone());
            return missing(match desired.inline {
                Some(_) => "it does not exist in the cloud",
                None => "it is in no state, so it has not been created",
            });
        };
        let Some(live) = self
            .read(desired, &claim.id, &desired.depth(claim.prior()))
            .await?
        else {
            return match &claim.import {
                Some(given) => Err(desired.error(
                    "",
                    format_args!("there is nothing to import: {given} does not exist"),
                )),
                None => missing("it does not exist in the cloud"),
            };
        };
        if claim.owner == Owner::Terraform && claim.record.is_none() && desired.inline.is_none() {
            desired.refuse_other_workspace(&live.value)?;
        }
        let mut verified = Verified::of(desired, &claim, &live);
        let ignored_edits = unheeded::ignored_edits(&claimed.declared, &claim, &live);
        self.pass.report(Diagnostics(ignored_edits));
        let unsupported = claimed.declared.unsupported().map(|(path, _)| path.clone());
        let unsupported: Vec<_> = unsupported
            .filter(|path| !desired.ignored.covers(path))
            .collect();
        (verified.unchecked).extend(
            unsupported
                .iter()
                .map(|it| (it.clone(), "trueup does not support it".to_owned())),
        );
        for id in claimed.owned.others() {
            if verified.problem.is_none()
                && self.read(desired, id, &Depth::default()).await?.is_some()
            {
                verified.problem = Some(format!(
                    "an unfinished replacement has left {id}; apply finishes it"
                ));
            }
        }
        if claimed
            .owned
            .succession
            .as_ref()
            .is_some_and(|it| it.cordoned)
        {
            let problem = || {
                "an unfinished drain may have left its nodes cordoned; apply puts that right"
                    .to_owned()
            };
            verified.problem.get_or_insert_with(problem);
        }
        self.objects.borrow_mut().push(verified);
        let found = Found {
            desired: desired.clone(),
            claim,
            live: live.clone(),
            unsupported,
        };
        self.found
            .borrow_mut()
            .insert(desired.address.clone(), found);
        Ok(Some(live))
    }

    async fn read(
        &self,
        desired: &Desired,
        id: &str,
        depth: &Depth,
    ) -> Result<Option<Observed>, Diagnostic> {
        let read = self.pass.cloud.read(&desired.kind, id, depth).await;
        read.map_err(|error| desired.error(error.path(), &error))
    }

    async fn add_orphans(&self) {
        let pass = self.pass;
        let in_scope = || {
            pass.undeclared()
                .into_iter()
                .filter(|it| pass.scope.is_targeted(&it.instance))
        };
        let undeclared: Vec<_> = in_scope().collect();
        let recovering = async {
            pass.recover(|address| undeclared.contains(address)).await?;
            brought::record_undeclared(pass).await
        };
        if let Err(problems) = recovering.await {
            return pass.report(problems);
        }
        let problem = || "it is in trueup's state and not in the files".to_owned();
        (self.objects.borrow_mut())
            .extend(in_scope().map(|it| Verified::with_problem(&it, problem())));
    }

    fn one_address_each(&self) {
        let (found, mut holders) = (self.found.borrow(), BTreeMap::new());
        for (address, it) in found.iter() {
            if let Some(other) = holders.insert((&it.desired.kind.name, &it.live.id), address) {
                let problem = it
                    .desired
                    .error("", format_args!("it is the same object as {other}"));
                self.pass
                    .report(problem.help("one object can have only one address"));
            }
        }
    }
}
