//! The rules that clusters and pools share: names, versions and consent to replacement.

use trueup_adapter_sdk::manifest::{Equality, Guard};
use trueup_adapter_sdk::row::{boolean, string};
use trueup_adapter_sdk::{Change, Context, Json, Request, Result, Row, Value, Verdict};

use crate::api::SERVICE;

pub(crate) const LONGEST_NAME: usize = 63;
pub(crate) const VERSION: &str = "k8s_version";

pub(crate) fn allow_replace_row() -> Row {
    let doc = "Whether an edit may replace it. Without this, such an edit fails the plan.";
    boolean("allow_replace", doc).default(false).local()
}

pub(crate) fn allow_replace_guard() -> Guard {
    Guard::RefuseReplace {
        field: "allow_replace".into(),
        when: false.into(),
    }
}

pub(crate) fn version_row(doc: &'static str) -> Row {
    string(VERSION, doc)
        .equality(Equality::Version)
        .samples("1.31.2", "1.31.3")
}

pub(crate) fn check_name(value: &Value, verdict: &mut Verdict) {
    let Some(name) = value["name"].as_str() else {
        return;
    };
    let plain = |c: char| c.is_ascii_alphanumeric();
    if !(name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || "-_.".contains(c)))
    {
        let rule = "letters, digits, `-`, `_` and `.`, with a letter or a digit at each end";
        verdict.refuse("name", format!("name must hold only {rule}"));
    } else if name.len() > LONGEST_NAME {
        let message = format!(
            "name has {} characters; the most is {LONGEST_NAME}",
            name.len()
        );
        verdict.refuse("name", message);
    }
}

/// The version that a change sets, if it is known.
pub(crate) fn new_version(change: &Change) -> Option<&str> {
    match change {
        Change::Update(update) if !update.touches(VERSION) => None,
        _ => change.outcome()?.text(VERSION),
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect()
}

pub(crate) fn listed(versions: &[Value]) -> String {
    let mut versions: Vec<_> = versions.iter().filter_map(Value::as_str).collect();
    versions.sort_by_key(|version| numbers(version));
    if versions.is_empty() {
        "none".into()
    } else {
        versions.join(", ")
    }
}

/// Refuses a version that IONOS lacks, or that skips a minor, and says whether it passed. Hops are
/// named rather than made: between two of them, the pools may have to catch up with the cluster.
pub(crate) fn check_version(cx: &Context, change: &Change, verdict: &mut Verdict) -> Result<bool> {
    let Some(wanted) = new_version(change) else {
        return Ok(false);
    };
    let catalogue = cx.require(&Request::get(SERVICE, "k8s/versions"))?;
    let versions = catalogue.items("");
    if !versions.iter().any(|version| version == wanted) {
        let message = format!(
            "IONOS has no version {wanted:?}; it has {}",
            listed(versions)
        );
        verdict.refuse(VERSION, message);
        return Ok(false);
    }
    if let Change::Update(update) = change
        && let Some(live) = update.live.value.text(VERSION)
        && let (&[major, from, ..], &[_, to, ..]) = (&numbers(live)[..], &numbers(wanted)[..])
        && to > from + 1
    {
        let next = format!("{major}.{}.", from + 1);
        let hops = versions
            .iter()
            .filter_map(Value::as_str)
            .filter(|version| version.starts_with(&next));
        let hop = hops
            .max_by_key(|version| numbers(version))
            .map_or(format!("{next}x"), Into::into);
        let message = format!("{live} cannot go straight to {wanted}: upgrade to {hop} first");
        verdict.refuse(VERSION, message);
        return Ok(false);
    }
    Ok(true)
}
