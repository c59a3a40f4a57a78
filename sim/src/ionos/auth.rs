//! Tokens, passwords and contract numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::errors::error;
use crate::http::{Reply, Request};

pub(super) const TOKEN: &str = "sim-ionos-token";
pub(super) const USER: &str = "sim@example.com";
/// Has several contracts, so each request must name one.
const RESELLER: &str = "reseller@example.com";
const PASSWORD: &str = "sim-ionos-password";
const CONTRACT: &str = "31000001";

pub(super) fn authenticate(request: &Request) -> Result<(), Reply> {
    let is = |user: &str| {
        let basic = format!("Basic {}", STANDARD.encode(format!("{user}:{PASSWORD}")));
        request.header("authorization") == Some(&basic)
    };
    if request.bearer() != Some(TOKEN) && !is(USER) && !is(RESELLER) {
        return Err(error(401, "315", "Unauthorized"));
    }
    match request.header("x-contract-number") {
        Some(CONTRACT) => Ok(()),
        Some(_) => Err(error(403, "316", "Access denied to this contract")),
        None if is(RESELLER) => Err(error(403, "316", "A contract number must be given")),
        None => Ok(()),
    }
}
