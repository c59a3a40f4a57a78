//! Taking an attribute or an element out of a value.

use crate::error::{Error, Result, did_you_mean};
use crate::value::{normalize, quote};
use crate::{Kind, Step, Type, Value, convert};

impl Value {
    /// `.name` or `[key]`. An error has no span.
    pub fn step(&self, step: &Step) -> Result<Value> {
        match step {
            Step::Attribute(name) => self.attribute(name),
            Step::Index(key) => self.index(key),
        }
    }

    /// `.name`. An error has no span.
    pub fn attribute(&self, name: &str) -> Result<Value> {
        let is_keyed = self.as_fields().is_some()
            || matches!(
                self.kind(),
                Kind::Unknown(Type::Any | Type::Map(_) | Type::Object(_))
            );
        if is_keyed {
            return self.field(&normalize(name), false);
        }
        let help = (!self.is_null() && self.ty().is_sequence()).then(|| {
            format!("pick one element, as in [0].{name}, or take it from all with [*].{name}")
        });
        Err(
            Error::invalid(format!("{} has no attribute {name:?}", self.describe()))
                .with_help(help),
        )
    }

    /// `[key]`. An error has no span.
    pub fn index(&self, key: &Value) -> Result<Value> {
        if key.is_null() {
            return Err(Error::invalid("an index cannot be null"));
        }
        let key_as = |ty| convert(key, &ty).map_err(|error| error.context("invalid index"));
        let ty = if self.as_fields().is_some() && !key.is_unknown() {
            Type::map(Type::Any)
        } else {
            self.ty()
        };
        let unknown = || Value::unknown(ty.element().cloned().unwrap_or(Type::Any));
        let element = match &ty {
            _ if self.is_null() => return Err(Error::invalid("null has no elements")),
            Type::Any => unknown(),
            Type::Map(_) | Type::Object(_) => match key_as(Type::String)?.as_str() {
                Some(name) => self.field(name, key.is_sensitive())?,
                None => unknown(),
            },
            Type::List(_) | Type::Tuple(_) => match key_as(Type::Number)? {
                position if position.is_unknown() => unknown(),
                position => self.item(&position)?,
            },
            Type::Set(_) => {
                let help = "loop over it with `for`, or convert it with tolist()".to_owned();
                return Err(Error::invalid("the elements of a set have no index").with_help(help));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "{} has no elements",
                    self.describe()
                )));
            }
        };
        Ok(element.sensitive_if(self.is_sensitive() || key.is_sensitive()))
    }

    fn field(&self, name: &str, name_is_sensitive: bool) -> Result<Value> {
        let found = match self.kind() {
            Kind::Map(fields) | Kind::Object(fields) => fields.get(name).cloned(),
            Kind::Unknown(Type::Object(attributes)) => {
                attributes.get(name).cloned().map(Value::unknown)
            }
            _ => Some(Value::unknown(
                self.ty().element().cloned().unwrap_or(Type::Any),
            )),
        };
        found
            .map(|field| field.sensitive_if(self.is_sensitive()))
            .ok_or_else(|| {
                if name_is_sensitive {
                    return Error::invalid("no element has this sensitive key");
                }
                // `try(big[key], …)` misses often, and must not walk the whole map each time.
                let names = self
                    .as_fields()
                    .filter(|fields| !self.is_sensitive() && fields.len() <= 200);
                let help =
                    names.and_then(|fields| did_you_mean(name, fields.keys().map(|key| &**key)));
                let lacks = if matches!(self.kind(), Kind::Map(_)) {
                    "map has no key"
                } else {
                    "object has no attribute"
                };
                Error::invalid(format!("this {lacks} {}", quote(name))).with_help(help)
            })
    }

    fn item(&self, position: &Value) -> Result<Value> {
        let at = position
            .as_number()
            .and_then(|number| usize::try_from(number.as_i64()?).ok());
        let at =
            at.ok_or_else(|| Error::invalid("an index must be a whole number, zero or more"))?;
        let (found, length) = match self.kind() {
            Kind::List(items) | Kind::Tuple(items) => (items.get(at).cloned(), items.len()),
            Kind::Unknown(Type::Tuple(types)) => {
                (types.get(at).cloned().map(Value::unknown), types.len())
            }
            _ => {
                return Ok(Value::unknown(
                    self.ty().element().cloned().unwrap_or(Type::Any),
                ));
            }
        };
        found.ok_or_else(|| {
            let length = Value::from(length as i64).sensitive_if(self.is_sensitive());
            Error::invalid(format!(
                "there is no element {position}: the length is {length}"
            ))
        })
    }
}
