//! Node counts, and who owns them.

use crate::diff::{Diff, FieldChange, Stages};
use crate::schema::{ChangeEffect, Fields, Pool};
use crate::{Remark, Value, overlaps};

pub fn autoscaler_is_on(pool: &Pool, value: &Value) -> bool {
    let setting = pool.autoscaler.as_deref().and_then(|path| value.at(path));
    matches!(setting, Some(Value::Bool(true) | Value::Object(_)))
}

/// The zones that the pool's nodes are in, where the value says.
pub fn zones<'a>(pool: &Pool, value: &'a Value) -> Vec<&'a str> {
    match pool.zones.as_deref().and_then(|path| value.at(path)) {
        Some(Value::List(zones)) => zones.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(zone)) if !zone.is_empty() => vec![zone],
        _ => Vec::new(),
    }
}

/// How many nodes one unit of the count stands for.
pub fn nodes_per_count(pool: &Pool, value: &Value) -> u64 {
    if pool.count_per_zone {
        zones(pool, value).len().max(1) as u64
    } else {
        1
    }
}

pub fn node_total(pool: &Pool, value: &Value) -> u64 {
    let count = value.at(&pool.count).and_then(Value::as_i64).unwrap_or(0);
    u64::try_from(count)
        .unwrap_or(0)
        .saturating_mul(nodes_per_count(pool, value))
}

/// `count` within the bounds that `value` has. A maximum of zero is no maximum.
pub fn within_bounds(pool: &Pool, value: &Value, count: i64) -> i64 {
    let bound = |path: &Option<String>| value.at(path.as_deref()?)?.as_i64();
    let raised = bound(&pool.minimum).map_or(count, |minimum| count.max(minimum));
    bound(&pool.maximum)
        .filter(|&maximum| maximum > 0)
        .map_or(raised, |maximum| raised.min(maximum))
}

/// While an autoscaler is on, the files' count is no change. New bounds still move the live count
/// into them, as they do a count that the files leave out.
pub(crate) fn leave_count_to_autoscaler(
    fields: &Fields,
    pool: &Pool,
    stages: Stages<'_>,
    diff: &mut Diff,
) {
    let bounds = || [&pool.minimum, &pool.maximum].into_iter().flatten();
    let prior = |path: &str| stages.prior.map(|prior| prior.at(path));
    // The prior value counts too: the bounds may have been delivered by an earlier call.
    let bounds_are_new = bounds().any(|bound| {
        diff.changes
            .iter()
            .any(|change| overlaps(&change.path, bound))
            || (!stages.ignored.covers(bound)
                && prior(bound).is_some_and(|prior| prior != stages.desired.at(bound)))
    });
    if diff.changes.is_empty() && !bounds_are_new {
        return;
    }
    let planned = diff.applied_to(fields, stages.live);
    let declared = stages
        .desired
        .at(&pool.count)
        .filter(|_| !stages.ignored.covers(&pool.count));
    if autoscaler_is_on(pool, &planned) {
        let before = diff.changes.len();
        diff.changes.retain(|change| change.path != pool.count);
        if diff.changes.len() < before && prior(&pool.count).is_some_and(|prior| prior != declared)
        {
            let message = format!(
                "{} is the autoscaler's while that is on, so changing it does nothing",
                pool.count
            );
            diff.notes.push(Remark {
                path: Some(pool.count.clone()),
                message,
            });
        }
    } else if declared.is_some() {
        return;
    }
    if bounds_are_new
        && let Some(live) = stages.live.at(&pool.count).and_then(Value::as_i64)
        && let clamped = within_bounds(pool, &planned, live)
        && clamped != live
    {
        diff.changes.push(FieldChange {
            path: pool.count.clone(),
            before: Some(live.into()),
            after: Some(clamped.into()),
            effect: ChangeEffect::InPlace,
            implied: true,
        });
    }
}
