//! What `verify` found.

use serde::Serialize;
use serde_json::json;
use trueup_core::Value;
use trueup_core::Verified;
use trueup_core::plan::{FieldDiff, Shown};
use trueup_runtime::folder::{Stray, Verification};

use super::field::{SENSITIVE, shown};
use super::rows::{self, Block, Medium, Sign};
use crate::terminal::count;

#[derive(Serialize)]
pub(crate) struct Tally {
    pub objects: usize,
    pub fields: usize,
    pub mismatches: usize,
    pub extras: usize,
    pub unchecked: usize,
}

impl Tally {
    pub(crate) fn of(found: &Verification) -> Self {
        let sum = |each: fn(&Verified) -> usize| found.objects.iter().map(each).sum::<usize>();
        Self {
            objects: found.objects.len(),
            fields: sum(|object| object.checked),
            mismatches: sum(|o| o.mismatches.len() + usize::from(o.problem.is_some())),
            extras: sum(|object| object.extras.len()) + found.strays.len(),
            unchecked: sum(|object| object.unchecked.len()) + found.unchecked.len(),
        }
    }
}

pub(crate) fn text(found: &Verification) -> String {
    rows::join(&blocks(found), Medium::Terminal)
}

pub(super) fn blocks(found: &Verification) -> Vec<Block> {
    let mut blocks: Vec<_> = found.objects.iter().map(object).collect();
    blocks.extend(found.strays.iter().map(stray));
    let [mut unchecked, mut total] = [(); 2].map(|()| Block::default());
    for (what, why) in &found.unchecked {
        unchecked.row(0, Sign::Warning, what, &format!("not checked: {why}"));
    }
    let tally = Tally::of(found);
    let summary = format!(
        "Checked {} of {}: {} mismatched, {} only in the cloud, {} not checked.",
        count(tally.fields, "field"),
        count(tally.objects, "object"),
        tally.mismatches,
        tally.extras,
        tally.unchecked,
    );
    total.line(0, Sign::Plain, &summary);
    if !found.foreign.is_empty() {
        let foreign = count(found.foreign.len(), "block");
        total.line(
            0,
            Sign::Detail,
            &format!("Passed over {foreign} with no adapter."),
        );
    }
    blocks.extend([unchecked, total]);
    blocks
}

fn object(object: &Verified) -> Block {
    let mut block = Block::default();
    let (sign, verdict) = match (&object.problem, object.mismatches.is_empty()) {
        (Some(problem), _) => (Sign::Warning, problem.as_str()),
        (None, false) => (Sign::Warning, "does not match"),
        (None, true) if object.extras.len() + object.unchecked.len() + object.notes.len() > 0 => {
            (Sign::Plain, "matches")
        }
        (None, true) => return block,
    };
    block.row(0, sign, &object.address.to_string(), verdict);
    for diff in &object.mismatches {
        block.row(1, Sign::Change, &diff.path, &mismatch(diff));
    }
    for (path, Shown(value)) in &object.extras {
        block.row(1, Sign::Add, path, &format!("only in the cloud: {value}"));
    }
    for (path, why) in &object.unchecked {
        block.row(1, Sign::Detail, path, &format!("not checked: {why}"));
    }
    for note in &object.notes {
        block.line(1, Sign::Plain, &format!("note: {note}"));
    }
    block
}

fn stray(stray: &Stray) -> Block {
    let (mut block, Stray { cluster, name, .. }) = (Block::default(), stray);
    let nodes = count(usize::try_from(stray.nodes).unwrap_or(usize::MAX), "node");
    let verdict = format!("has the pool {name}, which is in no file or state ({nodes})");
    block.row(0, Sign::Add, &cluster.to_string(), &verdict);
    let (type_name, id) = (&stray.type_name, &stray.import_id);
    let hint = format!("to manage it, write a {type_name} block and import {id}");
    block.line(1, Sign::Detail, &hint);
    block
}

fn mismatch(diff: &FieldDiff) -> String {
    let side = |value| match (shown(value), shown(&diff.default)) {
        _ if diff.sensitive => SENSITIVE.to_owned(),
        (Some(value), _) => value.to_string(),
        (None, Some(default)) => format!("(default {default})"),
        (None, None) => "(unset)".to_owned(),
    };
    format!(
        "files: {}  cloud: {}",
        side(&diff.after),
        side(&diff.before)
    )
}

pub(crate) fn json(found: &Verification) -> serde_json::Value {
    let plain = |value| shown(value).map(Value::to_json);
    let objects = found.objects.iter().map(|object| {
        let mismatches = object.mismatches.iter().map(|diff| {
            json!({
                "path": diff.path,
                "wanted": plain(&diff.after),
                "got": plain(&diff.before).or(plain(&diff.default)),
                "sensitive": diff.sensitive,
            })
        });
        let extras = object.extras.iter();
        let extras = extras.map(|(path, Shown(value))| json!({ "path": path, "got": value }));
        let unchecked = object.unchecked.iter();
        let unchecked = unchecked.map(|(path, why)| json!({ "path": path, "reason": why }));
        json!({
            "address": object.address,
            "checked": object.checked,
            "problem": object.problem,
            "mismatches": mismatches.collect::<Vec<_>>(),
            "extras": extras.collect::<Vec<_>>(),
            "unchecked": unchecked.collect::<Vec<_>>(),
            "notes": object.notes,
        })
    });
    let unchecked = found.unchecked.iter();
    let unchecked = unchecked.map(|(what, why)| json!({ "address": what, "reason": why }));
    let strays = found.strays.iter().map(|stray| {
        json!({
            "cluster": stray.cluster,
            "type": stray.type_name,
            "name": stray.name,
            "id": stray.import_id,
            "nodes": stray.nodes,
        })
    });
    json!({
        "counts": Tally::of(found),
        "strays": strays.collect::<Vec<_>>(),
        "objects": objects.collect::<Vec<_>>(),
        "unchecked": unchecked.collect::<Vec<_>>(),
        "foreign": found.foreign,
    })
}
