//! The engine's values as expressions see them, which is as the vendor's Terraform provider has them.

use trueup_core::Value as Stored;
use trueup_core::schema::{Field, Fields, Kind};
use trueup_lang::{Name, Step, Type, Value};

use super::names::step_name;
use crate::graph::Mentions;

/// A schema's types, worked out once for all the instances of a block.
pub(super) struct Shape {
    members: Vec<Member>,
    /// Attributes that the adapter lacks and some expression may read. They are unknown, since a
    /// missing one would quietly send `try` and `lookup` to their fallbacks.
    unsupported: Vec<Name>,
    /// What each of those reads as.
    in_place_of_unsupported: Value,
    ty: Type,
}

struct Member {
    /// What expressions call it: the field's name, or an alias.
    name: Name,
    field: String,
    path: String,
    sensitive: bool,
    block: bool,
    form: Form,
    ty: Type,
}

enum Form {
    Scalar(Type),
    List(Box<Form>),
    Set(Box<Form>),
    Map(Box<Form>),
    Object(Shape),
    /// A list of at most one.
    SingleBlock(Shape),
}

impl Shape {
    pub(super) fn of_resource(fields: &Fields, mentions: &Mentions) -> Self {
        let mut fields = fields.clone();
        if fields.get("timeouts").is_none() && mentions.has_word("timeouts") {
            fields.fields.push(Field {
                block: false,
                ..crate::decode::timeouts_field().clone()
            });
        }
        Self::new(&fields, "", mentions)
    }

    fn new(fields: &Fields, prefix: &str, mentions: &Mentions) -> Self {
        let mut members = Vec::new();
        for field in fields.iter() {
            let path = format!("{prefix}{}", field.name);
            let aliases = field
                .aliases
                .iter()
                .filter(|alias| mentions.has_word(alias));
            members.extend([&field.name].into_iter().chain(aliases).map(|name| {
                let form = match Form::new(&field.kind, &format!("{path}."), mentions) {
                    Form::Object(shape) if field.block => Form::SingleBlock(shape),
                    Form::List(element) if field.set_typed => Form::Set(element),
                    form => form,
                };
                Member {
                    name: name.as_str().into(),
                    field: field.name.clone(),
                    path: path.clone(),
                    sensitive: field.sensitive,
                    block: field.block,
                    ty: form.ty(),
                    form,
                }
            }));
        }
        let unsupported = fields
            .unsupported
            .iter()
            .filter(|name| fields.get(name).is_none() && mentions.has_word(name));
        let unsupported: Vec<Name> = unsupported.map(|name| name.as_str().into()).collect();
        let types = members
            .iter()
            .map(|member| (member.name.clone(), member.ty.clone()));
        let ty =
            Type::object(types.chain(unsupported.iter().map(|name| (name.clone(), Type::Any))));
        Self {
            members,
            unsupported,
            in_place_of_unsupported: Value::unknown(Type::Any),
            ty,
        }
    }

    /// For a trial, which goes without them. Left unknown, they would keep an output from settling.
    pub(super) fn leave_unsupported_unset(&mut self) {
        self.in_place_of_unsupported = Value::null();
        for member in &mut self.members {
            member.form.leave_unsupported_unset();
        }
    }

    /// An unknown object still has its attributes, so that a misspelt one is caught at plan time.
    pub(super) fn value(&self, stored: &Stored, sensitive: &[String]) -> Value {
        let members = self.members.iter().map(|member| {
            let value = match stored.as_object().map(|object| object.get(&member.field)) {
                None => member.form.value(&Stored::Unknown, sensitive),
                Some(Some(stored)) => member.form.value(stored, sensitive),
                Some(None) if member.block => {
                    member.form.value(&Stored::List(Vec::new()), sensitive)
                }
                Some(None) => Value::null_of(member.ty.clone()),
            };
            (
                member.name.clone(),
                value.sensitive_if(member.sensitive || sensitive.contains(&member.path)),
            )
        });
        Value::object(
            members.chain(
                self.unsupported
                    .iter()
                    .map(|name| (name.clone(), self.in_place_of_unsupported.clone())),
            ),
        )
    }

    /// The name of the unsupported attribute that these steps lead to, if they do.
    pub(super) fn unsupported_on<'s>(&self, steps: &'s [Step]) -> Option<&'s str> {
        let mut shape = self;
        for name in steps.iter().filter_map(step_name) {
            if shape.unsupported.iter().any(|known| **known == *name) {
                return Some(name);
            }
            shape = shape
                .members
                .iter()
                .find(|member| *member.name == *name)?
                .form
                .shape()?;
        }
        None
    }
}

impl Form {
    fn new(kind: &Kind, prefix: &str, mentions: &Mentions) -> Self {
        match kind {
            Kind::String => Self::Scalar(Type::String),
            Kind::Bool => Self::Scalar(Type::Bool),
            Kind::Integer | Kind::Number => Self::Scalar(Type::Number),
            Kind::List { of, .. } => Self::List(Box::new(Self::new(of, prefix, mentions))),
            Kind::Map(of) => Self::Map(Box::new(Self::new(of, prefix, mentions))),
            Kind::Object(fields) => Self::Object(Shape::new(fields, prefix, mentions)),
        }
    }

    fn ty(&self) -> Type {
        match self {
            Self::Scalar(ty) => ty.clone(),
            Self::List(element) => Type::list(element.ty()),
            Self::Set(element) => Type::set(element.ty()),
            Self::Map(element) => Type::map(element.ty()),
            Self::Object(shape) => shape.ty.clone(),
            Self::SingleBlock(shape) => Type::list(shape.ty.clone()),
        }
    }

    fn leave_unsupported_unset(&mut self) {
        match self {
            Self::Scalar(_) => {}
            Self::List(element) | Self::Set(element) | Self::Map(element) => {
                element.leave_unsupported_unset()
            }
            Self::Object(shape) | Self::SingleBlock(shape) => shape.leave_unsupported_unset(),
        }
    }

    fn shape(&self) -> Option<&Shape> {
        match self {
            Self::Scalar(_) | Self::Map(_) => None,
            Self::List(element) | Self::Set(element) => element.shape(),
            Self::Object(shape) | Self::SingleBlock(shape) => Some(shape),
        }
    }

    fn value(&self, stored: &Stored, sensitive: &[String]) -> Value {
        let each = |element: &Self, items: &[Stored]| {
            items
                .iter()
                .map(|item| element.value(item, sensitive))
                .collect::<Vec<_>>()
        };
        match (self, stored) {
            (_, Stored::Unknown) => Value::unknown(self.ty()),
            (Self::List(element), Stored::List(items)) => {
                Value::list(element.ty(), each(element, items))
            }
            (Self::Set(element), Stored::List(items)) => {
                Value::set(element.ty(), each(element, items))
            }
            (Self::Map(element), Stored::Object(entries)) => Value::map(
                element.ty(),
                entries
                    .iter()
                    .map(|(key, entry)| (key.as_str(), element.value(entry, sensitive))),
            ),
            (Self::Object(shape), Stored::Object(_)) => shape.value(stored, sensitive),
            (Self::SingleBlock(shape), Stored::Object(_)) => {
                Value::list(shape.ty.clone(), [shape.value(stored, sensitive)])
            }
            (Self::SingleBlock(shape), _) => Value::list(shape.ty.clone(), []),
            (Self::Scalar(Type::String), Stored::String(text)) => text.as_str().into(),
            _ => trueup_lang::convert(&Value::from_json(&stored.to_json()), &self.ty())
                .unwrap_or_else(|_| Value::unknown(self.ty())),
        }
    }
}
