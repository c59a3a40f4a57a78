//! Terraform's state, which is only ever read.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use trueup_config::{Config, ForeignInstance};
use trueup_core::schema::{Fields, Kind};
use trueup_core::terraform::in_schema_shape;
use trueup_core::{BlockAddr, Diagnostic, InstanceAddr, InstanceKey, Value};

#[derive(Debug)]
pub struct TerraformState {
    pub(super) serial: u64,
    /// OpenTofu wrote it, to judge by its providers' addresses.
    pub(super) is_opentofus: bool,
    blocks: BTreeMap<BlockAddr, BTreeMap<InstanceAddr, Instance>>,
    /// What unfinished replacements left.
    deposed: Vec<Instance>,
    /// For each address that the `moved` blocks lead to, the one that the state has.
    arrivals: OnceLock<BTreeMap<BlockAddr, BTreeMap<InstanceAddr, Vec<InstanceAddr>>>>,
}

#[derive(Deserialize)]
struct Heading {
    version: Option<Json>,
    encrypted_data: Option<serde::de::IgnoredAny>,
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
    provider: String,
    #[serde(default)]
    instances: Vec<Stored>,
}

#[derive(Deserialize)]
struct Stored {
    index_key: Option<Json>,
    deposed: Option<String>,
    status: Option<String>,
    attributes: Option<Box<RawValue>>,
    #[serde(default)]
    sensitive_attributes: Vec<Json>,
}

#[derive(Debug)]
pub(super) struct Instance {
    pub address: InstanceAddr,
    /// Its provider configuration, as trueup prints one.
    pub provider: String,
    pub attributes: Attributes,
    is_deposed: bool,
    is_tainted: bool,
    sensitive_attributes: Vec<Json>,
}

/// Kept as text until they are read. Most of a state never is, and a tree takes many times the room.
#[derive(Debug)]
pub(super) struct Attributes {
    text: Box<RawValue>,
    tree: OnceLock<Json>,
}

impl Attributes {
    fn only(&self, is_needed: impl Fn(&str) -> bool) -> Json {
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(self.text.get()).unwrap_or_default();
        let needed = members.into_iter().filter(|(name, _)| is_needed(name));
        needed.map(|(name, text)| (name, tree_of(text))).collect()
    }
}

impl Deref for Attributes {
    type Target = Json;

    fn deref(&self) -> &Json {
        self.tree.get_or_init(|| tree_of(&self.text))
    }
}

fn tree_of(text: &RawValue) -> Json {
    serde_json::from_str(text.get()).unwrap_or_default()
}

impl Instance {
    pub(super) fn is_deposed(&self) -> bool {
        self.is_deposed
    }

    pub(super) fn is_tainted(&self) -> bool {
        self.is_tainted
    }

    /// The fields that hold something marked as sensitive.
    pub(super) fn sensitive_paths(&self, fields: &Fields) -> Vec<String> {
        let field_of = |steps: &Json| {
            let names = steps.as_array()?.iter();
            let mut found: Option<String> = None;
            for name in names.filter_map(|step| step["value"].as_str()) {
                let path = found
                    .as_ref()
                    .map_or(name.to_owned(), |it| format!("{it}.{name}"));
                let Some(field) = fields.at(&path) else { break };
                found = Some(path);
                if !matches!(field.kind, Kind::Object(_)) {
                    break;
                }
            }
            found
        };
        self.sensitive_attributes
            .iter()
            .filter_map(field_of)
            .collect()
    }
}

/// `module.m.google.eu` for `module.m.provider["registry.terraform.io/hashicorp/google"].eu`.
fn provider_name(written: &str) -> Option<String> {
    let (module, rest) = written.split_once("provider[\"")?;
    let (source, alias) = rest.split_once("\"]")?;
    Some(format!("{module}{}{alias}", source.rsplit('/').next()?))
}

