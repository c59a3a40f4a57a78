//! Google's credential chain: finding the credentials, and exchanging them for tokens.

mod discovery;
mod exchange;
mod library;

pub(super) use discovery::discover;
pub(super) use exchange::Exchange;
pub(super) use library::Library;

/// In the order in which they are tried.
pub(super) const SECRET_SETTINGS: [&str; 3] =
    ["external_credentials", "access_token", "credentials"];
pub(super) const IDENTITY_SETTINGS: [&str; 3] = [
    "impersonate_service_account",
    "impersonate_service_account_delegates",
    "scopes",
];
pub(super) const ENDPOINT_SETTINGS: [&str; 2] =
    ["iam_credentials_custom_endpoint", "sts_custom_endpoint"];

const ADC_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const ADC_FILE: &str = "~/.config/gcloud/application_default_credentials.json";
const METADATA_SERVER: &str = "metadata-server";
/// Where credentials come from when no setting gives any, as grants name them.
pub(crate) const AMBIENT_SOURCES: [&str; 3] = [ADC_VARIABLE, ADC_FILE, METADATA_SERVER];

const OAUTH_URL: &str = "https://oauth2.googleapis.com/token";
const STS_URL: &str = "https://sts.googleapis.com/v1/";
const IAM_URL: &str = "https://iamcredentials.googleapis.com/v1/";
pub(crate) const TOKEN_URLS: [&str; 3] = [OAUTH_URL, STS_URL, IAM_URL];
