//! The `provider "ovh"` block, `ovh.conf`, and the three ways to authenticate.

use std::collections::BTreeMap;

use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::manifest::{
    Auth, ConfigFile, FileFormat, Limits, Manifest, Scheme, Service, Setting,
};
use trueup_adapter_sdk::row::{boolean, integer, string, string_map};

use crate::api::{CURSOR, NEXT_CURSOR, QUERY_ID, SERVICE};

/// Name, base URL and token URL.
const ENDPOINTS: [(&str, &str, &str); 3] = [
    (
        "ovh-eu",
        "https://eu.api.ovh.com/1.0",
        "https://www.ovh.com/auth/oauth2/token",
    ),
    (
        "ovh-ca",
        "https://ca.api.ovh.com/1.0",
        "https://ca.ovh.com/auth/oauth2/token",
    ),
    (
        "ovh-us",
        "https://api.us.ovhcloud.com/1.0",
        "https://us.ovhcloud.com/auth/oauth2/token",
    ),
];

const KUBECONFIG: &str = "cloud/project/*/kube/*/kubeconfig";

pub(crate) fn manifest() -> Manifest {
    let service = Service {
        base_url: ENDPOINTS[0].1.into(),
        url_setting: Some("endpoint".into()),
        named_urls: by_name(ENDPOINTS.map(|(name, url, _)| (name, url))),
        headers_setting: Some("http_headers".into()),
        request_headers: vec![CURSOR.into()],
        response_headers: vec![NEXT_CURSOR.into(), QUERY_ID.into()],
        read_only_posts: vec![KUBECONFIG.into()],
        secret_reads: vec![KUBECONFIG.into()],
        ..Service::default()
    };
    Manifest {
        name: "ovh".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        settings: settings(),
        config_file: Some(ConfigFile {
            format: FileFormat::Ini,
            paths: ["./ovh.conf", "~/.ovh.conf", "/etc/ovh.conf"]
                .map(Into::into)
                .into(),
            merge: true,
        }),
        services: [(SERVICE.into(), service)].into(),
        auth: auth(),
        limits: Limits {
            calls_per_lock: 8,
            ..Limits::default()
        },
        ..Manifest::default()
    }
}

fn by_name(urls: [(&str, &str); 3]) -> BTreeMap<String, String> {
    urls.map(|(name, url)| (name.into(), url.into())).into()
}

fn auth() -> Auth {
    let schemes = vec![
        Scheme::OvhSignature {
            application_key: "application_key".into(),
            application_secret: "application_secret".into(),
            consumer_key: "consumer_key".into(),
        },
        Scheme::ClientCredentials {
            client_id: "client_id".into(),
            client_secret: "client_secret".into(),
            token_urls: by_name(ENDPOINTS.map(|(name, _, url)| (name, url))),
            token_url_setting: Some("oauth2_token_url".into()),
            scope: Some("all".into()),
        },
        Scheme::Bearer {
            token: "access_token".into(),
        },
    ];
    Auth {
        schemes,
        exclusive: true,
    }
}

fn settings() -> Vec<Setting> {
    const UNUSED: &str = "Accepted, and has no effect.";
    let endpoint = string(
        "endpoint",
        "`ovh-eu`, `ovh-ca`, `ovh-us`, or a URL with the API's version.",
    );
    vec![
        Setting {
            file_keys: vec!["default.endpoint".into()],
            ..endpoint.default("ovh-eu").into_setting(&["OVH_ENDPOINT"])
        },
        credential(
            "application_key",
            "The application's key, for signed requests.",
        ),
        credential(
            "application_secret",
            "The application's secret, for signed requests.",
        ),
        credential("consumer_key", "The consumer key, for signed requests."),
        credential("client_id", "A service account's OAuth 2 client id."),
        credential(
            "client_secret",
            "A service account's OAuth 2 client secret.",
        ),
        credential("access_token", "A bearer token, which is not renewed."),
        from_environment(
            string(
                "oauth2_token_url",
                "Where to ask for tokens when `endpoint` is a URL.",
            ),
            "OVH_OAUTH2_TOKEN_URL",
        ),
        from_environment(
            string(
                "service_name",
                "The project of the resources that name none.",
            ),
            "OVH_CLOUD_PROJECT_SERVICE",
        ),
        string_map(
            "http_headers",
            "Further headers for each request to the API.",
        )
        .into_setting(&[]),
        string("user_agent_extra", UNUSED).into_setting(&[]),
        integer("api_rate_limit", UNUSED).into_setting(&[]),
        boolean("ignore_init_error", UNUSED).into_setting(&[]),
    ]
}

/// In the file, credentials are in a section that is named after the endpoint.
fn credential(name: &'static str, doc: &'static str) -> Setting {
    let variable = format!("OVH_{}", name.to_ascii_uppercase());
    Setting {
        file_keys: vec![format!("{{endpoint}}.{name}")],
        ..string(name, doc).sensitive().into_setting(&[&variable])
    }
}

fn from_environment(row: Row, variable: &str) -> Setting {
    Setting {
        hidden: true,
        ..row.into_setting(&[variable])
    }
}
