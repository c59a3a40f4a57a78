//! What a function declares, and the checks that run before and after its body.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::eval::Evaluator;
use crate::{Name, Number, Span, Type, Value, convert};

/// The type of a parameter or a result, in a form that a constant table can hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Any,
    /// The only shape that accepts null.
    AnyOrNull,
    Bool,
    Num,
    Str,
    List,
    Bools,
    Strs,
    Set,
    StrSet,
    StrsMap,
}

impl Shape {
    fn ty(self) -> Type {
        match self {
            Self::Any | Self::AnyOrNull => Type::Any,
            Self::Bool => Type::Bool,
            Self::Num => Type::Number,
            Self::Str => Type::String,
            Self::List => Type::list(Type::Any),
            Self::Bools => Type::list(Type::Bool),
            Self::Strs => Type::list(Type::String),
            Self::Set => Type::set(Type::Any),
            Self::StrSet => Type::set(Type::String),
            Self::StrsMap => Type::map(Type::list(Type::String)),
        }
    }
}

/// How much of an argument decides the result as a whole.
#[derive(Clone, Copy)]
enum Reach {
    /// Any part of it.
    Deep,
    /// Only the argument itself. The body sees unknown and marked parts, and moves them along.
    Shallow,
    /// None of it. The body answers for itself.
    Manual,
}

type Body = fn(&mut Call) -> Result<Value>;

pub(crate) struct Function {
    pub(super) name: &'static str,
    parameters: &'static [Shape],
    /// The shape of further arguments, and how many of them there may be.
    extra: (Shape, usize),
    returns: Shape,
    unknown: Reach,
    sensitive: Reach,
    body: Body,
}

/// A function whose body sees only wholly known, unmarked arguments. Its result is unknown or
/// sensitive if any part of any argument is.
pub(super) const fn function(
    name: &'static str,
    parameters: &'static [Shape],
    returns: Shape,
    body: Body,
) -> Function {
    Function {
        name,
        parameters,
        extra: (Shape::Any, 0),
        returns,
        unknown: Reach::Deep,
        sensitive: Reach::Deep,
        body,
    }
}

impl Function {
    pub(super) const fn variadic(self, shape: Shape) -> Self {
        self.optional(shape, usize::MAX)
    }

    pub(super) const fn optional(self, shape: Shape, count: usize) -> Self {
        Self {
            extra: (shape, count),
            ..self
        }
    }

    /// The body only moves elements about, so each stays unknown or sensitive on its own.
    pub(super) const fn structural(self) -> Self {
        Self {
            unknown: Reach::Shallow,
            sensitive: Reach::Shallow,
            ..self
        }
    }

    /// The body deals with unknown elements itself.
    pub(super) const fn sees_unknown_elements(self) -> Self {
        Self {
            unknown: Reach::Shallow,
            ..self
        }
    }

    /// The body deals with unknown arguments itself.
    pub(super) const fn sees_unknown(self) -> Self {
        Self {
            unknown: Reach::Manual,
            ..self
        }
    }

    /// The body marks its result itself.
    pub(super) const fn sees_marks(self) -> Self {
        Self {
            sensitive: Reach::Manual,
            ..self
        }
    }

    pub(crate) fn call(
        &self,
        evaluator: &mut Evaluator,
        arguments: Vec<(Value, Option<Span>)>,
    ) -> Result<Value> {
        self.check_count(arguments.len())?;
        let (mut unknown, mut sensitive, mut has_secrets) = (false, false, false);
        let mut values = Vec::new();
        for (at, (value, span)) in arguments.into_iter().enumerate() {
            let value = self.accept(at, &value).map_err(|error| error.at(span))?;
            has_secrets |= value.has_sensitive();
            unknown |= match self.unknown {
                Reach::Deep => value.has_unknown(),
                Reach::Shallow => value.has_unknown_length(),
                Reach::Manual => false,
            };
            let (marks_result, value) = match self.sensitive {
                Reach::Deep => (value.has_sensitive(), value.unmarked_deep()),
                Reach::Shallow => (value.is_sensitive(), value.unmarked()),
                Reach::Manual => (false, value),
            };
            sensitive |= marks_result;
            values.push(value);
        }
        if unknown {
            return Ok(Value::unknown(self.returns.ty()).sensitive_if(has_secrets));
        }
        let result = (self.body)(&mut Call {
            arguments: values,
            evaluator,
        });
        // Bodies and the libraries behind them quote their input freely.
        let result = result.map_err(|error| {
            error
                .concealed_if(has_secrets)
                .context(format_args!("`{}` failed", self.name))
        })?;
        Ok(result.sensitive_if(sensitive))
    }

