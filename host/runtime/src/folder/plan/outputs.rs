//! The root module's outputs, and how a plan changes them.

use std::collections::{BTreeMap, BTreeSet};

use trueup_core::plan::{OutputChange, Shown};
use trueup_core::state::Output;
use trueup_core::{Value, secrecy};

use crate::folder::pass::Pass;

/// What to store, or `None` to leave the stored ones alone, and what to show.
pub(super) fn outputs(pass: &Pass<'_>) -> (Option<BTreeMap<String, Output>>, Vec<OutputChange>) {
    let (options, state) = (&pass.folder.options, pass.ledger.state());
    let all_terraforms = options.terraform.is_some() && state.objects.is_empty();
    if all_terraforms || (options.destroy && !options.targets.is_empty()) {
        return (None, Vec::new());
    }
    let (mut evaluated, problems) = match options.destroy {
        true => Default::default(),
        false => pass.evaluator.outputs(),
    };
    pass.report(problems);
    // With part of the folder out of sight, what is unknown now stays unknown.
    let mut outputs = BTreeMap::new();
    if !options.targets.is_empty() || options.terraform.is_some() {
        let out_of_sight = evaluated.extract_if(.., |_, output| output.known.is_none());
        outputs.extend(
            out_of_sight
                .filter_map(|(name, _)| Some((name.clone(), state.outputs.get(&name)?.clone()))),
        );
    }
    let names = evaluated.keys().chain(state.outputs.keys());
    let names: BTreeSet<_> = names.filter(|name| !outputs.contains_key(*name)).collect();
    let change = |name: &String| {
        let (before, after) = (state.outputs.get(name), evaluated.get(name));
        let differs = before.is_none() || before != after.and_then(|after| after.known.as_ref());
        differs.then(|| OutputChange {
            name: name.clone(),
            before: before.map(show),
            after: after.map(|it| {
                it.known
                    .as_ref()
                    .map_or_else(|| Value::Unknown.into(), show)
            }),
            sensitive: before.is_some_and(|it| it.sensitive)
                || after.is_some_and(|it| it.sensitive),
        })
    };
    let changes = names.into_iter().filter_map(change).collect();
    outputs.extend(
        evaluated
            .into_iter()
            .filter_map(|(name, output)| Some((name, output.known?))),
    );
    (Some(outputs), changes)
}

fn show(output: &Output) -> Shown {
    let value = Value::from_json(&output.value).filter(|_| !output.sensitive);
    value.unwrap_or_else(|| secrecy::MASK.into()).into()
}
