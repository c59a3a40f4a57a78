//! Converting the value of an expression to a field's kind.

use trueup_core::schema::{Field, Fields, Kind};
use trueup_core::{Location, Value};
use trueup_lang::{Type, Value as Given};

use super::decoder::Decoder;
use super::rules::Members;

impl<'a> Decoder<'a> {
    /// `None` if the field is unset. What has a problem comes out unknown.
    pub(super) fn field_value(
        &mut self,
        field: &'a Field,
        given: &Given,
        location: &Location,
    ) -> Option<Value> {
        let suited = (self.is_trial && trueup_lang::stand_in::is_in(given))
            .then(|| super::stand_ins::suited(field, given));
        let given = suited.as_ref().unwrap_or(given);
        let means_unset =
            |json: Option<serde_json::Value>| json.is_some_and(|json| field.unset.contains(&json));
        // Looked at before converting too, since `""` may mean unset for a number.
        if !field.unset.is_empty() && means_unset(given.to_json()) {
            return None;
        }
        let given = given.clone().sensitive_if(self.is_secret());
        let value = self.convert(field, &field.kind, &given, location)?;
        (field.unset.is_empty() || !means_unset(Some(value.to_json()))).then_some(value)
    }

    fn convert(
        &mut self,
        field: &'a Field,
        kind: &'a Kind,
        given: &Given,
        location: &Location,
    ) -> Option<Value> {
        if given.is_null() {
            return None;
        }
        if given.is_sensitive() {
            self.mark_sensitive();
        }
        let part = |part: &Given| part.clone().sensitive_if(given.is_sensitive());
        let wanted = match (kind, given.as_items(), given.as_fields()) {
            (Kind::String, ..) => {
                return Some(self.scalar(field, kind, &Type::String, given, location));
            }
            (Kind::Bool, ..) => {
                return Some(self.scalar(field, kind, &Type::Bool, given, location));
            }
            (Kind::Integer | Kind::Number, ..) => {
                return Some(self.scalar(field, kind, &Type::Number, given, location));
            }
            _ if given.has_unknown_length() && !given.ty().is_primitive() => {
                return Some(Value::Unknown);
            }
            (Kind::List { of, .. }, Some(items), _) => {
                let items = items.iter().filter_map(|item| {
                    self.convert(field, of, &spelt_out(field, part(item)), location)
                });
                let items: Vec<_> = items.collect();
                if std::ptr::eq(kind, &field.kind) {
                    self.check_count(field, items.len(), location);
                }
                return Some(self.list(kind, items, location, !given.has_sensitive()));
            }
            // JSON writes a repeated block that occurs once as an object.
            (Kind::List { of, .. }, _, Some(_)) if field.block => {
                return Some(Value::List(Vec::from_iter(
                    self.convert(field, of, given, location),
                )));
            }
            (Kind::Map(of), _, Some(entries)) => {
                let entries = entries.iter().filter_map(|(key, entry)| {
                    self.note_text(Some(key), given.is_sensitive());
                    Some((
                        key.to_string(),
                        self.convert(field, of, &part(entry), location)?,
                    ))
                });
                return Some(Value::Object(entries.collect()));
            }
            (Kind::Object(fields), _, Some(_)) => {
                return Some(self.object(fields, given, location));
            }
            (Kind::Object(_), Some(items), _)
                if field.block && matches!(field.kind, Kind::Object(_)) =>
            {
                let items = items
                    .iter()
                    .filter_map(|item| self.convert(field, kind, &part(item), location));
                let items = items.collect();
                return self.at_most_one(items, location);
            }
            (Kind::List { .. }, ..) => "a list",
            (Kind::Map(_), ..) => "a map",
            (Kind::Object(_), ..) => "an object",
        };
        self.refuse(
            location,
            format_args!("{wanted} is required, but this is {}", given.describe()),
            None,
        );
        Some(Value::Unknown)
    }

    fn object(&mut self, fields: &'a Fields, given: &Given, location: &Location) -> Value {
        let mut members = Members::default();
        for (name, member) in given
            .as_fields()
            .into_iter()
            .flatten()
            .filter(|(_, member)| !member.is_null())
        {
            let member = member.clone().sensitive_if(given.is_sensitive());
            match self.field(fields, name) {
                Some(field) => self.member(field, location, &mut members, |decoder| {
                    decoder.field_value(field, &member, location)
                }),
                None if given.is_sensitive() => self.refuse(
                    location,
                    "this sensitive object has an attribute that is not supported",
                    None,
                ),
                None => self.stranger(fields, name, location, member.is_unknown()),
            }
        }
        Value::Object(self.finish(members, fields, location))
    }

    fn scalar(
        &mut self,
        field: &Field,
        kind: &Kind,
        ty: &Type,
        given: &Given,
        location: &Location,
    ) -> Value {
        let converted = match trueup_lang::convert(given, ty) {
            Ok(converted) => converted,
            Err(error) => {
                self.refuse(location, error.message, error.help);
                return Value::Unknown;
            }
        };
        self.note_text(converted.as_str(), given.is_sensitive());
        let value = match converted.as_str() {
            Some(text) => text.into(),
            None => converted
                .to_json()
                .and_then(|json| Value::from_json(&json))
                .unwrap_or(Value::Unknown),
        };
        if let (Value::Number(number), true) = (&value, given.is_sensitive()) {
            self.note_sensitive_number(number);
        }
        match &value {
            Value::Unknown => {}
            Value::String(_) if *ty == Type::Number => {
                self.refuse(location, "the number is too large", None)
            }
            _ if *kind == Kind::Integer && value.as_i64().is_none() => {
                self.refuse(
                    location,
                    format_args!(
                        "a whole number of at most 18 digits is required, but this is {converted}"
                    ),
                    None,
                );
            }
            _ => self.check_scalar(field, &value, &converted, location),
        }
        value
    }
}

/// Turns a bare element into the object that it is short for.
fn spelt_out(field: &Field, element: Given) -> Given {
    match &field.shorthand {
        Some(member) if element.ty().is_primitive() && !element.is_null() => {
            Given::object([(member.as_str(), element)])
        }
        _ => element,
    }
}
