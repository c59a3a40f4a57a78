//! Google's error envelope.

use serde_json::json;

use crate::cloud::Cloud;
use crate::http::Reply;

#[derive(Debug)]
pub(super) enum Error {
    Invalid(String),
    Precondition(String),
    /// Holds the name of the operation that is in the way.
    Busy(String),
    Unauthenticated,
    NotFound(String),
    Exists(String),
    Aborted(String),
    Exhausted(String),
    Server(u16),
}

pub(super) type Result<T> = std::result::Result<T, Error>;

/// Refuses the request as invalid unless `condition` holds.
pub(super) fn require(condition: bool, message: impl Into<String>) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(Error::Invalid(message.into()))
    }
}

impl Error {
    pub(super) fn reply(self, cloud: &mut Cloud) -> Reply {
        let mut details = vec![json!({
            "@type": "type.googleapis.com/google.rpc.RequestInfo",
            "requestId": format!("{:#x}", cloud.random.u64(..)),
        })];
        let (code, status, reason, message) = match self {
            Self::Invalid(message) => (400, "INVALID_ARGUMENT", "badRequest", message),
            Self::Precondition(message) => {
                (400, "FAILED_PRECONDITION", "failedPrecondition", message)
            }
            Self::Busy(operation) => {
                details.push(json!({
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": "CLUSTER_ALREADY_HAS_OPERATION",
                    "domain": "container.googleapis.com",
                }));
                let message = format!("Cluster is running incompatible operation {operation}.");
                (400, "FAILED_PRECONDITION", "failedPrecondition", message)
            }
            Self::Unauthenticated => (
                401,
                "UNAUTHENTICATED",
                "authError",
                "Request had invalid authentication credentials.".into(),
            ),
            Self::NotFound(name) => (404, "NOT_FOUND", "notFound", format!("Not found: {name}.")),
            Self::Exists(name) => (
                409,
                "ALREADY_EXISTS",
                "alreadyExists",
                format!("Already exists: {name}."),
            ),
            Self::Aborted(message) => (409, "ABORTED", "aborted", message),
            Self::Exhausted(message) => (429, "RESOURCE_EXHAUSTED", "rateLimitExceeded", message),
            Self::Server(500) => (
                500,
                "INTERNAL",
                "backendError",
                "Internal error encountered.".into(),
            ),
            Self::Server(code) => (
                code,
                "UNAVAILABLE",
                "backendError",
                "The service is currently unavailable.".into(),
            ),
        };
        let errors = json!([{ "message": message, "domain": "global", "reason": reason }]);
        let error = json!({ "code": code, "message": message, "status": status, "details": details, "errors": errors });
        Reply::json(code, &json!({ "error": error }))
    }
}
