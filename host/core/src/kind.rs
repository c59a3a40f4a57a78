//! A resource type under one provider configuration, as plain data.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::schema::{ChangeEffect, Field, Manifest, ResourceSchema, TokenPlace};
use crate::{Value, covers};

#[derive(Debug)]
pub struct ResourceType {
    pub name: String,
    pub schema: Arc<ResourceSchema>,
    pub adapter: String,
    /// The provider configuration, such as `name.alias`.
    pub provider: String,
    /// Where that provider's requests go. `None` if that means nothing to a later run.
    pub endpoint: Option<String>,
    /// Whether node pools live in objects of this type, and so go with them.
    pub hosts_pools: bool,
    pub calls_per_lock: u32,
    /// How long reads may lag behind a write.
    pub settling_window: Duration,
    /// The shortest pause between two looks at something that is awaited.
    pub least_poll: Duration,
    pub token_place: Option<TokenPlace>,
    manifest_format: u32,
    /// Each of the provider's settings, with its value if that is not the adapter's own default.
    chosen: BTreeMap<String, Option<Value>>,
    child_schemas: BTreeMap<String, Arc<ResourceSchema>>,
}

/// Where a create lands, as far as that is not written in the object's own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    endpoint: Option<String>,
    /// The provider's settings that stand in for omitted fields. `None` is the adapter's default.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    settings: BTreeMap<String, Option<String>>,
    /// The account that the credentials were for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    account: Option<String>,
}

/// The first thing that differs between two places.
pub struct Displacement {
    what: String,
    then: Option<String>,
    now: Option<String>,
}

/// An adapter may take an omitted location from either of these, without its schema saying which.
const LOCATION_SETTINGS: [&str; 2] = ["region", "zone"];

impl ResourceType {
    /// `None` if the manifest has no type of this name. `settings` hold no secret.
    pub fn new(
        manifest: &Manifest,
        name: &str,
        provider: &str,
        settings: &Value,
        endpoint: Option<String>,
    ) -> Option<Self> {
        let schema = manifest.resources.get(name)?.clone();
        let chosen = manifest.settings.iter().map(|setting| {
            let built_in = setting.field.default.as_ref().and_then(Value::from_json);
            let value = settings
                .at(&setting.field.name)
                .filter(|it| Some(*it) != built_in.as_ref());
            (setting.field.name.clone(), value.cloned())
        });
        let child_schemas = schema.embedded.iter().filter_map(|embedding| {
            let (name, schema) = manifest.resources.get_key_value(&embedding.child_type)?;
            Some((name.clone(), schema.clone()))
        });
        Some(Self {
            name: name.to_owned(),
            adapter: manifest.name.clone(),
            provider: provider.to_owned(),
            endpoint,
            hosts_pools: hosts_pools(manifest, name),
            calls_per_lock: manifest.limits.calls_per_lock,
            settling_window: Duration::from_secs(manifest.limits.settle_seconds.into()),
            least_poll: Duration::from_millis(manifest.limits.least_poll_millis.into()),
            token_place: manifest.idempotency_token.clone(),
            manifest_format: manifest.format,
            chosen: chosen.collect(),
            child_schemas: child_schemas.collect(),
            schema,
        })
    }

    /// The setting that stands in for the field, if the user chose it.
    pub fn provider_default(&self, field: &Field) -> Option<&Value> {
        self.chosen.get(field.setting.as_ref()?)?.as_ref()
    }

    /// The same, or for a field that says which object this is, the setting of its name. A `location`
    /// that names no setting is the provider's region, or else its zone.
    pub(crate) fn placing_default(&self, field: &Field) -> Option<&Value> {
        let namesake = || match self.chosen.get(&field.name) {
            Some(chosen) => chosen.as_ref(),
            None if field.name == "location" && field.setting.is_none() => {
                (LOCATION_SETTINGS.iter()).find_map(|name| self.chosen.get(*name)?.as_ref())
            }
            None => None,
        };
        (self.provider_default(field))
            .or_else(|| namesake().filter(|_| self.is_identity(&field.name)))
    }

    pub(crate) fn child_schema(&self, child_type: &str) -> Option<&ResourceSchema> {
        self.child_schemas.get(child_type).map(|schema| &**schema)
    }

    /// The single embedded block that this value has, if its adapter is from before such blocks
    /// worked. The adapter then cannot tell its inline child from any other.
    pub fn unmanageable_block(&self, value: &Value) -> Option<&str> {
        let all = (self.schema.embedded.iter()).filter(|_| self.manifest_format < 2);
        let mut singles = all.filter(|it| self.schema.embeds_one(it));
        let written = singles.find(|it| value.at(&it.field).is_some())?;
        Some(&written.field)
    }

    pub fn is_identity(&self, path: &str) -> bool {
        (self.schema.identity.iter()).any(|identity| covers(identity, path))
    }

