//! The schema of a resource or data source type. Paths are dotted field paths.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Discovery, Fields, Kind, is_default};

/// The key under which `find` gets a parent's id, in place of an identity, to list what is in it.
/// No field can have this name.
pub const LIST_IN: &str = "@parent";

/// Starts the path of a warning about what the object's parent does not allow as it is now. The
/// host makes it an error, unless the same plan may change the parent first.
pub const UNLESS_PARENT_CHANGES: &str = "@parent:";

/// The key that marks the declared value of a child that is written as a single block of its
/// parent. It holds that block's name. No field can have this name.
pub const INLINE_IN: &str = "@inline";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceSchema {
    #[serde(skip_serializing_if = "is_default")]
    pub doc: String,
    /// Raised when stored values need `upgrade`.
    #[serde(skip_serializing_if = "is_default")]
    pub version: u32,
    /// Other type names that mean this one.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// They include Terraform's `id`, as an output.
    pub fields: Fields,
    /// The type that its objects live in, and are deleted with.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
    /// Whether `find` lists the objects in a parent when it is given [`LIST_IN`] alone. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub listable: bool,
    /// How `discover` writes its objects down. A type with a parent must be `listable`, and one
    /// without must answer [`LIST_ALL`](crate::LIST_ALL). Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub discovery: Option<Discovery>,
    /// The fields that `find` goes by.
    pub identity: Vec<String>,
    /// Whether the vendor refuses a second object with the same identity.
    #[serde(skip_serializing_if = "is_default")]
    pub unique: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub naming: Option<Naming>,
    /// What `naming` appends, where the usual hyphen and length do not fit. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub name_suffix: Option<NameSuffix>,
    /// The id that `terraform import` takes, with `{path}` for fields. Without this, `{id}`.
    #[serde(skip_serializing_if = "is_default")]
    pub import_id: Option<String>,
    pub timeouts: Timeouts,
    /// Local fields that forbid or skip a delete.
    #[serde(skip_serializing_if = "is_default")]
    pub guards: Vec<Guard>,
    #[serde(skip_serializing_if = "is_default")]
    pub singleton: Option<Singleton>,
    #[serde(skip_serializing_if = "is_default")]
    pub pool: Option<Pool>,
    /// Child objects that are declared inside this resource's block.
    #[serde(skip_serializing_if = "is_default")]
    pub embedded: Vec<Embedded>,
    /// The least that creates one, for the conformance kit. A string such as `${some_type.id}`
    /// refers to the sample of another type, which the kit creates first.
    #[serde(skip_serializing_if = "is_default")]
    pub sample: Map<String, Value>,
}

impl ResourceSchema {
    /// Whether the field that holds these children is a single block, and so holds one at most.
    pub fn embeds_one(&self, embedded: &Embedded) -> bool {
        let field = self.fields.get(&embedded.field);
        field.is_some_and(|it| matches!(it.kind, Kind::Object(_)))
    }

    /// Whether it names or embeds objects in a way that came with format 2.
    pub(crate) fn has_newer_names_or_children(&self) -> bool {
        self.name_suffix.is_some() || self.embedded.iter().any(|it| self.embeds_one(it))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataSchema {
    #[serde(skip_serializing_if = "is_default")]
    pub doc: String,
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    pub fields: Fields,
}

/// How the host names an object that the files leave unnamed, and a pool's successor. It appends
/// lower-case letters and digits, and journals the name before it is sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Naming {
    pub field: String,
    /// The field with the user's own prefix.
    pub prefix_field: Option<String>,
    pub default_prefix: String,
    pub max_length: u32,
}

/// The ending of the names that the host makes up, for a vendor whose names are short or plain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NameSuffix {
    /// Between a pool's own name and the ending of its temporary successor's. It may be empty.
    pub separator: String,
    /// How many lower-case letters and digits are appended, from 3 to 8.
    pub length: u32,
    /// Limits that are lower than the naming's `max_length`, for some objects.
    #[serde(skip_serializing_if = "is_default")]
    pub shorter: Vec<ShorterName>,
    /// If not 0, a name that is made from a prefix ends in this many hexadecimal digits instead. A
    /// Terraform provider may find the prefix again by taking them off.
    #[serde(skip_serializing_if = "is_default")]
    pub hex_digits: u8,
}

/// Holds while the object's `field` has the value `when`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShorterName {
    pub field: String,
    pub when: Value,
    pub max_length: u32,
}

impl NameSuffix {
    pub fn new(separator: &str, length: u32) -> Self {
        Self {
            separator: separator.to_owned(),
            length,
            ..Self::default()
        }
    }

    pub fn with_hex_digits(self, hex_digits: u8) -> Self {
        Self { hex_digits, ..self }
    }

