//! Node counts, and who owns them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::diff::{Diff, FieldChange, Stages};
use crate::schema::{ChangeEffect, Fields, Pool};
use crate::{Remark, Value, overlaps};

pub fn autoscaler_is_on(pool: &Pool, value: &Value) -> bool {
    let setting = pool.autoscaler.as_deref().and_then(|path| value.at(path));
    matches!(setting, Some(Value::Bool(true) | Value::Object(_)))
}

/// Whether the vendor takes no size for this pool, and does not let its autoscaler be turned off.
pub fn is_always_autoscaled(pool: &Pool, value: &Value) -> bool {
    let mut switches = pool.always_autoscaled_if.iter();
    switches.any(|path| value.at(path) == Some(&Value::Bool(true)))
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

/// The paths of the limits on its size, for one zone and for all of them together.
pub fn bounds(pool: &Pool) -> impl Iterator<Item = &String> {
    let totals = [&pool.total_minimum, &pool.total_maximum];
    [&pool.minimum, &pool.maximum]
        .into_iter()
        .chain(totals)
        .flatten()
}

/// The paths whose change can alter how many nodes it has.
pub(crate) fn size_paths(pool: &Pool) -> impl Iterator<Item = &String> {
    let others = pool.zones.iter().chain(&pool.autoscaler);
    bounds(pool).chain(others).chain([&pool.count])
}

fn number(value: &Value, path: Option<&String>) -> Option<i64> {
    value.at(path?)?.as_i64()
}

/// The nodes in each zone, where a reading says so. A planned value keeps the reading's numbers,
/// which are passed over once they no longer fit its count or its zones.
fn zone_counts<'a>(pool: &Pool, value: &'a Value) -> Option<BTreeMap<&'a str, i64>> {
    let entries = value.at(pool.zone_counts.as_deref()?)?.as_object()?.iter();
    let counts: BTreeMap<_, _> = entries
        .map(|(zone, count)| Some((zone.as_str(), count.as_i64()?)))
        .collect::<Option<_>>()?;
    let count = number(value, Some(&pool.count))?;
    let zones = zones(pool, value);
    let fits = (*counts.values().min()?..=*counts.values().max()?).contains(&count)
        && zones.len() == counts.len()
        && zones.iter().all(|zone| counts.contains_key(zone));
    fits.then_some(counts)
}

/// One number for each zone, or a single one for a pool that is not sized by zone. It is empty if
/// the count is not known.
fn sizes(pool: &Pool, value: &Value) -> Vec<i64> {
    match (zone_counts(pool, value), number(value, Some(&pool.count))) {
        (Some(counts), _) => counts.into_values().collect(),
        (None, Some(count)) => (0..nodes_per_count(pool, value)).map(|_| count).collect(),
        (None, None) => Vec::new(),
    }
}

fn sum(sizes: impl IntoIterator<Item = i64>) -> u64 {
    let sizes = sizes.into_iter().map(|size| size.max(0).unsigned_abs());
    sizes.fold(0, u64::saturating_add)
}

pub fn node_total(pool: &Pool, value: &Value) -> u64 {
    sum(sizes(pool, value))
}

/// How many nodes go when every zone is brought to `count`. Nodes that another zone gains do not
/// make up for them.
pub fn nodes_above(pool: &Pool, live: &Value, count: i64) -> u64 {
    let sizes = sizes(pool, live).into_iter();
    sum(sizes.map(|size| size.saturating_sub(count)))
}

