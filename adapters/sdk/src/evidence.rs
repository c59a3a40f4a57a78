//! How to tell the vendor's own replies from those of a proxy, a cache or a wrong endpoint.

use serde_json::Value;

use crate::{Error, Request, Response, VendorError};

/// What a vendor's replies look like. Make it a `static` and pass it to [`export!`](crate::export)
/// after the adapter. Every read through the [`Context`](crate::Context) is then held to it, and
/// the host repeats one that fails.
///
/// The host checks what it can without knowing the vendor. This adds what only an adapter knows.
pub struct Evidence {
    /// Whether this JSON is what a successful read of that path returns: the object that was asked
    /// for, with more than its name, or a list.
    pub is_answer: fn(&Request, &Value) -> bool,
    /// Whether a 404 is in the vendor's own envelope.
    pub is_not_found: fn(&Request, &Response) -> bool,
    /// For a read that got a 404, a cheap read that succeeds wherever the API really is. The 404
    /// counts only if that read passes `is_answer`, or the vendor forbids it.
    pub witness: fn(&Request) -> Request,
}

impl Error {
    /// A success or a 404 that proves nothing. The host reads again, and treats such a reply to a
    /// write as lost.
    pub fn inconclusive(request: &Request, status: u16, why: impl Into<String>) -> Self {
        Self::Transient(VendorError {
            request: request.to_string(),
            status: Some(status),
            message: why.into(),
            request_id: None,
        })
    }
}
