//! What adapters and untrusted checkouts cannot do, and where credentials may and may not go.

mod checkout;
mod containment;
mod formats;
mod google_auth;
mod policy;
pub(crate) mod scene;
mod secrets;
