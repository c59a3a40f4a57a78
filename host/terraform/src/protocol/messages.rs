//! The messages, each with only the fields that trueup uses. A nested message that is carried and
//! not edited is declared as bytes, so that it keeps all of its own fields.

use bytes::Bytes;
use prost::Message;

/// A value, which Terraform calls a `DynamicValue`.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Encoded {
    #[prost(bytes = "bytes", tag = "1")]
    pub msgpack: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub json: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ConfigureRequest {
    #[prost(message, optional, tag = "2")]
    pub config: Option<Encoded>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ReadRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub state: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "3")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "4")]
    pub provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ReadReply {
    #[prost(message, optional, tag = "1")]
    pub state: Option<Encoded>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub notes: Vec<Bytes>,
    #[prost(bytes = "bytes", tag = "3")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PlanRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub prior: Option<Encoded>,
    #[prost(message, optional, tag = "3")]
    pub proposed: Option<Encoded>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "5")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "8")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PlanReply {
    #[prost(message, optional, tag = "1")]
    pub planned: Option<Encoded>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub requires_replace: Vec<Bytes>,
    #[prost(bytes = "bytes", tag = "3")]
    pub private: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "4")]
    pub notes: Vec<Bytes>,
    #[prost(bool, tag = "5")]
    pub legacy_type_system: bool,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub deferred: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ApplyRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub prior: Option<Encoded>,
    #[prost(message, optional, tag = "3")]
    pub planned: Option<Encoded>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "5")]
    pub private: Bytes,
    #[prost(bytes = "bytes", optional, tag = "6")]
    pub provider_meta: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ApplyReply {
    #[prost(message, optional, tag = "1")]
    pub state: Option<Encoded>,
    #[prost(bytes = "bytes", tag = "2")]
    pub private: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub notes: Vec<Bytes>,
    #[prost(bool, tag = "4")]
    pub legacy_type_system: bool,
    #[prost(bytes = "bytes", optional, tag = "5")]
    pub identity: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct AttributePath {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<PathStep>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PathStep {
    #[prost(string, optional, tag = "1")]
    pub attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(int64, optional, tag = "3")]
    pub index: Option<i64>,
}

/// An error or a warning, which Terraform calls a `Diagnostic`.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Note {
    #[prost(int32, tag = "1")]
    pub severity: i32,
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "3")]
    pub detail: String,
}

impl Note {
    const ERROR: i32 = 1;
    const WARNING: i32 = 2;

    pub(crate) fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Self::WARNING,
            summary: summary.into(),
            detail: detail.into(),
        }
    }

    pub(crate) fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Self::ERROR,
            ..Self::warning(summary, detail)
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Self::ERROR
    }

    pub(crate) fn into_bytes(self) -> Bytes {
        self.encode_to_vec().into()
    }

    /// The errors among a reply's notes.
    pub(crate) fn errors(notes: &[Bytes]) -> impl Iterator<Item = Self> {
        let notes = notes.iter().filter_map(|it| Self::decode(it.clone()).ok());
        notes.filter(Self::is_error)
    }

    pub(crate) fn any_error(notes: &[Bytes]) -> bool {
        Self::errors(notes).next().is_some()
    }
}
