use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use trueup_contract::TOKEN_TO_COME;

use crate::{Effect, Json, Lock, Method, Response};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// One of the manifest's services.
    pub service: String,
    pub method: Method,
    /// Relative to the service's base URL. Pass each part that a user wrote through [`segment`].
    pub path: String,
    /// Not encoded; the host does that.
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: Option<Value>,
}

impl Request {
    pub fn new(service: &str, method: Method, path: impl Into<String>) -> Self {
        Self {
            service: service.to_owned(),
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body: None,
        }
    }

    pub fn get(service: &str, path: impl Into<String>) -> Self {
        Self::new(service, Method::Get, path)
    }

    /// A read of a path and query, as one of the service's `links` gives them.
    ///
    /// ```
    /// let poll = trueup_adapter_sdk::Request::link("arm", "operations/7?api-version=2016%2D03");
    /// assert_eq!(poll.path, "operations/7");
    /// assert_eq!(poll.query, [("api-version".into(), "2016-03".into())]);
    /// ```
    pub fn link(service: &str, link: &str) -> Self {
        let (path, query) = link.split_once('?').unwrap_or((link, ""));
        let decode = |text: &str| {
            let text = text.replace('+', " ");
            percent_decode_str(&text).decode_utf8_lossy().into_owned()
        };
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        Self {
            query: (pairs.map(|(name, value)| (decode(name), decode(value)))).collect(),
            ..Self::get(service, path)
        }
    }

    /// Sends it to this region, in place of the one in the service's `region_setting`.
    pub fn in_region(mut self, region: &str) -> Self {
        self.service = format!("{}@{region}", self.service_name());
        self
    }

    /// Without the region.
    pub fn service_name(&self) -> &str {
        (self.service.split_once('@')).map_or(&self.service, |(name, _)| name)
    }

    /// The one that [`in_region`](Self::in_region) named.
    pub fn region(&self) -> Option<&str> {
        self.service.split_once('@').map(|(_, region)| region)
    }

    /// Sets a query parameter, in place of any earlier one of that name.
    pub fn query(mut self, name: &str, value: impl Into<String>) -> Self {
        replace(&mut self.query, name, value.into());
        self
    }

    /// Sets one of the service's `request_headers`.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        replace(&mut self.headers, name, value.into());
        self
    }

    pub fn body(mut self, body: Value) -> Self {
        self.body = Some(body);
        self
    }

    /// Has the host fill in this member of the body, which the manifest names as its
    /// `idempotency_token`. Call it after [`body`](Self::body).
    pub fn token_in_body(mut self, name: &str) -> Self {
        let body = self.body.get_or_insert_with(crate::json::empty_object);
        body.put(name, TOKEN_TO_COME);
        self
    }
}

fn replace(pairs: &mut Vec<(String, String)>, name: &str, value: String) {
    pairs.retain(|(key, _)| key != name);
    pairs.push((name.to_owned(), value));
}

/// Method and path, as errors quote them.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match self.method {
            Method::Get => "GET",
            Method::Post => "POST",
            Method::Put => "PUT",
            Method::Patch => "PATCH",
            Method::Delete => "DELETE",
        };
        write!(f, "{method} {}", self.path)
    }
}

/// One write, which the host journals, signs and sends.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub request: Request,
    /// The fields that it sets. A path covers everything beneath it.
    pub delivers: Vec<String>,
    pub lock: Option<Lock>,
    pub effect: Effect,
    /// Whether sending it twice does the same as sending it once.
    pub repeatable: bool,
}

impl Call {
    /// In place, with no lock, and repeatable unless it is a POST.
    pub fn new(request: Request) -> Self {
        Self {
            repeatable: request.method != Method::Post,
            request,
            delivers: Vec::new(),
            lock: None,
            effect: Effect::InPlace,
        }
    }

    pub fn delivering<P: Into<String>>(mut self, paths: impl IntoIterator<Item = P>) -> Self {
        self.delivers.extend(paths.into_iter().map(Into::into));
        self
    }

    pub fn locking(mut self, lock: Lock) -> Self {
        self.lock = Some(lock);
        self
    }

    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A call was just answered, with any status.
    Replied(Exchange),
    /// The continuation of an earlier [`Outcome::Poll`](crate::Outcome::Poll).
    Resumed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    /// The object written to; none for a create.
    pub id: Option<String>,
    pub request: Request,
    pub response: Response,
}

/// Encodes text as one path segment. The host's stand-ins for what is not known yet pass through.
///
/// ```
/// use trueup_adapter_sdk::segment;
///
/// assert_eq!(segment("a/b c?"), "a%2Fb%20c%3F");
/// assert_eq!(segment("{id}"), "{id}");
/// ```
pub fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    const RESERVED_IN_STAND_IN: &AsciiSet = &RESERVED.remove(b'{').remove(b'}');

    let is_stand_in = text.contains('{') && text.ends_with('}');
    let reserved = if is_stand_in {
        RESERVED_IN_STAND_IN
    } else {
        RESERVED
    };
    utf8_percent_encode(text, reserved).to_string()
}

/// The text that [`segment`] was given, for an id that is made of segments.
///
/// ```
/// assert_eq!(trueup_adapter_sdk::from_segment("a%2Fb%20c"), "a/b c");
/// ```
pub fn from_segment(segment: &str) -> String {
    let text = percent_encoding::percent_decode_str(segment);
    text.decode_utf8_lossy().into_owned()
}
