//! The `type` argument of a variable.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use hcl_edit::expr::{Expression, FuncCall, ObjectKey};

use super::recent::Recent;
use super::{Type, convert};
use crate::error::{Error, Result, did_you_mean};
use crate::{Constants, Kind, Name, Step, Value, evaluate, members_of, span_of, stand_in};

/// A type, with the defaults of its `optional()` attributes.
#[derive(Debug, Clone)]
pub struct TypeConstraint {
    ty: Type,
    inner: Inner,
    filled: Arc<Mutex<Recent<()>>>,
}

#[derive(Debug, Clone)]
enum Inner {
    /// Nothing is optional at any depth.
    Plain,
    Elements(Box<TypeConstraint>),
    Positions(Vec<TypeConstraint>),
    Attributes(BTreeMap<Name, Attribute>),
}

#[derive(Debug, Clone)]
struct Attribute {
    constraint: TypeConstraint,
    /// Null for `optional(T)`, and `None` for a required attribute.
    default: Option<Value>,
}

impl From<Type> for TypeConstraint {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            inner: Inner::Plain,
            filled: Arc::new(Mutex::new(Recent::new())),
        }
    }
}

impl TypeConstraint {
    /// Also accepts the old forms `list`, `map`, `"string"`, `"list"` and `"map"`.
    pub fn parse(expr: &Expression) -> Result<Self> {
        let word = expr
            .as_str()
            .or(expr.as_variable().map(|name| name.as_str()));
        match word {
            Some("string") => Ok(Type::String.into()),
            Some("list") => Ok(Type::list(Type::Any).into()),
            Some("map") => Ok(Type::map(Type::Any).into()),
            _ => parse(expr),
        }
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Fills in optional attributes that are missing or null, then converts.
    pub fn apply(&self, value: &Value) -> Result<Value> {
        convert(&self.with_defaults(value), &self.ty)
    }

    /// The value with any [stand-in](crate::stand_in) in the shape of the type. An optional
    /// attribute is not made up, since its default is the better guess.
    pub fn fit(&self, value: &Value) -> Value {
        let fitted = match &self.inner {
            _ if !stand_in::is_in(value) => return value.clone(),
            Inner::Plain | Inner::Positions(_) => return stand_in::fit(value, &self.ty),
            Inner::Elements(element) if self.ty.is_sequence() => {
                let items = value.as_items().unwrap_or(std::slice::from_ref(value));
                Value::tuple(items.iter().map(|item| element.fit(item)))
            }
            Inner::Elements(element) => match value.as_fields() {
                Some(fields) => {
                    Value::object((fields.iter()).map(|(key, it)| (key.clone(), element.fit(it))))
                }
                None => Value::object([(stand_in::MARK, element.fit(value))]),
            },
            Inner::Attributes(attributes) => {
                Value::object(attributes.iter().filter_map(|(name, attribute)| {
                    let step = Step::Attribute(name.to_string());
                    let made_up =
                        || stand_in::step(value, &step).filter(|_| attribute.default.is_none());
                    let given = value.step(&step).ok().or_else(made_up)?;
                    Some((name.clone(), attribute.constraint.fit(&given)))
                }))
            }
        };
        fitted.sensitive_if(value.is_sensitive())
    }

    fn is_plain(&self) -> bool {
        matches!(self.inner, Inner::Plain)
    }

    fn with_defaults(&self, value: &Value) -> Value {
        if self.is_plain() || !Recent::<()>::is_for(value) {
            return self.fill(value);
        }
        let mut recent = self.filled.lock().unwrap_or_else(PoisonError::into_inner);
        recent.get(value, &()).unwrap_or_else(|| {
            let filled = self.fill(value);
            recent.insert(value, (), &filled);
            filled
        })
    }

    fn fill(&self, value: &Value) -> Value {
        let filled = match (&self.inner, value.kind()) {
            (Inner::Plain, _) => return value.clone(),
            // The value's own type may lack the optional attributes.
            (_, Kind::Null(ty)) if !ty.is_primitive() => Value::null_of(self.ty.clone()),
            (_, Kind::Unknown(ty)) if !ty.is_primitive() => Value::unknown(self.ty.clone()),
            (Inner::Elements(_), Kind::Set(_)) if value.has_unknown_length() => {
                Value::unknown(self.ty.clone())
            }
            (
                Inner::Elements(element),
                Kind::List(items) | Kind::Set(items) | Kind::Tuple(items),
            ) => Value::tuple(items.iter().map(|item| element.with_defaults(item))),
            (Inner::Elements(element), Kind::Map(fields) | Kind::Object(fields)) => Value::object(
                fields
                    .iter()
                    .map(|(key, field)| (key.clone(), element.with_defaults(field))),
            ),
            (Inner::Positions(positions), Kind::Tuple(items)) if items.len() == positions.len() => {
                Value::tuple(
                    positions
                        .iter()
                        .zip(items.iter())
                        .map(|(position, item)| position.with_defaults(item)),
                )
            }
            (Inner::Attributes(attributes), Kind::Map(fields) | Kind::Object(fields)) => {
                let mut filled = BTreeMap::clone(fields);
                for (name, attribute) in attributes {
                    let given = fields.get(name);
                    if let Some(field) = given
                        .filter(|field| !field.is_null())
                        .or(attribute.default.as_ref())
                        .or(given)
                    {
                        let field = attribute.constraint.with_defaults(field);
                        filled.insert(
                            name.clone(),
                            field.sensitive_if(given.is_some_and(Value::is_sensitive)),
                        );
                    }
                }
                Value::object(filled)
            }
            _ => return value.clone(),
        };
        filled.sensitive_if(value.is_sensitive())
    }
}

const KEYWORDS: [&str; 9] = [
    "string", "number", "bool", "any", "list", "set", "map", "object", "tuple",
];

fn not_a_type(word: &str) -> Error {
    let help = match word {
        "list" | "set" | "map" => Some(format!("give it one element type, as in {word}(string)")),
        "object" => Some("give it attributes, as in object({ name = string })".into()),
        "tuple" => Some("give it element types, as in tuple([string, number])".into()),
        "optional" => Some(
            "optional(TYPE) and optional(TYPE, DEFAULT) are only for the attributes of an object"
                .into(),
        ),
        _ if KEYWORDS.contains(&word) => {
            Some(format!("write just {word}, with no quotes or brackets"))
        }
        _ => did_you_mean(word, KEYWORDS)
            .or_else(|| Some(format!("the types are {}", KEYWORDS.join(", ")))),
    };
    Error::fatal("this is not a valid type").with_help(help)
}

fn parse(expr: &Expression) -> Result<TypeConstraint> {
    match expr {
        Expression::Parenthesis(inner) => parse(inner.inner()),
        Expression::Variable(word) => match word.as_str() {
            "string" => Ok(Type::String.into()),
            "number" => Ok(Type::Number.into()),
            "bool" => Ok(Type::Bool.into()),
            "any" => Ok(Type::Any.into()),
            other => Err(not_a_type(other)),
        },
        Expression::FuncCall(call) => parse_constructor(call),
        other => Err(not_a_type(other.as_str().unwrap_or_default())),
    }
    .map_err(|error| error.at(span_of(expr)))
}

fn parse_constructor(call: &FuncCall) -> Result<TypeConstraint> {
    let collection = |wrap: fn(Type) -> Type, element| {
        let element = parse(element)?;
        Ok((
            wrap(element.ty.clone()),
            element.is_plain(),
            Inner::Elements(Box::new(element)),
        ))
    };
    let (ty, is_plain, inner) = match (
        call.name.name.as_str(),
        &call.args.iter().collect::<Vec<_>>()[..],
    ) {
        ("list", [element]) => collection(Type::list, element)?,
        ("set", [element]) => collection(Type::set, element)?,
        ("map", [element]) => collection(Type::map, element)?,
        ("tuple", [Expression::Array(elements)]) => {
            let positions: Vec<_> = elements.iter().map(parse).collect::<Result<_>>()?;
            let ty = Type::tuple(positions.iter().map(|position| position.ty.clone()));
            (
                ty,
                positions.iter().all(TypeConstraint::is_plain),
                Inner::Positions(positions),
            )
        }
        ("object", [object]) if let Some(members) = members_of(object) => {
            let attributes = members.into_iter().map(|(key, value)| match key {
                ObjectKey::Ident(name) => Ok((Name::from(name.as_str()), parse_attribute(value)?)),
                ObjectKey::Expression(key) => Err(Error::fatal(
                    "an attribute of an object type needs a bare name",
                )
                .at(span_of(key))),
            });
            let attributes: BTreeMap<_, _> = attributes.collect::<Result<_>>()?;
            let ty = Type::object(
                attributes
                    .iter()
                    .map(|(name, one)| (name.clone(), one.constraint.ty.clone())),
            );
            let is_plain = attributes
                .values()
                .all(|one| one.default.is_none() && one.constraint.is_plain());
            (ty, is_plain, Inner::Attributes(attributes))
        }
        (word, _) => return Err(not_a_type(word)),
    };
    Ok(TypeConstraint {
        ty,
        inner: if is_plain { Inner::Plain } else { inner },
        filled: Arc::new(Mutex::new(Recent::new())),
    })
}

fn parse_attribute(expr: &Expression) -> Result<Attribute> {
    let optional = expr
        .as_func_call()
        .filter(|call| call.name.name.as_str() == "optional" && call.args.len() <= 2);
    let Some((ty, default)) = optional.and_then(|call| Some((call.args.get(0)?, call.args.get(1))))
    else {
        return Ok(Attribute {
            constraint: parse(expr)?,
            default: None,
        });
    };
    let constraint = parse(ty)?;
    let default = match default {
        None => Value::null_of(constraint.ty.clone()),
        Some(default) => constraint
            .apply(&evaluate(default, &Constants)?)
            .map_err(|error| {
                error
                    .context("the default does not suit its type")
                    .at(span_of(default))
            })?,
    };
    Ok(Attribute {
        constraint,
        default: Some(default),
    })
}
