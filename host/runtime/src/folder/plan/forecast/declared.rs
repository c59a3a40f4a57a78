//! The declared objects that Terraform creates or replaces, and what that does to their dependents.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use trueup_config::Block;
use trueup_core::decide::{Decision, Existing};
use trueup_core::embedded::Role;
use trueup_core::forecast::{Prospect, changes_beyond_repair, is_known, rearranged_children};
use trueup_core::plan::{Action, Strategy};
use trueup_core::review::Proposals;
use trueup_core::schema::ChangeEffect;
use trueup_core::{
    BlockAddr, Depth, Desired, InstanceAddr, Mode, Owner, Proposal, Value, covers, exposed,
};
use trueup_engine::Cloud;

use super::super::triggers::{self, Written};
use crate::folder::TerraformState;
use crate::folder::claims::heed_terraforms_marks;
use crate::folder::desires::{self, Declared};
use crate::folder::pass::Pass;
use crate::folder::providers::Support;
use crate::folder::walk::upstream;

struct Search<'s, 'c> {
    pass: &'s Pass<'c>,
    terraform: &'s TerraformState,
    /// The proposals for each instance's inline children.
    children: HashMap<&'s InstanceAddr, Vec<&'s Proposal>>,
    /// Terraform passes `create_before_destroy` on to all that such a block depends on.
    under_create_first: BTreeSet<&'s BlockAddr>,
    /// Blocks whose values, to Terraform, may be other than the repairs took them to be.
    shifted: HashSet<&'s BlockAddr>,
    /// What can fire a `replace_triggered_by`. To Terraform, a repair is an update like any other.
    written: Vec<Written>,
    /// The blocks of those.
    firing: HashSet<BlockAddr>,
    prospects: Vec<Prospect>,
}

pub(super) async fn prospects(
    pass: &Pass<'_>,
    terraform: &TerraformState,
    proposals: &Proposals,
) -> Vec<Prospect> {
    let config = pass.folder.config;
    let create_first = config.blocks().iter().filter(|it| it.create_before_destroy);
    let mut search = Search {
        pass,
        terraform,
        children: HashMap::new(),
        under_create_first: upstream(config, create_first),
        shifted: HashSet::new(),
        written: Vec::new(),
        firing: HashSet::new(),
        prospects: Vec::new(),
    };
    let mut by_block = BTreeMap::<_, Vec<_>>::new();
    for (address, proposal) in proposals.iter().filter(|it| it.1.facts.desired.is_some()) {
        match address.child {
            Some(_) => search.children.entry(&address.instance).or_default(),
            None => by_block.entry(address.instance.block()).or_default(),
        }
        .push(proposal);
    }
    (proposals.values().filter_map(Written::of)).for_each(|it| search.note(it));
    let mut behind_shifted = trueup_config::Lookback::default();
    for block in config.blocks() {
        let shifted = behind_shifted.find(config, block, |it| search.shifted.contains(it));
        let is_downstream = shifted.is_some();
        if let Some(proposals) = by_block.get(&block.address) {
            search.block(block, proposals, is_downstream).await;
        } else if is_downstream && block.address.mode == Mode::Data {
            search.put_off_reading(block).await;
        } else if block.referenced && pass.findings.borrow().foreign.contains(&block.address) {
            search.foreign(block, is_downstream);
        }
    }
    search.prospects
}

