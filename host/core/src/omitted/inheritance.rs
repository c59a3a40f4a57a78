//! What a successor takes from its predecessor when it is not made straight from that one's reading.

use serde::{Deserialize, Serialize};

use super::left::{Left, inherit};
use super::rotation;
use crate::decide::Existing;
use crate::{Desired, Value, embedded, secrecy};

/// The settings that were left in an object which is deleted before its successor is made. It is
/// part of the state's format, so that a run which stops between the two does not lose them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    /// In the shape of the object's value. Sensitive ones are not among them.
    settings: Value,
}

impl Inheritance {
    /// `None` if there is nothing to pass on.
    pub(crate) fn of(desired: &Desired, old: &Existing) -> Option<Self> {
        let sensitive = desired.sensitive_with(old.claim.prior(), &old.live.value);
        let mut left = passed_on(&old.diff.left);
        left.retain(|it| !secrecy::reveals(&sensitive, &it.change.path));
        (!left.is_empty()).then(|| Self {
            settings: inherit(&Value::empty_object(), &left),
        })
    }

    /// The files may have been edited since, and what they now declare is not inherited.
    pub(crate) fn still_omitted(&self, desired: &Desired) -> Vec<Left> {
        let diff = desired.diff(None, &self.settings);
        let kept = rotation::undecided(desired, &self.settings, &diff);
        let mut left = [diff.left, kept].concat();
        left.retain(|it| self.settings.at(&it.change.path).is_some());
        left
    }
}

/// What an inline child inherits when its parent's create makes it.
#[derive(Clone, Debug)]
pub struct ChildInheritance {
    /// The parent's field that holds its children's blocks.
    field: String,
    /// `None` for the implicit child.
    position: Option<usize>,
    left: Vec<Left>,
}

impl ChildInheritance {
    /// `None` if there is nothing to pass on.
    pub fn of(child: &Desired, left: &[Left]) -> Option<Self> {
        let left = Some(passed_on(left)).filter(|it| !it.is_empty())?;
        Some(Self {
            field: child.address.child.as_ref()?.field.clone(),
            position: child.inline?.position,
            left,
        })
    }

    /// The parent, with the settings written where it describes this child. No record has that
    /// part of a parent, so they do not come to count as declared.
    pub fn add_to(&self, parent: Desired) -> Desired {
        let mut value = (*parent.value).clone();
        if let Some(fields) = embedded::single_block(&parent.kind.schema, &self.field) {
            let mut left = self.left.clone();
            left.retain(|it| fields.at(&it.change.path).is_some());
            let block = value.at(&self.field).map(|block| inherit(block, &left));
            value.put(&self.field, block);
        } else if let Some(position) = self.position {
            if let Some(Value::List(mut blocks)) = value.at(&self.field).cloned()
                && let Some(block) = blocks.get_mut(position)
            {
                *block = inherit(block, &self.left);
                value.put(&self.field, Some(Value::List(blocks)));
            }
        } else {
            let embeddings = parent.kind.schema.embedded.iter();
            for embedding in embeddings.filter(|it| it.field == self.field) {
                for left in &self.left {
                    let path =
                        embedded::origin((&parent.kind.schema, embedding), None, &left.change.path);
                    if path != self.field {
                        value.put(&path, Some(left.in_cloud.clone()));
                    }
                }
            }
        }
        let mut parent = parent.with_value(value);
        let sensitive = secrecy::sensitive_paths(&parent.kind.schema.fields, &parent.value);
        parent.sensitive.extend(sensitive);
        parent
    }
}

/// Those that can be inherited as they were planned, whatever becomes known later.
pub(crate) fn passed_on(left: &[Left]) -> Vec<Left> {
    let is_passed_on = |it: &&Left| !it.awaits_replacement && it.in_cloud.is_known();
    left.iter().filter(is_passed_on).cloned().collect()
}
