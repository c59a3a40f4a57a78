//! PodDisruptionBudgets, and the evictions that they limit.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::cluster::{Cluster, name, namespace};
use super::controllers::{self, Start, is_leaving};
use super::nodes::is_ready;
use super::selectors::selects;
use super::status;
use crate::http::Outcome;
use crate::json::Fields;

fn covers(budget: &Value, pod: &Value) -> bool {
    namespace(budget) == namespace(pod) && selects(budget.at("spec.selector"), pod)
}

/// A count, or a percentage of `total` rounded up.
fn amount(limit: &Value, total: i64) -> Option<i64> {
    let percentage = || limit.as_str()?.strip_suffix('%')?.parse::<u8>().ok();
    limit
        .as_i64()
        .or_else(|| Some((i64::from(percentage()?) * total + 99) / 100))
}

pub(super) fn report(cluster: &mut Cluster) {
    let pods = cluster.list("Pod");
    for mut budget in cluster.list("PodDisruptionBudget") {
        let covered = || pods.iter().filter(|pod| covers(&budget, pod));
        let scales: BTreeMap<_, _> = covered()
            .map(|pod| controllers::controller(cluster, pod).unwrap_or_else(|| pod.clone()))
            .map(|owner| {
                (
                    owner.text("metadata.uid").to_owned(),
                    controllers::replicas(&owner),
                )
            })
            .collect();
        let expected: i64 = scales.values().sum();
        let healthy: i64 = covered()
            .map(|pod| i64::from(is_ready(pod) && !is_leaving(pod)))
            .sum();
        let desired = amount(budget.at("spec.minAvailable"), expected)
            .or_else(|| {
                Some(expected.saturating_sub(amount(budget.at("spec.maxUnavailable"), expected)?))
            })
            .unwrap_or_default()
            .max(0);
        let status = json!({
            "expectedPods": expected,
            "currentHealthy": healthy,
            "desiredHealthy": desired,
            "disruptionsAllowed": (healthy - desired).max(0),
            "observedGeneration": budget.at("metadata.generation"),
        });
        budget.set("status", status);
        cluster.put(budget);
    }
}

pub(super) fn evict(
    cluster: &mut Cluster,
    mut pod: Value,
    options: &Value,
    dry_run: bool,
) -> Outcome {
    if options.has("preconditions.uid") && options.at("preconditions.uid") != pod.at("metadata.uid")
    {
        return Err(status::failure(
            409,
            "Conflict",
            "Precondition failed: the pod has another UID",
        ));
    }
    if is_leaving(&pod) {
        return Ok(status::success(201));
    }
    let mut budgets = cluster.list("PodDisruptionBudget");
    budgets.retain(|budget| covers(budget, &pod) && pod.text("status.phase") == "Running");
    if budgets.len() > 1 {
        let message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
        return Err(status::failure(500, "InternalError", message));
    }
    if let Some(budget) = budgets.first() {
        let (healthy, desired) = (
            budget.number("status.currentHealthy"),
            budget.number("status.desiredHealthy"),
        );
        if healthy - i64::from(is_ready(&pod)) < desired {
            let cause = format!(
                "The disruption budget {} needs {desired} healthy pods and has {healthy} currently",
                name(budget)
            );
            return Err(status::failure_with(
                429,
                "TooManyRequests",
                "Cannot evict pod as it would violate the pod's disruption budget.",
                json!({ "causes": [{ "reason": "DisruptionBudget", "message": cause }] }),
            ));
        }
    }
    if !dry_run && options.list("dryRun").is_empty() {
        pod.set("metadata.deletionTimestamp", cluster.timestamp());
        cluster.later(&pod, controllers::REMOVE);
        cluster.put(pod);
        controllers::reconcile(cluster, Start::Later);
    }
    Ok(status::success(201))
}
