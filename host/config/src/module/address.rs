//! Addresses written as expressions, in `moved`, `removed`, `import` and `replace_triggered_by`.

use std::fmt::Write as _;

use hcl_edit::expr::TraversalOperator;
use trueup_core::{ChildKey, Diagnostic, InstanceKey, Target};
use trueup_lang::{Type, Value};

use super::Place;
use crate::source::Expr;

/// The address that `expr` starts with, and the attribute names after it. `key` evaluates an index.
pub(crate) fn target<E: From<Diagnostic>>(
    expr: &Expr,
    mut key: impl FnMut(&Expr) -> Result<Value, E>,
) -> Result<(Target, Vec<String>), E> {
    let malformed = || {
        expr.error("an address is required here")
            .help("one looks like TYPE.NAME, TYPE.NAME[0] or module.NAME.TYPE.NAME[\"key\"]")
    };
    let traversal = expr.tree.as_traversal().ok_or_else(malformed)?;
    let mut text = traversal
        .expr
        .as_variable()
        .ok_or_else(malformed)?
        .as_str()
        .to_owned();
    let mut attributes = Vec::new();
    for operator in &traversal.operators {
        let is_whole = !attributes.is_empty() || matches!(text.parse(), Ok(Target::Resource(_)));
        let index = match operator.value() {
            TraversalOperator::GetAttr(name) if is_whole => {
                attributes.push(name.as_str().to_owned());
                continue;
            }
            _ if !attributes.is_empty() => continue,
            TraversalOperator::GetAttr(name) => {
                text.extend([".", name.as_str()]);
                continue;
            }
            TraversalOperator::LegacyIndex(index) => InstanceKey::Index(**index),
            TraversalOperator::Index(index) => {
                instance_key(&key(&expr.part(index))?).ok_or_else(|| {
                    expr.error(
                        "a key must be a string or a whole number that is known and not sensitive",
                    )
                })?
            }
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => {
                return Err(malformed().into());
            }
        };
        write!(text, "{index}").map_err(|_| malformed())?;
    }
    Ok((text.parse().map_err(|_| malformed())?, attributes))
}

/// One side of a `moved` block, which may end in an inline child such as `.node_pool["web"]`.
pub(super) fn place(expr: &Expr) -> Result<Place, Diagnostic> {
    let (target, attributes) = target(expr, |key| key.constant(&Type::Any))?;
    let refusal = || {
        expr.error("the address of a resource, a module or an inline child is required here")
            .help("an inline child goes by its name, as in TYPE.NAME.node_pool[\"web\"]")
    };
    let operators = expr.tree.as_traversal().map(|all| &all.operators[..]);
    let child = match (&attributes[..], operators) {
        ([], _) => None,
        ([field], Some([.., name, index])) => {
            let (TraversalOperator::GetAttr(_), TraversalOperator::Index(index)) =
                (name.value(), index.value())
            else {
                return Err(refusal());
            };
            let key = expr.part(index).constant(&Type::Any)?;
            Some(ChildKey {
                field: field.clone(),
                key: key.as_str().ok_or_else(refusal)?.to_owned(),
            })
        }
        _ => return Err(refusal()),
    };
    Ok(Place { target, child })
}

fn instance_key(value: &Value) -> Option<InstanceKey> {
    match value.as_str() {
        _ if value.is_sensitive() => None,
        Some(name) => Some(InstanceKey::Name(name.to_owned())),
        None => value
            .as_number()?
            .as_i64()?
            .try_into()
            .ok()
            .map(InstanceKey::Index),
    }
}
