//! AWS's credential chain, its regions and its endpoints.

use trueup_contract::{Actions, Auth, ConfigFile, FileFormat, Manifest, Scheme, Service, Setting};

use super::{hidden, variant};
use crate::row::{block, blocks, boolean, string, string_list, string_map, string_set};
use crate::{ApiServer, ClusterAccess, Row};

/// The service that roles are assumed at, and that a cluster's token names.
pub const STS: &str = "sts";

/// The scheme with its settings and the service [`STS`]. The adapter declares the `endpoints`
/// block, since only it knows which services the block may name.
pub fn manifest() -> Manifest {
    let region = string("region", "The region of resources that name none.");
    let mut settings = credentials();
    settings.extend(roles());
    settings.push(Setting {
        file_keys: in_profile("region"),
        ..region.into_setting(&["AWS_REGION", "AWS_DEFAULT_REGION"])
    });
    let fips = boolean("use_fips_endpoint", "Use the FIPS endpoints.");
    settings.push(fips.into_setting(&["AWS_USE_FIPS_ENDPOINT"]));
    let mut manifest = Manifest {
        settings,
        config_file: Some(ConfigFile {
            format: FileFormat::Ini,
            paths: vec!["$AWS_CONFIG_FILE".into(), "~/.aws/config".into()],
            merge: false,
        }),
        auth: Auth {
            schemes: vec![Scheme::Aws {}],
            exclusive: false,
        },
        ..Manifest::default()
    };
    add_query_service(&mut manifest, STS, &["GetCallerIdentity"]);
    manifest
}

/// Adds the regional service at `{name}.{region}.amazonaws.com`, and the hidden setting through
/// which `endpoints { name = … }` or `AWS_ENDPOINT_URL_NAME` overrides that.
pub fn add_service<'a>(manifest: &'a mut Manifest, name: &str) -> &'a mut Service {
    let setting = format!("{name}_endpoint");
    let variables = vec![
        format!("AWS_ENDPOINT_URL_{}", name.to_ascii_uppercase()),
        "AWS_ENDPOINT_URL".into(),
    ];
    manifest.settings.push(Setting {
        file_keys: in_profile("endpoint_url"),
        argument: Some(format!("endpoints.{name}")),
        ..hidden(setting.clone(), "Another URL for this API.", variables)
    });
    let url = |host: &str, domain: &str| format!("https://{host}.{{region}}.amazonaws.{domain}");
    // The usual endpoints of GovCloud are its FIPS endpoints, and EKS spells the others its own way.
    let fips = match name {
        "eks" => "fips.eks".to_owned(),
        _ => format!("{name}-fips"),
    };
    let service = Service {
        base_url: url(name, "com"),
        url_variants: vec![
            variant(url(name, "com.cn"), "region", "cn-"),
            variant(url(name, "com"), "region", "us-gov-"),
            variant(url(&fips, "com"), "use_fips_endpoint", "true"),
        ],
        region_setting: Some("region".into()),
        url_setting: Some(setting),
        ..Service::default()
    };
    manifest.services.entry(name.into()).or_insert(service)
}

/// The same for a Query API, such as EC2, with the actions that the adapter reads by.
pub fn add_query_service<'a>(
    manifest: &'a mut Manifest,
    name: &str,
    reads: &[&str],
) -> &'a mut Service {
    let service = add_service(manifest, name);
    service.form_bodies = true;
    service.actions = Some(Actions {
        key: "Action".into(),
        reads: reads.iter().map(|&action| action.into()).collect(),
    });
    service
}

/// An EKS cluster's API server, for which the host makes a token.
pub fn cluster_access(
    url: &str,
    ca_certificate: Option<&str>,
    region: &str,
    cluster: &str,
) -> ClusterAccess {
    ClusterAccess::Server(ApiServer {
        url: url.into(),
        ca_certificate: ca_certificate.map(Into::into),
        service: format!("{STS}@{region}/{cluster}"),
    })
}

/// Only the default profile's section may go without the word `profile`.
fn in_profile(key: &str) -> Vec<String> {
    vec![
        format!("profile {{profile}}.{key}"),
        format!("{{profile}}.{key}"),
    ]
}

fn credentials() -> Vec<Setting> {
    vec![
        string("access_key", "An access key's id.")
            .sensitive()
            .into_setting(&["AWS_ACCESS_KEY_ID"]),
        string("secret_key", "Its secret.")
            .sensitive()
            .into_setting(&["AWS_SECRET_ACCESS_KEY"]),
        string("token", "The session token of temporary keys.")
            .sensitive()
            .into_setting(&["AWS_SESSION_TOKEN"]),
        string("profile", "A profile in the shared files.")
            .default("default")
            .into_setting(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]),
        string_list("shared_config_files", "In place of `~/.aws/config`.").into_setting(&[]),
        string_list(
            "shared_credentials_files",
            "In place of `~/.aws/credentials`.",
        )
        .into_setting(&[]),
        string(
            "skip_metadata_api_check",
            "With `true`, the instance's role is not used.",
        )
        .into_setting(&["AWS_EC2_METADATA_DISABLED"]),
        string(
            "ec2_metadata_service_endpoint",
            "The URL of the instance metadata service.",
        )
        .into_setting(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"]),
        string_set("allowed_account_ids", "Any other account is refused.").into_setting(&[]),
        string_set("forbidden_account_ids", "These accounts are refused.")
            .conflicts(&["allowed_account_ids"])
            .into_setting(&[]),
    ]
}

fn roles() -> Vec<Setting> {
    let session = |more: Vec<Row>| {
        let mut rows = vec![
            string("role_arn", "The role."),
            string("session_name", "The session's name in CloudTrail."),
            string("duration", "How long a session lasts, such as `1h`."),
            string("policy", "A policy that narrows the session, as JSON."),
            string_set("policy_arns", "Managed policies that narrow it."),
        ];
        rows.extend(more);
        rows
    };
    let assumed = session(vec![
        string("external_id", "What the role's trust policy asks for."),
        string("source_identity", "Who is behind the session."),
        string_map("tags", "The session's tags."),
        string_set("transitive_tag_keys", "The tags that later roles inherit."),
    ]);
    let federated = session(vec![
        string("web_identity_token", "A JWT from the identity provider.").sensitive(),
        string("web_identity_token_file", "A file that holds one."),
    ]);
    vec![
        blocks("assume_role", "Roles to assume, in order.", assumed).into_setting(&[]),
        block(
            "assume_role_with_web_identity",
            "A role to start from, in place of keys.",
            federated,
        )
        .sensitive()
        .into_setting(&[]),
        string("sts_region", "The region in which roles are assumed.").into_setting(&[]),
    ]
}
