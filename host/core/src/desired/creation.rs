//! The value that an object is created with.

use super::Desired;
use crate::declared::{self, Occasion};
use crate::schema::{Naming, ResourceSchema};
use crate::state::Brought;
use crate::{Value, embedded, naming, pool, secrecy};

/// With every default, and with `name` if the files give none.
pub fn creation_value(desired: &Desired, name: impl FnOnce(&Naming) -> Value) -> Value {
    let schema = &desired.kind.schema;
    let mut value = (*desired.value).clone();
    declared::add_defaults(&schema.fields, &mut value, Occasion::Creation);
    // Nobody keeps an ignored count up to date, and limits that no autoscaler's switch turns off
    // hold for a new pool too.
    if let Some(pool) = &schema.pool
        && pool.autoscaler.is_none()
        && desired.ignored.covers(&pool.count)
        && let Some(count) = value.at(&pool.count).and_then(Value::as_i64)
    {
        let count = pool::within_bounds(pool, &value, count);
        value.put(&pool.count, Some(count.into()));
    }
    if let Some(naming) = &schema.naming
        && value.at(&naming.field).is_none()
    {
        value.put(&naming.field, Some(name(naming)));
    }
    for embedding in &schema.embedded {
        let Some(child @ (_, naming)) = child_naming(desired, &embedding.child_type) else {
            continue;
        };
        let mut declared = value.at(&embedding.field).cloned();
        let blocks = match &mut declared {
            Some(Value::List(blocks)) => blocks.as_mut_slice(),
            Some(block @ Value::Object(_)) => std::slice::from_mut(block),
            _ => continue,
        };
        for (position, block) in blocks.iter_mut().enumerate() {
            if block.at(&naming.field).is_none() {
                let name = name_for_child(desired, child, block, position);
                block.put(&naming.field, Some(name));
            }
        }
        value.put(&embedding.field, declared);
    }
    value
}

fn child_naming<'d>(
    parent: &'d Desired,
    child_type: &str,
) -> Option<(&'d ResourceSchema, &'d Naming)> {
    let schema = parent.kind.child_schema(child_type)?;
    Some((schema, schema.naming.as_ref()?))
}

/// The children that the object's create makes along with it.
pub fn brought_along(desired: &Desired) -> Vec<Brought> {
    let mut all = Vec::new();
    for embedding in &desired.kind.schema.embedded {
        let Some((schema, naming)) = child_naming(desired, &embedding.child_type) else {
            continue;
        };
        let place = (&*desired.kind.schema, embedding);
        let children = embedded::children(place, schema, &desired.written, &desired.ignored, &[]);
        all.extend(children.into_iter().flatten().map(|child| {
            let made_up = || {
                name_for_child(
                    desired,
                    (schema, naming),
                    &child.written,
                    child.position.unwrap_or_default(),
                )
            };
            let name = child
                .written
                .at(&naming.field)
                .cloned()
                .unwrap_or_else(made_up);
            Brought {
                field: child.key.field,
                key: child.key.key,
                name,
            }
        }));
    }
    all
}

/// What `find` needs for a child that was made with its parent.
pub fn as_made_with_parent(child: &Desired) -> Value {
    let position = child.inline.and_then(|it| it.position).unwrap_or_default();
    creation_value(child, |naming| {
        name_for_child(child, (&child.kind.schema, naming), &child.value, position)
    })
}

/// An unnamed child that is made with its parent gets a name that a later run can work out again.
fn name_for_child(
    family: &Desired,
    (schema, rule): (&ResourceSchema, &Naming),
    block: &Value,
    position: usize,
) -> Value {
    let instance = family.address.instance.to_string();
    let suffix = secrecy::digest(&instance, &Value::from(position as i64));
    let suffix = &suffix[..naming::generated_suffix_length(schema)];
    Value::String(naming::generated(schema, rule, block, suffix))
}
