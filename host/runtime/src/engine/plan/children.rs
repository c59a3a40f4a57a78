//! Planning the children that a block declares inside itself.

use futures::future::join_all;
use trueup_config::Block;
use trueup_core::embedded::{self, Role};
use trueup_core::plan::Action;
use trueup_core::{Diagnostics, Ignored, Value, exposed};

use super::block::Outcome;
use super::claim::Claim;
use super::decision::{Decision, Owner, Step, object_plan};
use super::planner::{Aim, Planner};
use crate::engine::resume::holds_object;
use crate::engine::wanted::Wanted;

impl Planner<'_> {
    pub(super) async fn children(
        &self,
        block: &Block,
        parent: &Wanted,
        parents_claim: Option<&Claim>,
        outcome: &mut Outcome,
    ) -> Result<(), Diagnostics> {
        let Some(decision) = &mut outcome.decision else {
            return Ok(());
        };
        let is_new = matches!(decision.shown.action, Action::Create | Action::Replace(_));
        let Some(children) = self
            .engine
            .embedded_children(&self.cloud, parent, &outcome.exposed)
            .await?
        else {
            if !is_new {
                let reason = format!(
                    "the children that {} declares are not known yet",
                    parent.address
                );
                self.deferred
                    .borrow_mut()
                    .insert(block.address.clone(), reason);
            }
            return Ok(());
        };
        if !is_new
            && parent
                .kind
                .schema
                .embedded
                .iter()
                .any(|embedding| parent.ignored.covers(&embedding.field))
        {
            self.untouched
                .borrow_mut()
                .insert(parent.address.instance.clone());
        }
        if is_new
            && let Some(transient) = children
                .iter()
                .find(|child| child.role() == Role::CreationOnly)
        {
            decision.shown.notes.push(format!(
                "{} is created with it, and then deleted",
                transient.address
            ));
        }
        let planned = join_all(
            children
                .iter()
                .map(|child| self.child(block, child, parents_claim, is_new)),
        )
        .await;
        let mut problems = Diagnostics::default();
        let mut any_changes = false;
        for (child, planned) in children.iter().zip(planned) {
            match planned {
                Ok(decision) => {
                    any_changes |= decision
                        .as_ref()
                        .is_some_and(|decision| decision.shown.action != Action::NoOp);
                    self.decide(&child.address, decision);
                }
                Err(more) => problems.append(more),
            }
        }
        if any_changes && !is_new {
            let schema = &parent.kind.schema;
            let upcoming = exposed::upcoming(&schema.fields, &parent.declaration.value);
            for field in embedded::child_blocks(schema) {
                outcome
                    .exposed
                    .put(&field.name, upcoming.at(&field.name).cloned());
            }
            decision.step.iter_mut().for_each(|step| step.stale = true);
        }
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }

    async fn child(
        &self,
        block: &Block,
        child: &Wanted,
        parents_claim: Option<&Claim>,
        parent_is_new: bool,
    ) -> Result<Option<Decision>, Diagnostics> {
        let mut claim = self.stored_claim(&child.address, &child.kind).await?;
        let parents = parents_claim.filter(|_| !parent_is_new);
        // Until a create-first replacement is finished, the record is of the predecessor's child.
        if let Some(parent) = parents
            .and_then(Claim::prior)
            .filter(|parent| parent.unfinished)
        {
            claim.take_if(|claim| {
                claim
                    .prior()
                    .and_then(|child| child.parent.as_ref())
                    .is_some_and(|id| *id != parent.id)
            });
        }
        if claim.is_none()
            && let Some(parents) = parents
        {
            claim = self.claim_with_parent(child, parents).await?;
        }
        if child.role() == Role::CreationOnly {
            // One on record is an orphan now. One that an unfinished create left is deleted the same way.
            if let Some(claim) = claim {
                if claim.record.is_none() && self.aim == Aim::Change {
                    self.state
                        .borrow_mut()
                        .objects
                        .insert(child.address.clone(), child.blank_record(&claim.id).into());
                }
                self.outstayed.borrow_mut().insert(child.address.clone());
            }
            return Ok(None);
        }
        if parent_is_new {
            let replaced = match &claim {
                Some(claim) => self
                    .object(block, child, Some(claim))
                    .await?
                    .decision
                    .filter(|decision| decision.shown.action != Action::Create),
                None => None,
            };
            let mut decision = replaced.unwrap_or_else(|| {
                let mut shown = object_plan(
                    &child.address,
                    &child.kind.name,
                    &child.kind.provider_name,
                    Action::Create,
                );
                shown.reason = Some(format!("with {}", child.address.instance));
                Decision {
                    shown,
                    step: Some(Step::new(&child.kind)),
                }
            });
            decision.shown.calls = None;
            decision
                .step
                .iter_mut()
                .for_each(|step| step.with_parent = true);
            return Ok(Some(decision));
        }
        if claim.is_none()
            && (child.role() == Role::Incidental
                || child.ignored
                    == (Ignored {
                        all: true,
                        ..child.ignored.clone()
                    }))
        {
            return Ok(None);
        }
        Ok(self.object(block, child, claim.as_ref()).await?.decision)
    }

    /// A child goes with its parent when that is taken over, or when we made the parent and were
    /// stopped before recording its children. Otherwise a name proves nothing.
    async fn claim_with_parent(
        &self,
        child: &Wanted,
        parents: &Claim,
    ) -> Result<Option<Claim>, Diagnostics> {
        let is_unfinished = parents.prior().is_some_and(|record| record.unfinished);
        if !is_unfinished && (parents.prior().is_some() || child.role() == Role::CreationOnly) {
            return Ok(None);
        }
        let (kind, value) = (&child.kind, child.as_made_with_parent().known_part());
        let found = self
            .reader(child)
            .find(&kind.name, &value)
            .await
            .map_err(|error| child.adapter_failure(&error))?;
        let id = found
            .into_iter()
            .find(|id| !holds_object(&self.state.borrow(), &kind.name, id));
        let recorded = |terraform: &Value| {
            let (name, key) = (
                &kind.schema.naming.as_ref()?.field,
                child.address.child.as_ref()?,
            );
            terraform
                .at(&key.field)?
                .as_list()?
                .iter()
                .find(|block| block.at(name) == value.at(name))
                .cloned()
        };
        let terraform = parents
            .terraform
            .as_ref()
            .filter(|_| parents.owner == Owner::Terraform)
            .and_then(recorded);
        Ok(id.map(|id| Claim {
            terraform,
            ..Claim::new(id, parents.owner)
        }))
    }
}
