//! Addresses, each with one printed form: Terraform's.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKey {
    Index(u64),
    Name(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: String,
    pub key: Option<InstanceKey>,
}

/// A `resource` or `data` block, whatever its instances: `module.gke.some_type.pools`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BlockAddr {
    pub module: Vec<String>,
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
}

/// One instance of a block: `module.gke[0].some_type.pools["web"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct InstanceAddr {
    pub module: Vec<ModuleStep>,
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    pub key: Option<InstanceKey>,
}

/// A child that is declared inside its parent's block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChildKey {
    pub field: String,
    /// Empty for the child of a single block, which is the same child whatever its name.
    pub key: String,
}

impl ChildKey {
    pub fn single(field: &str) -> Self {
        Self {
            field: field.to_owned(),
            key: String::new(),
        }
    }

    pub fn is_single(&self) -> bool {
        self.key.is_empty()
    }

    /// What a sentence calls it.
    pub fn name(&self) -> &str {
        if self.is_single() {
            &self.field
        } else {
            &self.key
        }
    }
}

/// One remote object: an instance, or a child of one, as in `some_type.main.node_pool["web"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ObjectAddr {
    pub instance: InstanceAddr,
    pub child: Option<ChildKey>,
}

/// A module, a block or an instance, as `-target`, `moved` and `removed` name them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Module(Vec<ModuleStep>),
    Resource(InstanceAddr),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not an address; one looks like TYPE.NAME, TYPE.NAME[0] or module.NAME.TYPE.NAME[\"key\"]"
)]
pub struct AddressError(pub(crate) String);

impl InstanceAddr {
    pub fn block(&self) -> BlockAddr {
        BlockAddr {
            module: self.module.iter().map(|step| step.name.clone()).collect(),
            mode: self.mode,
            type_name: self.type_name.clone(),
            name: self.name.clone(),
        }
    }
}

impl From<InstanceAddr> for ObjectAddr {
    fn from(instance: InstanceAddr) -> Self {
        Self {
            instance,
            child: None,
        }
    }
}

impl ObjectAddr {
    /// Whether it is the child of a single block.
    pub fn is_single_child(&self) -> bool {
        self.child.as_ref().is_some_and(ChildKey::is_single)
    }
}

impl Target {
    /// Whether it takes in this instance. A step with no key takes in every key.
    pub fn contains(&self, instance: &InstanceAddr) -> bool {
        let same_key = |ours: &Option<InstanceKey>, theirs| ours.is_none() || ours == theirs;
        let within = |module: &[ModuleStep]| {
            module.len() <= instance.module.len()
                && module.iter().zip(&instance.module).all(|(ours, theirs)| {
                    ours.name == theirs.name && same_key(&ours.key, &theirs.key)
                })
        };
        match self {
            Self::Module(module) => within(module),
            Self::Resource(ours) => {
                ours.module.len() == instance.module.len()
                    && within(&ours.module)
                    && (ours.mode, &ours.type_name, &ours.name)
                        == (instance.mode, &instance.type_name, &instance.name)
                    && same_key(&ours.key, &instance.key)
            }
        }
    }

    /// Whether it may take in some instance of this block.
    pub fn touches(&self, block: &BlockAddr) -> bool {
        match self {
            Self::Module(module) => {
                module.len() <= block.module.len()
                    && module
                        .iter()
                        .zip(&block.module)
                        .all(|(ours, theirs)| ours.name == *theirs)
            }
            Self::Resource(ours) => ours.block() == *block,
        }
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => write!(f, "[{}]", serde_json::Value::from(name.as_str())),
        }
    }
}

impl fmt::Display for ModuleStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module.{}", self.name)?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

impl Mode {
    fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
        }
    }
}

impl fmt::Display for BlockAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module
            .iter()
            .try_for_each(|name| write!(f, "module.{name}."))?;
        write!(f, "{}{}.{}", self.mode.prefix(), self.type_name, self.name)
    }
}

impl fmt::Display for InstanceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module
            .iter()
            .try_for_each(|step| write!(f, "{step}."))?;
        write!(f, "{}{}.{}", self.mode.prefix(), self.type_name, self.name)?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

impl fmt::Display for ObjectAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instance.fmt(f)?;
        let Some(child) = &self.child else {
            return Ok(());
        };
        write!(f, ".{}", child.field)?;
        match child.is_single() {
            true => Ok(()),
            false => InstanceKey::Name(child.key.clone()).fmt(f),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(instance) => instance.fmt(f),
            Self::Module(module) => {
                let steps: Vec<_> = module.iter().map(ModuleStep::to_string).collect();
                f.write_str(&steps.join("."))
            }
        }
    }
}

