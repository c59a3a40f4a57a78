//! What expressions see of a block that a trial skips.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use trueup_core::InstanceKey;
use trueup_lang::{Type, Value, stand_in};

use super::frame::{Frame, Which};
use super::{Context, Evaluator};
use crate::Skipped;
use crate::source::{Body, Section};
use crate::tree::BlockId;

type Attributes = BTreeMap<String, Value>;

impl Evaluator<'_> {
    /// Its arguments as they are written, and made-up values for all else.
    pub(super) fn stand_in(
        &self,
        frame: &Rc<Frame>,
        block: BlockId,
        key: Option<InstanceKey>,
    ) -> Value {
        let (tree, mut context) = (&self.config.tree, Context::new(self, frame.clone()));
        let resource = tree.resource(block);
        if let Ok(keys) = self.block_keys(frame, block) {
            context.element = keys.element(&Which::Known(key.clone()));
        }
        let address = trueup_core::InstanceAddr {
            module: frame.address.clone(),
            mode: resource.mode,
            type_name: resource.type_name.clone(),
            name: resource.name.clone(),
            key,
        };
        let seed = address.to_string();
        let mut attributes = written(&context, &resource.body, &seed);
        for (name, value) in self.usual_attributes(&address, &attributes) {
            attributes.entry(name).or_insert(value);
        }
        // Made up now and not on demand, or `try` would take its fallback.
        let mark = stand_in::text(&seed);
        for name in self.config.mentions.read_from(block).chain(["id", "name"]) {
            (attributes.entry(name.to_owned())).or_insert_with(|| stand_in::guess(name, &mark));
        }
        Value::object(attributes)
    }

    /// These are unknown or sensitive if they were made from an argument that is.
    fn usual_attributes(
        &self,
        address: &trueup_core::InstanceAddr,
        written: &Attributes,
    ) -> Attributes {
        let (is_unknown, is_sensitive) = (Cell::new(false), Cell::new(false));
        let argument = |name: &str| {
            let value = written.get(name)?;
            is_unknown.set(is_unknown.get() || value.has_unknown());
            is_sensitive.set(is_sensitive.get() || value.has_sensitive());
            value.to_json()
        };
        let usual = self.config.stand_ins.map(|usual| {
            usual(&Skipped {
                address,
                argument: &argument,
            })
        });
        let attributes = usual.iter().filter_map(|it| it.as_object()).flatten();
        let attributes = attributes.map(|(name, json)| {
            let value = match is_unknown.get() {
                true => Value::unknown(Type::Any),
                false => Value::from_json(json),
            };
            (name.clone(), value.sensitive_if(is_sensitive.get()))
        });
        attributes.collect()
    }
}

/// What cannot be evaluated is left out, since a skipped block's mistakes are Terraform's to report.
fn written<'e>(context: &Context<'e, '_>, body: &'e Body, seed: &str) -> Attributes {
    let arguments = body.attributes.iter().filter_map(|it| {
        let value = context.eval(&it.value).ok().filter(|it| !it.is_null())?;
        Some((it.name.clone(), value))
    });
    let mut attributes: Attributes = arguments.collect();
    let mut blocks: BTreeMap<&str, Option<Vec<Value>>> = BTreeMap::new();
    for section in &body.sections {
        let name = section.field_name();
        let so_far = blocks.entry(name).or_insert_with(|| Some(Vec::new()));
        let (Some(items), Some((contexts, body))) = (so_far.as_mut(), expand(context, section))
        else {
            *so_far = None;
            continue;
        };
        for context in &contexts {
            let seed = format!("{seed}.{name}[{}]", items.len());
            items.push(Value::object(written(context, body, &seed)));
        }
    }
    for (name, items) in blocks {
        let value = items.map_or_else(|| Value::unknown(Type::Any), Value::tuple);
        attributes.insert(name.to_owned(), value);
    }
    attributes.insert(stand_in::MARK.into(), stand_in::text(seed).into());
    attributes
}

/// A context for each block that a written one stands for. `None` while their number is unknown.
fn expand<'e, 'c>(
    context: &Context<'e, 'c>,
    section: &'e Section,
) -> Option<(Vec<Context<'e, 'c>>, &'e Body)> {
    let (Some(each), Some(content), "dynamic") = (
        section.body.get("for_each"),
        section.body.sections.first(),
        section.kind.as_str(),
    ) else {
        return Some((vec![context.clone()], &section.body));
    };
    let collection = context.eval(each).unwrap_or_else(|_| Value::null());
    if collection.has_unknown_length() {
        return None;
    }
    let bind = |(key, value)| {
        let iterator = Value::object([("key", key), ("value", value)]);
        context.binding(
            section.iterator(),
            iterator.sensitive_if(collection.is_sensitive()),
        )
    };
    let entries = collection.entries().unwrap_or_default();
    Some((entries.into_iter().map(bind).collect(), &content.body))
}
