//! AWS's credential chain, and its request signature.

mod discovery;
mod hooks;
mod profiles;
mod session;
mod signature;
mod sts;

pub(super) use discovery::discover;
pub(super) use profiles::region as profiles_region;
pub(super) use session::Session;
pub(super) use sts::Sts;

use crate::gateway::template::is_label;

/// The service that the scheme needs in a manifest.
pub(crate) const STS: &str = "sts";
/// The parameters and the header in which one of AWS's APIs looks for an action's name.
pub(crate) const ACTION_KEYS: [&str; 3] = ["Action", "Operation", "X-Amz-Target"];

pub(super) const WEB_IDENTITY: &str = "assume_role_with_web_identity";
pub(super) const SECRET_SETTINGS: [&str; 4] = ["access_key", "secret_key", "token", WEB_IDENTITY];
pub(super) const IDENTITY_SETTINGS: [&str; 4] = [
    "profile",
    "shared_config_files",
    "shared_credentials_files",
    "assume_role",
];
pub(super) const ENDPOINT_SETTINGS: [&str; 1] = ["ec2_metadata_service_endpoint"];

const PROFILES: &str = "~/.aws";
const TOKEN_FILE: &str = "AWS_WEB_IDENTITY_TOKEN_FILE";
const CONTAINER_ROLE: &str = "container-role";
const INSTANCE_ROLE: &str = "instance-role";
/// Where credentials come from when no setting gives any, as grants name them.
pub(super) const AMBIENT_SOURCES: [&str; 4] = [PROFILES, TOKEN_FILE, CONTAINER_ROLE, INSTANCE_ROLE];

pub(super) const TOKEN_URLS: [&str; 2] = [
    "https://portal.sso.{region}.amazonaws.com",
    "https://oidc.{region}.amazonaws.com",
];

/// Any label would not do: `eks.s3.amazonaws.com` is somebody's bucket.
pub(crate) fn is_region(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    text.rsplit_once('-').is_some_and(|(words, number)| {
        is_label(text)
            && words.contains('-')
            && words.split('-').all(is_word)
            && number.parse::<u8>().is_ok()
    })
}

/// Whether an action's name, after any service prefix, is of the kind that AWS gives to reads.
pub(crate) fn is_named_as_read(action: &str) -> bool {
    let name = action.rsplit('.').next().unwrap_or_default();
    (["Describe", "Get", "List"].iter()).any(|verb| name.starts_with(verb))
}
