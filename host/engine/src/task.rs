//! Applying to one address: deciding again with real values and a fresh read, and doing that.

use std::collections::BTreeMap;

use trueup_core::decide::{
    Creator, Decided, Decision, Facts, Fate, Removal, Rigor, Situation, Way,
};
use trueup_core::desired::{creation_value, record_of};
use trueup_core::plan::{Action, Strategy};
use trueup_core::{Approval, Call, Desired, Diagnostics, Health, Observed, Owner, Slot, Write};

use crate::gather::gather;
use crate::job::Job;
use crate::removal::remove;
use crate::retry::HoldUps;
use crate::{Hop, MaybeDelayed, Neighbours, World, watch, writes};

pub struct Task<'t> {
    pub(crate) world: World<'t>,
    pub(crate) approval: &'t Approval,
    pub(crate) facts: Facts,
    planned: &'t Facts,
}

pub enum Outcome<'t> {
    /// With the object as it reads now, unless it was deleted.
    Done(Option<Observed>),
    /// A pool's successor is ready. Apply its dependents with `both` pools' nodes, and then finish.
    Paused { hop: Box<Hop<'t>>, both: Observed },
}

impl<'t> Task<'t> {
    /// `planned` are the facts that were approved. `desired` has the real values, or is `None` to
    /// delete. `parents` is what has become of the objects that it lives in.
    pub fn new(
        world: World<'t>,
        approval: &'t Approval,
        planned: &'t Facts,
        desired: Option<Desired>,
        parents: BTreeMap<String, Fate>,
    ) -> Self {
        let earlier = &planned.situation;
        let situation = Situation {
            parents,
            // An import is in the journal by now.
            claim: earlier
                .claim
                .clone()
                .filter(|it| it.owner == Owner::Terraform),
            demand: earlier.demand.clone().filter(|_| !approval.is_renewed()),
            upstream: Default::default(),
            // The parent's call has been sent by now, and what is still missing needs one of its own.
            creator: Some(earlier.creator)
                .filter(|it| *it != Creator::Parent)
                .unwrap_or_default(),
            approved_order: match approval.action() {
                Action::Replace(strategy) => Some(strategy),
                _ => None,
            },
            ..earlier.clone()
        };
        let facts = Facts {
            address: planned.address.clone(),
            kind: planned.kind.clone(),
            desired,
            owned: world.journal.owned(&planned.address),
            situation,
            evidence: planned.evidence.without_readings(),
        };
        Self {
            world,
            approval,
            facts,
            planned,
        }
    }

    /// For an object of Terraform's that this run has replaced, and that its state has not caught up with.
    pub fn with_renewed_id(mut self, id: Option<String>) -> Self {
        if let Some((claim, id)) = self.facts.situation.claim.as_mut().zip(id) {
            claim.id = id;
        }
        self
    }

