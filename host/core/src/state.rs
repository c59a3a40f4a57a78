//! What trueup remembers between runs. These types are a stored format: a later release must read
//! what an earlier one wrote, so members are only ever added, with a default.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::omitted::{Enforced, Inheritance};
use crate::{BlockAddr, ObjectAddr, Place, Token, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Random, and the same for the life of this state. Empty until it is first written.
    pub lineage: String,
    /// Goes up with every change.
    pub serial: u64,
    pub objects: BTreeMap<ObjectAddr, Arc<Record>>,
    /// Calls that may have been sent, and whose outcome is not recorded yet.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub intents: BTreeMap<ObjectAddr, Intent>,
    /// Pools that are partway through a replacement.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub successions: BTreeMap<ObjectAddr, Succession>,
    /// What the successors of objects that were deleted first are to inherit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inheritances: BTreeMap<ObjectAddr, Inheritance>,
    /// The only place that holds sensitive values, and so never journalled.
    #[serde(default)]
    pub outputs: BTreeMap<String, Output>,
}

/// One remote object that is ours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub type_name: String,
    pub schema_version: u32,
    /// The provider configuration, such as `name.alias`.
    pub provider: String,
    /// Where it was last seen. No other endpoint is believed when it says that the object is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// What the files declared at the last apply, and what an unfinished one may have written.
    /// Sensitive text is masked.
    pub declared: Arc<Value>,
    /// Salted hashes of the write-only fields, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hashes: BTreeMap<String, String>,
    /// Salted hashes of the values in `replace_triggered_by`, as they were when it was made.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub triggers: BTreeMap<String, String>,
    /// The omitted fields that apply may bring back to their defaults.
    #[serde(default, skip_serializing_if = "Enforced::is_nothing")]
    pub enforced: Enforced,
    /// The sensitive fields whose lines were deleted and whose values are left in the cloud.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets_left: Vec<String>,
    /// As last read, for `show`. Sensitive text is masked, and no plan depends on it.
    pub value: Arc<Value>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dependencies: BTreeSet<BlockAddr>,
    /// From its `timeouts` block, which is gone by the time that it is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds_to_delete: Option<u64>,
    /// Its creation has not been seen through: it may lack fields, and its children records.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// The children that its create makes, until those have records of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brought: Vec<Brought>,
    /// Ids of predecessors that were replaced create-first and are still to be deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deposed: Vec<String>,
}

/// An inline child, by its place in the parent's address and its name in the cloud.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brought {
    pub field: String,
    pub key: String,
    pub name: Value,
}

/// A call, journalled before it is sent. It holds paths and digests, never a body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub type_name: String,
    pub provider: String,
    pub purpose: Purpose,
    /// Method and path.
    pub request: String,
    /// Seconds since 1970.
    pub sent_at: u64,
    pub repeatable: bool,
    /// The adapter's continuation, once the vendor has accepted the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continuation: Option<String>,
    /// Where a create was sent, and so where to look for what it made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<Token>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Purpose {
    Create {
        /// The record to keep; its `id` is empty until the vendor names one.
        record: Arc<Record>,
        /// The identity fields, a generated name included.
        identity: Value,
        /// What `find` returned beforehand. None of these is ours.
        seen: Vec<String>,
        /// Whether the object is a pool's successor rather than the one at this address.
        successor: bool,
    },
    Update {
        id: String,
        delivers: Vec<String>,
        /// A digest of those fields before the call.
        before: String,
    },
    Delete {
        id: String,
    },
}

/// A pool that is on its way out, and its successor if it gets one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Succession {
    /// The pool that is serving and will go.
    pub old: Arc<Record>,
    /// Its autoscaler's setting, while that is turned off for the drain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused_autoscaler: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Arc<Record>>,
    /// The workloads whose pods are being moved, each with how many must be Ready again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workloads: BTreeMap<String, u32>,
    /// Some of the old pool's nodes may be cordoned by us.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cordoned: bool,
    /// The same for the successor, whose deletion has begun.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub successor_cordoned: bool,
    /// A successor is still to be made, even though no field calls for one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub asked: bool,
    /// `old` is itself a successor: the pool that the replacement began with has gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub renewed: bool,
    /// Its successors take over the settings that the files omit or ignore. A stopgap differs only
    /// in its name, so nothing else would tell that for the second hop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rotates: bool,
    /// It only records the cordon of a shrink. Nobody has asked for the pool to be replaced.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_shrinks: bool,
}

impl Succession {
    /// With no successor yet.
    pub fn of(old: Arc<Record>) -> Self {
        Self {
            old,
            paused_autoscaler: None,
            successor: None,
            workloads: BTreeMap::new(),
            cordoned: false,
            successor_cordoned: false,
            asked: false,
            renewed: false,
            rotates: false,
            only_shrinks: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub value: serde_json::Value,
    /// In the notation of Terraform's JSON output.
    #[serde(rename = "type")]
    pub type_json: serde_json::Value,
    pub sensitive: bool,
}

/// One change to the state, as the journal holds it. `None` removes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(
    clippy::large_enum_variant,
    reason = "entries are applied at once, not kept"
)]
pub enum Entry {
    Object(ObjectAddr, Option<Arc<Record>>),
    Intent(ObjectAddr, Option<Intent>),
    Succession(ObjectAddr, Option<Succession>),
    Inheritance(ObjectAddr, Option<Inheritance>),
}

impl State {
    pub fn record(&mut self, entry: Entry) {
        fn put<T>(map: &mut BTreeMap<ObjectAddr, T>, address: ObjectAddr, value: Option<T>) {
            match value {
                Some(value) => map.insert(address, value),
                None => map.remove(&address),
            };
        }
        match entry {
            Entry::Object(address, record) => put(&mut self.objects, address, record),
            Entry::Intent(address, intent) => put(&mut self.intents, address, intent),
            Entry::Succession(address, succession) => {
                put(&mut self.successions, address, succession)
            }
            Entry::Inheritance(address, settings) => put(&mut self.inheritances, address, settings),
        }
    }
}
