//! Telling expressions what a block's instances are.

use std::sync::Arc;

use trueup_config::{Block, Evaluator};
use trueup_core::schema::{Kind, ResourceSchema};
use trueup_core::state::State;
use trueup_core::{Diagnostic, Mode, Value, embedded, secrecy};

use super::Folder;

/// For a block that has no adapter. Fails with `problem` if nothing can stand in for it.
pub(super) fn publish_foreign(
    folder: &Folder<'_>,
    evaluator: &Evaluator<'_>,
    block: &Block,
    problem: Diagnostic,
) -> Result<(), Diagnostic> {
    if let Some(terraform) = &folder.options.terraform {
        evaluator.publish_foreign(block, terraform.instances_of(folder.config, &block.address));
    } else if evaluator.is_switched_off(block) {
        evaluator.publish_foreign(block, Vec::new());
    } else if folder.config.is_trial() {
        evaluator.publish_stand_ins(block);
    } else if block.address.mode == Mode::Data {
        evaluator.publish_unsupported(block, problem);
    } else {
        return Err(problem);
    }
    Ok(())
}

/// A cluster lists all of its pools, also those that other blocks declare. What is sensitive in one
/// of those is known only from that pool's record, and is masked here.
pub(super) fn mask_children(
    folder: &Folder<'_>,
    state: &State,
    block: &Block,
    schema: &ResourceSchema,
    value: &mut Value,
) {
    let is_read = |name: &str| folder.config.refers_to(&block.address, name);
    for field in embedded::child_blocks(schema).filter(|field| is_read(&field.name)) {
        let (Kind::List { of, .. }, Some(Value::List(mut entries))) =
            (&field.kind, value.at(&field.name).cloned())
        else {
            continue;
        };
        let Kind::Object(fields) = &**of else {
            continue;
        };
        let id = value.at("id").and_then(Value::as_str).map(last_segment);
        let is_child_type = |name: &String| schema.embedded.iter().any(|it| it.child_type == *name);
        for (address, record) in state
            .objects
            .iter()
            .filter(|(_, it)| is_child_type(&it.type_name))
        {
            // The block's own inline children carry the marks of its own expressions.
            let is_own = address.instance.block() == block.address;
            if is_own
                || id.is_some_and(|id| {
                    record
                        .parent
                        .as_deref()
                        .is_some_and(|it| last_segment(it) != id)
                })
            {
                continue;
            }
            let secrets = secrecy::sensitive_paths(fields, &record.declared);
            let name = Value::from(last_segment(&record.id));
            let is_it = |entry: &&mut Value| {
                entry
                    .as_object()
                    .into_iter()
                    .flatten()
                    .any(|(_, it)| *it == name)
            };
            for entry in entries
                .iter_mut()
                .filter(|_| !secrets.is_empty())
                .filter(is_it)
            {
                *entry = (*secrecy::masked_declaration(fields, &Arc::new(entry.clone()), &secrets))
                    .clone();
            }
        }
        value.put(&field.name, Some(Value::List(entries)));
    }
}

fn last_segment(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}
