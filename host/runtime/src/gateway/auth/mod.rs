//! Credentials: choosing them from a provider's settings, and adding them to a request.

mod authenticator;
pub(crate) mod aws;
pub(crate) mod azure;
mod buckets;
mod choice;
mod command;
mod fixed;
pub(crate) mod google;
mod ovh;
mod roles;
mod token;

pub(crate) use authenticator::Authenticators;
pub(crate) use buckets::{GoogleBucket, S3Bucket};
pub(crate) use choice::choose;
pub(crate) use roles::{
    ambient_sources, is_endpoint, is_secret, members, picks_identity, secret_part, token_urls,
};