impl TerraformState {
    /// Every managed object, with its attributes and whether it is tainted.
    pub fn objects(&self) -> impl Iterator<Item = (&InstanceAddr, &Json, bool)> {
        let current = self.blocks.values().flat_map(BTreeMap::values);
        let managed = current
            .chain(&self.deposed)
            .filter(|it| it.address.mode == trueup_core::Mode::Managed);
        managed.map(|it| (&it.address, &*it.attributes, it.is_tainted))
    }

    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let refuse = |why: String| {
            Diagnostic::error(format!("Terraform's state cannot be read: {why}"))
                .help("give trueup what `terraform state pull` prints")
        };
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if text.trim().is_empty() {
            return Err(refuse("it is empty".to_owned()));
        }
        let whole: &RawValue =
            serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        let heading = (whole.get().starts_with('{'))
            .then(|| serde_json::from_str::<Heading>(text).ok())
            .flatten();
        if heading
            .as_ref()
            .is_some_and(|it| it.encrypted_data.is_some())
        {
            return Err(refuse("it is encrypted".to_owned()));
        }
        match heading.and_then(|it| it.version?.as_u64()) {
            Some(4) => {}
            Some(version) => {
                return Err(refuse(format!(
                    "it has format version {version}, and trueup reads version 4"
                )));
            }
            None => return Err(refuse("it is JSON, but not a state file".to_owned())),
        }
        // The reason is left out because it may quote a secret.
        let file: File = serde_json::from_str(text)
            .map_err(|_| refuse("its resources are not laid out as in version 4".to_owned()))?;
        let mut blocks: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        let mut deposed = Vec::new();
        let mut providers = file.resources.iter().map(|it| &it.provider);
        let is_opentofus = providers.any(|it| it.contains("[\"registry.opentofu.org/"));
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
            let usual = || resource.type_name.split('_').next().map(str::to_owned);
            let provider = provider_name(&resource.provider).or_else(usual);
            for stored in resource.instances {
                let key = match &stored.index_key {
                    Some(Json::String(name)) => Some(InstanceKey::Name(name.clone())),
                    other => other
                        .as_ref()
                        .and_then(Json::as_u64)
                        .map(InstanceKey::Index),
                };
                let instance = Instance {
                    address: InstanceAddr {
                        key,
                        ..address.clone()
                    },
                    provider: provider.clone().unwrap_or_default(),
                    attributes: Attributes {
                        text: stored.attributes.unwrap_or_default(),
                        tree: OnceLock::new(),
                    },
                    is_deposed: stored.deposed.is_some(),
                    is_tainted: stored.status.as_deref() == Some("tainted"),
                    sensitive_attributes: stored.sensitive_attributes,
                };
                if instance.is_deposed {
                    deposed.push(instance);
                } else {
                    let block = blocks.entry(address.block()).or_default();
                    block.insert(instance.address.clone(), instance);
                }
            }
        }
        Ok(Self {
            serial: file.serial,
            is_opentofus,
            blocks,
            deposed,
            arrivals: OnceLock::new(),
        })
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &InstanceAddr> {
        self.blocks.values().flat_map(BTreeMap::keys)
    }

    /// Deposed ones too.
    pub(super) fn instances(&self) -> impl Iterator<Item = &Instance> {
        let current = self.blocks.values().flat_map(BTreeMap::values);
        current.chain(&self.deposed)
    }

    fn at(&self, address: &InstanceAddr) -> Option<&Instance> {
        self.blocks.get(&address.block())?.get(address)
    }

    pub(super) fn attributes(&self, address: &InstanceAddr) -> Option<&Json> {
        Some(&*self.at(address)?.attributes)
    }

    /// Where the `moved` blocks take an address. Terraform moves nothing onto one that is in use.
    pub(super) fn destination(&self, config: &Config, old: &InstanceAddr) -> InstanceAddr {
        let new = config.moved(old).filter(|new| self.at(new).is_none());
        new.unwrap_or_else(|| old.clone())
    }

    /// Where a `removed` block leaves `destroy` out, OpenTofu forgets and Terraform destroys.
    pub(super) fn forgets(&self, config: &Config, address: &InstanceAddr) -> bool {
        config.forgets(address) && (self.is_opentofus || !config.forgets_by_default(address))
    }

    /// Not the deposed ones.
    pub(super) fn of_type<'s>(&'s self, type_name: &str) -> impl Iterator<Item = &'s Instance> {
        let blocks = self.blocks.iter();
        let blocks = blocks.filter(move |(block, _)| block.type_name == type_name);
        blocks.flat_map(|(_, instances)| instances.values())
    }

    /// The instances of the same type that move into a block, by their new addresses.
    fn arrivals(
        &self,
        config: &Config,
        block: &BlockAddr,
    ) -> Option<&BTreeMap<InstanceAddr, Vec<InstanceAddr>>> {
        let all = self.arrivals.get_or_init(|| {
            let mut all = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
            for old in self.addresses() {
                if let Some(new) = config.moved(old).filter(|it| it.type_name == old.type_name) {
                    let block = all.entry(new.block()).or_default();
                    block.entry(new).or_default().push(old.clone());
                }
            }
            all
        });
        all.get(block)
    }

    /// The instance that a declared address stands for. The state may not have caught up with the
    /// `moved` blocks.
    pub(super) fn find(&self, config: &Config, address: &InstanceAddr) -> Option<&Instance> {
        let moved = || {
            self.arrivals(config, &address.block())?
                .get(address)?
                .first()
        };
        self.at(address).or_else(|| self.at(moved()?))
    }

    /// With only the attributes that evaluation may use.
    pub(super) fn instances_of(&self, config: &Config, block: &BlockAddr) -> Vec<ForeignInstance> {
        let own = self
            .blocks
            .get(block)
            .into_iter()
            .flat_map(BTreeMap::values);
        let arriving = self
            .arrivals(config, block)
            .into_iter()
            .flat_map(BTreeMap::values)
            .flatten();
        let arriving = arriving
            .filter(|old| old.block() != *block)
            .filter_map(|old| self.at(old));
        let declared = config.block(block);
        let is_needed = |name: &str| declared.is_none_or(|it| config.needs_stored(it, name));
        let foreign = own.chain(arriving).filter_map(|instance| {
            let address = self.destination(config, &instance.address);
            (address.block() == *block).then(|| ForeignInstance {
                address,
                attributes: instance.attributes.only(is_needed),
                is_tainted: instance.is_tainted,
                sensitive: instance
                    .sensitive_attributes
                    .iter()
                    .filter_map(|path| Some(path[0]["value"].as_str()?.to_owned()))
                    .collect(),
            })
        });
        foreign.collect()
    }
}

/// Secrets that the schema knows of are left out, so that nothing can show or store them.
pub(super) fn recorded_value(fields: &Fields, attributes: &Json) -> Value {
    let attributes = Value::from_json(attributes).unwrap_or_else(Value::empty_object);
    let mut value = in_schema_shape(fields, &attributes);
    drop_secrets(fields, &mut value);
    value
}

fn drop_secrets(fields: &Fields, value: &mut Value) {
    fn within(kind: &Kind, value: &mut Value) {
        match (kind, value) {
            (Kind::Object(inner), value) => drop_secrets(inner, value),
            (Kind::List { of, .. }, Value::List(items)) => {
                items.iter_mut().for_each(|it| within(of, it));
            }
            (Kind::Map(of), Value::Object(entries)) => {
                entries.iter_mut().for_each(|(_, it)| within(of, it));
            }
            _ => {}
        }
    }
    if let Value::Object(members) = value {
        members.retain(|name, _| fields.get(name).is_some_and(|it| !it.sensitive));
        for (name, member) in members.iter_mut() {
            if let Some(field) = fields.get(name) {
                within(&field.kind, member);
            }
        }
    }
}
