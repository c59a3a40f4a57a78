//! One field's change. Maps and lists are shown by the entries that differ.

use std::collections::BTreeSet;

use trueup_core::Value;
use trueup_core::plan::{FieldDiff, Shown};
use trueup_core::schema::ChangeEffect;

use super::rows::{Block, Sign};
use crate::terminal::count;

pub(super) const SENSITIVE: &str = "(sensitive)";

/// A new object's collection that is longer than this gets a line for each entry.
const LONGEST_INLINE: usize = 60;

pub(super) fn shown(value: &Option<Shown>) -> Option<&Value> {
    value.as_ref().map(|shown| &*shown.0)
}

pub(super) fn change(block: &mut Block, diff: &FieldDiff, creating: bool) {
    let mut marks = String::new();
    match diff.effect {
        ChangeEffect::Replaces if !creating => marks.push_str("  # forces replacement"),
        ChangeEffect::Local if !creating => marks.push_str("  # kept in the state, never sent"),
        _ => {}
    }
    if diff.differs_from_terraform {
        marks.push_str("  # differs from Terraform's state too");
    }
    let (before, after) = (shown(&diff.before), shown(&diff.after));
    let default = shown(&diff.default);
    let sign = match (before, after) {
        (_, None) => Sign::Remove,
        (None, _) if creating || default.is_none() => Sign::Add,
        _ => Sign::Change,
    };
    let inline = match (before, after, default) {
        _ if diff.sensitive => SENSITIVE.to_owned(),
        (Some(Value::List(items)), Some(Value::Unknown), _) if !items.is_empty() => {
            format!("({}) → {}", count(items.len(), "item"), Value::Unknown)
        }
        (None, Some(after), Some(default)) if !creating => format!("(default {default}) → {after}"),
        (Some(before), None, Some(default)) => format!("{before} → (default {default})"),
        _ => transition(before, after),
    };
    let by_entry = !diff.sensitive && (!creating || inline.len() > LONGEST_INLINE);
    let entries = match by_entry && (default.is_none() || before.is_some() && after.is_some()) {
        true => entries(before, after),
        false => Vec::new(),
    };
    if entries.is_empty() {
        return block.row(1, sign, &diff.path, &(inline + &marks));
    }
    block.row(1, sign, &diff.path, marks.trim_start());
    for (sign, left, right) in entries {
        block.row(2, sign, &left, &right);
    }
}

pub(super) fn transition(before: Option<&Value>, after: Option<&Value>) -> String {
    match (before, after) {
        (Some(before), Some(after)) => format!("{before} → {after}"),
        (Some(before), None) => format!("{before} → (cleared)"),
        (None, Some(after)) => after.to_string(),
        (None, None) => "(cleared)".to_owned(),
    }
}

/// Empty if the change is not one of entries, as with a scalar or a new order.
fn entries(before: Option<&Value>, after: Option<&Value>) -> Vec<(Sign, String, String)> {
    let both = || before.into_iter().chain(after);
    if both().all(|value| value.as_object().is_some()) {
        let keys: BTreeSet<_> = both()
            .flat_map(Value::as_object)
            .flat_map(|o| o.keys())
            .collect();
        let entry = |key: &String| {
            let [before, after] = [before, after].map(|side| side?.as_object()?.get(key));
            let (sign, text) = match (before, after) {
                _ if before == after => return None,
                (Some(before), None) => (Sign::Remove, before.to_string()),
                (None, _) => (Sign::Add, transition(before, after)),
                _ => (Sign::Change, transition(before, after)),
            };
            Some((sign, format!("{key:?}"), text))
        };
        return keys.into_iter().filter_map(entry).collect();
    }
    if !both().all(|value| value.as_list().is_some()) {
        return Vec::new();
    }
    let [before, after] = [before, after].map(|side| {
        let items = side.and_then(Value::as_list).unwrap_or_default();
        items.iter().map(Value::to_string).collect::<Vec<_>>()
    });
    let only_in = |sign, ours: &[String], theirs: &[String]| {
        let theirs: BTreeSet<_> = theirs.iter().collect();
        let items = ours.iter().filter(|item| !theirs.contains(item));
        items
            .map(|item| (sign, item.clone(), String::new()))
            .collect()
    };
    let mut entries: Vec<_> = only_in(Sign::Remove, &before, &after);
    entries.extend::<Vec<_>>(only_in(Sign::Add, &after, &before));
    entries
}
