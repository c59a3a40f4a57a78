use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Auth, ConfigFile, DataSchema, Field, ResourceSchema, Service, Setting, is_default};

/// The newest manifest format. A host refuses a higher one.
pub const MANIFEST_FORMAT: u32 = 2;

/// Starts a line that an adapter logs as it crashes. The host shows the rest in its error.
pub const PANICKED_AT: &str = "panicked at ";

/// Stands in for the idempotency token in a call. See [`Manifest::idempotency_token`].
pub const TOKEN_TO_COME: &str = "{token}";

/// Everything that an adapter says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    /// The name of its `provider` block. Each of its types starts with this and `_`.
    pub name: String,
    pub version: String,
    /// Other names for the `provider` block.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// The arguments of the `provider` block.
    pub settings: Vec<Setting>,
    /// Whether the environment beats the `provider` block. Usually it is the other way round.
    #[serde(skip_serializing_if = "is_default")]
    pub environment_first: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub config_file: Option<ConfigFile>,
    pub services: BTreeMap<String, Service>,
    pub auth: Auth,
    pub limits: Limits,
    /// Where a call may hold [`TOKEN_TO_COME`]. The host journals a UUID and sends it in its place,
    /// and sends the same one if it repeats a call whose fate it does not know. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub idempotency_token: Option<TokenPlace>,
    /// Where credentials alone choose the account that a create lands in: the output that names it.
    /// The host journals it with a create, and looks for a lost one in no other. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub account: Option<AccountSource>,
    pub resources: BTreeMap<String, Arc<ResourceSchema>>,
    #[serde(skip_serializing_if = "is_default")]
    pub data_sources: BTreeMap<String, Arc<DataSchema>>,
}

impl Manifest {
    /// The oldest format that has all the members that this manifest uses. One that states this
    /// format also loads in the releases that know no later one.
    pub fn least_format(&self) -> u32 {
        let settings = self.settings.iter().map(|setting| &setting.field);
        let resources = self.resources.values().flat_map(|it| it.fields.iter());
        let data_sources = self.data_sources.values().flat_map(|it| it.fields.iter());
        let mut pools = self.resources.values().flat_map(|it| &it.pool);
        let is_newer = pools
            .any(|pool| pool.newer_paths().next().is_some() || pool.drains_named_nodes)
            || self.idempotency_token.is_some()
            || self.account.is_some()
            || self.limits.least_poll_millis > 0
            || (self.resources.values()).any(|it| it.has_newer_names_or_children())
            || self.resources.values().any(|it| it.listable)
            || self.resources.values().any(|it| it.discovery.is_some())
            || self.access_needs_format_2();
        (settings.chain(resources).chain(data_sources))
            .map(Field::least_format)
            .fold(if is_newer { 2 } else { 1 }, Ord::max)
    }
}

/// A text output of a data source that needs no arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AccountSource {
    pub data_source: String,
    pub field: String,
}

/// A named part of a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenPlace {
    /// A member at the top of its JSON body.
    Body(String),
    /// One of the service's `request_headers`.
    Header(String),
    Query(String),
}

/// What the vendor can take. Each limit holds for one provider configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub requests_in_flight: u32,
    /// Calls that may run together under one shared lock.
    pub calls_per_lock: u32,
    /// Sustained rates. A minute's allowance may be spent in a burst.
    pub reads_per_minute: Option<u32>,
    pub writes_per_minute: Option<u32>,
    /// How long reads may lag behind a finished write.
    pub settle_seconds: u32,
    /// The shortest pause between two looks at an operation or an object that is awaited. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub least_poll_millis: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            requests_in_flight: 16,
            calls_per_lock: 1,
            reads_per_minute: None,
            writes_per_minute: None,
            settle_seconds: 30,
            least_poll_millis: 0,
        }
    }
}
