//! Idempotency tokens, by which a vendor tells a repeat of a call from a new one.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::schema::{TOKEN_TO_COME, TokenPlace};
use crate::{Request, Value, secrecy};

/// It is part of the state's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    value: String,
    /// A digest of the request that it is for. Vendors refuse it with any other.
    request: String,
}

impl Token {
    /// `None` if the request has no place for one. `earlier` is that of a call whose fate is not
    /// known, and `random` gives text that no other call has had.
    pub fn for_request(
        place: &TokenPlace,
        request: &Request,
        earlier: Option<&Self>,
        random: impl FnOnce() -> String,
    ) -> Option<Self> {
        filled(place, request, "")?;
        if let Some(earlier) = earlier.filter(|it| it.request == digest(&it.value, request)) {
            return Some(earlier.clone());
        }
        let hex = secrecy::digest("token", &Value::String(random()));
        let (time, rest) = (format!("{}-{}", &hex[..8], &hex[8..12]), &hex[12..30]);
        let value = format!("{time}-4{}-8{}-{}", &rest[..3], &rest[3..6], &rest[6..]);
        Some(Self {
            request: digest(&value, request),
            value,
        })
    }

    pub(crate) fn fill_in(&self, place: &TokenPlace, request: &mut Request) {
        if let Some(filled) = filled(place, request, &self.value) {
            *request = filled;
        }
    }
}

fn digest(salt: &str, request: &Request) -> String {
    let (query, headers) = (&request.query, &request.headers);
    let whole = serde_json::json!([
        request.service,
        request.to_string(),
        query,
        headers,
        request.body
    ]);
    secrecy::digest(salt, &Value::String(whole.to_string()))
}

/// Only the place that the manifest names is looked at, so a user's own text is never rewritten.
fn filled(place: &TokenPlace, request: &Request, token: &str) -> Option<Request> {
    let mut filled = request.clone();
    let (pairs, name) = match place {
        TokenPlace::Header(name) => (&mut filled.headers, name),
        TokenPlace::Query(name) => (&mut filled.query, name),
        TokenPlace::Body(name) => {
            let mut body: Json = serde_json::from_str(request.body.as_ref()?).ok()?;
            *body.get_mut(name).filter(|it| **it == TOKEN_TO_COME)? = token.into();
            filled.body = Some(body.to_string());
            return Some(filled);
        }
    };
    let mut pairs = pairs.iter_mut();
    let (_, value) =
        pairs.find(|(key, value)| key.eq_ignore_ascii_case(name) && value == TOKEN_TO_COME)?;
    token.clone_into(value);
    Some(filled)
}
