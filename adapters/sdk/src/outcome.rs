//! Short ways to build the contract's answers.

use serde_json::Value;
use trueup_contract::UNLESS_PARENT_CHANGES;

use crate::{Error, Lock, Outcome, Progress, ReadOptions, Remark, Response, Result, Verdict};

impl Error {
    /// The user's value for the field at `path` cannot work.
    pub fn invalid(path: &str, message: impl Into<String>) -> Self {
        Self::Invalid(Remark::new(path, message))
    }

    /// A reply that makes no sense, or a bug of the adapter's.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::Internal(message.into())
    }
}

impl Remark {
    /// An empty `path` blames no field.
    pub fn new(path: &str, message: impl Into<String>) -> Self {
        Self {
            path: (!path.is_empty()).then(|| path.to_owned()),
            message: message.into(),
        }
    }
}

impl Verdict {
    /// Nothing to object to.
    pub fn pass() -> Self {
        Self {
            errors: Vec::new(),
            warnings: Vec::new(),
            replace: Vec::new(),
        }
    }

    /// Fails the plan.
    pub fn refuse(&mut self, path: &str, message: impl Into<String>) {
        self.errors.push(Remark::new(path, message));
    }

    /// For what the object's parent does not allow as it is now. It fails the plan, unless that may
    /// change the parent first. It is then a warning, and apply checks again.
    pub fn refuse_unless_parent_changes(&mut self, path: &str, message: impl Into<String>) {
        self.warn(&format!("{UNLESS_PARENT_CHANGES}{path}"), message);
    }

    pub fn warn(&mut self, path: &str, message: impl Into<String>) {
        self.warnings.push(Remark::new(path, message));
    }
}

impl Lock {
    pub fn exclusive(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            exclusive: true,
        }
    }

    pub fn shared(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            exclusive: false,
        }
    }
}

impl From<Outcome> for Progress {
    fn from(outcome: Outcome) -> Self {
        Self { id: None, outcome }
    }
}

impl ReadOptions {
    /// Whether the `on_demand` field at `path` must be filled in.
    pub fn wants(&self, path: &str) -> bool {
        let within = crate::json::within;
        (self.wanted.iter()).any(|wanted| within(wanted, path) || within(path, wanted))
    }
}

impl Response {
    /// A reply for a [fake host](crate::Context::fake) to give.
    pub fn new(status: u16, body: &Value) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.to_string(),
        }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// One of the service's `response_headers`.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// The body as JSON. An empty one is `null`.
    pub fn json(&self) -> Result<Value> {
        if self.body.trim().is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_str(&self.body)
            .map_err(|error| Error::internal(format!("the reply is not JSON: {error}")))
    }
}
