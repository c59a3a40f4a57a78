//! Values that an object is replaced for, although the cloud does not hold them.
//!
//! The record of each object has a hash of the values that it was made with. A new object and its
//! hashes reach the journal together, so no kill can lose a trigger or fire it twice.

use std::collections::BTreeMap;

use super::Desired;
use crate::state::Record;
use crate::{InstanceAddr, Value, secrecy};

/// Starts the salt of a hash that a recording must leave out.
pub const SENSITIVE_SALT: &str = "sensitive-";

/// One value of a `terraform_data` that `replace_triggered_by` names.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub source: InstanceAddr,
    /// What the record calls it. It has no module in it, so that moving a module keeps the hash.
    pub key: String,
    /// What a record calls it that was written before the `terraform_data` moved.
    pub former_keys: Vec<String>,
    /// As JSON, or `None` while it is unknown.
    pub value: Option<String>,
    /// What Terraform last applied, if it has yet to act on a change from that to `value`.
    pub pending_from: Option<String>,
    pub is_sensitive: bool,
}

impl Trigger {
    /// `None` while it is unknown. One that the record lacks is new, and so has not changed.
    pub fn has_changed(&self, record: &Record) -> Option<bool> {
        let Some(hash) = self.hash_in(record) else {
            return Some(false);
        };
        let value = Value::from(self.value.as_deref()?);
        Some(!secrecy::hash_matches(hash, &value))
    }

    fn hash_in<'r>(&self, record: &'r Record) -> Option<&'r String> {
        let mut keys = std::iter::once(&self.key).chain(&self.former_keys);
        keys.find_map(|key| record.triggers.get(key))
    }
}

impl Desired {
    /// With the triggers' values that Terraform made its object with, so that a record of it leaves
    /// a pending trigger due.
    pub fn as_terraform_made_it(&self) -> Self {
        let mut made = self.clone();
        for trigger in &mut made.triggers {
            trigger.value = trigger.pending_from.take().or(trigger.value.take());
        }
        made
    }
}

/// Those of `earlier` are kept, since they say what the object was made with.
pub(super) fn hashes(desired: &Desired, earlier: Option<&Record>) -> BTreeMap<String, String> {
    let hash = |trigger: &Trigger| {
        if let Some(kept) = earlier.and_then(|record| trigger.hash_in(record)) {
            return Some(kept.clone());
        }
        let place = Value::String(format!("{} {}", desired.address, trigger.key));
        let random = secrecy::digest(&desired.shared.salt, &place);
        let mark = if trigger.is_sensitive {
            SENSITIVE_SALT
        } else {
            ""
        };
        let salt = format!("{mark}{}", &random[..32]);
        Some(secrecy::salted_hash(
            &salt,
            &trigger.value.as_deref()?.into(),
        ))
    };
    let triggers = desired.triggers.iter();
    triggers
        .filter_map(|trigger| Some((trigger.key.clone(), hash(trigger)?)))
        .collect()
}