/// How many of the live nodes an update takes away, by a smaller count or with their zones.
pub fn nodes_removed(pool: &Pool, live: &Value, diff: &Diff) -> u64 {
    let after = |path: &String| {
        let change = diff.changes.iter().find(|change| change.path == *path)?;
        change.after.as_ref()
    };
    let count = after(&pool.count).and_then(Value::as_i64);
    let kept_zones = (pool.zones.as_ref().and_then(after))
        .and_then(Value::as_list)
        .filter(|kept| pool.count_per_zone && kept.iter().all(Value::is_known));
    let Some(kept_zones) = kept_zones else {
        return count.map_or(0, |count| nodes_above(pool, live, count));
    };
    let counts = zone_counts(pool, live).unwrap_or_default();
    let usual = number(live, Some(&pool.count)).unwrap_or(0);
    sum(zones(pool, live).into_iter().map(|zone| {
        let size = counts.get(zone).copied().unwrap_or(usual);
        if kept_zones.iter().any(|kept| kept.as_str() == Some(zone)) {
            size.saturating_sub(count.unwrap_or(size))
        } else {
            size
        }
    }))
}

/// The count that gives a successor room for all that runs on `live`. Pods may be tied to their
/// zone, so every zone starts as large as the busiest one, as far as the bounds for a zone allow.
pub fn successor_count(pool: &Pool, live: &Value, desired: &Value) -> i64 {
    let has_zones = !zones(pool, desired).is_empty();
    let width = nodes_per_count(pool, if has_zones { desired } else { live });
    let share = |total: u64| i64::try_from(total.div_ceil(width)).unwrap_or(i64::MAX);
    let busiest = zone_counts(pool, live).and_then(|counts| counts.into_values().max());
    let least = sum(number(desired, pool.total_minimum.as_ref()));
    let count = share(node_total(pool, live).max(least)).max(busiest.unwrap_or(0));
    within_bounds(pool, desired, count)
}

/// That count in every zone.
pub(crate) fn successor_total(pool: &Pool, live: &Value, desired: &Value) -> u64 {
    let has_zones = !zones(pool, desired).is_empty();
    let width = nodes_per_count(pool, if has_zones { desired } else { live });
    sum([successor_count(pool, live, desired)]).saturating_mul(width)
}

/// A warning if that comes to more than the maximum for all zones together.
pub(crate) fn successor_excess(pool: &Pool, live: &Value, desired: &Value) -> Option<String> {
    let most = sum(number(desired, pool.total_maximum.as_ref()));
    let total = successor_total(pool, live, desired);
    (most > 0 && total > most).then(|| {
        format!(
            "its successor starts with {total} nodes, above its total maximum of {most}, so that \
             no zone has fewer than it has now"
        )
    })
}

/// `count` within the bounds that `value` has for one zone. A maximum of zero is no maximum.
pub fn within_bounds(pool: &Pool, value: &Value, count: i64) -> i64 {
    clamp(value, &pool.minimum, &pool.maximum, count)
}

fn clamp(value: &Value, minimum: &Option<String>, maximum: &Option<String>, count: i64) -> i64 {
    let raised = number(value, minimum.as_ref()).map_or(count, |minimum| count.max(minimum));
    number(value, maximum.as_ref())
        .filter(|&maximum| maximum > 0)
        .map_or(raised, |maximum| raised.min(maximum))
}

/// What it takes to bring live sizes within new bounds. A resize gives every zone the same count.
enum Fit {
    Within,
    Resize(i64),
    /// Any one count would shrink a zone that may stay, or grow one that need not.
    NoSingleCount,
}

fn fit(pool: &Pool, planned: &Value, sizes: &[i64]) -> Fit {
    let (Some(&least), Some(&most)) = (sizes.iter().min(), sizes.iter().max()) else {
        return Fit::Within;
    };
    let within = |count| within_bounds(pool, planned, count);
    if (within(least), within(most)) != (least, most) {
        return match within(least) {
            count if count == within(most) => Fit::Resize(count),
            _ => Fit::NoSingleCount,
        };
    }

    let within_totals = |total| clamp(planned, &pool.total_minimum, &pool.total_maximum, total);
    let width = i64::try_from(nodes_per_count(pool, planned)).unwrap_or(i64::MAX);
    let total = i64::try_from(sum(sizes.iter().copied())).unwrap_or(i64::MAX);
    let goal = within_totals(total);
    let (count, is_fair) = match goal.cmp(&total) {
        Ordering::Equal => return Fit::Within,
        Ordering::Greater => {
            let count = (goal - 1) / width + 1;
            (count, count >= most)
        }
        Ordering::Less => (goal / width, (1..=least).contains(&(goal / width))),
    };
    let resized = count.saturating_mul(width);
    if is_fair && within_totals(resized) == resized {
        Fit::Resize(count)
    } else {
        Fit::NoSingleCount
    }
}

