//! The value that an object is created with.

use trueup_core::declared::{self, Occasion};
use trueup_core::schema::{ChangeEffect, Naming};
use trueup_core::{Value, embedded, secrecy};

use super::Wanted;

impl Wanted {
    /// With every default, and with `name` if the files give none.
    pub(in crate::engine) fn for_creation(&self, name: impl FnOnce(&Naming) -> Value) -> Value {
        let schema = &self.kind.schema;
        let mut value = (*self.desired).clone();
        declared::add_defaults(&schema.fields, &mut value, Occasion::Creation);
        if let Some(naming) = &schema.naming
            && value.at(&naming.field).is_none()
        {
            value.put(&naming.field, Some(name(naming)));
        }
        for embedding in &schema.embedded {
            let child_schema = self.kind.provider.adapter().resource(&embedding.child_type);
            if let Some(naming) = child_schema.and_then(|(_, schema)| schema.naming.as_ref())
                && let Some(mut blocks) = value
                    .at(&embedding.field)
                    .and_then(Value::as_list)
                    .map(<[Value]>::to_vec)
            {
                for (position, block) in blocks
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, block)| block.at(&naming.field).is_none())
                {
                    block.put(
                        &naming.field,
                        Some(self.name_for_child(naming, block, position)),
                    );
                }
                value.put(&embedding.field, Some(Value::List(blocks)));
            }
        }
        value
    }

    /// An unnamed child that is made with its parent gets a name that a later run can work out again.
    fn name_for_child(&self, naming: &Naming, block: &Value, position: usize) -> Value {
        let suffix = secrecy::digest(
            &self.address.instance.to_string(),
            &Value::from(position as i64),
        );
        Value::String(embedded::generated_name(naming, block, &suffix[..8]))
    }

    /// What `find` needs for a child that was made with its parent.
    pub(in crate::engine) fn as_made_with_parent(&self) -> Value {
        let position = self
            .child
            .as_ref()
            .and_then(|child| child.position)
            .unwrap_or_default();
        self.for_creation(|naming| self.name_for_child(naming, &self.desired, position))
    }

    /// The declared fields that a create has to send.
    pub(in crate::engine) fn paths_to_send(&self, value: &Value) -> Vec<String> {
        let leaves = declared::leaves(&self.kind.schema.fields, value).into_iter();
        leaves
            .filter(|leaf| leaf.effect != ChangeEffect::Local)
            .map(|leaf| leaf.path)
            .collect()
    }
}
