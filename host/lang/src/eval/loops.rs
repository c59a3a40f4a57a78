//! `for` expressions, and the loop that they share with `%{ for }`.

use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, ForExpr};
use hcl_edit::{Decorated, Ident};

use super::Evaluator;
use crate::error::{Error, Result};
use crate::{Name, Type, Value, limits, span_of};

/// What the inputs of a result make it as a whole.
#[derive(Default, Clone, Copy)]
pub(super) struct Taint {
    unknown: bool,
    sensitive: bool,
}

impl Taint {
    pub(super) fn note(&mut self, input: &Value) {
        self.unknown |= input.is_unknown();
        self.sensitive |= input.is_sensitive();
    }

    pub(super) fn apply(self, result: Value, unknown: Type) -> Value {
        if self.unknown {
            Value::unknown(unknown)
        } else {
            result
        }
        .sensitive_if(self.sensitive)
    }
}

impl Evaluator<'_> {
    /// Runs `body` with the loop's variables bound to each entry of the collection.
    pub(super) fn for_each(
        &mut self,
        (key_name, value_name): (Option<&Decorated<Ident>>, &Decorated<Ident>),
        collection_expr: &Expression,
        taint: &mut Taint,
        mut body: impl FnMut(&mut Self, &mut Taint) -> Result<()>,
    ) -> Result<()> {
        let mut collection = self.eval(collection_expr)?;
        if collection.as_str().is_some() {
            collection = self.fitted(collection, &Type::list(Type::Any));
        }
        taint.note(&collection);
        if collection.has_unknown_length() && !collection.ty().is_primitive() {
            taint.unknown = true;
            return Ok(());
        }
        let entries = collection.entries().ok_or_else(|| {
            Error::invalid(format!(
                "`for` needs a collection, but this is {}",
                collection.describe()
            ))
            .at(span_of(collection_expr))
        })?;
        self.iterations += entries.len();
        limits::check(
            self.iterations,
            limits::ITERATIONS,
            "loop rounds in one expression",
        )?;

        let (key_name, value_name) = (
            key_name.map(|name| Name::from(name.as_str())),
            Name::from(value_name.as_str()),
        );
        let outer = self.bound.len();
        for (key, value) in entries {
            self.bound.extend(key_name.clone().map(|name| (name, key)));
            self.bound.push((value_name.clone(), value));
            let outcome = body(self, taint);
            self.bound.truncate(outer);
            outcome.map_err(|error| error.concealed_if(collection.is_sensitive()))?;
        }
        Ok(())
    }

    pub(super) fn comprehension(&mut self, node: &ForExpr) -> Result<Value> {
        let mut taint = Taint::default();
        let mut items = Vec::new();
        let mut groups: BTreeMap<Name, Vec<Value>> = BTreeMap::new();
        let mut size = 0;
        let names = (node.intro.key_var.as_ref(), &node.intro.value_var);
        self.for_each(
            names,
            &node.intro.collection_expr,
            &mut taint,
            |this, taint| {
                if let Some(filter) = &node.cond {
                    let keep = this.eval_as(&filter.expr, &Type::Bool, "condition")?;
                    taint.note(&keep);
                    if keep.as_bool() != Some(true) {
                        return Ok(());
                    }
                }
                let key = node
                    .key_expr
                    .as_ref()
                    .map(|key| this.eval_as(key, &Type::String, "key"))
                    .transpose()?;
                let value = this.eval(&node.value_expr)?;
                size += value.size() + key.as_ref().map_or(0, Value::size);
                limits::check_size(size)?;
                let Some(key) = key else {
                    items.push(value);
                    return Ok(());
                };
                taint.note(&key);
                let Some(name) = key.as_str() else {
                    return Ok(());
                };
                let group = groups.entry(name.into()).or_default();
                if !node.grouping && !group.is_empty() {
                    return Err(Error::invalid(format!("two elements give the key {key}"))
                        .with_help(
                            "to group the values that share a key, put `...` after the value"
                                .to_owned(),
                        )
                        .at(node.key_expr.as_ref().and_then(span_of)));
                }
                group.push(value);
                Ok(())
            },
        )?;
        let result = match (&node.key_expr, node.grouping) {
            (None, _) => Value::tuple(items),
            (_, true) => Value::object(
                groups
                    .into_iter()
                    .map(|(name, group)| (name, Value::tuple(group))),
            ),
            (_, false) => Value::object(
                groups
                    .into_iter()
                    .filter_map(|(name, mut group)| Some((name, group.pop()?))),
            ),
        };
        Ok(taint.apply(result, Type::Any))
    }
}