    fn check_count(&self, given: usize) -> Result<()> {
        let least = self.parameters.len();
        let most = least.saturating_add(self.extra.1);
        let wanted = match self.extra.1 {
            _ if (least..=most).contains(&given) => return Ok(()),
            0 => least.to_string(),
            usize::MAX => format!("at least {least}"),
            _ => format!("{least} to {most}"),
        };
        let noun = if wanted.ends_with('1') {
            "argument"
        } else {
            "arguments"
        };
        Err(Error::invalid(format!(
            "`{}` takes {wanted} {noun}, but is given {given}",
            self.name
        )))
    }

    fn accept(&self, at: usize, value: &Value) -> Result<Value> {
        let shape = self.parameters.get(at).copied().unwrap_or(self.extra.0);
        let accepted = if value.is_null() && shape != Shape::AnyOrNull {
            Err(Error::invalid("it must not be null"))
        } else {
            convert(value, &shape.ty())
        };
        accepted.map_err(|error| {
            error.context(format_args!(
                "invalid argument {} of `{}`",
                at + 1,
                self.name
            ))
        })
    }
}

/// A body's view of one call. The arguments have the number and shapes that were declared.
pub(super) struct Call<'a, 'b> {
    pub(super) arguments: Vec<Value>,
    pub(super) evaluator: &'a mut Evaluator<'b>,
}

pub(super) fn required(what: &str, found: &Value) -> Error {
    Error::invalid(format!(
        "{what} is required, but this is {}",
        found.describe()
    ))
}

pub(super) fn text(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| required("a string", value))
}

pub(super) fn number(value: &Value) -> Result<&Number> {
    value.as_number().ok_or_else(|| required("a number", value))
}

pub(super) fn integer(value: &Value) -> Result<i64> {
    number(value)?.as_i64().ok_or_else(|| {
        Error::invalid(format!(
            "{value} is not a whole number that fits in 64 bits"
        ))
    })
}

pub(super) fn items(value: &Value) -> Result<&[Value]> {
    value
        .as_items()
        .ok_or_else(|| required("a list, set or tuple", value))
}

pub(super) fn fields(value: &Value) -> Result<&BTreeMap<Name, Value>> {
    value
        .as_fields()
        .ok_or_else(|| required("a map or object", value))
}

pub(super) fn strings<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Value {
    Value::list(Type::String, texts.into_iter().map(Value::string))
}

/// For `map_err`: a library's complaint about its input.
pub(super) fn invalid(cause: impl ToString) -> Error {
    Error::invalid(cause.to_string())
}

impl Call<'_, '_> {
    pub(super) fn text(&self, at: usize) -> Result<&str> {
        text(&self[at])
    }

    pub(super) fn number(&self, at: usize) -> Result<&Number> {
        number(&self[at])
    }

    pub(super) fn integer(&self, at: usize) -> Result<i64> {
        integer(&self[at])
    }

    /// An argument that is a count or a position.
    pub(super) fn size(&self, at: usize) -> Result<usize> {
        usize::try_from(self.integer(at)?)
            .map_err(|_| Error::invalid(format!("argument {} must not be negative", at + 1)))
    }

    pub(super) fn items(&self, at: usize) -> Result<&[Value]> {
        items(&self[at])
    }

    pub(super) fn fields(&self, at: usize) -> Result<&BTreeMap<Name, Value>> {
        fields(&self[at])
    }
}

impl std::ops::Index<usize> for Call<'_, '_> {
    type Output = Value;

    fn index(&self, at: usize) -> &Value {
        &self.arguments[at]
    }
}