    /// Where an object with these fields would be created now.
    pub fn place(&self, value: &Value) -> Place {
        let schema = &self.schema;
        let omitted = schema
            .fields
            .iter()
            .filter(|it| value.at(&it.name).is_none());
        // A schema need not say which setting stands in for a field, so one of its name counts too.
        let placing =
            omitted.filter(|it| it.setting.is_some() || it.effect == ChangeEffect::Replaces);
        let is_named = |path: &str| schema.naming.as_ref().is_some_and(|it| it.field == path);
        let mut names: Vec<_> = placing
            .map(|it| it.setting.as_deref().unwrap_or(&it.name))
            .collect();
        names.retain(|name| !is_named(name));
        if (schema.identity.iter()).any(|path| value.at(path).is_none() && !is_named(path)) {
            names.extend(LOCATION_SETTINGS);
        }
        let stands_in =
            |setting: &str| names.contains(&setting.strip_prefix("default_").unwrap_or(setting));
        let settings = self.chosen.iter().filter(|(name, _)| stands_in(name));
        Place {
            endpoint: self.endpoint.clone(),
            settings: settings
                .map(|(name, it)| (name.clone(), it.as_ref().map(Value::to_string)))
                .collect(),
            account: None,
        }
    }

    /// The same for a create that is sent to this path. A setting that is a segment of the path, and
    /// is not among the object's own fields, is where it lands too.
    pub fn place_by_path(&self, value: &Value, path: &str) -> Place {
        let text_at = |path: &str| value.at(path).and_then(Value::as_str);
        let is_own = |text: &str| {
            let mut identity = self.schema.identity.iter().filter_map(|it| text_at(it));
            identity.any(|it| it.split('/').any(|segment| segment == text))
                || (self.schema.fields.iter()).any(|it| text_at(&it.name) == Some(text))
        };
        let is_in_path = |text: &str| path.split('/').any(|it| it == text) && !is_own(text);
        let mut place = self.place(value);
        for (name, setting) in &self.chosen {
            if (setting.as_ref().and_then(Value::as_str)).is_some_and(is_in_path) {
                (place.settings).insert(name.clone(), setting.as_ref().map(Value::to_string));
            }
        }
        place
    }

    /// What has changed since a create was sent to that place.
    pub fn displacement_from(&self, then: &Place) -> Option<Displacement> {
        let settings = self.chosen.iter();
        then.displacement(&Place {
            endpoint: self.endpoint.clone(),
            settings: settings
                .map(|(name, it)| (name.clone(), it.as_ref().map(Value::to_string)))
                .collect(),
            account: None,
        })
    }

    /// The id that `import` takes, here and in Terraform.
    pub fn import_id(&self, value: &Value, id: &str) -> String {
        fill_import_id(self.schema.import_id.as_deref(), value, id)
    }
}

/// Whether node pools live in objects of this type, and so go with them.
pub fn hosts_pools(manifest: &Manifest, name: &str) -> bool {
    manifest.resources.iter().any(|(own_name, it)| {
        (own_name == name && !it.embedded.is_empty())
            || (it.pool.is_some() && it.parent.as_deref() == Some(name))
    })
}

pub fn fill_import_id(template: Option<&str>, value: &Value, own_id: &str) -> String {
    let mut parts = template.unwrap_or("{id}").split(['{', '}']);
    let mut id = parts.next().unwrap_or_default().to_owned();
    while let Some(path) = parts.next() {
        id += value.at(path).and_then(Value::as_str).unwrap_or(own_id);
        id += parts.next().unwrap_or_default();
    }
    id
}

impl Place {
    pub fn in_account(self, account: Option<String>) -> Self {
        Self { account, ..self }
    }

    pub fn has_account(&self) -> bool {
        self.account.is_some()
    }

    /// Only what both places record is compared.
    pub fn displacement(&self, now: &Self) -> Option<Displacement> {
        for (what, then, now) in [
            ("endpoint", &self.endpoint, &now.endpoint),
            ("account", &self.account, &now.account),
        ] {
            if then.is_some() && now.is_some() && then != now {
                return Some(Displacement {
                    what: what.to_owned(),
                    then: then.clone(),
                    now: now.clone(),
                });
            }
        }
        self.settings.iter().find_map(|(name, then)| {
            let now = now.settings.get(name).filter(|now| *now != then)?;
            Some(Displacement {
                what: name.clone(),
                then: then.clone(),
                now: now.clone(),
            })
        })
    }
}

impl fmt::Display for Displacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [then, now] = [&self.then, &self.now].map(|it| it.as_deref().unwrap_or("not set"));
        write!(
            f,
            "the provider's {} was {then}, and is now {now}",
            self.what
        )
    }
}

/// How much of an object to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth {
    pub on_demand: Vec<String>,
    /// The vendor's own object, which a change is translated from.
    pub raw: bool,
}

impl Depth {
    pub fn includes(&self, other: &Self) -> bool {
        (self.raw || !other.raw) && other.on_demand.iter().all(|it| self.on_demand.contains(it))
    }

    /// With a pool's node count, which may cost a request of its own.
    pub fn counting_nodes(mut self, schema: &ResourceSchema) -> Self {
        let counts = schema.pool.iter().map(|pool| &pool.count);
        let is_extra = |count: &&String| schema.fields.at(count).is_some_and(|it| it.on_demand);
        self.on_demand.extend(counts.filter(is_extra).cloned());
        self.on_demand.sort();
        self.on_demand.dedup();
        self
    }

    /// Enough to plan a change from.
    pub fn full(self, schema: &ResourceSchema) -> Self {
        Self {
            raw: true,
            ..self.counting_nodes(schema)
        }
    }
}
