use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::row::*;

use crate::rows::{duration, enabled, feature, text};

pub(crate) fn containerd_config() -> Row {
    let rows = [
        private_registry_access_config(),
        registry_hosts(),
        feature("writable_cgroups", "Let containers write to their cgroups."),
    ];
    block(
        "containerd_config",
        "The container runtime's settings.",
        rows,
    )
    .computed()
    .clears()
}

fn private_registry_access_config() -> Row {
    let secret = [string("secret_uri", "The secret's version.").required()];
    let authority = [
        string_set("fqdns", "The registries' host names.").required(),
        block(
            "gcp_secret_manager_certificate_config",
            "The certificate, in Secret Manager.",
            secret,
        )
        .required(),
    ];
    let authorities = blocks(
        "certificate_authority_domain_config",
        "The authorities to trust.",
        authority,
    )
    .json_samples(
        r#"[{"fqdns": ["a.example"], "gcp_secret_manager_certificate_config":
                {"secret_uri": "projects/1/secrets/a/versions/1"}}]"#,
        r#"[{"fqdns": ["b.example"], "gcp_secret_manager_certificate_config":
                {"secret_uri": "projects/1/secrets/b/versions/1"}}]"#,
    );
    block(
        "private_registry_access_config",
        "Registries with private certificates.",
        [enabled(), authorities],
    )
}

fn registry_hosts() -> Row {
    let secret = || {
        [text(
            "gcp_secret_manager_secret_uri",
            "The secret's version in Secret Manager.",
        )]
    };
    let client = [
        block("cert", "The certificate.", secret()).required(),
        block("key", "Its private key.", secret()),
    ];
    let header = [
        string("key", "Its name.").required(),
        string_list("value", "Its values.").required(),
    ];
    let host = [
        string("host", "The mirror's address.").required(),
        string_set("capabilities", "What it may be used for.").one_of(&[
            "HOST_CAPABILITY_PULL",
            "HOST_CAPABILITY_RESOLVE",
            "HOST_CAPABILITY_PUSH",
        ]),
        duration("dial_timeout", "How long to wait for a connection."),
        boolean(
            "override_path",
            "Whether `host` includes the API's root path.",
        ),
        blocks("ca", "The authorities to trust.", secret()),
        blocks("client", "Client certificates.", client),
        blocks("header", "Headers to send.", header),
    ];
    let rows = [
        string("server", "The registry's host name.").required(),
        blocks("hosts", "Its mirrors, in the order to try them.", host),
    ];
    blocks("registry_hosts", "Mirrors and credentials for registries.", rows).json_samples(
        r#"[{"server": "a.example", "hosts": [{"host": "https://m.example", "dial_timeout": "30s"}]}]"#,
        r#"[{"server": "b.example", "hosts": [{"host": "https://n.example", "override_path": true}]}]"#,
    )
}
