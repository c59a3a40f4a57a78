//! An upgrade names no target and climbs one minor, so sending it twice would climb two.

use trueup_adapter_sdk::{Call, Json, Method, Update, Via, json};

const SUFFIX: &str = "/update";

/// More than this in one apply is taken for a typing error.
pub(super) const MOST_HOPS: u32 = 12;

pub(super) static NEXT_MINOR: Via = Via::new("upgrade", Method::Post, SUFFIX)
    .unrepeatable()
    .finish(|_, call| {
        call.request.body = Some(json!({ "strategy": "NEXT_MINOR" }));
        Ok(())
    });

/// Major and minor.
pub(super) fn parse(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.split('.').map(str::parse);
    Some((parts.next()?.ok()?, parts.next()?.ok()?))
}

/// The live minor and the planned one, if they are in the same major.
pub(super) fn span(update: &Update) -> Option<(u32, u32)> {
    let live = parse(update.live.value.text("version")?)?;
    let planned = parse(update.planned.text("version")?)?;
    (live.0 == planned.0).then_some((live.1, planned.1))
}

/// Repeats the upgrade call once for each minor.
pub(super) fn hop_by_hop(update: &Update, calls: Vec<Call>) -> Vec<Call> {
    let hops = span(update).map_or(0, |(from, to)| to.saturating_sub(from).min(MOST_HOPS));
    let repeat = |call: Call| match call.request.path.ends_with(SUFFIX) {
        true => vec![call; hops as usize],
        false => vec![call],
    };
    calls.into_iter().flat_map(repeat).collect()
}
