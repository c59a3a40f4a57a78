//! Credentials: choosing them from a provider's settings, and adding them to a request.

mod authenticator;
mod choice;
pub(crate) mod google;
mod ovh;
mod roles;
mod token;

pub(crate) use authenticator::Authenticator;
pub(crate) use choice::choose;
pub(crate) use roles::{is_endpoint, is_secret, members, picks_identity};
