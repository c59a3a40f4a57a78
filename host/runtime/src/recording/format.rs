//! A recording is lines of JSON. This is a stored format, so members are only ever added.

use std::collections::BTreeMap;
use std::fmt;

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::{Position, Url};

use crate::gateway::Purpose;

pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    /// Always the first.
    Recording(Header),
    State(StartingState),
    Provider(ProviderSetup),
    /// The API server in the kubeconfig that the user named.
    OwnApiServer(String),
    Exchange(Box<Exchange>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) format: u32,
    pub(super) trueup: String,
    /// Seconds since 1970.
    pub(super) started: u64,
    /// How long the run took.
    #[serde(default)]
    pub(super) seconds: u64,
    /// Of the names that the run made up. Tools that hold numbers as floats keep 32 bits intact.
    pub(super) seed: u32,
    /// Of `uuid()`, in decimal. It is left out if a secret may have been drawn from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) function_seed: Option<String>,
}

/// A folder's state before the command touched it.
#[derive(Serialize, Deserialize)]
pub(super) struct StartingState {
    /// The folder's position among those that the command was given.
    pub(super) folder: usize,
    pub(super) workspace: String,
    /// As a state file holds it.
    pub(super) file: Json,
}

/// What the environment and the vendor's config files made of one `provider` block.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProviderSetup {
    pub(crate) adapter: String,
    /// What the block says, apart from credentials.
    pub(crate) arguments: Json,
    pub(crate) settings: Json,
    /// Whether a request that gets a 401 is sent again with a new token.
    pub(crate) renews_tokens: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub(crate) adapter: String,
    /// The address of the object that was being written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) object: Option<String>,
    pub(crate) purpose: Purpose,
    pub(crate) request: Asked,
    #[serde(flatten)]
    pub(crate) ending: Ending,
}

/// All that tells one request from another.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(super) method: String,
    /// Decoded, as the query is, so that a secret in it has its plain spelling.
    pub(super) url: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) query: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) body: Option<Body>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Reply(Told),
    Failure { kind: FailureKind, message: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Told {
    pub(crate) status: u16,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) body: Option<Body>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FailureKind {
    /// No token could be had, so nothing was sent.
    Credentials,
    NotSent,
    Unreachable,
    Interrupted,
    Unusable,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Body {
    Json(Json),
    Text(String),
}

impl Body {
    fn of(bytes: &[u8]) -> Option<Self> {
        let text = || Self::Text(String::from_utf8_lossy(bytes).into_owned());
        (!bytes.is_empty())
            .then(|| serde_json::from_slice(bytes).map_or_else(|_| text(), Self::Json))
    }

    fn rewrite(&mut self, change: &impl Rewrite) {
        match self {
            Self::Json(json) => rewrite_json(json, change),
            Self::Text(text) => change.value(text),
        }
    }
}

impl Asked {
    pub(crate) fn new(method: &Method, url: &Url, body: &[u8]) -> Self {
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let host = &url[Position::BeforeHost..Position::AfterPort];
        Self {
            method: method.to_string(),
            url: format!("{}://{host}{path}", url.scheme()),
            query: url.query_pairs().into_owned().collect(),
            headers: BTreeMap::new(),
            body: Body::of(body),
        }
    }

    pub(crate) fn with_headers(self, all: &HeaderMap, names: &[String]) -> Self {
        Self {
            headers: picked(all, names.iter().map(String::as_str)),
            ..self
        }
    }

    pub(super) fn rewrite(&mut self, change: &impl Rewrite) {
        change.value(&mut self.url);
        let values = self.query.iter_mut().map(|(_, value)| value);
        (values.chain(self.headers.values_mut())).for_each(|value| change.value(value));
        self.body.iter_mut().for_each(|body| body.rewrite(change));
    }
}

impl fmt::Display for Asked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        for (position, (name, value)) in self.query.iter().enumerate() {
            let separator = if position == 0 { '?' } else { '&' };
            write!(f, "{separator}{name}={value}")?;
        }
        Ok(())
    }
}

impl Told {
    /// `names` are the headers that the adapter may see.
    pub(crate) fn new(status: u16, all: &HeaderMap, names: &[String], body: &[u8]) -> Self {
        let names = names.iter().map(String::as_str);
        Self {
            status,
            headers: picked(all, names.chain(["content-type", "retry-after"])),
            body: Body::of(body),
        }
    }

    pub(crate) fn headers(&self) -> HeaderMap {
        let parsed = |(name, value): (&String, &String)| {
            let name = HeaderName::try_from(name).ok()?;
            Some((name, HeaderValue::try_from(value).ok()?))
        };
        self.headers.iter().filter_map(parsed).collect()
    }

    pub(crate) fn into_body(self) -> String {
        match self.body {
            None => String::new(),
            Some(Body::Json(json)) => json.to_string(),
            Some(Body::Text(text)) => text,
        }
    }
}

impl Ending {
    pub(super) fn rewrite(&mut self, change: &impl Rewrite) {
        match self {
            Self::Reply(Told { headers, body, .. }) => {
                headers.values_mut().for_each(|value| change.value(value));
                body.iter_mut().for_each(|body| body.rewrite(change));
            }
            Self::Failure { message, .. } => change.value(message),
        }
    }

    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Reply(told) if told.status >= 400)
    }
}

impl ProviderSetup {
    pub(super) fn rewrite(&mut self, change: &impl Rewrite) {
        rewrite_json(&mut self.arguments, change);
        rewrite_json(&mut self.settings, change);
    }
}

/// A change to each text that came from the user or from a server.
pub(super) trait Rewrite {
    fn value(&self, text: &mut String);

    fn key(&self, text: &mut String) {
        self.value(text);
    }
}

pub(super) fn rewrite_json(json: &mut Json, change: &impl Rewrite) {
    match json {
        Json::String(text) => change.value(text),
        Json::Array(items) => items.iter_mut().for_each(|it| rewrite_json(it, change)),
        Json::Object(members) => {
            for (mut key, mut member) in std::mem::take(members) {
                change.key(&mut key);
                rewrite_json(&mut member, change);
                members.insert(key, member);
            }
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}

/// A header that carries a credential is marked as such, and is never picked.
fn picked<'a>(all: &HeaderMap, names: impl Iterator<Item = &'a str>) -> BTreeMap<String, String> {
    let found = |name: &str| {
        let value = all.get(name).filter(|value| !value.is_sensitive())?;
        Some((name.to_ascii_lowercase(), value.to_str().ok()?.to_owned()))
    };
    names.filter_map(found).collect()
}