    fn job(&self, action: Action) -> Job<'_> {
        Job::new(self.world, &self.facts, action)
    }

    /// The decision as of now. It fails if that goes beyond the approval.
    pub async fn reconsider(&mut self) -> Result<Decided, Diagnostics> {
        if let Some(desired) = &self.facts.desired {
            self.facts.desired = Some(self.approval.vet_values(desired)?);
        }
        let mut hold_ups = HoldUps::default();
        loop {
            let decided = self.decide().await?;
            if !self.try_out_heir(&decided.decision).await?.was_held_up {
                return Ok(decided);
            }
            hold_ups.count(&self.facts)?;
            self.facts.evidence.forget_readings();
        }
    }

    /// Nothing is deleted for the sake of an object that could not be created.
    async fn try_out_heir(
        &self,
        decision: &Decision,
    ) -> Result<MaybeDelayed<Vec<Call>>, Diagnostics> {
        let (Decision::Replace(_), Some(desired), None) = (
            decision,
            &self.facts.desired,
            &self.facts.kind.schema.singleton,
        ) else {
            return Ok(MaybeDelayed::at_once(Vec::new()));
        };
        let heir = decision.to_create(desired);
        let value = creation_value(&heir, |naming| naming.default_prefix.as_str().into());
        writes::calls_for(self.world, &self.facts, &Write::create(value)).await
    }

    async fn decide(&mut self) -> Result<Decided, Diagnostics> {
        let (world, approval, planned) = (self.world, self.approval, self.planned);
        let read = async |facts: &Facts, id: &str, rigor: Rigor| {
            let action = if facts.desired.is_some() {
                approval.action()
            } else {
                Action::Delete
            };
            let is_deleted = matches!(
                action,
                Action::Delete | Action::Replace(Strategy::DeleteFirst | Strategy::CreateFirst)
            );
            let job = Job::new(world, facts, action)
                .counting_nodes_if(facts.desired.is_some() && approval.may_resize());
            // Reads can lag, so one that the plan saw or this run made is not soon believed to be gone.
            let should_exist = (planned.evidence.has_seen(id) || approval.has_made_something())
                && !facts.evidence.has_missed(id);
            let object = match should_exist {
                true if is_deleted || facts.owned.predecessors().iter().any(|it| it == id) => {
                    watch::as_it_is(&job, id).await?
                }
                true => watch::at_rest(&job, id).await?,
                false => watch::read(&job, id).await?,
            };
            Ok((object, rigor.max(Rigor::Full)))
        };
        let decided = gather(world, &mut self.facts, read).await?;
        let job = self.job(Action::Update);
        approval
            .permits(&decided.decision)
            .map_err(|objection| job.refusal(objection))?;
        Ok(decided)
    }

    /// Predecessors stay, unless everything goes or one has a name that is needed. See
    /// [`remove_predecessor`](Self::remove_predecessor).
    pub async fn carry_out(
        self,
        decided: Decided,
        neighbours: &Neighbours,
    ) -> Result<Outcome<'t>, Diagnostics> {
        self.job(Action::Update)
            .amend(|owned| owned.clone_from(&self.facts.owned))
            .await?;
        let Decided {
            decision,
            leftovers,
            ..
        } = decided;
        let Some(desired) = &self.facts.desired else {
            if let Decision::Delete(own) = &decision {
                self.remove_all(leftovers.iter().chain(own), neighbours)
                    .await?;
            }
            if !decision.removal().is_some_and(|it| it.with_parent) {
                self.job(Action::Delete)
                    .amend(|owned| *owned = Default::default())
                    .await?;
            }
            return Ok(Outcome::Done(None));
        };
        let heir = self.approval.to_create(&decision, desired);
        let makes_one = decision
            .handover()
            .map_or(decision.removal().is_some(), |it| it.hops() > 0)
            || matches!(decision, Decision::Create { .. });
        let (in_the_way, leftovers): (Vec<_>, Vec<_>) = leftovers
            .into_iter()
            .partition(|it| makes_one && self.approval.is_in_the_way(&it.live.id));
        self.remove_all(in_the_way.iter(), neighbours).await?;
        let mut deposed = self
            .world
            .journal
            .owned(&self.facts.address)
            .predecessors()
            .to_vec();
        match decision {
            Decision::Keep(it) | Decision::Update(it) => {
                let desired = desired.ignoring(&it.left_alone);
                let record = it.claim.record.as_deref().cloned();
                let record = record.unwrap_or_else(|| record_of(&desired, &it.live, None));
                let job = self
                    .job(Action::Update)
                    .counting_nodes_if(self.approval.may_resize());
                let updating = writes::update(
                    &job,
                    self.approval,
                    &desired,
                    it.claim.owner.into(),
                    record,
                    it.live,
                    neighbours,
                );
                return Ok(Outcome::Done(Some(updating.await?)));
            }
            Decision::Replace(replacement) => match replacement.way {
                Way::Handover(handover) => return Hop::begin(self, *handover).await,
                Way::CreateFirst(old) => {
                    deposed.extend(Some(old.live.id).filter(|_| !old.with_parent))
                }
                Way::DeleteFirst(old) => {
                    self.remove_all(leftovers.iter().chain([&old]), neighbours)
                        .await?;
                    deposed.clear();
                }
            },
            Decision::Create { .. } => {}
            Decision::Delete(_) | Decision::Forget(_) | Decision::LeaveToTerraform => {
                return Ok(Outcome::Done(None));
            }
        }
        let job = self.job(Action::Create);
        let live = writes::create(&job, self.approval, &heir, Slot::Current, deposed).await?;
        Ok(Outcome::Done(Some(live)))
    }

    async fn remove_all(
        &self,
        removals: impl Iterator<Item = &Removal>,
        neighbours: &Neighbours,
    ) -> Result<(), Diagnostics> {
        for removal in removals.filter(|it| !it.with_parent) {
            remove(
                &self.job(Action::Delete),
                self.approval,
                removal,
                neighbours,
            )
            .await?;
        }
        Ok(())
    }

    /// Deletes a predecessor, once whatever stood on it has moved over. It fails if the object that
    /// took over is in no state to.
    pub async fn remove_predecessor(
        &self,
        id: &str,
        neighbours: &Neighbours,
    ) -> Result<(), Diagnostics> {
        let job = self.job(Action::Delete);
        let owned = job.owned();
        let Some(current) = owned
            .current
            .filter(|it| it.deposed.iter().any(|it| it == id))
        else {
            return Ok(());
        };
        let heir = watch::as_it_is(&job, &current.id).await?;
        if heir.is_none_or(|it| matches!(it.health, Health::Failed(_)) || it.health.is_deleting()) {
            let problem = job.error(format_args!(
                "its predecessor {id} stays, because it is not healthy itself"
            ));
            return Err(problem
                .help("the next plan shows what is left to do")
                .into());
        }
        match watch::as_it_is(&job, id).await? {
            Some(live) => {
                self.remove_all([&Removal::of(&self.facts, &live)].into_iter(), neighbours)
                    .await
            }
            None => Ok(job.amend(|owned| owned.release(id)).await?),
        }
    }
}