impl<'s> Search<'s, '_> {
    fn note(&mut self, written: Written) {
        self.firing.insert(written.block());
        self.written.push(written);
    }

    /// The repairs took its values from the state, which an edit to its block puts out of date.
    fn foreign(&mut self, block: &'s Block, is_downstream: bool) {
        let (config, evaluator) = (self.pass.folder.config, &self.pass.evaluator);
        for instance in self.terraform.instances_of(config, &block.address) {
            let changed = evaluator.publish_edit(block, &instance, is_downstream);
            if !changed.is_empty() {
                self.note(Written::updated(instance.address, changed));
                self.shifted.insert(&block.address);
            }
        }
    }

    /// Deletes the instances that a `count` or `for_each` drops once it has Terraform's values, and
    /// returns the others.
    fn still_declared<'p>(&mut self, block: &Block, all: &[&'p Proposal]) -> Vec<&'p Proposal> {
        // Terraform refuses to plan a block whose instances are unknown.
        let expansion = self.pass.evaluator.expand(block).ok();
        let Some(expansion) = expansion.filter(|it| it.deferred.is_none()) else {
            return all.to_vec();
        };
        let instances: HashSet<_> = expansion.instances.into_iter().collect();
        let (kept, dropped): (Vec<&Proposal>, Vec<_>) =
            (all.iter()).partition(|it| instances.contains(&it.facts.address.instance));
        for Proposal {
            facts, decision, ..
        } in dropped
        {
            let existing = decision.existing();
            if let Some(existing) = existing.filter(|it| it.claim.owner == Owner::Terraform) {
                self.prospects.push(Prospect {
                    live: Some(existing.live.clone()),
                    reason: Some("an edit elsewhere takes this instance away".to_owned()),
                    sensitive: (facts.desired.iter().flat_map(|it| it.sensitive.clone())).collect(),
                    ..Prospect::new(facts.address.clone(), facts.kind.clone(), Action::Delete)
                });
            }
        }
        kept
    }

    async fn block(&mut self, block: &'s Block, proposals: &[&Proposal], is_downstream: bool) {
        let pass = self.pass;
        let is_renamed = |it: &&Proposal| {
            (pass.findings.borrow().renamed).contains_key(&it.facts.address.instance)
        };
        let kind = &proposals[0].facts.kind;
        let proposals = match is_downstream {
            true => self.still_declared(block, proposals),
            false => proposals.to_vec(),
        };
        let may_be_triggered = block.dependencies.iter().any(|it| self.firing.contains(it));
        let mut afresh = Vec::new();
        if is_downstream || may_be_triggered || proposals.iter().any(is_renamed) {
            let instances = proposals.iter().map(|it| it.facts.address.instance.clone());
            let instances: Vec<_> = instances.collect();
            let records: desires::Records<'_> = &|_| None;
            let sources = (&pass.evaluator, &pass.cloud, records);
            afresh = desires::of_instances(pass.folder, sources, block, kind, &instances).await;
        }
        let mut afresh = afresh.into_iter();
        for proposal in proposals {
            let mut declared = afresh.next().transpose().unwrap_or_else(|problems| {
                pass.report(problems);
                None
            });
            if let Some(declared) = &mut declared {
                heed_terraforms_marks(pass, &mut declared.desired);
            }
            let desired = declared.as_ref().map(|it| &it.desired);
            let Some(desired) = desired.or(proposal.facts.desired.as_ref()) else {
                continue;
            };
            let value = match &proposal.decision {
                Decision::LeaveToTerraform => {
                    self.prospects.push(creation(proposal, desired));
                    Some(upcoming(desired))
                }
                Decision::Keep(existing) | Decision::Update(existing)
                    if existing.claim.owner == Owner::Terraform =>
                {
                    let children = self.inline_children(proposal, declared.as_ref()).await;
                    let is_replaced =
                        self.existing(block, desired, declared.as_ref(), existing, children);
                    if !is_replaced {
                        self.removed_children(desired, existing).await;
                    }
                    is_replaced.then(|| upcoming(desired))
                }
                _ => None,
            };
            if let Some(value) = value.or_else(|| is_downstream.then(|| proposal.exposed(desired)))
            {
                let (instance, fields) = (&desired.address.instance, &desired.kind.schema.fields);
                // A postcondition that fails here is Terraform's to report.
                let _ = (pass.evaluator).publish(instance, fields, &value, &desired.sensitive);
                self.shifted.insert(&block.address);
            }
        }
    }

    /// Terraform reads a data source only once all that it depends on is applied.
    async fn put_off_reading(&mut self, block: &'s Block) {
        let (evaluator, providers) = (&self.pass.evaluator, &self.pass.folder.providers);
        let Ok(Support::Served(served)) = providers.support(block).await else {
            return;
        };
        let fields = served.fields();
        for instance in evaluator.expand(block).unwrap_or_default().instances {
            if let Ok(declaration) = evaluator.declare(&instance, fields) {
                let value = exposed::upcoming(fields, &declaration.value);
                let _ = evaluator.publish(&instance, fields, &value, &declaration.sensitive);
            }
        }
        self.shifted.insert(&block.address);
    }

    /// `afresh` is the parent with Terraform's values, where those may differ from the repair's.
    async fn inline_children(&self, parent: &Proposal, afresh: Option<&Declared>) -> Vec<Prospect> {
        let pass = self.pass;
        let Some(children) = self.children.get(&parent.facts.address.instance) else {
            return Vec::new();
        };
        let mut declared = Vec::new();
        if let Some(afresh) = afresh {
            let exposed = parent.exposed(&afresh.desired);
            match desires::of_children(pass.folder, &pass.cloud, afresh, &exposed).await {
                Ok(found) => declared.extend(found.into_iter().flatten().map(|it| it.desired)),
                Err(problems) => pass.report(problems),
            }
        }
        let prospects = children.iter().filter_map(|child| {
            let afresh = declared.iter().find(|it| it.address == child.facts.address);
            inline_child(child, afresh.or(child.facts.desired.as_ref())?)
        });
        prospects.collect()
    }

    /// Returns whether Terraform replaces it. To Terraform a resource and its inline children are
    /// one object, so whatever would replace a child replaces them all, unless the provider rotates it.
    fn existing(
        &mut self,
        block: &Block,
        desired: &Desired,
        afresh: Option<&Declared>,
        existing: &Existing,
        mut children: Vec<Prospect>,
    ) -> bool {
        let instance = &desired.address.instance;
        let mut own = beyond_repair(desired, existing);
        let stored = self.terraform.find(self.pass.folder.config, instance);
        let recorded = existing.claim.terraform.as_deref();

        let trigger = afresh.and_then(|it| triggers::fired(&it.declaration, &self.written));
        let forcing = (children.iter()).find(|it| needs_new_object(it) && !is_rotated(it));
        own.reason = if stored.is_some_and(|it| it.is_tainted()) {
            Some("it is tainted".to_owned())
        } else if let Some(target) = trigger {
            Some(format!("replace_triggered_by names {target}"))
        } else if let Some(field) = recorded.and_then(|it| rearranged_children(desired, it)) {
            Some(format!(
                "its {field} blocks are not those in Terraform's state"
            ))
        } else if needs_new_object(&own) {
            doubt(&own)
        } else {
            forcing.map(|child| {
                doubt(child).unwrap_or_else(|| format!("{} needs a new object", child.address))
            })
        };
        let is_replaced = own.reason.is_some() || needs_new_object(&own);
        if is_replaced {
            let creates_first =
                block.create_before_destroy || self.under_create_first.contains(&block.address);
            own.action = Action::Replace(match creates_first {
                true => Strategy::CreateFirst,
                false => Strategy::DeleteFirst,
            });
            for child in children.iter_mut().filter(|it| it.live.is_some()) {
                child.action = own.action;
                child.reason = Some(format!("it goes with {instance}"));
            }
            recorded.into_iter().for_each(|it| own.heed_protection(it));
            self.add_warnings(block, &mut own);
            self.note(Written::replaced(desired, &existing.live));
        } else if !own.changes.is_empty() {
            own.reason = Some("a setting that rolls or removes nodes is left out, unknown, or follows another edit".into());
            let paths = own.changes.iter().map(|it| it.path.clone());
            self.note(Written::updated(instance.clone(), paths.collect()));
        } else if existing.claim.import.is_some() {
            own.action = Action::NoOp;
        }
        for child in children.iter_mut().filter(|it| is_rotated(it)) {
            child.action = Action::Replace(Strategy::CreateFirst);
            child.reason = Some(format!("the provider does so in an update of {instance}"));
            let block = child.address.child.iter().map(|it| it.field.clone());
            self.note(Written::updated(instance.clone(), block.collect()));
        }
        own.import.clone_from(&existing.claim.import);
        if let Some(stored) = stored {
            own.sensitive = stored.sensitive_paths(&desired.kind.schema.fields);
            own.moved_from = (stored.address != *instance).then(|| stored.address.clone().into());
        }
        for child in &mut children {
            child.sensitive = own.sensitive_in_child(&child.kind);
        }
        children.insert(0, own);
        children.retain(|it| it.action != Action::Update || !it.changes.is_empty());
        self.prospects.extend(children);
        is_replaced
    }

    fn add_warnings(&self, block: &Block, replaced: &mut Prospect) {
        if block.prevent_destroy {
            let warning = "it has prevent_destroy, so Terraform will refuse to plan this";
            replaced.warnings.push(warning.to_owned());
        }
        let findings = self.pass.findings.borrow();
        if let Some(fields) = findings.renamed.get(&replaced.address.instance) {
            replaced.warnings.push(format!(
                "if its {} was not meant to change, this is another workspace's state; \
                 until Terraform has replaced it, trueup's apply and verify refuse these files",
                fields.join(" and ")
            ));
        }
    }

    /// A child that the files have only now said to remove, such as a cluster's default pool.
    async fn removed_children(&mut self, parent: &Desired, existing: &Existing) {
        let (pass, recorded) = (self.pass, existing.claim.terraform.as_deref());
        let is_on = |value: &Value, path: &str| value.at(path) == Some(&Value::Bool(true));
        for embedded in &parent.kind.schema.embedded {
            let Some(implicit) = embedded.implicit.as_ref().filter(|implicit| {
                implicit.removed_if.as_ref().is_some_and(|path| {
                    is_on(&parent.value, path) && recorded.is_some_and(|it| !is_on(it, path))
                })
            }) else {
                continue;
            };
            let Ok(kind) = (pass.folder.providers).sibling(&parent.kind, &embedded.child_type)
            else {
                continue;
            };
            let mut identity = Value::empty_object();
            for (own, parents) in &embedded.link {
                identity.put(own, existing.live.value.at(parents).cloned());
            }
            if let Some(naming) = &kind.schema.naming {
                identity.put(&naming.field, Some(implicit.name.as_str().into()));
            }
            let reading = async {
                match pass.cloud.find(&kind, &identity).await?.first() {
                    Some(id) => pass.cloud.read(&kind, id, &Depth::default()).await,
                    None => Ok(None),
                }
            };
            match reading.await {
                Ok(None) => {}
                Ok(live) => {
                    let address = super::residents::child_address(
                        &parent.address,
                        &embedded.field,
                        &implicit.name,
                    );
                    self.prospects.push(Prospect {
                        live,
                        reason: (implicit.removed_if.as_ref()).map(|it| format!("{it} is set")),
                        ..Prospect::new(address, kind, Action::Delete)
                    });
                }
                Err(error) => pass.report(parent.error("", error)),
            }
        }
    }
}

