//! Taking the steps of a pool's replacement. The journal says at every moment which pool is which,
//! so any run can carry on.

use trueup_core::handover::{Aside, Step};
use trueup_core::plan::Action;
use trueup_core::state::Succession;
use trueup_core::{Desired, Diagnostic, Diagnostics, Handover, Observed, Slot, naming};

use crate::job::Job;
use crate::{Neighbours, Outcome, Task, drain, watch, writes};

/// A pool on its way to a successor.
pub struct Hop<'t> {
    task: Task<'t>,
    handover: Handover,
    /// As it was last reported.
    steps_left: usize,
}

/// Where taking steps has to stop.
enum Halt {
    ForDependents(Observed),
    OldPoolEmpty,
    OldPoolGone,
    Settled(Observed),
}

#[derive(Clone, Copy, PartialEq)]
enum OldPool {
    Deleted,
    Kept,
}

impl<'t> Hop<'t> {
    /// Goes as far as a successor that is ready, or else winds the replacement up.
    pub(crate) async fn begin(
        task: Task<'t>,
        handover: Handover,
    ) -> Result<Outcome<'t>, Diagnostics> {
        let mut hop = Box::new(Self {
            task,
            handover,
            steps_left: 0,
        });
        Ok(match hop.advance(OldPool::Deleted).await? {
            Halt::ForDependents(both) => Outcome::Paused { hop, both },
            Halt::Settled(live) => Outcome::Done(Some(live)),
            Halt::OldPoolEmpty | Halt::OldPoolGone => Outcome::Done(hop.handover.successor),
        })
    }

    /// Empties and deletes the old pool, now that its dependents admit the new nodes. The address is
    /// then to be decided again, for the next hop or to settle.
    pub async fn finish(mut self) -> Result<(), Diagnostics> {
        self.advance(OldPool::Deleted).await.map(drop)
    }

    /// The same, but the old pool stays, empty and cordoned, for the caller to delete later.
    pub async fn empty_old_pool(mut self) -> Result<(), Diagnostics> {
        self.advance(OldPool::Kept).await.map(drop)
    }

    /// Gives up with the old pool still serving.
    pub async fn abandon(mut self, why: &str) -> Diagnostics {
        let problem = self.task.facts.error("", why);
        self.stand_down(problem.into()).await
    }

    pub fn old(&self) -> &Observed {
        &self.handover.old
    }

    pub fn successor(&self) -> Option<&Observed> {
        self.handover.successor.as_ref()
    }

    fn job(&self, action: Action) -> Job<'_> {
        Job::new(self.task.world, &self.task.facts, action).counting_nodes_if(true)
    }

    async fn advance(&mut self, old_pool: OldPool) -> Result<Halt, Diagnostics> {
        loop {
            let address = self.task.facts.address.to_string();
            let length = naming::stopgap_suffix_length(&self.task.facts.kind.schema);
            let suffix = (self.task.facts.situation.stopgap_suffix.clone())
                .unwrap_or_else(|| self.task.world.clock.random_text(&address, length));
            let step = self.handover.next_step(&suffix);
            if matches!(step, Step::DeleteOld) && old_pool == OldPool::Kept {
                self.unreserve_successor(&self.job(Action::Update)).await;
                return Ok(Halt::OldPoolEmpty);
            }
            self.count(&step);
            let can_stand_down = !matches!(step, Step::Restore | Step::DeleteOld | Step::Settle);
            let taken = self.take(step).await;
            self.catch_up();
            match taken {
                Ok(Some(halt)) => return Ok(halt),
                Ok(None) => {}
                Err(problems) if can_stand_down => return Err(self.stand_down(problems).await),
                Err(problems) => return Err(problems),
            }
        }
    }

    /// Reports the start of each of the steps that the plan numbers.
    fn count(&mut self, step: &Step) {
        if let Some(left) = self.handover.steps_left(step)
            && std::mem::replace(&mut self.steps_left, left) != left
        {
            self.job(Action::Update).advance(left);
        }
    }

    /// Tells the state machine what the last step has journalled.
    fn catch_up(&mut self) {
        if let Some(journalled) = self.job(Action::Update).owned().succession {
            let Succession { asked, rotates, .. } = self.handover.succession;
            self.handover.succession = Succession {
                asked,
                rotates,
                ..journalled
            };
        }
    }

    async fn take(&mut self, step: Step) -> Result<Option<Halt>, Diagnostics> {
        let approval = self.task.approval;
        match step {
            Step::Restore => self.restore().await?,
            Step::DiscardSuccessor(live) => {
                self.discard(&live).await?;
                self.handover.successor = None;
            }
            Step::CreateSuccessor(desired) => {
                self.handover.successor = Some(self.create_successor(&desired).await?);
            }
            Step::UpdateSuccessor(desired, record) => {
                let job = self.job(Action::Update);
                let (live, alone) = (read(&job, &record.id).await?, Neighbours::default());
                let updating = writes::update(
                    &job,
                    approval,
                    &desired,
                    Slot::Successor,
                    (*record).clone(),
                    live,
                    &alone,
                );
                self.handover.successor = Some(updating.await?);
            }
            Step::AwaitNodes(live) => {
                if self.handover.succession.successor_cordoned {
                    let job = self.job(Action::Update);
                    drain::uncordon(&job, &live).await?;
                    job.amend_succession(|it| it.successor_cordoned = false)
                        .await?;
                }
                let ready =
                    drain::await_nodes(&self.job(Action::Create), &self.handover.pool, &live.id)
                        .await?;
                self.handover.successor = Some(ready);
            }
            Step::ApplyDependents(both) => return Ok(Some(Halt::ForDependents(both))),
            Step::AwaitRoom => {
                let job = self.job(Action::Delete);
                if let Some(nodes) = drain::nodes_of(&job, &self.handover.old).await? {
                    drain::await_room(&job, &*nodes).await?;
                }
            }
            Step::PauseAutoscaler(aside) => {
                let setting = self.handover.running_autoscaler().cloned();
                let job = self.job(Action::Update);
                job.amend_succession(|it| it.paused_autoscaler = setting)
                    .await?;
                self.set_aside(*aside).await?;
            }
            Step::Drain => self.empty().await?,
            Step::DeleteOld => return self.delete_old().await.map(|()| Some(Halt::OldPoolGone)),
            Step::Settle => return self.settle().await.map(|live| Some(Halt::Settled(live))),
        }
        Ok(None)
    }

    async fn create_successor(&self, desired: &Desired) -> Result<Observed, Diagnostics> {
        let job = self.job(Action::Create);
        let earlier = job.owned().succession;
        let begun = Succession {
            only_shrinks: false,
            ..self.handover.succession.clone()
        };
        job.amend(|owned| owned.succession = Some(begun)).await?;
        let created = writes::create(
            &job,
            self.task.approval,
            desired,
            Slot::Successor,
            Vec::new(),
        )
        .await;
        let is_made = job.owned().successor().is_some();
        job.amend(|owned| match &mut owned.succession {
            // From here on, whether the successor is sound decides whether the replacement goes on.
            Some(succession) if is_made => succession.asked = false,
            _ if owned.intent.is_none() => owned.succession = earlier,
            _ => {}
        })
        .await?;
        created.map_err(|mut problems| {
            for problem in problems.0.iter_mut().filter(|_| is_made) {
                problem.help =
                    Some("the next apply mends the successor, or makes another".to_owned());
            }
            problems
        })
    }

    /// Pods may have landed on it, so it is drained like any other pool.
    async fn discard(&self, live: &Observed) -> Result<(), Diagnostics> {
        let (job, approval) = (self.job(Action::Delete), self.task.approval);
        approval
            .permits_delete(&live.id)
            .map_err(|objection| job.refusal(objection))?;
        job.step("discarding an earlier successor");
        job.amend_succession(|it| it.successor_cordoned = true)
            .await?;
        if let Some(nodes) = drain::nodes_of(&job, live).await?
            && let Err(problem) = drain::drain(&job, &*nodes).await
        {
            let uncordoning = drain::uncordon(&job, live).await;
            return Err(Diagnostics(
                [problem].into_iter().chain(uncordoning.err()).collect(),
            ));
        }
        if let Some(live) = watch::as_it_is(&job, &live.id).await? {
            writes::delete(&job, approval, live).await?;
        }
        Ok(job.conclude(|owned| owned.release(&live.id)).await?)
    }

    async fn empty(&self) -> Result<(), Diagnostic> {
        let (job, old, world) = (
            self.job(Action::Delete),
            &self.handover.old,
            self.task.world,
        );
        self.task
            .approval
            .permits_delete(&old.id)
            .map_err(|objection| job.refusal(objection))?;
        let nodes = drain::nodes_of(&job, old).await?;
        if let Some(nodes) = &nodes {
            job.amend_succession(|it| it.cordoned = true).await?;
            drain::drain(&job, &**nodes).await?;
        }
        if !world.hold.is_zero() {
            job.step(format_args!(
                "holding the old pool for {}",
                humantime::format_duration(world.hold)
            ));
            world.clock.sleep(world.hold).await;
        }
        // A pod or a node may have slipped in since, or a workload may have fallen over.
        if let Some(nodes) = &nodes {
            drain::drain(&job, &**nodes).await?;
        }
        job.renew();
        job.may_go_on()?;
        // The successor is all that will be left, and it was last seen before the drain.
        match self.successor() {
            Some(successor) => drain::sound_successor(&job, &successor.id).await.map(drop),
            None => Err(job.error("its successor is not on record")),
        }
    }

    async fn delete_old(&self) -> Result<(), Diagnostics> {
        let job = Job::new(self.task.world, &self.task.facts, Action::Delete);
        self.unreserve_successor(&job).await;
        if let Some(live) = watch::as_it_is(&job, &self.handover.old.id).await? {
            writes::delete(&job, self.task.approval, live).await?;
        }
        self.task.approval.note_renewed();
        Ok(job.conclude(trueup_core::Owned::promote).await?)
    }

    async fn unreserve_successor(&self, job: &Job<'_>) {
        if let Some(successor) = self.successor() {
            drain::unreserve(job, &self.handover.pool, successor).await;
        }
    }

    async fn settle(&self) -> Result<Observed, Diagnostics> {
        let (job, handover) = (self.job(Action::Update), &self.handover);
        let record = job
            .owned()
            .current
            .unwrap_or_else(|| handover.succession.old.clone());
        let (live, slot) = (read(&job, &record.id).await?, handover.owner.into());
        let alone = Neighbours::default();
        let updating = writes::update(
            &job,
            self.task.approval,
            &handover.desired,
            slot,
            (*record).clone(),
            live,
            &alone,
        );
        let live = updating.await?;
        // It may be a successor whose predecessor someone else deleted.
        drain::unreserve(&job, &handover.pool, &live).await;
        self.task.approval.note_renewed();
        job.amend(|owned| owned.succession = None).await?;
        Ok(live)
    }

    /// Leaves the old pool serving after a failure. An interrupt has no time for that.
    async fn stand_down(&mut self, mut problems: Diagnostics) -> Diagnostics {
        if self.task.world.clock.is_interrupted() {
            return problems;
        }
        for problem in &mut problems.0 {
            let next = problem
                .help
                .as_deref()
                .unwrap_or("the next apply carries on");
            problem.help = Some(format!("the old pool is still serving; {next}"));
        }
        problems.append(self.restore().await.err().unwrap_or_default());
        self.unreserve_successor(&self.job(Action::Update)).await;
        problems
    }

    async fn restore(&mut self) -> Result<(), Diagnostics> {
        let job = Job::new(self.task.world, &self.task.facts, Action::Update);
        let handover = &self.handover;
        let mut uncordoned = Ok(());
        if handover.succession.cordoned {
            uncordoned = drain::uncordon(&job, &handover.old).await;
        }
        // The journal has room for one call, and an open create must not be written over.
        let is_creating = matches!(job.owned().intent, Some(it) if matches!(it.purpose, trueup_core::state::Purpose::Create { .. }));
        if !is_creating {
            if handover.succession.paused_autoscaler.is_some() {
                // The pause may have taken the autoscaler's bounds with it.
                self.handover.old = read(&self.job(Action::Update), &handover.old.id).await?;
            }
            if let Some(aside) = self.handover.resuming() {
                self.handover.old = self.set_aside(aside).await?;
            }
            job.amend_succession(|it| it.paused_autoscaler = None)
                .await?;
        }
        uncordoned?;
        Ok(job.amend_succession(|it| it.cordoned = false).await?)
    }

    async fn set_aside(&self, Aside { desired, record }: Aside) -> Result<Observed, Diagnostics> {
        let job = self.job(Action::Update);
        let live = read(&job, &record.id).await?;
        writes::update(
            &job,
            self.task.approval,
            &desired,
            Slot::Aside,
            record,
            live,
            &Neighbours::default(),
        )
        .await
    }
}

async fn read(job: &Job<'_>, id: &str) -> Result<Observed, Diagnostic> {
    let gone = || {
        job.error("it has been deleted since the plan")
            .help("plan again to make it anew")
    };
    watch::at_rest(job, id).await?.ok_or_else(gone)
}
