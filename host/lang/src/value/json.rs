//! To and from JSON values.

use serde_json::Value as Json;

use super::{Kind, Number, Value};

impl Value {
    /// Arrays become tuples and objects become objects, as with `jsondecode`.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::null(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => number
                .to_string()
                .parse::<Number>()
                .map_or_else(|_| Self::null(), Self::from),
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::tuple(items.iter().map(Self::from_json)),
            Json::Object(fields) => Self::object(
                fields
                    .iter()
                    .map(|(key, value)| (key.as_str(), Self::from_json(value))),
            ),
        }
    }

    /// The value as JSON, **sensitive parts included**, or `None` if any part is unknown.
    /// A number that no 64-bit integer holds becomes the nearest float, or past those a string.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self.kind() {
            Kind::Unknown(_) => return None,
            Kind::Null(_) => Json::Null,
            Kind::Bool(flag) => Json::Bool(*flag),
            Kind::Number(number) => {
                let text = number.to_string();
                let float = || serde_json::Number::from_f64(number.to_f64()).map(Json::Number);
                let integer = number
                    .as_i64()
                    .map(Json::from)
                    .or_else(|| text.parse::<u64>().ok().map(Json::from));
                integer.or_else(float).unwrap_or(Json::String(text))
            }
            Kind::String(text) => Json::from(&**text),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                Json::Array(items.iter().map(Self::to_json).collect::<Option<_>>()?)
            }
            Kind::Map(fields) | Kind::Object(fields) => Json::Object(
                fields
                    .iter()
                    .map(|(key, value)| Some((key.to_string(), value.to_json()?)))
                    .collect::<Option<_>>()?,
            ),
        })
    }
}
