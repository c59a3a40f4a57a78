//! [`Type`] and its printed forms.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::Name;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// Not decided yet: `any` in a constraint, and the type of a bare `null`.
    Any,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    Object(Arc<BTreeMap<Name, Type>>),
}

impl Type {
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(Arc::new(elements.into_iter().collect()))
    }

    pub fn object<K: Into<Name>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Self {
        Self::Object(Arc::new(
            attributes
                .into_iter()
                .map(|(name, ty)| (name.into(), ty))
                .collect(),
        ))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Whether this is a list, set or tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub(crate) fn members(&self) -> Vec<Type> {
        match self {
            Self::Tuple(elements) => elements.to_vec(),
            Self::Object(attributes) => attributes.values().cloned().collect(),
            _ => self.element().into_iter().cloned().collect(),
        }
    }

    /// The same kind of collection as this one, holding `element`.
    pub(crate) fn with_element(&self, element: Type) -> Type {
        match self {
            Self::Set(_) => Self::set(element),
            Self::Map(_) | Self::Object(_) => Self::map(element),
            _ => Self::list(element),
        }
    }

    pub(crate) fn has_any(&self) -> bool {
        match self {
            Self::Any => true,
            Self::Tuple(elements) => elements.iter().any(Self::has_any),
            Self::Object(attributes) => attributes.values().any(Self::has_any),
            _ => self.element().is_some_and(Self::has_any),
        }
    }

    /// Never holds attribute names, which may have come from a sensitive value.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Any => "dynamic".into(),
            Self::List(element) => format!("list of {}", element.name()),
            Self::Set(element) => format!("set of {}", element.name()),
            Self::Map(element) => format!("map of {}", element.name()),
            Self::Tuple(_) => "tuple".into(),
            Self::Object(_) => "object".into(),
            primitive => primitive.to_string(),
        }
    }

    /// The type in words, for a message: "a list of string".
    pub fn describe(&self) -> String {
        match self {
            Self::Any => "a value of any type".into(),
            Self::Object(_) => "an object".into(),
            _ => format!("a {}", self.name().replace(" of dynamic", "")),
        }
    }
}

/// As a `type` argument would spell it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Bool => f.write_str("bool"),
            Self::Number => f.write_str("number"),
            Self::String => f.write_str("string"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Tuple(elements) => {
                let elements: Vec<_> = elements.iter().map(Self::to_string).collect();
                write!(f, "tuple([{}])", elements.join(", "))
            }
            Self::Object(attributes) => {
                let attributes: Vec<_> = attributes
                    .iter()
                    .map(|(name, ty)| format!("{name} = {ty}"))
                    .collect();
                write!(f, "object({{{}}})", attributes.join(", "))
            }
        }
    }
}
