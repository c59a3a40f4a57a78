//! The schema of one field: all that the engine needs to compare it and to plan a change to it.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Kind,
    /// Written as a nested block. Expressions see a single block as a list of at most one.
    #[serde(skip_serializing_if = "is_default")]
    pub block: bool,
    /// Expressions see this list as a set, because the vendor's Terraform provider types it so.
    #[serde(skip_serializing_if = "is_default")]
    pub set_typed: bool,
    /// Older spellings of the name.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// For a list of objects: the member that a bare element stands for, so `[1]` is `[{id = 1}]`.
    #[serde(skip_serializing_if = "is_default")]
    pub shorthand: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub presence: Presence,
    #[serde(skip_serializing_if = "is_default")]
    pub doc: String,

    /// Stands in for an unset field at creation and, unless the field replaces, inside a block that
    /// is written. A local field's default always applies.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Value>,
    /// What it means when a reply leaves the field out, which is also what clearing it leads to.
    /// Without this, the type's zero: `""`, `0`, `false` or empty.
    #[serde(skip_serializing_if = "is_default")]
    pub absent: Option<Value>,
    /// Values that mean the same as leaving the field out of the files, such as `""`.
    #[serde(skip_serializing_if = "is_default")]
    pub unset: Vec<Value>,
    /// The provider setting that stands in when the files leave the field out.
    #[serde(skip_serializing_if = "is_default")]
    pub setting: Option<String>,
    /// What leaving an optional field out of the files asks for. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: Omitted,
    /// Paths in the same resource. While any of them is set to more than its zero, the vendor picks
    /// this field's value: leaving it out asks for nothing, and deleting it clears nothing. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub computed_if: Vec<String>,
    /// The reverse: the vendor picks this field's value until the files set one of these paths.
    /// Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub computed_unless: Vec<String>,
    /// Some replies leave it out although it is set. It is then taken to be as it was last applied.
    /// Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub unreported: bool,

    #[serde(skip_serializing_if = "is_default")]
    pub effect: ChangeEffect,
    /// For a field that replaces: an edit to it alone is refused until the user asks for the
    /// replacement. It suits one whose edit does no harm with the vendor's Terraform provider.
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: bool,
    /// It can be set in place, and only a new object can be without it again. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub one_way: bool,
    /// Ignored for a field that replaces, which only `omitted` can bring back to its default.
    #[serde(skip_serializing_if = "is_default")]
    pub on_removal: OnRemoval,
    /// For a collection of scalars, how its elements compare.
    #[serde(skip_serializing_if = "is_default")]
    pub equality: Equality,
    /// Values that any non-empty live value satisfies, such as `AUTO`.
    #[serde(skip_serializing_if = "is_default")]
    pub wildcards: Vec<Value>,
    /// For a declared string, the other live strings that give at least what it asks for. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub satisfied_by: BTreeMap<String, Vec<String>>,
    /// A boolean in the same resource. While that is `false`, in the files or else in the cloud,
    /// this field has no effect and is not compared. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub unused_unless: Option<String>,
    /// For a single block whose presence turns something on. It is then set and cleared as a whole;
    /// other blocks only group their fields.
    #[serde(skip_serializing_if = "is_default")]
    pub switch: bool,
    /// Map keys, list keys or set elements that the vendor adds. They cause no diff and survive
    /// writes. A final `*` matches any ending.
    #[serde(skip_serializing_if = "is_default")]
    pub vendor_entries: Vec<String>,
    /// Those `vendor_entries` that the vendor does not put back. One that the files declared is the
    /// user's, and is removed with its line. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub removable_entries: Vec<String>,
    /// For a collection that others also write to: only entries declared now or before are ours.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
    /// The warning to show when this field is emptied and that widens access.
    #[serde(skip_serializing_if = "is_default")]
    pub opens_access: Option<String>,

    #[serde(skip_serializing_if = "is_default")]
    pub sensitive: bool,
    /// Never returned by the vendor, so it is compared by a salted hash in state.
    #[serde(skip_serializing_if = "is_default")]
    pub write_only: bool,
    /// Costs a request of its own, so it is read only when declared or referred to.
    #[serde(skip_serializing_if = "is_default")]
    pub on_demand: bool,
    /// For an output at the top of a resource whose vendor shows the wanted values before it has
    /// carried them out: its value once it has. Any other is a change, which a call has to deliver.
    /// Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub expected: Option<Value>,
    /// An output that any write may change, such as a status.
    #[serde(skip_serializing_if = "is_default")]
    pub volatile: bool,
    /// Paths in the same resource that are unknown until a change to this field is applied.
    #[serde(skip_serializing_if = "is_default")]
    pub affects: Vec<String>,
    /// The same, for the objects that live in this one.
    #[serde(skip_serializing_if = "is_default")]
    pub affects_children: Vec<String>,

    /// The only values accepted; for a collection of scalars, the only elements.
    #[serde(skip_serializing_if = "is_default")]
    pub allowed: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub minimum: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub maximum: Option<i64>,
    /// The most blocks, or elements, that a list may be written with. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub max_items: Option<u32>,
    /// Fields of the same block that cannot be set together with this one.
    #[serde(skip_serializing_if = "is_default")]
    pub conflicts: Vec<String>,
    /// Two valid values, the second a legal change from the first, for the conformance kit. It
    /// can do without them for booleans and for fields with `allowed` values.
    #[serde(skip_serializing_if = "is_default")]
    pub samples: Vec<Value>,
    /// Other fields, by path, that the samples are only valid with.
    #[serde(skip_serializing_if = "is_default")]
    pub sample_context: serde_json::Map<String, Value>,
}