/// Completes a pool's diff. A declared count holds for every zone. While an autoscaler is on, that
/// count is no change. New bounds still move the live sizes into them, as they do when the files
/// leave the count out.
pub(crate) fn settle_count(fields: &Fields, pool: &Pool, stages: Stages<'_>, diff: &mut Diff) {
    let declared = (stages.desired.at(&pool.count)).filter(|_| !stages.ignored.covers(&pool.count));
    let uneven = zone_counts(pool, stages.live)
        .filter(|counts| counts.values().min() != counts.values().max());
    let prior = |path: &str| stages.prior.map(|prior| prior.at(path));
    // The prior value counts too: the bounds may have been delivered by an earlier call.
    let bounds_are_new = bounds(pool).any(|bound| {
        (diff.changes.iter()).any(|change| overlaps(&change.path, bound))
            || (!stages.ignored.covers(bound)
                && prior(bound).is_some_and(|prior| prior != stages.desired.at(bound)))
    });
    if diff.changes.is_empty() && !bounds_are_new && uneven.is_none() {
        return;
    }
    let remark = |message| Remark {
        path: Some(pool.count.clone()),
        message,
    };
    let planned = diff.applied_to(fields, stages.live);
    if autoscaler_is_on(pool, &planned) {
        let before = diff.changes.len();
        diff.changes.retain(|change| change.path != pool.count);
        if diff.changes.len() < before && prior(&pool.count).is_some_and(|prior| prior != declared)
        {
            diff.notes.push(remark(format!(
                "{} is the autoscaler's while that is on, so changing it does nothing",
                pool.count
            )));
        }
    } else if let Some(declared) = declared {
        if let (Some(counts), Some(count)) = (uneven, declared.as_i64()) {
            diff.changes.retain(|change| change.path != pool.count);
            diff.changes
                .push(resize(pool, counts.values().copied(), count, false));
            diff.notes.push(remark(format!(
                "{} holds for each zone, and there are {}",
                pool.count,
                listed(&counts)
            )));
        }
        return;
    }
    if !bounds_are_new || is_always_autoscaled(pool, &planned) {
        return;
    }
    let sizes = sizes(pool, stages.live);
    match fit(pool, &planned, &sizes) {
        Fit::Within => {}
        Fit::Resize(count) => diff.changes.push(resize(pool, sizes, count, true)),
        Fit::NoSingleCount => {
            let now = match zone_counts(pool, stages.live) {
                Some(counts) => listed(&counts),
                None => sum(sizes).to_string(),
            };
            diff.warnings.push(remark(format!(
                "its nodes ({now}) are outside the new limits. A resize would give every zone the \
                 same count, so they are left to the autoscaler"
            )));
        }
    }
}

/// It is shown as starting from the size that is furthest above `count`, or else below it.
fn resize(
    pool: &Pool,
    sizes: impl IntoIterator<Item = i64>,
    count: i64,
    implied: bool,
) -> FieldChange {
    let furthest = (sizes.into_iter()).max_by_key(|&size| (size > count, size.abs_diff(count)));
    FieldChange {
        path: pool.count.clone(),
        before: furthest.map(Value::from),
        after: Some(count.into()),
        effect: ChangeEffect::InPlace,
        implied,
    }
}

fn listed(counts: &BTreeMap<&str, i64>) -> String {
    let parts = counts
        .iter()
        .map(|(zone, count)| format!("{count} in {zone}"));
    parts.collect::<Vec<_>>().join(", ")
}