fn upcoming(desired: &Desired) -> Value {
    exposed::upcoming(&desired.kind.schema.fields, &desired.written)
}

fn creation(proposal: &Proposal, desired: &Desired) -> Prospect {
    let was_there = proposal.facts.claim().is_some();
    Prospect {
        reason: was_there.then(|| "it was deleted outside Terraform".to_owned()),
        ..Prospect::declared(desired, Action::Create)
    }
}

/// As an update, which has no changes if Terraform has nothing more to do than a repair.
fn beyond_repair(desired: &Desired, existing: &Existing) -> Prospect {
    Prospect {
        live: Some(existing.live.clone()),
        changes: changes_beyond_repair(desired, existing),
        ..Prospect::declared(desired, Action::Update)
    }
}

fn inline_child(proposal: &Proposal, desired: &Desired) -> Option<Prospect> {
    match &proposal.decision {
        Decision::LeaveToTerraform if desired.role() == Role::Declared => {
            Some(creation(proposal, desired))
        }
        Decision::Keep(existing) | Decision::Update(existing) => {
            Some(beyond_repair(desired, existing))
        }
        _ => None,
    }
}

fn replacing(prospect: &Prospect) -> impl Iterator<Item = &trueup_core::FieldChange> {
    (prospect.changes.iter()).filter(|it| it.effect == ChangeEffect::Replaces)
}

fn needs_new_object(prospect: &Prospect) -> bool {
    prospect.action == Action::Create || replacing(prospect).next().is_some()
}

/// Whether it is the pool of a single block, which the provider makes again while its cluster stays.
fn is_rotated(child: &Prospect) -> bool {
    let rotated = || child.kind.schema.pool.iter().flat_map(|it| &it.rotated);
    child.address.is_single_child()
        && child.action == Action::Update
        && needs_new_object(child)
        && replacing(child).all(|change| rotated().any(|it| covers(it, &change.path)))
}

/// Terraform replaces for a value that it cannot know yet, but it may know one that trueup cannot,
/// such as a new data source's. A guard has to assume the worse.
fn doubt(prospect: &Prospect) -> Option<String> {
    let first = replacing(prospect).next()?;
    (!replacing(prospect).any(is_known)).then(|| {
        format!(
            "unless Terraform can tell that {} stays the same",
            first.path
        )
    })
}
