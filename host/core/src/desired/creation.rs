//! The value that an object is created with.

use super::Desired;
use crate::declared::{self, Occasion};
use crate::schema::Naming;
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
        if let Some(naming) = desired.kind.child_naming(&embedding.child_type)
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
