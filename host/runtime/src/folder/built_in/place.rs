//! Where each of Terraform's backends keeps a workspace's state.

use std::cell::Cell;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde_json::Value as Json;
use trueup_config::Backend;
use trueup_core::{Diagnostic, closest};
use url::Url;

use crate::store::DEFAULT_WORKSPACE;

/// Settings that choose an identity or a key. They cannot change which object is read.
const CREDENTIALS: &[&str] = &[
    "access_key",
    "access_token",
    "assume_role",
    "assume_role_with_web_identity",
    "credentials",
    "encryption_key",
    "external_id",
    "impersonate_service_account",
    "impersonate_service_account_delegates",
    "profile",
    "role_arn",
    "secret_key",
    "session_name",
    "shared_config_files",
    "shared_credentials_file",
    "shared_credentials_files",
    "sse_customer_key",
    "token",
];

/// Settings about writing, locking and the client's own habits. So is any that starts with `skip_`.
const WITHOUT_BEARING: &[&str] = &[
    "acl",
    "allowed_account_ids",
    "dynamodb_endpoint",
    "dynamodb_table",
    "encrypt",
    "forbidden_account_ids",
    "force_path_style",
    "iam_endpoint",
    "kms_encryption_key",
    "kms_key_id",
    "max_retries",
    "retry_mode",
    "sts_endpoint",
    "sts_region",
    "use_lockfile",
    "use_path_style",
];

pub(super) enum Place {
    /// Absolute, and without `.` or `..`.
    File(PathBuf),
    /// `bucket` is written like the address of trueup's own state.
    Object { bucket: Url, key: String },
}

/// As a policy grants it. The endpoint is part of it, since the credentials go there.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Object { bucket, key } => {
                let name = bucket.host_str().unwrap_or_default();
                write!(f, "{}://{name}/{key}", bucket.scheme())?;
                let mut endpoint = bucket.query_pairs().filter(|(name, _)| name == "endpoint");
                endpoint.try_for_each(|(_, url)| write!(f, "?endpoint={url}"))
            }
        }
    }
}

pub(super) struct Source {
    pub place: Place,
    /// Whether the place is made of something that must not be shown.
    pub is_sensitive: bool,
    /// The settings for credentials that are written.
    pub unused: Vec<&'static str>,
}

impl Source {
    /// `root` is the folder of `.tf` files, as an absolute path.
    pub(super) fn of(backend: &Backend, root: &Path) -> Result<Self, Diagnostic> {
        let settings = Settings {
            backend,
            is_sensitive: Cell::new(backend.is_sensitive),
        };
        let place = match backend.name.as_str() {
            "local" => settings.local(root),
            "s3" => settings.s3(),
            "gcs" => settings.gcs(),
            name => {
                let name = settings.shown(name);
                let message =
                    format!("trueup reads the backends local, s3 and gcs, and not {name}");
                let help = "save that state with `terraform state pull`, and read it with the local backend";
                Err(Diagnostic::error(message).help(help))
            }
        };
        let unused = CREDENTIALS.iter().copied();
        Ok(Self {
            place: place?,
            is_sensitive: settings.is_sensitive.get(),
            unused: unused
                .filter(|it| backend.settings.contains_key(*it))
                .collect(),
        })
    }
}

struct Settings<'b> {
    backend: &'b Backend,
    /// Whether any of those that were read so far is.
    is_sensitive: Cell<bool>,
}

