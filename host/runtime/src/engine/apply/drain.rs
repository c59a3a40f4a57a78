//! The steps of a pool's replacement that wait on Kubernetes.

use tokio::time::Instant;
use trueup_core::plan::Action;
use trueup_core::schema::Pool;
use trueup_core::{Diagnostic, Diagnostics, Health, Observed, pool};

use super::Applier;
use crate::engine::job::Job;
use crate::engine::wanted::Wanted;
use crate::kubernetes::{self, Drain, Nodes, Progress};

impl Applier<'_> {
    /// `None` under `--no-drain`.
    pub(super) async fn nodes_of(
        &self,
        job: &Job<'_>,
        pool: &Observed,
    ) -> Result<Option<Nodes>, Diagnostic> {
        let (kind, options) = (&job.kind, &self.engine.options);
        if options.no_drain {
            return Ok(None);
        }
        let kubeconfig = options.kubeconfig.as_deref();
        let locate = async || Nodes::locate(&kind.provider, &kind.name, pool, kubeconfig).await;
        persist(job, locate).await.map(Some)
    }

    /// Returns the successor as it reads once its nodes are Ready.
    pub(super) async fn await_nodes(
        &self,
        wanted: &Wanted,
        shape: &Pool,
        id: &str,
    ) -> Result<Observed, Diagnostics> {
        let job = self.job(wanted, Action::Create).counting_nodes_if(true);
        let read = async || {
            let live = job
                .watch(id, job.settling_window(), |live| live.is_some())
                .await?;
            let live = live.ok_or_else(|| job.error("its successor has been deleted"))?;
            match &live.health {
                Health::Failed(why) => {
                    Err(job.error(format_args!("its successor is not healthy: {why}")))
                }
                _ => Ok(live),
            }
        };
        let mut live = read().await?;
        let Some(nodes) = self.nodes_of(&job, &live).await? else {
            return Ok(live);
        };
        let since = Instant::now();
        loop {
            // Its autoscaler may change the total meanwhile.
            let total = pool::node_total(shape, &live.value);
            let ready = persist(&job, async || nodes.count_ready().await).await?;
            if ready < total {
                job.step(format_args!(
                    "waiting for its successor, which has {ready} of {total} nodes Ready"
                ));
                job.pause(since).await?;
            }
            live = read().await?;
            if ready >= total {
                return Ok(live);
            }
        }
    }

    /// The plan went by the files. This goes by the real nodes, whose first taints may take a while to go.
    pub(super) async fn await_room(&self, job: &Job<'_>, nodes: &Nodes) -> Result<(), Diagnostic> {
        let since = Instant::now();
        while let Some((workload, why)) =
            persist(job, async || nodes.first_stranded().await).await?
        {
            job.step(format_args!(
                "waiting for a node that can run {workload}: {why}"
            ));
            job.pause(since).await?;
        }
        Ok(())
    }

    /// Cordons the nodes, evicts their pods, and waits until those workloads are Ready again. The
    /// time limit counts from the last pod that moved.
    pub(super) async fn drain(
        &self,
        job: &Job<'_>,
        wanted: &Wanted,
        nodes: &Nodes,
    ) -> Result<(), Diagnostic> {
        job.renew();
        job.may_go_on()?;
        job.step("cordoning and draining");
        persist(job, async || nodes.cordon().await).await?;
        let journalled = self
            .succession(wanted)
            .map(|it| it.workloads)
            .unwrap_or_default();
        let mut drain = persist(job, async || Drain::begin(nodes, &journalled).await).await?;
        self.amend(wanted, |it| it.workloads = drain.goals())
            .await?;
        for pod in drain.unmanaged() {
            self.warn(
                job,
                &format!(
                    "pod {pod} has no controller, so nothing makes it again once it is evicted"
                ),
            );
        }
        let mut since = Instant::now();
        loop {
            match persist(job, async || drain.step().await).await? {
                Progress::Done => return Ok(()),
                Progress::Waiting(what) | Progress::Blocked(what) => job.step(what),
                Progress::Ending(what) => {
                    job.renew();
                    job.step(what);
                }
                Progress::Evicted(what) => {
                    job.renew();
                    job.step(what);
                    since = Instant::now();
                }
            }
            job.pause(since).await?;
        }
    }

    pub(super) async fn uncordon(
        &self,
        wanted: &Wanted,
        pool: &Observed,
    ) -> Result<(), Diagnostics> {
        let job = self.job(wanted, Action::Update);
        let Some(nodes) = self.nodes_of(&job, pool).await? else {
            self.warn(
                &job,
                "under --no-drain, the nodes that an earlier run cordoned stay so",
            );
            return Ok(());
        };
        job.step("uncordoning");
        // Not persisted with: this often follows a wait that Kubernetes has already outlasted.
        nodes.uncordon().await.map_err(|error| {
            job.error(format_args!("its nodes may still be cordoned: {error}"))
                .help("the next apply carries on; `kubectl uncordon` puts them back to work meanwhile")
                .into()
        })
    }

    fn warn(&self, job: &Job<'_>, message: &str) {
        let warning = Diagnostic::warning(format!("{}: {message}", job.address));
        self.report.borrow_mut().diagnostics.push(warning);
    }
}

/// Rides out an API server that is away, as one often is while its cluster grows.
async fn persist<T>(
    job: &Job<'_>,
    mut attempt: impl AsyncFnMut() -> Result<T, kubernetes::Error>,
) -> Result<T, Diagnostic> {
    let since = Instant::now();
    loop {
        match attempt().await {
            Ok(answer) => return Ok(answer),
            Err(error) if error.is_passing() => {
                job.step(format_args!("waiting for Kubernetes: {error}"))
            }
            Err(error) => return Err(job.error(error)),
        }
        job.pause(since).await?;
    }
}
