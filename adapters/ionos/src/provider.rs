//! The `provider "ionoscloud"` block and the IONOS config file.

use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::manifest::{
    Auth, ConfigFile, FileFormat, Header, Limits, Manifest, Scheme, Service, Setting,
};
use trueup_adapter_sdk::row::{boolean, integer, string};

use crate::api::SERVICE;

pub(crate) fn manifest() -> Manifest {
    let service = Service {
        base_url: "https://api.ionos.com/cloudapi/v6".into(),
        url_setting: Some("endpoint".into()),
        url_suffix: Some("/cloudapi/v6".into()),
        headers: vec![Header {
            name: "X-Contract-Number".into(),
            setting: "contract_number".into(),
            only_if: None,
        }],
        request_headers: vec!["accept".into()],
        response_headers: vec!["location".into()],
        secret_reads: vec!["k8s/*/kubeconfig".into()],
        ..Service::default()
    };
    let schemes = vec![
        Scheme::Bearer {
            token: "token".into(),
        },
        Scheme::Basic {
            username: "username".into(),
            password: "password".into(),
        },
    ];
    Manifest {
        name: "ionoscloud".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        aliases: vec!["profitbricks".into()],
        settings: settings(),
        config_file: Some(ConfigFile {
            format: FileFormat::Yaml,
            paths: [
                "$IONOS_CONFIG_FILE",
                "~/.ionos/config",
                "~/.ionos/config.yaml",
            ]
            .map(Into::into)
            .into(),
            merge: false,
        }),
        services: [(SERVICE.into(), service)].into(),
        auth: Auth {
            schemes,
            exclusive: false,
        },
        limits: Limits {
            calls_per_lock: 8,
            reads_per_minute: Some(600),
            writes_per_minute: Some(120),
            ..Limits::default()
        },
        ..Manifest::default()
    }
}

fn settings() -> Vec<Setting> {
    const UNUSED: &str = "Accepted, and has no effect.";
    // The provider's code says `cloud` and its documentation `compute`.
    let endpoints = ["cloud", "compute"].map(|product| {
        format!("environments[name={{environment}}].products[name={product}].endpoints[0].name")
    });
    vec![
        hidden(
            string("profile", "The config file's profile."),
            &["IONOS_CURRENT_PROFILE"],
            "currentProfile",
        ),
        hidden(
            string("environment", "The profile's environment."),
            &[],
            "profiles[name={profile}].environment",
        ),
        credential("token", "A bearer token. It wins over a password."),
        credential("username", "The user, for basic authentication."),
        credential("password", "The user's password."),
        Setting {
            file_keys: endpoints.into(),
            ..string("endpoint", "The API's URL, with or without `/cloudapi/v6`.")
                .into_setting(&["IONOS_API_URL", "PROFITBRICKS_API_URL"])
        },
        string(
            "contract_number",
            "The contract to use, for a user who has several.",
        )
        .into_setting(&["IONOS_CONTRACT_NUMBER"]),
        boolean("insecure", "Accepted, but certificates are always checked.").into_setting(&[]),
        integer("retries", UNUSED).into_setting(&[]),
        string("s3_access_key", UNUSED)
            .sensitive()
            .into_setting(&[]),
        string("s3_secret_key", UNUSED)
            .sensitive()
            .into_setting(&[]),
        string("s3_region", UNUSED).into_setting(&[]),
    ]
}

fn credential(name: &'static str, doc: &'static str) -> Setting {
    let upper = name.to_ascii_uppercase();
    let variables = [format!("IONOS_{upper}"), format!("PROFITBRICKS_{upper}")];
    Setting {
        file_keys: vec![format!("profiles[name={{profile}}].credentials.{name}")],
        ..string(name, doc)
            .sensitive()
            .into_setting(&[&variables[0], &variables[1]])
    }
}

fn hidden(row: Row, variables: &[&str], file_key: &str) -> Setting {
    Setting {
        hidden: true,
        file_keys: vec![file_key.into()],
        ..row.into_setting(variables)
    }
}
