//! What passes between the engine and an adapter, in the engine's own types. The WIT package
//! documents each member.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub service: String,
    pub method: Method,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

/// Method and path only: a query or a body may hold a secret.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    /// Such a reply comes from something between us and the API, which may have passed the request on.
    pub fn is_web_page(&self) -> bool {
        self.body.trim_start().starts_with('<')
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallEffect {
    #[default]
    InPlace,
    RollsNodes,
    RemovesNodes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    pub key: String,
    pub exclusive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub request: Request,
    pub delivers: Vec<String>,
    pub lock: Option<Lock>,
    pub effect: CallEffect,
    pub repeatable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ready,
    Settling(String),
    Failed(String),
}

impl Health {
    /// The WIT has no such health, so this goes by the vendor's own word for the status.
    pub fn is_deleting(&self) -> bool {
        const STEMS: [&str; 4] = ["delet", "destroy", "stopping", "terminat"];
        let Self::Settling(status) = self else {
            return false;
        };
        let status = status.to_ascii_lowercase();
        STEMS.iter().any(|stem| status.starts_with(stem))
    }
}

/// A remote object as it was just read.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    pub id: String,
    pub parent: Option<String>,
    pub value: Arc<Value>,
    pub health: Health,
    /// The vendor's own JSON, which only the adapter looks into.
    pub raw: Arc<str>,
}

/// What an adapter is asked to check or translate.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    Create {
        desired: &'a Value,
    },
    Update {
        live: &'a Observed,
        desired: &'a Value,
        planned: &'a Value,
        /// Each path with its new value, or `None` to clear it.
        changes: &'a [(String, Option<Value>)],
    },
    Delete {
        live: &'a Observed,
        declared: &'a Value,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub path: Option<String>,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub errors: Vec<Remark>,
    pub warnings: Vec<Remark>,
    pub replace: Vec<String>,
}

impl Verdict {
    /// The path and message of each warning about what the object's parent does not allow.
    pub(crate) fn about_parent(&self) -> impl Iterator<Item = (&str, &str)> {
        self.warnings.iter().filter_map(|it| {
            let path = it.path.as_deref()?;
            Some((
                path.strip_prefix(crate::schema::UNLESS_PARENT_CHANGES)?,
                it.message.as_str(),
            ))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VendorError {
    pub request: String,
    pub status: Option<u16>,
    pub message: String,
    pub request_id: Option<String>,
}

impl fmt::Display for VendorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{} answered {status}: {}", self.request, self.message)?,
            None => write!(f, "{} failed: {}", self.request, self.message)?,
        }
        self.request_id
            .iter()
            .try_for_each(|id| write!(f, " (request id {id})"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Poll(String),
    Busy(String),
    Failed(VendorError),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub id: Option<String>,
    pub outcome: Outcome,
}
