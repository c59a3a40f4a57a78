//! Asking Kubernetes, before anything is written, whether a pool's pods can move to a successor.

use trueup_core::decide::Facts;
use trueup_core::schema::Pool;
use trueup_core::{Desired, Diagnostics, Handover, Health, Value, pool};

use crate::drain::unmanaged_warning;
use crate::{Outlook, World};

const NO_DRAIN: &str = "--no-drain replaces the pool without moving its pods first";

/// Returns warnings for the plan.
pub(crate) async fn preflight(
    world: World<'_>,
    facts: &Facts,
    handover: &Handover,
) -> Result<Vec<String>, Diagnostics> {
    if facts.situation.no_drain || handover.hops() == 0 {
        return Ok(Vec::new());
    }
    let live = &handover.old;
    let surveying = async {
        let nodes = world.nodes.locate(&facts.kind, live).await?;
        nodes.survey(&outlook(handover)).await
    };
    let refusal = |why: String| {
        let help = format!("give another way in with --kubeconfig FILE; or {NO_DRAIN}");
        Err(facts.error("", why).help(help).into())
    };
    let survey = match surveying.await {
        Ok(survey) => survey,
        // The run that applies asks again.
        Err(error) if world.only_plans => {
            return Ok(vec![format!("its workloads were not checked: {error}")]);
        }
        Err(error) => {
            return refusal(format!(
                "its cluster's Kubernetes API is out of reach: {error}"
            ));
        }
    };
    let has_nodes = pool::node_total(&handover.pool, &live.value) > 0;
    if survey.node_count == 0 && live.health == Health::Ready && has_nodes {
        return refusal(
            "Kubernetes lists none of its nodes, so this may be another cluster".to_owned(),
        );
    }
    if !survey.stranded.is_empty() {
        let errors = survey.stranded.iter().map(|(workload, why)| {
            let message = format!("{workload} could not run on its successor: {why}");
            facts
                .error("", message)
                .help(format!("change or move that workload first; or {NO_DRAIN}"))
        });
        return Err(Diagnostics(errors.collect()));
    }
    let spent = survey.spent_budgets.iter().map(|budget| {
        format!("the disruption budget {budget} allows no eviction now, and the drain waits for it")
    });
    Ok(survey
        .unmanaged
        .iter()
        .map(|pod| unmanaged_warning(pod))
        .chain(spent)
        .collect())
}

fn outlook(handover: &Handover) -> Outlook<'_> {
    let mut outlook = Outlook::of(&handover.pool, &handover.desired, &handover.old.value);
    // With two hops, the first successor has a temporary name.
    outlook.renaming = outlook.renaming.filter(|_| handover.hops() == 1);
    outlook
}

impl<'a> Outlook<'a> {
    /// For a new pool that is made as `desired` says, under its final name.
    pub fn of(pool: &Pool, desired: &'a Desired, live: &'a Value) -> Self {
        let (naming, wanted) = (desired.kind.schema.naming.as_ref(), &*desired.value);
        let name = |value: &'a Value| value.at(&naming?.field)?.as_str();
        let labels = |value: &'a Value| value.at(pool.node_labels.as_deref()?);
        let entries = |value| {
            labels(value)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
        };
        let dropped = entries(live).filter(|(key, _)| match labels(wanted) {
            Some(Value::Unknown) => false,
            declared => !declared
                .and_then(Value::as_object)
                .is_some_and(|it| it.contains_key(*key)),
        });
        let dropped = dropped.map(|(key, _)| (key.as_str(), None));
        let declared =
            entries(wanted).filter_map(|(key, it)| Some((key.as_str(), Some(it.as_str()?))));
        let zones = Some(pool::zones(pool, wanted)).filter(|it| *it != pool::zones(pool, live));
        Self {
            renaming: name(live).zip(name(wanted)),
            zones: zones.unwrap_or_default(),
            labels: dropped.chain(declared).collect(),
        }
    }
}
