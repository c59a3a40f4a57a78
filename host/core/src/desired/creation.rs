//! The value that an object is created with.

use super::Desired;
use crate::declared::{self, Occasion};
use crate::schema::Naming;
use crate::state::Brought;
use crate::{Value, embedded, secrecy};

/// With every default, and with `name` if the files give none.
pub fn creation_value(desired: &Desired, name: impl FnOnce(&Naming) -> Value) -> Value {
    let schema = &desired.kind.schema;
    let mut value = (*desired.value).clone();
    declared::add_defaults(&schema.fields, &mut value, Occasion::Creation);
    if let Some(naming) = &schema.naming
        && value.at(&naming.field).is_none()
    {
        value.put(&naming.field, Some(name(naming)));
    }
    for embedding in &schema.embedded {
        if let Some(naming) = child_naming(desired, &embedding.child_type)
            && let Some(Value::List(mut blocks)) = value.at(&embedding.field).cloned()
        {
            for (position, block) in blocks.iter_mut().enumerate() {
                if block.at(&naming.field).is_none() {
                    let name = name_for_child(desired, naming, block, position);
                    block.put(&naming.field, Some(name));
                }
            }
            value.put(&embedding.field, Some(Value::List(blocks)));
        }
    }
    value
}

fn child_naming<'d>(parent: &'d Desired, child_type: &str) -> Option<&'d Naming> {
    parent.kind.child_schema(child_type)?.naming.as_ref()
}

/// The children that the object's create makes along with it.
pub fn brought_along(desired: &Desired) -> Vec<Brought> {
    let mut all = Vec::new();
    for embedding in &desired.kind.schema.embedded {
        let child_schema = desired.kind.child_schema(&embedding.child_type);
        let Some((schema, naming)) = child_schema.zip(child_naming(desired, &embedding.child_type))
        else {
            continue;
        };
        let children =
            embedded::children(embedding, schema, &desired.written, &desired.ignored, &[]);
        all.extend(children.into_iter().flatten().map(|child| {
            let made_up = || {
                name_for_child(
                    desired,
                    naming,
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
        name_for_child(child, naming, &child.value, position)
    })
}

/// An unnamed child that is made with its parent gets a name that a later run can work out again.
fn name_for_child(family: &Desired, naming: &Naming, block: &Value, position: usize) -> Value {
    let instance = family.address.instance.to_string();
    let suffix = secrecy::digest(&instance, &Value::from(position as i64));
    Value::String(embedded::generated_name(naming, block, &suffix[..8]))
}
