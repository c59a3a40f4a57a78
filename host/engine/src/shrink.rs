//! Draining the nodes that an update's calls name, for a vendor that would end them as they are.

use std::sync::Arc;

use trueup_core::desired::record_of;
use trueup_core::state::Succession;
use trueup_core::{Call, CallEffect, Desired, Diagnostic, Diagnostics, Fault, Observed, Request};

use crate::job::Job;
use crate::{Neighbours, NodesError, PoolNodes, drain, removal};

/// What one update has done to its pool's nodes.
#[derive(Default)]
pub(crate) struct Shrink {
    neighbours: Neighbours,
    /// The requests that have had their turn, whether or not there was anything to drain.
    prepared: Vec<Request>,
    /// Those whose nodes are cordoned, and have not gone yet.
    cordoned: Vec<Request>,
    /// The journal says so only for this update's sake.
    is_journalled: bool,
}

impl Shrink {
    pub(crate) fn among(neighbours: &Neighbours) -> Self {
        Self {
            neighbours: neighbours.clone(),
            ..Self::default()
        }
    }

    /// Drains the nodes of all these calls together, so that no pod moves twice. Returns whether
    /// time has passed.
    pub(crate) async fn make_way(
        &mut self,
        job: &Job<'_>,
        pool: &Observed,
        calls: &[Call],
    ) -> Result<bool, Diagnostic> {
        let removes = |call: &&Call| call.effect == CallEffect::RemovesNodes;
        if !(job.kind().schema.pool.iter()).any(|it| it.drains_named_nodes)
            || job.facts.situation.no_drain
            || !removes(&&calls[0])
            || self.prepared.contains(&calls[0].request)
        {
            return Ok(false);
        }
        let requests: Vec<_> = (calls.iter().filter(removes))
            .map(|call| call.request.clone())
            .collect();
        self.prepared.extend(requests.clone());
        let draining = self.drain(job, pool, requests).await;
        match draining {
            Err(problem)
                if problem.fault == Some(Fault::Forbidden) && !job.facts.situation.must_drain =>
            {
                let message = format!("{}, so it shrinks without a drain", problem.message);
                (job.world.warn)(Diagnostic::warning(message));
                Ok(true)
            }
            Err(problem) => Err(problem.help(
                "no node was removed without a drain; apply again once the pods can move, or shrink it as it is with --no-drain",
            )),
            Ok(()) => Ok(true),
        }
    }

    async fn drain(
        &mut self,
        job: &Job<'_>,
        pool: &Observed,
        requests: Vec<Request>,
    ) -> Result<(), Diagnostic> {
        let looking = async {
            let nodes = named_in(job, pool, &requests).await?;
            let has_refuge = nodes.has_refuge(&self.neighbours.leaving).await?;
            Ok::<_, NodesError>((nodes, has_refuge))
        };
        let (nodes, has_refuge) = match looking.await {
            Ok(found) => found,
            Err(error) if job.facts.situation.must_drain => {
                return Err(job.error(format_args!("Kubernetes is out of reach: {error}")));
            }
            Err(error) => {
                job.warn(format_args!(
                    "it shrinks without a drain, because Kubernetes is out of reach: {error}"
                ));
                return Ok(());
            }
        };
        if !has_refuge && !removal::await_newcomer(job, &*nodes, &self.neighbours).await? {
            // The cluster's last nodes are going, and their pods have nowhere to wait.
            return Ok(());
        }
        drain::await_room(job, &*nodes).await?;
        self.is_journalled |= job.owned().succession.is_none();
        journal_cordon(job, pool).await?;
        self.cordoned.extend(requests);
        drain::drain(job, &*nodes).await?;
        // A pod may have slipped in since, from another pool that is being drained.
        drain::drain(job, &*nodes).await
    }

    /// The vendor has carried this call out.
    pub(crate) fn note_done(&mut self, call: &Call) {
        self.cordoned.retain(|request| *request != call.request);
    }

    /// Puts the nodes that stay after all back to work. While a call may still be on its way, or
    /// after an interrupt, that is left to the next run.
    pub(crate) async fn wind_up(
        self,
        job: &Job<'_>,
        pool: &Observed,
        outcome: Result<(), Diagnostics>,
    ) -> Result<(), Diagnostics> {
        let is_open = job.owned().intent.is_some() || job.world.clock.is_interrupted();
        if outcome.is_err() && is_open {
            return outcome;
        }
        let restoring = async {
            if !self.cordoned.is_empty() {
                job.step("uncordoning");
                let nodes = named_in(job, pool, &self.cordoned).await;
                async { nodes?.uncordon().await }.await.map_err(|error| {
                    job.error(format_args!(
                        "some of its nodes may still be cordoned: {error}"
                    ))
                })?;
            }
            if self.is_journalled {
                job.amend(|owned| owned.succession = None).await?;
            }
            Ok::<_, Diagnostic>(())
        };
        match restoring.await {
            Ok(()) => outcome,
            Err(problem) => {
                let mut problems = outcome.err().unwrap_or_default();
                problems.push(problem);
                Err(problems)
            }
        }
    }
}

/// A pool of Terraform's has no record in the state, so its succession carries one.
async fn journal_cordon(job: &Job<'_>, pool: &Observed) -> Result<(), Diagnostic> {
    let can_be_wound_up = |it: &&Desired| it.inline.is_none() && job.kind().schema.naming.is_some();
    if job.owned().serving().is_none()
        && let Some(desired) = job.facts.desired.as_ref().filter(can_be_wound_up)
    {
        let succession = Succession {
            cordoned: true,
            only_shrinks: true,
            ..Succession::of(Arc::new(record_of(desired, pool, None)))
        };
        return job.amend(|owned| owned.succession = Some(succession)).await;
    }
    removal::journal_cordon(job, &pool.id).await
}

async fn named_in(
    job: &Job<'_>,
    pool: &Observed,
    requests: &[Request],
) -> Result<Box<dyn PoolNodes>, NodesError> {
    let mut nodes = job.world.nodes.locate(job.kind(), pool).await?;
    nodes.narrow(requests.iter().flat_map(words).collect());
    Ok(nodes)
}

/// Whatever in a request could be a node's name or its machine's id.
fn words(request: &Request) -> impl Iterator<Item = String> {
    let values = request.query.iter().map(|(_, value)| value);
    let texts = values.chain(&request.body).chain([&request.path]);
    let words = texts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c)));
    words.filter(|word| !word.is_empty()).map(str::to_owned)
}
