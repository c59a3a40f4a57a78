//! How the host reaches a vendor on an adapter's behalf.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Field, Manifest, is_default};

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
    /// setting's value at the end of a name, and `list[0]`, `list[key=text]` or `list[key={name}]` picks a list's entry.
    #[serde(skip_serializing_if = "is_default")]
    pub file_keys: Vec<String>,
    /// True for a value that only the environment or the file can give.
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// For a hidden setting that a member of a block can give, such as `endpoints.eks`. Of
    /// repeated blocks, the last that has it counts. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub argument: Option<String>,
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
    /// Since format 2, `{name}` stands for a setting, which must be one DNS label or path segment.
    pub base_url: String,
    /// The first that applies takes the place of `base_url`. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub url_variants: Vec<UrlVariant>,
    /// The setting that holds the usual region. A request names another by giving its service as
    /// `service@region`. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub region_setting: Option<String>,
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
    /// For an API whose requests say by name what they do. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub actions: Option<Actions>,
    /// Whether a body, which must then be a flat JSON object, is sent as a form. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub form_bodies: bool,
    /// For an API whose replies name a URL to poll. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub links: Option<Links>,
    /// Takes the place of the manifest's own. Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub auth: Option<Auth>,
    /// Whom its credentials are made out to: the service in an AWS signature, by default this
    /// one's name, or the resource in an Entra ID token, by default the resource manager. Since
    /// format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub audience: Option<String>,
    /// The resource in the Entra ID token for a cluster's API server that names this service.
    /// Since format 2.
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_audience: Option<String>,
}

impl Service {
    /// Its own URL and those that may take its place, with their placeholders.
    pub fn urls(&self) -> impl Iterator<Item = &String> {
        let variants = self.url_variants.iter().map(|variant| &variant.url);
        std::iter::once(&self.base_url).chain(variants)
    }

    fn needs_format_2(&self) -> bool {
        self.base_url.contains('{')
            || !self.url_variants.is_empty()
            || !self.path_headers.is_empty()
            || self.form_bodies
            || self.actions.is_some()
            || self.links.is_some()
            || self.auth.is_some()
            || self.headers_setting.is_some()
            || self.region_setting.is_some()
            || self.audience.is_some()
            || self.cluster_audience.is_some()
    }
}

impl Manifest {
    /// Its own schemes and those of its services.
    pub fn schemes(&self) -> impl Iterator<Item = &Scheme> {
        let of_services = self.services.values().flat_map(|service| &service.auth);
        (std::iter::once(&self.auth).chain(of_services)).flat_map(|auth| &auth.schemes)
    }

    pub(crate) fn access_needs_format_2(&self) -> bool {
        self.services.values().any(Service::needs_format_2)
            || self.settings.iter().any(|it| it.argument.is_some())
            || self.schemes().any(|scheme| match scheme {
                Scheme::Aws {} | Scheme::Azure {} => true,
                Scheme::ClientCredentials { token_urls, .. } => {
                    token_urls.values().any(|url| url.contains('{'))
                }
                _ => false,
            })
    }
}

/// A service's URL in another partition or cloud.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UrlVariant {
    pub url: String,
    /// Settings, each with the text that its value must start with, in any case.
    pub when: BTreeMap<String, String>,
}

/// Such an API may write by GET and read by POST, so only the action's name makes a read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Actions {
    /// The parameter or the header that holds the name. A read gives it exactly once.
    pub key: String,
    /// The names of those that only read.
    pub reads: Vec<String>,
}

/// Response headers that hold a URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Links {
    /// The adapter sees each as a path and query relative to the base URL, or not at all if it
    /// leads elsewhere.
    pub headers: Vec<String>,
    /// The query parameters that sign a link. The host takes them out, keeps them in memory only,
    /// and puts them back when the adapter reads that link.
    #[serde(skip_serializing_if = "is_default")]
    pub signature: Vec<String>,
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
    /// AWS's chain and Signature Version 4. The SDK's `schemes::aws` has its settings, and the
    /// service `sts` that it needs. Since format 2.
    Aws {},
    /// Microsoft Entra ID. The SDK's `schemes::azure` has its settings, and the service `arm` that
    /// it needs. Since format 2.
    Azure {},
}