    /// A name is at most `max_length` long while `field` has the value `when`.
    pub fn shorter_if(mut self, field: &str, when: impl Into<Value>, max_length: u32) -> Self {
        self.shorter.push(ShorterName {
            field: field.to_owned(),
            when: when.into(),
            max_length,
        });
        self
    }
}

/// In minutes. A `timeouts` block overrides them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    pub create: u32,
    pub update: u32,
    pub delete: u32,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            create: 30,
            update: 30,
            delete: 30,
        }
    }
}

/// Holds while the local field `field` has the value `when`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "guard", rename_all = "snake_case", deny_unknown_fields)]
pub enum Guard {
    /// A delete or replacement is refused, going by the last apply's value.
    RefuseDelete { field: String, when: Value },
    /// A replacement is refused, going by the files.
    RefuseReplace { field: String, when: Value },
    /// A delete only forgets the object.
    Abandon { field: String, when: Value },
}

/// A part of its parent that always exists, such as an access list. Creating one is an update of
/// what `find` returns, and deleting one resets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Singleton {
    /// The fields that it must read back with after a delete.
    pub reset: Map<String, Value>,
    /// The warning to show if the reset widens access.
    pub opens_access: Option<String>,
}

/// Marks a node pool: it has nodes to count, and is replaced by way of a successor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pool {
    /// The node count that the files declare. It must read back as the live count.
    pub count: String,
    /// Another field that only gives the count at creation.
    pub initial_count: Option<String>,
    /// The boolean or switch block that turns the autoscaler on. It then owns `count`.
    pub autoscaler: Option<String>,
    /// The bounds that the host clamps the live count into when they change. Leave them out if the
    /// vendor takes no count while its autoscaler is on.
    pub minimum: Option<String>,
    pub maximum: Option<String>,
    /// The zone or zones of its nodes, as in their `topology.kubernetes.io/zone` label.
    pub zones: Option<String>,
    /// Whether `count` is for each zone.
    pub count_per_zone: bool,
    /// The map of labels that its nodes get.
    pub node_labels: Option<String>,
    /// Output lists with an entry for each node or node group. While a pool and its successor both
    /// exist, dependents see their entries together.
    pub node_outputs: Vec<String>,
    /// Collections whose entries two pools cannot hold at once, such as reserved addresses.
    pub exclusive: Vec<String>,
    /// Bounds on the nodes of all zones together. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub total_minimum: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub total_maximum: Option<String>,
    /// An output map from each zone to its nodes, which `read` fills in whenever it does `count`.
    /// Without it every zone is taken to hold `count`. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub zone_counts: Option<String>,
    /// Booleans under which only the autoscaler can size the pool. Its successor then starts as the
    /// files say, and its autoscaler is never paused. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub always_autoscaled_if: Vec<String>,
    /// Fields that commit to paying for longer than a temporary successor lives, which therefore
    /// goes without them. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub commitments: Vec<String>,
    /// Whether an update's calls that remove nodes name them, by name or by the last segment of
    /// their `providerID`. The host then drains those nodes first. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub drains_named_nodes: bool,
    /// Fields whose change the vendor's Terraform provider plans as an update, and then carries out
    /// by making the pool again. Inside Terraform they count as a replacement. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub rotated: Vec<String>,
    /// Further fields for which the provider does so only if the pool is a single block of its
    /// parent. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub rotated_inline: Vec<String>,
}

impl Pool {
    /// The paths in the members that came with format 2.
    pub fn newer_paths(&self) -> impl Iterator<Item = &String> {
        let single = [&self.total_minimum, &self.total_maximum, &self.zone_counts];
        (single.into_iter().flatten())
            .chain(&self.always_autoscaled_if)
            .chain(&self.commitments)
            .chain(&self.rotated)
            .chain(&self.rotated_inline)
    }
}

/// Children that are declared inside the parent's block. The parent's create call gets their fields
/// and makes them; from then on each is an object of `child_type`, with its own id and action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Embedded {
    pub child_type: String,
    /// The parent's block that holds such children. Their addresses go under its name. The children
    /// of a repeated block are told apart by name. Since format 2 it may be a single block, whose
    /// child stays the same when it is renamed, and whose value is marked with [`INLINE_IN`].
    pub field: String,
    /// The child's fields that tie it to the parent, each with the parent's field that supplies it.
    pub link: BTreeMap<String, String>,
    /// A child that the parent has when it declares no such block.
    #[serde(default, skip_serializing_if = "is_default")]
    pub implicit: Option<Embedding>,
}

/// The child that a parent is created with, described by some of the parent's own fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embedding {
    pub name: String,
    /// The child's top-level fields, each with the parent's field that declares it.
    pub fields: BTreeMap<String, String>,
    /// Boolean fields of the parent under which it has no such child.
    pub absent_if: Vec<String>,
    /// A local boolean under which the child of this name, implicit or written as a block, is only
    /// for creation, and is deleted afterwards.
    pub removed_if: Option<String>,
}
