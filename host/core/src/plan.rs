//! A plan: what is shown, approved and saved. It holds no secret. Like the state, it is a stored
//! format whose members are only ever added.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::schema::ChangeEffect;
use crate::{BlockAddr, CallEffect, Health, Method, ObjectAddr, Place, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Every object in scope, unchanged ones too, by address.
    pub objects: Vec<ObjectPlan>,
    /// Only those that change.
    pub outputs: Vec<OutputChange>,
    /// Blocks that can only be planned once the rest is applied.
    pub deferred: Vec<Deferred>,
    /// What an earlier run left unfinished, a sentence each.
    pub pending: Vec<String>,
    /// What applying will not put right, a sentence each: an unhealthy object, or work that stays
    /// Terraform's. Apply then exits 1.
    #[serde(default)]
    pub unmet: Vec<String>,
    /// How many settings the files declare and apply goes without. The warnings name them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub settings_unheeded: usize,
    /// The serial of Terraform's state, when one was given.
    pub terraform_serial: Option<u64>,
    #[serde(default, skip_serializing_if = "Forecast::is_blank")]
    pub forecast: Forecast,
}

/// What is left to Terraform, when its state was given. Apply does none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Forecast {
    /// Only those that change, by address. One may have a repair in [`Plan::objects`] too.
    pub objects: Vec<ObjectPlan>,
    /// The sentences in [`Plan::unmet`] that are about these objects.
    pub unmet: Vec<String>,
    /// The resources in the files that have no adapter.
    pub passed_over: Vec<BlockAddr>,
    /// Resources that have no adapter and have left the files.
    pub deleted_unseen: Vec<BlockAddr>,
}