impl Field {
    /// Whether `omitted` can apply: the files may leave the field out, no provider setting stands
    /// in for it, and its live value is compared.
    pub fn can_be_omitted(&self) -> bool {
        self.presence == Presence::Optional
            && self.setting.is_none()
            && self.effect > ChangeEffect::CreateOnly
            && !self.write_only
    }

    /// The oldest manifest format that has all the members that this field, and any in it, uses.
    pub(crate) fn least_format(&self) -> u32 {
        if is_default(&self.omitted)
            && self.computed_if.is_empty()
            && !self.one_way
            && self.max_items.is_none()
            && self.computed_unless.is_empty()
            && !self.unreported
            && self.expected.is_none()
            && self.satisfied_by.is_empty()
            && self.unused_unless.is_none()
            && self.removable_entries.is_empty()
        {
            self.kind.least_format()
        } else {
            2
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kind {
    #[default]
    String,
    Bool,
    Integer,
    Number,
    List {
        of: Box<Kind>,
        identity: Identity,
    },
    Map(Box<Kind>),
    Object(Fields),
}

impl Kind {
    fn least_format(&self) -> u32 {
        match self {
            Self::List { of, .. } | Self::Map(of) => of.least_format(),
            Self::Object(fields) => fields.iter().map(Field::least_format).fold(1, Ord::max),
            Self::String | Self::Bool | Self::Integer | Self::Number => 1,
        }
    }
}

/// What makes two elements of a list the same element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    /// Their position.
    Ordered,
    /// Their value; order and repeats mean nothing.
    Set,
    /// These members. `vendor_entries` are matched against the first.
    Keyed(Vec<String>),
}

/// The fields of a resource or of a block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    pub fields: Vec<Field>,
    /// Names that the vendor's Terraform provider takes here and this adapter does not.
    #[serde(skip_serializing_if = "is_default")]
    pub unsupported: Vec<String>,
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field at a dotted path through single blocks.
    pub fn at(&self, path: &str) -> Option<&Field> {
        match path.split_once('.') {
            None => self.get(path),
            Some((first, rest)) => match &self.get(first)?.kind {
                Kind::Object(inner) => inner.at(rest),
                _ => None,
            },
        }
    }
}

impl Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.fields
    }
}

impl From<Vec<Field>> for Fields {
    fn from(fields: Vec<Field>) -> Self {
        Self {
            fields,
            unsupported: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Required,
    /// Stays empty when unset.
    #[default]
    Optional,
    /// Optional, and the vendor picks a value when it is unset.
    Computed,
    /// The vendor's alone.
    Output,
}

/// What changing a field does, from least to most. A block's `Replaces`, `CreateOnly` or `Local`
/// holds for all of its fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeEffect {
    /// Kept in state and never sent.
    Local,
    /// Sent at creation and never compared.
    CreateOnly,
    #[default]
    InPlace,
    RollsNodes,
    Replaces,
}

/// What leaving a field out of the files asks for. It counts at the top of a resource and inside
/// blocks that are written, since a block that is left out answers for all that is in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omitted {
    /// Nothing: any live value will do.
    #[default]
    Unmanaged,
    /// Its `default`, or without one its `absent` value. For a switch, that it is off. For another
    /// block, that its fields are empty, but for optional ones that do not say this.
    Default,
}

/// What deleting a field from the files does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnRemoval {
    /// It stays as it is in the cloud.
    #[default]
    Release,
    Clear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Equality {
    #[default]
    Exact,
    IgnoreCase,
    /// Ignores case, and takes `-` for `_`.
    Slug,
    /// As 32-bit floats.
    Float32,
    /// Names, relative paths and URLs are equal when the shorter ends the longer, by segments.
    PathSuffix,
    /// `/14` matches any range of that size.
    PrefixLength,
    /// By component, so `1.30` matches `1.30.5` but `1.3` does not. A live version that is ahead is
    /// left alone, and lowering the one in the files is refused.
    Version,
    /// A version that any later one satisfies, and that may be lowered.
    VersionFloor,
}
