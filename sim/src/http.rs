//! Requests and replies as a vendor's handler sees them.

use axum::http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Either side is sent to the client; the split lets a handler refuse with `?`.
pub(crate) type Outcome = Result<Reply, Reply>;

pub(crate) struct Request {
    /// Upper case.
    pub method: String,
    /// The whole URL as the client wrote it, which is what a signature covers.
    pub url: String,
    /// What follows `/{vendor}`, with its leading slash and still percent-encoded.
    pub path: String,
    /// Without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    /// A create that the simulator asks of itself.
    pub(crate) fn post(body: &Value) -> Self {
        let json = axum::http::HeaderValue::from_static("application/json");
        Self {
            method: "POST".into(),
            url: String::new(),
            path: String::new(),
            query: String::new(),
            headers: HeaderMap::from_iter([(axum::http::header::CONTENT_TYPE, json)]),
            body: body.to_string(),
        }
    }

    /// The decoded segments of the path.
    pub(crate) fn segments(&self) -> Vec<String> {
        self.path
            .split('/')
            .filter(|segment| !segment.is_empty())
            .map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned())
            .collect()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// A decoded query parameter.
    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        urlencoded(&self.query, name)
    }

    /// A decoded field of a form body.
    pub(crate) fn form(&self, name: &str) -> Option<String> {
        urlencoded(&self.body, name)
    }

    /// The body as JSON. An empty body reads as `{}`.
    pub(crate) fn json(&self) -> Result<Value, serde_json::Error> {
        serde_json::from_str(if self.body.is_empty() {
            "{}"
        } else {
            &self.body
        })
    }
}

fn urlencoded(pairs: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(pairs.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Reply {
    pub(crate) fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: String::new(),
        }
    }

    pub(crate) fn text(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::empty(status)
        }
        .with_header("content-type", content_type)
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::text(status, "application/json", body.to_string())
    }

    pub(crate) fn ok(body: &Value) -> Self {
        Self::json(200, body)
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
