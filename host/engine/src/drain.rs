//! The waits on Kubernetes: for nodes, for room, and for a pool's pods to move.

use trueup_core::schema::Pool;
use trueup_core::{Diagnostic, Fault, Health, Observed, pool};

use crate::job::Job;
use crate::{DrainProgress, NodesError, PoolNodes, Trouble, retry, watch};

pub(crate) fn unmanaged_warning(pod: &str) -> String {
    format!("pod {pod} has no controller, so nothing makes it again once it is evicted")
}

/// `None` under `--no-drain`.
pub(crate) async fn nodes_of(
    job: &Job<'_>,
    pool: &Observed,
) -> Result<Option<Box<dyn PoolNodes>>, Diagnostic> {
    if job.facts.situation.no_drain {
        return Ok(None);
    }
    persist(job, async || job.world.nodes.locate(job.kind(), pool).await)
        .await
        .map(Some)
}

pub(crate) async fn sound_successor(job: &Job<'_>, id: &str) -> Result<Observed, Diagnostic> {
    match watch::at_rest(job, id).await? {
        None => Err(job.error("its successor has been deleted")),
        Some(Observed {
            health: Health::Failed(why),
            ..
        }) => Err(job.error(format_args!("its successor is not healthy: {why}"))),
        Some(live) => Ok(live),
    }
}

/// Returns a successor as it reads once its nodes are Ready. They are empty until the pods
/// move, so they are reserved as they come, or its autoscaler would remove them meanwhile.
pub(crate) async fn await_nodes(
    job: &Job<'_>,
    shape: &Pool,
    id: &str,
) -> Result<Observed, Diagnostic> {
    let read = async || sound_successor(job, id).await;
    let mut live = read().await?;
    let Some(nodes) = nodes_of(job, &live).await? else {
        return Ok(live);
    };
    let since = job.now();
    loop {
        // Its autoscaler may change the total meanwhile.
        let total = pool::node_total(shape, &live.value);
        let ready = persist(job, async || nodes.count_ready().await).await?;
        if pool::autoscaler_is_on(shape, &live.value) {
            persist(job, async || nodes.reserve().await).await?;
        }
        if ready >= total {
            return read().await;
        }
        job.step(format_args!(
            "waiting for its successor, which has {ready} of {total} nodes Ready"
        ));
        job.pause(since).await?;
        live = read().await?;
    }
}

/// Gives a pool's nodes back to its autoscaler. Failing to do so costs money and no pod, so it stops
/// nothing.
pub(crate) async fn unreserve(job: &Job<'_>, shape: &Pool, live: &Observed) {
    if job.facts.situation.no_drain || !pool::autoscaler_is_on(shape, &live.value) {
        return;
    }
    let nodes = job.world.nodes.locate(job.kind(), live).await;
    if let Err(error) = async { nodes?.unreserve().await }.await {
        job.warn(format!(
            "the autoscaler may be unable to remove the nodes of {} that have the annotation \
             trueup/reserved: {error}",
            live.id
        ));
    }
}

/// The plan went by the files. This goes by the real nodes, whose first taints may take a while to go.
pub(crate) async fn await_room(job: &Job<'_>, nodes: &dyn PoolNodes) -> Result<(), Diagnostic> {
    let since = job.now();
    while let Some((workload, why)) = persist(job, async || nodes.first_stranded().await).await? {
        job.step(format_args!(
            "waiting for a node that can run {workload}: {why}"
        ));
        job.pause(since).await?;
    }
    Ok(())
}

/// Cordons the nodes, evicts their pods, and waits until those workloads are Ready again. The time
/// limit counts from the last pod that moved.
pub(crate) async fn drain(job: &Job<'_>, nodes: &dyn PoolNodes) -> Result<(), Diagnostic> {
    job.renew();
    job.may_go_on()?;
    job.step("cordoning and draining");
    persist(job, async || nodes.cordon().await).await?;
    let journalled = job
        .owned()
        .succession
        .map(|it| it.workloads)
        .unwrap_or_default();
    let mut drain = persist(job, async || nodes.begin_drain(&journalled).await).await?;
    job.amend_succession(|it| it.workloads = drain.goals())
        .await?;
    drain
        .unmanaged()
        .iter()
        .for_each(|pod| job.warn(unmanaged_warning(pod)));
    let mut since = job.now();
    loop {
        let progress = persist(job, async || drain.step().await).await?;
        let (drained, total) = drain.nodes_drained();
        let say = |what| job.step(format_args!("{what}, {drained} of {total} nodes drained"));
        match progress {
            DrainProgress::Done => {
                job.renew();
                return Ok(());
            }
            DrainProgress::Waiting(what) | DrainProgress::Blocked(what) => say(what),
            DrainProgress::Ending(what) => {
                job.renew();
                say(what);
            }
            DrainProgress::Evicted(what) => {
                job.renew();
                say(what);
                since = job.now();
            }
        }
        job.pause(since).await?;
    }
}

pub(crate) async fn uncordon(job: &Job<'_>, pool: &Observed) -> Result<(), Diagnostic> {
    job.renew();
    let Some(nodes) = nodes_of(job, pool).await? else {
        job.warn("under --no-drain, the nodes that an earlier run cordoned stay so");
        return Ok(());
    };
    job.step("uncordoning");
    // Not persisted with: this often follows a wait that Kubernetes has already outlasted.
    nodes.uncordon().await.map_err(|error| {
        job.error(format_args!("its nodes may still be cordoned: {error}"))
            .help("the next apply carries on; `kubectl uncordon` puts them back to work meanwhile")
    })
}

/// Rides out an API server that is away.
pub(crate) async fn persist<T>(
    job: &Job<'_>,
    mut attempt: impl AsyncFnMut() -> Result<T, NodesError>,
) -> Result<T, Diagnostic> {
    let since = job.now();
    loop {
        match attempt().await {
            Ok(answer) => return Ok(answer),
            Err(error) if retry::is_passing_in_kubernetes(&error.trouble) => {
                job.step(format_args!("waiting for Kubernetes: {error}"));
            }
            Err(
                error @ NodesError {
                    trouble: Trouble::Status(401 | 403),
                    ..
                },
            ) => {
                return Err(job.error(error).because(Fault::Forbidden));
            }
            Err(error) => return Err(job.error(error)),
        }
        job.pause(since).await?;
    }
}