impl Forecast {
    fn is_blank(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectPlan {
    pub address: ObjectAddr,
    /// Differs from the address's for an embedded child, and for an alias.
    pub type_name: String,
    pub provider: String,
    pub action: Action,
    /// Why, where the changes do not say: "deleted outside trueup", "goes with its parent".
    pub reason: Option<String>,
    /// The existing object's id.
    pub id: Option<String>,
    pub health: Option<Health>,
    pub moved_from: Option<ObjectAddr>,
    /// The id that it is being imported by.
    pub import: Option<String>,
    /// For a create, every declared field.
    pub changes: Vec<FieldDiff>,
    /// Outputs that an update makes unknown.
    pub unknown_outputs: Vec<String>,
    /// `None` while inputs are unknown.
    pub calls: Option<Vec<PlannedCall>>,
    pub disruption: Disruption,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The whole value now and afterwards, for JSON output.
    pub before: Option<Shown>,
    pub after: Option<Shown>,
    /// Paths that are masked in `before` and `after`.
    pub sensitive: Vec<String>,
    /// It is about an object that an unfinished replacement left, and shares its address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leftover: bool,
    /// How many settings the files leave out, the cloud has, and apply leaves as they are.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub settings_left: usize,
    /// The ids of the pools that are deleted with it and have no row of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub takes_along: Vec<String>,
    /// Where it is created.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    NoOp,
    /// A data source that is read during apply.
    Read,
    Create,
    Update,
    Replace(Strategy),
    Delete,
    /// Dropped from the state and left in the cloud.
    Forget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    DeleteFirst,
    CreateFirst,
    /// A pool hands its work to a successor: once, or twice to get its name back. With no hop,
    /// an earlier run's replacement is only wound up.
    Successor {
        hops: u8,
        drain: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldDiff {
    pub path: String,
    /// `None` when the cloud has no value. Masked if sensitive.
    pub before: Option<Shown>,
    /// What having no value means, where that is more than zero or empty.
    pub default: Option<Shown>,
    /// `None` clears it. Masked if sensitive.
    pub after: Option<Shown>,
    pub effect: ChangeEffect,
    pub sensitive: bool,
    /// Of the declared value once it is known, which is how a saved plan is held to it.
    pub digest: Option<String>,
    /// Terraform's state does not have the files' value either.
    pub differs_from_terraform: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedCall {
    pub service: String,
    pub method: Method,
    pub path: String,
    pub query: Vec<(String, String)>,
    /// Withheld when it may hold something sensitive.
    pub body: Option<String>,
    pub body_withheld: bool,
    pub delivers: Vec<String>,
    pub effect: CallEffect,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disruption {
    pub pools_replaced: u64,
    pub nodes_rolled: u64,
    pub nodes_removed: u64,
    /// Paid for while a pool and its successor both exist.
    pub extra_nodes: u64,
    /// More nodes may be removed, whose number only the vendor or the apply will know.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removes_uncounted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputChange {
    pub name: String,
    /// Masked if sensitive.
    pub before: Option<Shown>,
    pub after: Option<Shown>,
    pub sensitive: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferred {
    pub block: BlockAddr,
    pub reason: String,
}

/// A value that is fit to show. It is stored as `[value]`, where `null` is "known after apply".
#[derive(Clone, Debug, PartialEq)]
pub struct Shown(pub Arc<Value>);

impl From<Value> for Shown {
    fn from(value: Value) -> Self {
        Self(Arc::new(value))
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [&self.0].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Shown {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [json] = <[serde_json::Value; 1]>::deserialize(deserializer)?;
        Ok(Value::from_json_with_unknowns(&json).into())
    }
}

impl AddAssign for Disruption {
    fn add_assign(&mut self, other: Self) {
        self.pools_replaced += other.pools_replaced;
        self.nodes_rolled += other.nodes_rolled;
        self.nodes_removed += other.nodes_removed;
        self.extra_nodes += other.extra_nodes;
        self.removes_uncounted |= other.removes_uncounted;
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl ObjectPlan {
    /// With nothing to show yet.
    pub fn new(address: &ObjectAddr, type_name: &str, provider: &str, action: Action) -> Self {
        Self {
            address: address.clone(),
            type_name: type_name.to_owned(),
            provider: provider.to_owned(),
            action,
            reason: None,
            id: None,
            health: None,
            moved_from: None,
            import: None,
            changes: Vec::new(),
            unknown_outputs: Vec::new(),
            calls: Some(Vec::new()),
            disruption: Disruption::default(),
            notes: Vec::new(),
            warnings: Vec::new(),
            before: None,
            after: None,
            sensitive: Vec::new(),
            leftover: false,
            settings_left: 0,
            takes_along: Vec::new(),
            place: None,
        }
    }

    /// Whether applying it changes the cloud, which objects are ours, or their local fields.
    pub fn has_work(&self) -> bool {
        self.action != Action::NoOp
            || self.moved_from.is_some()
            || self.import.is_some()
            || !self.changes.is_empty()
    }
}

pub struct Outcome<'p> {
    pub row: &'p ObjectPlan,
    pub is_terraforms: bool,
    /// What trueup's own apply would do to Terraform's object.
    pub repair: Option<&'p ObjectPlan>,
}

impl Plan {
    /// What `-detailed-exitcode` reports as 2.
    pub fn has_changes(&self) -> bool {
        self.has_work() || !self.forecast.objects.is_empty()
    }

    /// Each object's row once the work of both trueup and Terraform is done. Terraform's row stands
    /// for an object that it acts on, whether or not trueup could repair a part of it first.
    pub fn outcomes(&self) -> Vec<Outcome<'_>> {
        fn key(row: &ObjectPlan) -> (&ObjectAddr, bool) {
            (&row.address, row.leftover)
        }
        let foreseen = self.forecast.objects.iter();
        let foreseen: BTreeSet<_> = foreseen.filter(|it| !it.leftover).map(key).collect();
        let (repairs, own): (Vec<_>, Vec<_>) =
            (self.objects.iter()).partition(|it| foreseen.contains(&key(it)));
        let repairs: BTreeMap<_, _> = repairs.into_iter().map(|it| (key(it), it)).collect();
        let own = own.into_iter().map(|row| Outcome {
            row,
            is_terraforms: false,
            repair: None,
        });
        let terraforms = self.forecast.objects.iter().map(|row| Outcome {
            row,
            is_terraforms: true,
            repair: repairs.get(&key(row)).copied().filter(|it| it.has_work()),
        });
        let mut all: Vec<_> = own.chain(terraforms).collect();
        all.sort_by_key(|it| &it.row.address);
        all
    }

    /// What applying will not put right, and no row of the forecast explains.
    pub fn unexplained(&self) -> impl Iterator<Item = &String> {
        let explained: BTreeSet<_> = self.forecast.unmet.iter().collect();
        self.unmet.iter().filter(move |it| !explained.contains(it))
    }

    /// Whether apply has anything to do, or to fail on.
    pub fn has_work(&self) -> bool {
        self.objects.iter().any(ObjectPlan::has_work)
            || !(self.outputs.is_empty()
                && self.deferred.is_empty()
                && self.pending.is_empty()
                && self.unmet.is_empty())
    }

    pub fn settings_left(&self) -> usize {
        self.objects.iter().map(|it| it.settings_left).sum()
    }

    pub fn disruption(&self) -> Disruption {
        let mut total = Disruption::default();
        (self.objects.iter().chain(&self.forecast.objects))
            .for_each(|object| total += object.disruption);
        total
    }
}