/// A name and the key after it.
type Segment = (String, Option<InstanceKey>);

pub(crate) fn segments(mut text: &str) -> Option<Vec<Segment>> {
    let mut found = Vec::new();
    loop {
        let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let (name, mut rest) = text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()));
        let mut key = None;
        if let Some(inside) = rest.strip_prefix('[') {
            let length = if inside.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(inside).into_iter::<String>();
                key = Some(InstanceKey::Name(strings.next()?.ok()?));
                strings.byte_offset()
            } else {
                let length = inside.find(']')?;
                key = Some(InstanceKey::Index(inside[..length].parse().ok()?));
                length
            };
            rest = inside[length..].strip_prefix(']')?;
        }
        if name.is_empty() {
            return None;
        }
        found.push((name.to_owned(), key));
        if rest.is_empty() {
            return Some(found);
        }
        text = rest.strip_prefix('.')?;
    }
}

/// The target that the text starts with, and the segments after it.
fn leading_target(text: &str) -> Option<(Target, Vec<Segment>)> {
    let all = segments(text)?;
    let mut rest = all.as_slice();
    let mut module = Vec::new();
    while let [(word, None), (name, key), after @ ..] = rest
        && word == "module"
    {
        module.push(ModuleStep {
            name: name.clone(),
            key: key.clone(),
        });
        rest = after;
    }
    let (mode, rest) = match rest {
        [] => return Some((Target::Module(module), Vec::new())),
        [(word, None), after @ ..] if word == "data" => (Mode::Data, after),
        _ => (Mode::Managed, rest),
    };
    let [(type_name, None), (name, key), after @ ..] = rest else {
        return None;
    };
    let instance = InstanceAddr {
        module,
        mode,
        type_name: type_name.clone(),
        name: name.clone(),
        key: key.clone(),
    };
    Some((Target::Resource(instance), after.to_vec()))
}

impl FromStr for Target {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        match leading_target(text) {
            Some((target, after)) if after.is_empty() => Ok(target),
            _ => Err(AddressError(text.to_owned())),
        }
    }
}

impl FromStr for ObjectAddr {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let Some((Target::Resource(instance), after)) = leading_target(text) else {
            return Err(AddressError(text.to_owned()));
        };
        let child = match after.as_slice() {
            [] => None,
            [(field, None)] => Some(ChildKey::single(field)),
            [(field, Some(InstanceKey::Name(key)))] => Some(ChildKey {
                field: field.clone(),
                key: key.clone(),
            }),
            _ => return Err(AddressError(text.to_owned())),
        };
        Ok(Self { instance, child })
    }
}

impl FromStr for InstanceAddr {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        match text.parse()? {
            Target::Resource(instance) => Ok(instance),
            Target::Module(_) => Err(AddressError(text.to_owned())),
        }
    }
}

impl FromStr for BlockAddr {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        text.parse().map(|instance: InstanceAddr| instance.block())
    }
}

macro_rules! stored_as_text {
    ($($address:ty),*) => {$(
        impl TryFrom<String> for $address {
            type Error = AddressError;

            fn try_from(text: String) -> Result<Self, AddressError> {
                text.parse()
            }
        }

        impl From<$address> for String {
            fn from(address: $address) -> Self {
                address.to_string()
            }
        }
    )*};
}

stored_as_text!(BlockAddr, InstanceAddr, ObjectAddr);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_print_as_they_were_typed() {
        for text in [
            "a_b.c",
            "data.a_b.c[3]",
            "a_b.c.default_node_pool",
            r#"module.m["x.y]\"z"].module.n.a_b.c["é"]"#,
            r#"a_b.c[0].node_pool["default-pool"]"#,
        ] {
            assert_eq!(text.parse::<ObjectAddr>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in [
            "", "a", "a.", "a.b[", "a.b[x]", "a.b[\"x]", "a.b.c.d", "module.m", "a[0].b",
        ] {
            assert!(text.parse::<ObjectAddr>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_target_without_a_key_takes_in_every_instance() {
        let instance = r#"module.m[1].a_b.c["x"]"#.parse().unwrap();
        let contains = |target: &str| target.parse::<Target>().unwrap().contains(&instance);
        assert!(contains("module.m") && contains("module.m[1].a_b.c"));
        assert!(
            !contains("module.m[0]") && !contains("a_b.c") && !contains(r#"module.m.a_b.c["y"]"#)
        );
    }
}
