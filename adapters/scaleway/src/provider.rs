//! The `provider` block, and how the host reaches Scaleway.

use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::manifest::{
    Auth, ConfigFile, FileFormat, Limits, Manifest, Scheme, Service, Setting,
};
use trueup_adapter_sdk::row::string;

use crate::api::{REQUEST_ID, SERVICE, TOTAL_COUNT};

pub(crate) fn manifest() -> Manifest {
    let api = Service {
        base_url: "https://api.scaleway.com".into(),
        url_setting: Some("api_url".into()),
        response_headers: vec![REQUEST_ID.into(), TOTAL_COUNT.into()],
        secret_reads: vec!["k8s/v1/regions/*/clusters/*/kubeconfig".into()],
        ..Service::default()
    };
    let token = Scheme::Header {
        header: "X-Auth-Token".into(),
        token: "secret_key".into(),
    };
    let paths = [
        "$SCW_CONFIG_PATH",
        "$XDG_CONFIG_HOME/scw/config.yaml",
        "~/.config/scw/config.yaml",
    ];
    Manifest {
        name: "scaleway".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        settings: settings(),
        environment_first: true,
        config_file: Some(ConfigFile {
            format: FileFormat::Yaml,
            paths: paths.map(Into::into).into(),
            merge: false,
        }),
        services: [(SERVICE.into(), api)].into(),
        auth: Auth {
            schemes: vec![token],
            exclusive: false,
        },
        limits: Limits {
            calls_per_lock: 8,
            ..Limits::default()
        },
        ..Manifest::default()
    }
}

fn settings() -> Vec<Setting> {
    let active = string(
        "active_profile",
        "The profile that applies beneath `profile`.",
    );
    vec![
        string(
            "profile",
            "A profile of the config file. An unknown one is ignored.",
        )
        .into_setting(&[]),
        Setting {
            file_keys: vec!["active_profile".into()],
            hidden: true,
            ..active.into_setting(&["SCW_PROFILE"])
        },
        in_profiles(
            string(
                "access_key",
                "The API key's name. It is accepted and never sent.",
            )
            .sensitive(),
            &["SCW_ACCESS_KEY", "SCALEWAY_ACCESS_KEY"],
            "access_key",
        ),
        in_profiles(
            string("secret_key", "The API key's secret.").sensitive(),
            &["SCW_SECRET_KEY", "SCW_TOKEN", "SCALEWAY_TOKEN"],
            "secret_key",
        ),
        in_profiles(
            string("project_id", "The project for resources that name none."),
            &["SCW_DEFAULT_PROJECT_ID"],
            "default_project_id",
        ),
        in_profiles(
            string(
                "organization_id",
                "Without `project_id`, its default project is used.",
            ),
            &[
                "SCW_DEFAULT_ORGANIZATION_ID",
                "SCW_ORGANIZATION",
                "SCALEWAY_ORGANIZATION",
            ],
            "default_organization_id",
        ),
        in_profiles(
            string(
                "region",
                "The region for resources that name none: by default the zone's, or `fr-par`.",
            ),
            &["SCW_DEFAULT_REGION", "SCW_REGION", "SCALEWAY_REGION"],
            "default_region",
        ),
        in_profiles(
            string(
                "zone",
                "The zone for pools that name none: by default the region's first.",
            ),
            &["SCW_DEFAULT_ZONE"],
            "default_zone",
        ),
        in_profiles(
            string("api_url", "Another address for the API."),
            &["SCW_API_URL"],
            "api_url",
        ),
    ]
}

/// A setting that the config file holds under `key`, in a profile or at its top level.
fn in_profiles(row: Row, env: &[&str], key: &str) -> Setting {
    let places = ["profiles.{profile}.", "profiles.{active_profile}.", ""];
    Setting {
        file_keys: places.map(|place| [place, key].concat()).into(),
        ..row.into_setting(env)
    }
}
