//! What an edit to a resource with no adapter does to the values that other blocks read from it.
//!
//! With no schema, a difference from Terraform's state may be only the provider's spelling, and may
//! or may not need a new object. So only the cases that are certain count.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use trueup_lang::{Type, Value};

use super::{Evaluator, ForeignInstance, stored};
use crate::Block;

/// The arguments of a helper that have no default, so that deleting one is an edit too.
const WITHOUT_DEFAULT: [&str; 5] = ["input", "keepers", "prefix", "triggers", "triggers_replace"];

type Arguments<'a> = BTreeMap<&'a str, Value>;

impl Evaluator<'_> {
    /// Publishes the instance as Terraform's plan will have it, and returns the attributes that
    /// change. `is_downstream` says that the block reads something that changes.
    pub fn publish_edit(
        &self,
        block: &Block,
        instance: &ForeignInstance,
        is_downstream: bool,
    ) -> Vec<String> {
        let stored = stored::attributes(instance);
        let (Some(before), Some(written)) = (stored.as_fields(), self.arguments(block, instance))
        else {
            return Vec::new();
        };
        let before: Arguments = before.iter().map(|(k, it)| (&**k, it.clone())).collect();
        let differs = |name: &str| match (written.get(name), before.get(name)) {
            (Some(new), Some(old)) => !is_same(new, old),
            (None, Some(old)) if WITHOUT_DEFAULT.contains(&name) => {
                let body = &self.config.tree.resource(block.id).body;
                // One that cannot be evaluated is still written.
                let is_null = |expr| self.argument_of(block, instance, expr).is_some();
                body.get(name).is_none_or(is_null) && !is_same(&Value::null(), old)
            }
            _ => false,
        };
        let names = before.keys().copied();
        let mut edited: Vec<_> =
            (names.filter(|it| differs(it) && !self.ignores(block, it))).collect();
        if !is_helper(&block.address.type_name) {
            edited.retain(|name| renames(name, &before, &written, is_downstream));
        }

        let after = match edited[..] {
            [] if !instance.is_tainted => return Vec::new(),
            // The one edit to a helper that needs no new object.
            ["input"] if !instance.is_tainted => {
                let mut after = before.clone();
                after.insert(
                    "input",
                    written.get("input").cloned().unwrap_or_else(Value::null),
                );
                after.insert("output", Value::unknown(Type::Any));
                after
            }
            // All else about the new object is unknown, as is whatever a published value lacks.
            _ => written,
        };
        let stays = |name: &str| after.get(name).is_some_and(|it| is_same(it, &before[name]));
        let changed = before.keys().filter(|name| !stays(name));
        let changed = changed.map(|name| (*name).to_owned()).collect();
        self.republish_foreign(block, &instance.address, Value::object(after));
        changed
    }

    /// Those that can be evaluated and are not null. `None` if the instance is no longer declared.
    fn arguments(&self, block: &Block, instance: &ForeignInstance) -> Option<Arguments<'_>> {
        let keys = self.frame_of(&instance.address).ok()?;
        let keys = self.block_keys(&keys, block.id).ok()?;
        keys.all().contains(&instance.address.key).then_some(())?;
        let attributes = self.config.tree.resource(block.id).body.attributes.iter();
        let values = attributes.filter_map(|it| {
            let value = self.argument_of(block, instance, &it.value)?;
            (!value.is_null()).then_some((it.name.as_str(), value))
        });
        Some(values.collect())
    }

    fn argument_of(
        &self,
        block: &Block,
        instance: &ForeignInstance,
        expr: &crate::source::Expr,
    ) -> Option<Value> {
        let context = self.instance_context(block, &instance.address).ok()?;
        context.eval(expr).ok()
    }

    /// Ignoring one key of an argument counts as ignoring it all.
    fn ignores(&self, block: &Block, name: &str) -> bool {
        let lifecycle = &self.config.tree.resource(block.id).lifecycle;
        let paths = lifecycle.ignore_changes.iter();
        let mut paths = paths.filter_map(|it| trueup_lang::as_reference(&it.tree));
        lifecycle.ignore_all || paths.any(|path| path.root == name)
    }
}

/// These exist only in Terraform's state, which holds their arguments as they were written.
pub(crate) fn is_helper(type_name: &str) -> bool {
    matches!(type_name, "terraform_data" | "null_resource") || type_name.starts_with("random_")
}

/// Whether the edited argument is a name that the object's id is made of, such as a network's
/// `name` or a service account's `account_id`.
fn renames(name: &str, before: &Arguments, written: &Arguments, is_downstream: bool) -> bool {
    let text = |name| before.get(name).and_then(Value::as_str);
    let (Some(id), Some(old), Some(new)) = (text("id"), text(name), written.get(name)) else {
        return false;
    };
    let has_old = |it: &str| it.split(['/', '@']).any(|it| it.eq_ignore_ascii_case(old));
    let is_another = (new.as_str()).map_or(is_downstream && new.is_unknown(), |it| !has_old(it));
    (name == "name" || name.ends_with("_id")) && !old.is_empty() && has_old(id) && is_another
}

/// An unknown value is the same as no other.
pub(super) fn is_same(left: &Value, right: &Value) -> bool {
    let [left, right] = [left, right].map(|it| it.unmarked_deep().to_json());
    (left.zip(right)).is_some_and(|(left, right)| untyped(left) == untyped(right))
}

/// Without the differences that converting to the argument's type makes.
fn untyped(json: Json) -> Json {
    match json {
        Json::Array(items) => items.into_iter().map(untyped).collect(),
        Json::Object(members) if members.is_empty() => Json::Null,
        Json::Object(members) => {
            (members.into_iter().map(|(key, it)| (key, untyped(it)))).collect()
        }
        Json::Bool(_) | Json::Number(_) => json.to_string().into(),
        Json::Null | Json::String(_) => json,
    }
}
