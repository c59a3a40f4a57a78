//! Microsoft Entra ID: finding the credentials, and exchanging them for tokens.

mod assertion;
mod certificate;
mod cloud;
mod discovery;
mod hooks;
mod login;

pub(super) use discovery::discover;
pub(super) use login::Grant;

/// The service that the scheme needs in a manifest.
pub(crate) const ARM: &str = "arm";

pub(super) const SECRET_SETTINGS: [&str; 9] = [
    "client_certificate",
    "client_certificate_path",
    "client_certificate_password",
    "client_secret",
    "client_secret_file_path",
    "oidc_token",
    "oidc_token_file_path",
    "oidc_request_url",
    "oidc_request_token",
];
pub(super) const IDENTITY_SETTINGS: [&str; 8] = [
    "tenant_id",
    "client_id",
    "client_id_file_path",
    "ado_pipeline_service_connection_id",
    "use_oidc",
    "use_aks_workload_identity",
    "use_msi",
    "use_cli",
];
pub(super) const ENDPOINT_SETTINGS: [&str; 1] = ["msi_endpoint"];

const TOKEN_FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";
const MANAGED_IDENTITY: &str = "managed-identity";
const CLI_LOGIN: &str = "az-login";
/// Where credentials come from when no setting gives any, as grants name them.
pub(super) const AMBIENT_SOURCES: [&str; 3] = [TOKEN_FILE, MANAGED_IDENTITY, CLI_LOGIN];

/// Of the public cloud, the US government's and China's.
pub(super) const TOKEN_URLS: [&str; 3] = [
    "https://login.microsoftonline.com",
    "https://login.microsoftonline.us",
    "https://login.chinacloudapi.cn",
];
