//! Asking Kubernetes, before anything is written, whether a pool's pods can move to a successor.

use trueup_core::schema::Pool;
use trueup_core::{Diagnostics, Health, Observed, Value, pool};

use super::planner::Planner;
use crate::engine::wanted::Wanted;
use crate::kubernetes::{Nodes, Outlook};

const NO_DRAIN: &str = "--no-drain replaces the pool without moving its pods first";

impl Planner<'_> {
    /// Returns warnings for the plan.
    pub(super) async fn preflight(
        &self,
        wanted: &Wanted,
        pool: &Pool,
        live: &Observed,
        hops: u8,
    ) -> Result<Vec<String>, Diagnostics> {
        let (kind, kubeconfig) = (&wanted.kind, self.engine.options.kubeconfig.as_deref());
        let surveying = async {
            let nodes = Nodes::locate(&self.reader(wanted), &kind.name, live, kubeconfig).await?;
            nodes
                .survey(&outlook(wanted, pool, &live.value, hops))
                .await
        };
        let only_plans = (self.engine.catalog.policy()).is_some_and(|it| !it.allows_writes());
        let refusal = |why: String| {
            let help = format!("give another way in with --kubeconfig FILE; or {NO_DRAIN}");
            Err(wanted.error("", why).help(help).into())
        };
        let survey = match surveying.await {
            Ok(survey) => survey,
            // Such a run need not be trusted with the cluster, and the one that applies asks again.
            Err(error) if only_plans => {
                return Ok(vec![format!("its workloads were not checked: {error}")]);
            }
            Err(error) => {
                return refusal(format!(
                    "its cluster's Kubernetes API is out of reach: {error}"
                ));
            }
        };
        if survey.node_count == 0
            && live.health == Health::Ready
            && pool::node_total(pool, &live.value) > 0
        {
            return refusal(
                "Kubernetes lists none of its nodes, so this may be another cluster".to_owned(),
            );
        }
        if !survey.stranded.is_empty() {
            let errors = survey.stranded.iter().map(|(workload, why)| {
                let message = format!("{workload} could not run on its successor: {why}");
                wanted
                    .error("", message)
                    .help(format!("change or move that workload first; or {NO_DRAIN}"))
            });
            return Err(Diagnostics(errors.collect()));
        }
        let unmanaged = survey.unmanaged.iter().map(|pod| {
            format!("pod {pod} has no controller, so nothing makes it again once it is evicted")
        });
        let spent = survey.spent_budgets.iter().map(|budget| {
            format!(
                "the disruption budget {budget} allows no eviction now, and the drain waits for it"
            )
        });
        Ok(unmanaged.chain(spent).collect())
    }
}

fn outlook<'a>(wanted: &'a Wanted, pool: &Pool, live: &'a Value, hops: u8) -> Outlook<'a> {
    let desired = &*wanted.desired;
    let name = |value: &'a Value| {
        value
            .at(&wanted.kind.schema.naming.as_ref()?.field)?
            .as_str()
    };
    let labels = |value: &'a Value| value.at(pool.node_labels.as_deref()?);
    let entries = |value| {
        labels(value)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    };
    let dropped = entries(live).filter(|(key, _)| match labels(desired) {
        Some(Value::Unknown) => false,
        declared => !declared
            .and_then(Value::as_object)
            .is_some_and(|it| it.contains_key(*key)),
    });
    let declared =
        entries(desired).filter_map(|(key, value)| Some((key.as_str(), Some(value.as_str()?))));
    Outlook {
        renaming: name(live).zip(name(desired)).filter(|_| hops == 1),
        zones: Some(pool::zones(pool, desired))
            .filter(|zones| *zones != pool::zones(pool, live))
            .unwrap_or_default(),
        labels: dropped
            .map(|(key, _)| (key.as_str(), None))
            .chain(declared)
            .collect(),
    }
}
