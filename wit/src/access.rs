//! How the host reaches a vendor on an adapter's behalf.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Field, is_default};

/// One argument of the `provider` block. Its value comes from the block, the environment, the
/// config file or the field's `default`, in that order. `""` counts as unset everywhere.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    /// A `sensitive` field is a secret: it serves an auth scheme and never reaches the adapter.
    pub field: Field,
    /// Environment variables; the first that is set wins.
    #[serde(skip_serializing_if = "is_default")]
    pub env: Vec<String>,
    /// Dotted keys in the config file; the first that exists wins. `{name}` stands for an earlier
    /// setting's value, and `list[0]`, `list[key=text]` or `list[key={name}]` picks a list's entry.
    #[serde(skip_serializing_if = "is_default")]
    pub file_keys: Vec<String>,
    /// True for a value that only the environment or the file can give.
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
}

/// The vendor's own configuration file, which the host reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub format: FileFormat,
    /// Candidates, most important first. One may start with `~/`, `./` or `$VARIABLE`, and is
    /// passed over when that variable is unset.
    pub paths: Vec<String>,
    /// Whether all the files that exist are read, rather than the first.
    pub merge: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    #[default]
    Yaml,
    /// A key is `section.name`.
    Ini,
}

/// One API.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    pub base_url: String,
    /// The setting that overrides `base_url`.
    pub url_setting: Option<String>,
    /// Names that the setting may hold in place of a URL.
    #[serde(skip_serializing_if = "is_default")]
    pub named_urls: BTreeMap<String, String>,
    /// Appended to an overriding URL that does not already end with it.
    #[serde(skip_serializing_if = "is_default")]
    pub url_suffix: Option<String>,
    /// Headers that the host adds from settings.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<Header>,
    /// Headers that the host takes from each request's path. One of `headers` wins over them. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub path_headers: Vec<PathHeader>,
    /// A map setting whose entries the host adds as further headers. The adapter does not see it.
    /// Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub headers_setting: Option<String>,
    /// Headers that the adapter may set, such as a paging cursor.
    #[serde(skip_serializing_if = "is_default")]
    pub request_headers: Vec<String>,
    /// Headers that the adapter gets to see.
    #[serde(skip_serializing_if = "is_default")]
    pub response_headers: Vec<String>,
    /// POST paths that only read. `*` stands for one whole segment.
    #[serde(skip_serializing_if = "is_default")]
    pub read_only_posts: Vec<String>,
    /// Paths whose replies hold secrets, such as a kubeconfig. `*` stands for one whole segment.
    #[serde(skip_serializing_if = "is_default")]
    pub secret_reads: Vec<String>,
}

/// A header whose value is a setting. It is left out when the setting is unset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    pub name: String,
    pub setting: String,
    /// A boolean setting that must be true.
    #[serde(skip_serializing_if = "is_default")]
    pub only_if: Option<String>,
}

/// A header whose value is a segment of the request's path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PathHeader {
    pub name: String,
    /// The segment that its value follows, such as `projects`.
    pub after: String,
    /// A boolean setting that must be true.
    #[serde(skip_serializing_if = "is_default")]
    pub only_if: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    /// The first complete one is used, preferring those that need no config file. May be empty.
    pub schemes: Vec<Scheme>,
    /// Whether it is an error to configure more than one.
    pub exclusive: bool,
}

/// A way to authenticate. Unless it says otherwise, each member names a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case", deny_unknown_fields)]
pub enum Scheme {
    Bearer {
        token: String,
    },
    /// `header` is the header's own name.
    Header {
        header: String,
        token: String,
    },
    Basic {
        username: String,
        password: String,
    },
    /// OAuth 2 client credentials, exchanged for a bearer token and renewed.
    ClientCredentials {
        client_id: String,
        client_secret: String,
        /// The token URL for each of a service's `named_urls`, or under the service's own name.
        token_urls: BTreeMap<String, String>,
        /// The setting that overrides the token URL.
        token_url_setting: Option<String>,
        /// The scope itself.
        scope: Option<String>,
    },
    /// OVHcloud's request signature, with the server's clock.
    OvhSignature {
        application_key: String,
        application_secret: String,
        consumer_key: String,
    },
    /// Google's chain, from the settings `access_token`, `credentials`, `external_credentials`,
    /// `scopes`, `impersonate_service_account`, `impersonate_service_account_delegates`,
    /// `iam_credentials_custom_endpoint` and `sts_custom_endpoint`, and last the default credentials.
    Google {},
}
