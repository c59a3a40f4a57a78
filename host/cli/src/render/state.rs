//! What the state holds, as people read it.

use std::collections::BTreeMap;

use trueup_core::state::{Output, Record, State};
use trueup_core::{ObjectAddr, Value};

use super::field::SENSITIVE;
use super::rows::{self, Block, Medium, Sign};
use crate::terminal::inert;

pub(crate) fn whole(state: &State) -> String {
    let objects = state.objects.iter();
    let mut blocks: Vec<_> = objects.map(|(at, record)| block(at, record)).collect();
    let mut pending = Block::default();
    for (address, intent) in &state.intents {
        let what = format!("pending: {}", intent.request);
        pending.row(0, Sign::Warning, &address.to_string(), &what);
    }
    for address in state.successions.keys().chain(state.inheritances.keys()) {
        pending.row(
            0,
            Sign::Warning,
            &address.to_string(),
            "pending: its replacement",
        );
    }
    blocks.push(pending);
    let text = rows::join(&blocks, Medium::Terminal);
    match (text.is_empty(), state.outputs.is_empty()) {
        (true, true) => "The state is empty.\n".to_owned(),
        (_, true) => text,
        (_, false) => format!("{text}\nOutputs:\n{}", outputs(&state.outputs)),
    }
}

pub(crate) fn object(address: &ObjectAddr, record: &Record) -> String {
    rows::join(&[block(address, record)], Medium::Terminal)
}

fn block(address: &ObjectAddr, record: &Record) -> Block {
    fn fields(block: &mut Block, value: &Value, depth: usize) {
        for (name, value) in value.as_object().into_iter().flatten() {
            if value.as_object().is_some_and(|inner| !inner.is_empty()) {
                block.line(depth, Sign::Plain, name);
                fields(block, value, depth + 1);
            } else {
                block.row(depth, Sign::Plain, name, &value.to_string());
            }
        }
    }
    let mut block = Block::default();
    block.row(0, Sign::Plain, &address.to_string(), &record.id);
    fields(&mut block, &record.value, 1);
    block
}

pub(crate) fn outputs(outputs: &BTreeMap<String, Output>) -> String {
    let line = |(name, output): (&String, &Output)| match output.sensitive {
        true => format!("{name} = {SENSITIVE}"),
        false => format!("{name} = {}", output.value),
    };
    let lines = outputs.iter().map(line);
    lines.map(|line| format!("{}\n", inert(&line))).collect()
}
