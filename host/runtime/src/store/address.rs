//! Reading `TRUEUP_STATE` and the `state` key of `trueup.toml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{BackoffConfig, ClientConfigKey, ObjectStore, RetryConfig};
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::probe::Quoting;
use super::shared::Bucket;
use super::{StoreError, credentials};
use crate::adapters::Surroundings;
use crate::policy::Policy;

pub const DEFAULT_WORKSPACE: &str = "default";
/// Cloud Storage takes one write to a name in this time, so an earlier retry is wasted.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// A shorter lease could run out while its renewal waits for Cloud Storage to take it.
const SHORTEST_GOOGLE_LEASE: Duration = Duration::from_secs(8);

/// The folder or bucket that holds the state of every workspace.
#[derive(Clone, Debug, PartialEq)]
pub enum StateAddress {
    Folder(PathBuf),
    /// `s3://` or `gs://`, then `BUCKET/PREFIX`, then any of `?region=`, `endpoint=` and `lease=`.
    Bucket(Url),
}

impl StateAddress {
    /// A relative folder is taken from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self, StoreError> {
        if !text.contains("://") {
            return Ok(Self::Folder(base.join(text)));
        }
        let url = Url::parse(text).map_err(invalid)?;
        if !matches!(url.scheme(), "s3" | "gs") || url.host_str().is_none() {
            return Err(invalid(
                "write s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or a folder",
            ));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("credentials go in the environment, not in the URL"));
        }
        Options::of(&url)?;
        Ok(Self::Bucket(url))
    }
}

fn invalid(cause: impl ToString) -> StoreError {
    StoreError::Address(cause.to_string())
}

pub(super) fn file_name(workspace: &str) -> Result<String, StoreError> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match workspace {
        DEFAULT_WORKSPACE => Ok("trueup.state.json".to_owned()),
        name if (1..=90).contains(&name.len()) && name.chars().all(plain) => {
            Ok(format!("trueup.state.{name}.json"))
        }
        name => Err(StoreError::Workspace(name.to_owned())),
    }
}

pub(super) fn workspace_of(file_name: &str) -> Option<String> {
    let name = match file_name.strip_prefix("trueup.state.")? {
        "json" => DEFAULT_WORKSPACE,
        rest => rest.strip_suffix(".json")?,
    };
    Some(name.to_owned())
}

struct Options {
    region: Option<String>,
    endpoint: Option<String>,
    lease: Duration,
}

impl Options {
    fn of(url: &Url) -> Result<Self, StoreError> {
        let mut options = Self {
            region: None,
            endpoint: None,
            lease: Duration::from_secs(60),
        };
        for (name, value) in url.query_pairs() {
            match &*name {
                "region" => options.region = Some(value.into_owned()),
                "endpoint" => options.endpoint = Some(value.into_owned()),
                "lease" => {
                    options.lease = humantime::parse_duration(&value)
                        .ok()
                        .filter(|lease| (1..=86_400).contains(&lease.as_secs()))
                        .ok_or_else(|| invalid("lease must be from 1s to 24h, such as 60s"))?;
                }
                _ => {
                    return Err(invalid(format!(
                        "{name:?} is not one of region, endpoint and lease"
                    )));
                }
            }
        }
        Ok(options)
    }
}

/// Whether an endpoint needs plain HTTP, which only loopback may have.
fn plain_http(endpoint: Option<&str>) -> Result<bool, StoreError> {
    let Some(endpoint) = endpoint else {
        return Ok(false);
    };
    let url = Url::parse(endpoint).map_err(|cause| invalid(format!("endpoint: {cause}")))?;
    let loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    match url.scheme() {
        "https" => Ok(false),
        "http" if loopback => Ok(true),
        _ => Err(invalid("the endpoint must be HTTPS, except on loopback")),
    }
}

/// Credentials come from the process's environment.
pub(super) fn connect(
    url: &Url,
    file_name: String,
    policy: Option<&Policy>,
) -> Result<Bucket, StoreError> {
    let surroundings = Surroundings::of_process(policy).map_err(invalid)?;
    let options = Options::of(url)?;
    let name = url.host_str().unwrap_or_default();
    let prefix = object_store::path::Path::from_url_path(url.path()).map_err(invalid)?;
    let retry = RetryConfig {
        max_retries: 6,
        retry_timeout: Duration::from_secs(60),
        backoff: BackoffConfig {
            init_backoff: WRITE_INTERVAL,
            ..BackoffConfig::default()
        },
    };
    let objects: Arc<dyn ObjectStore> = if url.scheme() == "s3" {
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(name);
        if let Some(region) = options.region {
            builder = builder.with_region(region);
        }
        if let Some(endpoint) = options.endpoint {
            builder = builder.with_config(AmazonS3ConfigKey::S3Endpoint, endpoint);
        }
        let endpoint = builder
            .get_config_value(&AmazonS3ConfigKey::S3Endpoint)
            .or_else(|| builder.get_config_value(&AmazonS3ConfigKey::Endpoint));
        let builder = builder.with_allow_http(plain_http(endpoint.as_deref())?);
        let builder = credentials::for_s3(builder, endpoint.is_some(), &surroundings)?;
        Arc::new(builder.with_retry(retry).build().map_err(invalid)?)
    } else {
        let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(name);
        if let Ok(token) = std::env::var("GOOGLE_OAUTH_ACCESS_TOKEN")
            && !token.is_empty()
        {
            builder = builder.with_bearer_token(token);
        }
        if let Some(endpoint) = &options.endpoint {
            builder = builder.with_base_url(endpoint);
        }
        let http = plain_http(
            builder
                .get_config_value(&GoogleConfigKey::BaseUrl)
                .as_deref(),
        )?;
        let key = GoogleConfigKey::Client(ClientConfigKey::AllowHttp);
        let builder = builder.with_config(key, http.to_string());
        let builder = credentials::for_google(builder, &surroundings)?;
        Arc::new(builder.with_retry(retry).build().map_err(invalid)?)
    };
    // Cloud Storage is one service, whose conditions are on generations. S3 is many.
    let (quoting, lease) = match url.scheme() {
        "s3" => (None, options.lease),
        _ => (
            Some(Quoting::AsGiven),
            options.lease.max(SHORTEST_GOOGLE_LEASE),
        ),
    };
    Ok(Bucket {
        objects,
        origin: format!("{}://{name}", url.scheme()),
        prefix,
        file_name,
        lease,
        quoting: Arc::new(OnceCell::new_with(quoting)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_only() {
        assert!(plain_http(Some("http://127.0.0.1:9000")).unwrap());
        assert!(!plain_http(Some("https://storage.example")).unwrap());
        assert!(plain_http(Some("http://storage.example")).is_err());
    }

    #[test]
    fn mistyped_addresses_are_refused() {
        for text in [
            "ftp://bucket",
            "s3://",
            "s3://key:secret@bucket",
            "s3://bucket?leese=5s",
            "gs://bucket?lease=0s",
        ] {
            assert!(StateAddress::parse(text, Path::new("")).is_err(), "{text}");
        }
    }

    #[test]
    fn a_workspace_name_cannot_leave_the_folder() {
        assert!(file_name("../other").is_err() && file_name("").is_err());
        for name in [DEFAULT_WORKSPACE, "eu.prod-1"] {
            assert_eq!(workspace_of(&file_name(name).unwrap()).unwrap(), name);
        }
    }
}
