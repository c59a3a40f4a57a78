//! Microsoft Entra ID, and Azure's resource manager.

use trueup_contract::{Auth, ConfigFile, FileFormat, Links, Manifest, Scheme, Service, Setting};

use super::variant;
use crate::row::{boolean, string};
use crate::{ApiServer, ClusterAccess};

/// The resource manager. It takes `If-Match` and `If-None-Match`, and shows `ETag`, `Retry-After`,
/// `x-ms-request-id`, and the links `Azure-AsyncOperation` and `Location`.
pub const ARM: &str = "arm";

/// The application that every AKS cluster's API server takes tokens for.
const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";

/// The scheme with its settings and the service [`ARM`].
pub fn manifest() -> Manifest {
    Manifest {
        settings: [account(), application(), federation(), machine()].concat(),
        config_file: Some(ConfigFile {
            format: FileFormat::Yaml,
            paths: texts(&[
                "$AZURE_CONFIG_DIR/azureProfile.json",
                "~/.azure/azureProfile.json",
            ]),
            merge: false,
        }),
        services: [(ARM.into(), resource_manager())].into(),
        auth: Auth {
            schemes: vec![Scheme::Azure {}],
            exclusive: false,
        },
        ..Manifest::default()
    }
}

/// The API server of an AKS cluster that uses Entra ID, for which the host gets a token.
pub fn cluster_access(url: &str, ca_certificate: Option<&str>) -> ClusterAccess {
    ClusterAccess::Server(ApiServer {
        url: url.into(),
        ca_certificate: ca_certificate.map(Into::into),
        service: ARM.into(),
    })
}

fn resource_manager() -> Service {
    let cloud =
        |name, domain: &str| variant(format!("https://management.{domain}"), "environment", name);
    Service {
        base_url: "https://management.azure.com".into(),
        url_variants: vec![
            cloud("usgovernment", "usgovcloudapi.net"),
            cloud("china", "chinacloudapi.cn"),
        ],
        url_setting: Some("metadata_host".into()),
        request_headers: texts(&["If-Match", "If-None-Match"]),
        response_headers: texts(&["ETag", "Retry-After", "x-ms-request-id"]),
        links: Some(Links {
            headers: texts(&["Azure-AsyncOperation", "Location"]),
            signature: texts(&["t", "c", "s", "h"]),
        }),
        cluster_audience: Some(AKS_SERVER.into()),
        ..Service::default()
    }
}

fn texts(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.into()).collect()
}

fn account() -> Vec<Setting> {
    let subscription = string("subscription_id", "The subscription of new resources.");
    vec![
        Setting {
            file_keys: texts(&["subscriptions[isDefault=true].id"]),
            ..subscription.into_setting(&["ARM_SUBSCRIPTION_ID"])
        },
        string("tenant_id", "The Entra ID tenant.").into_setting(&["ARM_TENANT_ID"]),
        string("environment", "`public`, `usgovernment` or `china`.")
            .into_setting(&["ARM_ENVIRONMENT"]),
        string("metadata_host", "The resource manager of another cloud.")
            .into_setting(&["ARM_METADATA_HOSTNAME"]),
    ]
}

fn application() -> Vec<Setting> {
    vec![
        string("client_id", "The application or identity.").into_setting(&["ARM_CLIENT_ID"]),
        string("client_id_file_path", "A file that holds its id.")
            .into_setting(&["ARM_CLIENT_ID_FILE_PATH"]),
        string("client_secret", "Its secret.")
            .sensitive()
            .into_setting(&["ARM_CLIENT_SECRET"]),
        string("client_secret_file_path", "A file that holds its secret.")
            .sensitive()
            .into_setting(&["ARM_CLIENT_SECRET_FILE_PATH"]),
        string("client_certificate", "Its PKCS #12 bundle, in base64.")
            .sensitive()
            .into_setting(&["ARM_CLIENT_CERTIFICATE"]),
        string("client_certificate_path", "A file that holds the bundle.")
            .sensitive()
            .into_setting(&["ARM_CLIENT_CERTIFICATE_PATH"]),
        string("client_certificate_password", "The bundle's password.")
            .sensitive()
            .into_setting(&["ARM_CLIENT_CERTIFICATE_PASSWORD"]),
    ]
}

fn federation() -> Vec<Setting> {
    vec![
        boolean("use_oidc", "Sign in with an identity provider's token.")
            .into_setting(&["ARM_USE_OIDC"]),
        string("oidc_token", "That token.")
            .sensitive()
            .into_setting(&["ARM_OIDC_TOKEN"]),
        string("oidc_token_file_path", "A file that holds it.")
            .sensitive()
            .into_setting(&["ARM_OIDC_TOKEN_FILE_PATH"]),
        string("oidc_request_url", "Where a CI job asks for it.")
            .sensitive()
            .into_setting(&[
                "ARM_OIDC_REQUEST_URL",
                "ACTIONS_ID_TOKEN_REQUEST_URL",
                "SYSTEM_OIDCREQUESTURI",
            ]),
        string("oidc_request_token", "What the job asks with.")
            .sensitive()
            .into_setting(&[
                "ARM_OIDC_REQUEST_TOKEN",
                "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
                "SYSTEM_ACCESSTOKEN",
            ]),
        string(
            "ado_pipeline_service_connection_id",
            "The service connection, in Azure Pipelines.",
        )
        .into_setting(&[
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
            "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
        ]),
    ]
}

fn machine() -> Vec<Setting> {
    vec![
        boolean("use_aks_workload_identity", "Use the pod's identity.")
            .into_setting(&["ARM_USE_AKS_WORKLOAD_IDENTITY"]),
        boolean("use_msi", "Use the machine's managed identity.").into_setting(&["ARM_USE_MSI"]),
        string("msi_endpoint", "The URL that gives its tokens.")
            .into_setting(&["ARM_MSI_ENDPOINT"]),
        string("msi_api_version", "The API version of that URL.")
            .into_setting(&["ARM_MSI_API_VERSION"]),
        boolean("use_cli", "Use the `az login` session. On unless set.")
            .into_setting(&["ARM_USE_CLI"]),
    ]
}
