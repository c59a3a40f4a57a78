//! The `provider` block, and the APIs that the adapter uses.

use trueup_adapter_sdk::manifest::{
    Auth, Header, Limits, Manifest, PathHeader, Scheme, Service, Setting,
};
use trueup_adapter_sdk::row::{block, boolean, string, string_list, string_map};

pub(crate) const CONTAINER: &str = "container";
pub(crate) const COMPUTE: &str = "compute";

pub(crate) fn manifest() -> Manifest {
    let services = [
        (CONTAINER, "https://container.googleapis.com/v1/"),
        (COMPUTE, "https://compute.googleapis.com/compute/v1/"),
    ];
    Manifest {
        name: "google".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        aliases: vec!["google-beta".into()],
        settings: [defaults(), credentials(), connection(), unused()].concat(),
        services: services
            .map(|(name, url)| (name.into(), service(name, url)))
            .into(),
        auth: Auth {
            schemes: vec![Scheme::Google {}],
            exclusive: false,
        },
        limits: Limits {
            requests_in_flight: 32,
            calls_per_lock: 5,
            reads_per_minute: Some(3000),
            ..Limits::default()
        },
        ..Manifest::default()
    }
}

fn service(name: &str, base_url: &str) -> Service {
    let header = |name: &str, setting: &str, only_if: Option<&str>| Header {
        name: name.into(),
        setting: setting.into(),
        only_if: only_if.map(Into::into),
    };
    Service {
        base_url: base_url.into(),
        url_setting: Some(format!("{name}_custom_endpoint")),
        headers: vec![
            header(
                "X-Goog-User-Project",
                "billing_project",
                Some("user_project_override"),
            ),
            header("X-Goog-Request-Reason", "request_reason", None),
        ],
        path_headers: vec![PathHeader {
            name: "X-Goog-User-Project".into(),
            after: "projects".into(),
            only_if: Some("user_project_override".into()),
        }],
        ..Service::default()
    }
}

fn defaults() -> Vec<Setting> {
    vec![
        string("project", "The project of resources that name none.").into_setting(&[
            "GOOGLE_PROJECT",
            "GOOGLE_CLOUD_PROJECT",
            "GCLOUD_PROJECT",
            "CLOUDSDK_CORE_PROJECT",
        ]),
        string("region", "The location of resources that name none.").into_setting(&[
            "GOOGLE_REGION",
            "GCLOUD_REGION",
            "CLOUDSDK_COMPUTE_REGION",
        ]),
        string("zone", "Their location if there is no `region` either.").into_setting(&[
            "GOOGLE_ZONE",
            "GCLOUD_ZONE",
            "CLOUDSDK_COMPUTE_ZONE",
        ]),
        string_map(
            "default_labels",
            "Added to every cluster's `resource_labels`.",
        )
        .into_setting(&[]),
        boolean(
            "add_terraform_attribution_label",
            "Label clusters `goog-terraform-provisioned`. Off unless set.",
        )
        .into_setting(&[]),
        string(
            "terraform_attribution_label_addition_strategy",
            "Whether existing clusters get that label too.",
        )
        .one_of(&["CREATION_ONLY", "PROACTIVE"])
        .into_setting(&[]),
        string(
            "deletion_policy",
            "The default for resources' `deletion_policy`.",
        )
        .one_of(&["DELETE", "PREVENT", "ABANDON"])
        .into_setting(&[]),
    ]
}

fn credentials() -> Vec<Setting> {
    let federation = [
        string("audience", "The workload identity provider.").required(),
        string("service_account_email", "The account to impersonate.").required(),
        string("identity_token", "A JWT from the identity provider.")
            .required()
            .sensitive(),
    ];
    vec![
        string(
            "access_token",
            "An OAuth 2 token, or a file that holds one.",
        )
        .sensitive()
        .into_setting(&["GOOGLE_OAUTH_ACCESS_TOKEN"]),
        string("credentials", "A credentials file's JSON, or its path.")
            .sensitive()
            .into_setting(&[
                "GOOGLE_CREDENTIALS",
                "GOOGLE_CLOUD_KEYFILE_JSON",
                "GCLOUD_KEYFILE_JSON",
            ]),
        block(
            "external_credentials",
            "Workload identity federation.",
            federation,
        )
        .sensitive()
        .into_setting(&[]),
        string_list("scopes", "The OAuth 2 scopes to ask for.").into_setting(&[]),
        string("impersonate_service_account", "The account to act as.")
            .into_setting(&["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]),
        string_list(
            "impersonate_service_account_delegates",
            "The chain of accounts that leads to it.",
        )
        .into_setting(&[]),
    ]
}

fn connection() -> Vec<Setting> {
    vec![
        string(
            "container_custom_endpoint",
            "The GKE API's URL, with its version.",
        )
        .into_setting(&["GOOGLE_CONTAINER_CUSTOM_ENDPOINT"]),
        string(
            "compute_custom_endpoint",
            "The Compute API's URL, with its version.",
        )
        .into_setting(&["GOOGLE_COMPUTE_CUSTOM_ENDPOINT"]),
        string(
            "iam_credentials_custom_endpoint",
            "The IAM credentials API's URL, with its version.",
        )
        .into_setting(&["GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"]),
        string(
            "sts_custom_endpoint",
            "The token exchange's URL, with its version, for `external_credentials`.",
        )
        .into_setting(&["GOOGLE_STS_CUSTOM_ENDPOINT"]),
        string(
            "universe_domain",
            "For another domain, set the three endpoints instead.",
        )
        .one_of(&["googleapis.com"])
        .into_setting(&[]),
        boolean(
            "user_project_override",
            "Charge quota to `billing_project`, or else to each object's own project.",
        )
        .into_setting(&["USER_PROJECT_OVERRIDE"]),
        string("billing_project", "The project to charge quota to.")
            .into_setting(&["GOOGLE_BILLING_PROJECT"]),
        string("request_reason", "A note for the audit logs.")
            .into_setting(&["CLOUDSDK_CORE_REQUEST_REASON"]),
    ]
}

/// Arguments that a `provider` block shared with Terraform may hold.
fn unused() -> Vec<Setting> {
    const DOC: &str = "Accepted for Terraform's sake; trueup has no use for it.";
    let batching = [boolean("enable_batching", DOC), string("send_after", DOC)];
    let rows = [
        string("request_timeout", DOC),
        string("poll_interval", DOC),
        boolean("prefer_global_endpoints", DOC),
        boolean("prefer_regional_endpoints", DOC),
        block("batching", DOC, batching),
    ];
    let other_endpoints = include_str!("other_apis.txt")
        .split_ascii_whitespace()
        .map(|api| string("", "").with(|field| field.name = format!("{api}_custom_endpoint")));
    (rows.into_iter().chain(other_endpoints))
        .map(|row| row.into_setting(&[]))
        .collect()
}
