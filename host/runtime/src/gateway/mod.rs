//! The only way from an adapter to the network.
//!
//! A [`Gateway`] serves one provider configuration: it vets a request against the manifest, adds
//! credentials, keeps to the vendor's limits and retries what is safe to retry. Beneath it, a
//! [`Link`] holds each HTTP exchange to the address rules and the policy, and audits it.

mod actions;
mod address;
mod audit;
pub(crate) mod auth;
mod link;
mod network;
mod path;
mod rate;
mod reader;
mod recorded;
mod redact;
mod retry;
mod route;
mod sender;
mod signed_links;
pub(crate) mod template;

pub use address::is_forbidden_address;
pub(crate) use address::{check_resolved, is_loopback, origin_of};
pub use audit::Purpose;
pub(crate) use link::{Link, causes};
pub(crate) use network::Network;
pub(crate) use path::RequestPath;
pub(crate) use reader::{Exchange, Reader};
pub(crate) use redact::Redactor;
pub(crate) use retry::backoff;
pub(crate) use route::{Route, is_declarable_header, parse_base};
pub(crate) use sender::Gateway;