impl<'b> Settings<'b> {
    fn local(&self, root: &Path) -> Result<Place, Diagnostic> {
        self.allow_only(&["path", "workspace_dir"])?;
        let written = match self.workspace() {
            None => PathBuf::from(self.text("path")?.unwrap_or("terraform.tfstate")),
            Some(workspace) => {
                let folder = self.text("workspace_dir")?.unwrap_or("terraform.tfstate.d");
                Path::new(folder).join(workspace).join("terraform.tfstate")
            }
        };
        let mut path = PathBuf::new();
        for part in root.join(written).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    // What `..` leads to from a link is the parent of the link's target.
                    if path.is_symlink() {
                        path = path.canonicalize().unwrap_or(path);
                    }
                    path.pop();
                }
                part => path.push(part),
            }
        }
        Ok(Place::File(path))
    }

    fn s3(&self) -> Result<Place, Diagnostic> {
        const PREFIX: &str = "workspace_key_prefix";
        self.allow_only(&["bucket", "key", "region", "endpoint", "endpoints", PREFIX])?;
        let key = self.required("key")?;
        let key = match self.workspace() {
            None => joined(&[key]),
            Some(workspace) => {
                let prefix = self.value(PREFIX).and_then(Json::as_str);
                joined(&[prefix.unwrap_or("env:"), workspace, key])
            }
        };
        let newer = self.value("endpoints").and_then(|it| it["s3"].as_str());
        let mut bucket = self.bucket("s3", newer.or(self.text("endpoint")?))?;
        if let Some(region) = self.text("region")? {
            // It becomes a part of the host's name.
            if !region
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '-')
            {
                return Err(self.misfit("region", "is not the name of a region"));
            }
            bucket.query_pairs_mut().append_pair("region", region);
        }
        self.object(bucket, key)
    }

    fn gcs(&self) -> Result<Place, Diagnostic> {
        const ENDPOINT: &str = "storage_custom_endpoint";
        self.allow_only(&["bucket", "prefix", ENDPOINT])?;
        let file = format!("{}.tfstate", self.workspace().unwrap_or(DEFAULT_WORKSPACE));
        let key = joined(&[self.text("prefix")?.unwrap_or_default(), &file]);
        // Terraform names the JSON API's path, and objects are read from the root of that host.
        let endpoint = self.text(ENDPOINT)?;
        let endpoint = endpoint.map(|url| url.split("/storage/v1").next().unwrap_or(url));
        self.object(self.bucket("gs", endpoint)?, key)
    }

    fn bucket(&self, scheme: &str, endpoint: Option<&str>) -> Result<Url, Diagnostic> {
        let name = self.required("bucket")?;
        let is_plain = name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
        let url = Url::parse(&format!("{scheme}://{name}"))
            .ok()
            .filter(|_| is_plain);
        let mut url = url.ok_or_else(|| self.misfit("bucket", "is not the name of a bucket"))?;
        if let Some(endpoint) = endpoint {
            let start = if endpoint.contains("://") {
                ""
            } else {
                "https://"
            };
            let endpoint = format!("{start}{}", endpoint.trim_end_matches('/'));
            url.query_pairs_mut().append_pair("endpoint", &endpoint);
        }
        Ok(url)
    }

    /// With a `?` in its key, one place could be spelt like the grant for another.
    fn object(&self, bucket: Url, key: String) -> Result<Place, Diagnostic> {
        match key.contains('?') {
            true => Err(Diagnostic::error("the name of its state has a `?` in it")),
            false => Ok(Place::Object { bucket, key }),
        }
    }

    fn workspace(&self) -> Option<&'b str> {
        let workspace = self.backend.workspace.as_deref();
        workspace.filter(|name| ![DEFAULT_WORKSPACE, ""].contains(name))
    }

    /// A misspelt setting would otherwise lead to some other state.
    fn allow_only(&self, used: &[&'static str]) -> Result<(), Diagnostic> {
        let known = || {
            used.iter()
                .chain(CREDENTIALS)
                .chain(WITHOUT_BEARING)
                .copied()
        };
        let mut names = self.backend.settings.keys();
        let is_known = |name: &str| name.starts_with("skip_") || known().any(|it| it == name);
        let Some(name) = names.find(|name| !is_known(name)) else {
            return Ok(());
        };
        let name = self.shown(name);
        Err(Diagnostic {
            help: closest(name, known()).map(|meant| format!("did you mean {meant}?")),
            ..self.misfit(name, "is not supported")
        })
    }

    fn value(&self, name: &str) -> Option<&'b Json> {
        let setting = self.backend.settings.get(name)?;
        (self.is_sensitive).set(self.is_sensitive.get() || setting.is_sensitive);
        Some(&setting.value)
    }

    fn text(&self, name: &str) -> Result<Option<&'b str>, Diagnostic> {
        match self.value(name) {
            None => Ok(None),
            Some(Json::String(text)) => Ok(Some(text.as_str()).filter(|it| !it.is_empty())),
            Some(_) => Err(self.misfit(name, "must be a string")),
        }
    }

    fn required(&self, name: &str) -> Result<&'b str, Diagnostic> {
        (self.text(name)?).ok_or_else(|| self.misfit(name, "is required"))
    }

    fn misfit(&self, name: &str, why: &str) -> Diagnostic {
        Diagnostic::error(format!("`{name}` in its `config` {why}"))
    }

    fn shown<'t>(&self, text: &'t str) -> &'t str {
        match self.backend.is_sensitive {
            true => trueup_core::secrecy::MASK,
            false => text,
        }
    }
}

fn joined(parts: &[&str]) -> String {
    let parts = parts.iter().map(|part| part.trim_matches('/'));
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    parts.join("/")
}
