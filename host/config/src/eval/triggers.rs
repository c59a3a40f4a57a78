//! What an instance's `replace_triggered_by` names.

use std::collections::BTreeSet;

use hcl_edit::expr::TraversalOperator;
use trueup_core::desired::Trigger;
use trueup_core::{Diagnostics, InstanceAddr, Target};
use trueup_lang::{Step, Type, Value};

use super::edits::is_same;
use super::{BuiltIn, Context, Evaluator, ForeignInstance, stored};
use crate::Block;
use crate::decode::Declaration;
use crate::module::target;
use crate::source::Expr;

impl Evaluator<'_> {
    /// A `terraform_data` that is named may itself be replaced by its own triggers, which therefore
    /// count too.
    pub(super) fn add_triggers(
        &self,
        instance: &InstanceAddr,
        block: &Block,
        declaration: &mut Declaration,
    ) -> Result<(), Diagnostics> {
        if self.listed_triggers(block).is_empty() {
            return Ok(());
        }
        let (mut queue, mut seen) = (vec![(instance.clone(), block)], BTreeSet::new());
        while let Some((instance, block)) = queue.pop() {
            let context = self.instance_context(block, &instance)?;
            for expr in self.listed_triggers(block) {
                let (Target::Resource(mut named), attributes) =
                    target(expr, |key| context.eval(key))?
                else {
                    let problem = expr.error("`replace_triggered_by` takes resources, not modules");
                    return Err(problem.into());
                };
                named.module.splice(0..0, instance.module.iter().cloned());
                if let Some(data) = self.followed_data(&named) {
                    let part = Part::of(expr, &named, &attributes, &context)?;
                    for source in self.instances_named(data, &named) {
                        (declaration.value_triggers).extend(self.values_of(data, &source, &part));
                        if part.changes_with_replacement && seen.insert(source.clone()) {
                            queue.push((source, data));
                        }
                    }
                }
                let named = Target::Resource(named);
                match attributes.is_empty() {
                    true => declaration.replace_triggered_by.push(named),
                    false => {
                        (declaration.replace_triggered_by_fields)
                            .push((named, attributes.join(".")));
                    }
                }
            }
        }
        Ok(())
    }

    fn listed_triggers(&self, block: &Block) -> &[Expr] {
        let lifecycle = &self.config.tree.resource(block.id).lifecycle;
        &lifecycle.replace_triggered_by
    }

    /// Under `ignore_changes` the files do not say what its value is.
    fn followed_data(&self, named: &InstanceAddr) -> Option<&Block> {
        let block = self.config.block(&named.block())?;
        let lifecycle = &self.config.tree.resource(block.id).lifecycle;
        let is_frozen = lifecycle.ignore_all || !lifecycle.ignore_changes.is_empty();
        (BuiltIn::of(block) == Some(BuiltIn::TerraformData) && !is_frozen).then_some(block)
    }

    /// An error in its `count` or `for_each` is reported for the block itself.
    fn instances_named(&self, block: &Block, named: &InstanceAddr) -> Vec<InstanceAddr> {
        let frame = self.frame_of(named).ok();
        let keys = frame.and_then(|frame| self.block_keys(&frame, block.id).ok());
        let keys = keys.map(|keys| keys.all()).unwrap_or_default().into_iter();
        keys.filter(|key| named.key.is_none() || *key == named.key)
            .map(|key| InstanceAddr {
                key,
                ..named.clone()
            })
            .collect()
    }

    /// An argument that cannot be evaluated is unknown here, and an error of its own block.
    fn values_of(&self, block: &Block, source: &InstanceAddr, part: &Part) -> Vec<Trigger> {
        let body = &self.config.tree.resource(block.id).body;
        let origins = self.config.moves.origins(&self.config.tree, source);
        let evaluate = |expr: &Expr| self.instance_context(block, source).ok()?.eval(expr).ok();
        let in_terraform = self.stored_data(block, source);
        let trigger = |name: &&str| {
            let value = body.get(name).map_or(Some(Value::null()), evaluate);
            let mut value = value.unwrap_or_else(|| Value::unknown(Type::Any));
            let (mut path, is_sensitive) = (format!(".{name}"), value.has_sensitive());
            for step in &part.steps {
                value = value.step(step).unwrap_or_else(|_| Value::null());
                // `.a` and `["a"]` name the same part.
                path += &match step {
                    Step::Attribute(name) => format!("[{}]", Value::from(name.as_str())),
                    Step::Index(index) => format!("[{index}]"),
                };
            }
            let key_at = |address: &InstanceAddr| {
                let local = InstanceAddr {
                    module: Vec::new(),
                    ..address.clone()
                };
                format!("{local}{path}")
            };
            Trigger {
                source: source.clone(),
                key: key_at(source),
                former_keys: origins.iter().map(key_at).collect(),
                value: value.to_json().map(|json| json.to_string()),
                pending_from: (in_terraform.as_ref())
                    .and_then(|it| part.pending_from(it, name, &value)),
                is_sensitive,
            }
        };
        part.arguments.iter().map(trigger).collect()
    }
}

/// The part of a `terraform_data` that a trigger watches.
struct Part {
    arguments: &'static [&'static str],
    /// Into the argument's value.
    steps: Vec<Step>,
    changes_with_replacement: bool,
}

/// Is not JSON, and so equals no value of a trigger.
const TAINTED: &str = "tainted";

impl Part {
    /// What Terraform's state has of this part of an argument, if that is known not to be `now`.
    fn pending_from(&self, data: &ForeignInstance, argument: &str, now: &Value) -> Option<String> {
        if data.is_tainted && self.changes_with_replacement {
            return Some(TAINTED.to_owned());
        }
        let mut then = stored::attributes(data);
        for step in [&Step::Attribute(argument.into())]
            .into_iter()
            .chain(&self.steps)
        {
            then = then.step(step).unwrap_or_else(|_| Value::null());
        }
        let has_changed = !now.has_unknown() && !is_same(&then, now);
        Some(then.to_json().filter(|_| has_changed)?.to_string())
    }

    fn of(
        expr: &Expr,
        named: &InstanceAddr,
        attributes: &[String],
        context: &Context,
    ) -> Result<Self, Diagnostics> {
        // The operators are the block's name, any key, the attribute, and then the steps.
        let operators = expr.tree.as_traversal().into_iter();
        let operators = operators.flat_map(|traversal| &traversal.operators);
        let mut steps = Vec::new();
        for operator in operators.skip(2 + usize::from(named.key.is_some())) {
            steps.push(match operator.value() {
                TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().into()),
                TraversalOperator::Index(index) => Step::Index(context.eval(&expr.part(index))?),
                _ => return Err(expr.error("write an index in brackets here").into()),
            });
        }
        let (arguments, changes_with_replacement): (&[&str], _) =
            match attributes.first().map(String::as_str) {
                None => (&["input", "triggers_replace"], true),
                Some("output") if steps.is_empty() => (&["input", "triggers_replace"], true),
                Some("input" | "output") => (&["input"], false),
                Some("id") => (&["triggers_replace"], true),
                Some("triggers_replace") => (&["triggers_replace"], false),
                Some(other) => {
                    let message = format!("terraform_data has no attribute `{other}`");
                    return Err(expr.error(message).into());
                }
            };
        Ok(Self {
            arguments,
            steps,
            changes_with_replacement,
        })
    }
}
