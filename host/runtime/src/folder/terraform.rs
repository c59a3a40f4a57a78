//! Terraform's state, which is only ever read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;
use trueup_config::ForeignInstance;
use trueup_core::schema::{Fields, Kind, Presence};
use trueup_core::{BlockAddr, Diagnostic, InstanceAddr, InstanceKey, Object, Value};

#[derive(Debug)]
pub struct TerraformState {
    pub(super) serial: u64,
    blocks: BTreeMap<BlockAddr, BTreeMap<InstanceAddr, Instance>>,
}

#[derive(Deserialize)]
struct File {
    serial: u64,
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Debug, Deserialize)]
struct Instance {
    index_key: Option<Json>,
    deposed: Option<String>,
    #[serde(default)]
    attributes: Json,
    #[serde(default)]
    sensitive_attributes: Vec<Json>,
}

impl TerraformState {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let refuse = |why: String| {
            Diagnostic::error(format!("Terraform's state cannot be read: {why}"))
                .help("give trueup what `terraform state pull` prints")
        };
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if text.trim().is_empty() {
            return Err(refuse("it is empty".to_owned()));
        }
        let json: Json = serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if json.get("encrypted_data").is_some() {
            return Err(refuse("it is encrypted".to_owned()));
        }
        match json.get("version").and_then(Json::as_u64) {
            Some(4) => {}
            Some(version) => {
                return Err(refuse(format!(
                    "it has format version {version}, and trueup reads version 4"
                )));
            }
            None => return Err(refuse("it is JSON, but not a state file".to_owned())),
        }
        // The reason is left out because it may quote a secret.
        let file = File::deserialize(json)
            .map_err(|_| refuse("its resources are not laid out as in version 4".to_owned()))?;
        let mut blocks: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for resource in file.resources {
            let module = resource
                .module
                .map(|module| format!("{module}."))
                .unwrap_or_default();
            let mode = if resource.mode == "data" { "data." } else { "" };
            let address: InstanceAddr =
                format!("{module}{mode}{}.{}", resource.type_name, resource.name)
                    .parse()
                    .map_err(|error| refuse(format!("{error}")))?;
            for instance in resource
                .instances
                .into_iter()
                .filter(|instance| instance.deposed.is_none())
            {
                let key = match &instance.index_key {
                    Some(Json::String(name)) => Some(InstanceKey::Name(name.clone())),
                    other => other
                        .as_ref()
                        .and_then(Json::as_u64)
                        .map(InstanceKey::Index),
                };
                blocks.entry(address.block()).or_default().insert(
                    InstanceAddr {
                        key,
                        ..address.clone()
                    },
                    instance,
                );
            }
        }
        Ok(Self {
            serial: file.serial,
            blocks,
        })
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &InstanceAddr> {
        self.blocks.values().flat_map(BTreeMap::keys)
    }

    pub(super) fn attributes(&self, address: &InstanceAddr) -> Option<&Json> {
        Some(&self.blocks.get(&address.block())?.get(address)?.attributes)
    }

    pub(super) fn instances_of(&self, block: &BlockAddr) -> Vec<ForeignInstance> {
        let instances = self.blocks.get(block).into_iter().flatten();
        let foreign = instances.map(|(address, instance)| ForeignInstance {
            address: address.clone(),
            attributes: instance.attributes.clone(),
            sensitive: instance
                .sensitive_attributes
                .iter()
                .filter_map(|path| Some(path[0]["value"].as_str()?.to_owned()))
                .collect(),
        });
        foreign.collect()
    }
}

/// A resource's attributes in the schema's shape. Terraform keeps a single block as an array, and
/// writes `""` for text that is unset. What does not fit is left out.
pub(super) fn in_schema_shape(fields: &Fields, attributes: &Json) -> Value {
    let mut members = Object::new();
    for field in fields
        .iter()
        .filter(|field| field.presence != Presence::Output && !field.sensitive)
    {
        let found = [&field.name]
            .into_iter()
            .chain(&field.aliases)
            .find_map(|name| attributes.get(name));
        let value = found.and_then(|json| shaped(&field.kind, field.shorthand.as_deref(), json));
        members.extend(
            value
                .filter(|value| value.as_str() != Some(""))
                .map(|value| (field.name.clone(), value)),
        );
    }
    Value::Object(members)
}

fn shaped(kind: &Kind, shorthand: Option<&str>, json: &Json) -> Option<Value> {
    match (kind, json) {
        (Kind::Object(_), Json::Array(items)) => shaped(kind, None, items.first()?),
        (Kind::Object(inner), Json::Object(_)) => Some(in_schema_shape(inner, json)),
        (Kind::Object(inner), _) => Some(in_schema_shape(
            inner,
            &serde_json::json!({ shorthand?: json }),
        )),
        (Kind::List { of, .. }, Json::Array(items)) => Some(Value::List(
            items
                .iter()
                .filter_map(|item| shaped(of, shorthand, item))
                .collect(),
        )),
        (Kind::Map(of), Json::Object(entries)) => Some(Value::Object(
            entries
                .iter()
                .filter_map(|(key, entry)| Some((key.clone(), shaped(of, None, entry)?)))
                .collect(),
        )),
        (Kind::String, Json::String(_))
        | (Kind::Bool, Json::Bool(_))
        | (Kind::Integer | Kind::Number, Json::Number(_)) => Value::from_json(json),
        _ => None,
    }
}
