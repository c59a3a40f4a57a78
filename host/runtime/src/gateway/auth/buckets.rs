//! The providers' credential chains, for a bucket that holds the state. They go by the environment
//! alone, since the state is needed before any `provider` block can be evaluated.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use object_store::gcp::GcpCredential;
use url::Url;

use super::token::Tokens;
use super::{aws, google};
use crate::adapters::{AdapterError, ProviderProblem, Settings, Surroundings};
use crate::gateway::Link;

const AWS_SETTINGS: [(&str, &[&str]); 6] = [
    ("access_key", &["AWS_ACCESS_KEY_ID"]),
    ("secret_key", &["AWS_SECRET_ACCESS_KEY"]),
    ("token", &["AWS_SESSION_TOKEN", "AWS_TOKEN"]),
    ("profile", &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]),
    ("skip_metadata_api_check", &["AWS_EC2_METADATA_DISABLED"]),
    (
        "ec2_metadata_service_endpoint",
        &["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_ENDPOINT"],
    ),
];
const GOOGLE_SETTINGS: [(&str, &[&str]); 4] = [
    ("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
    (
        "credentials",
        &[
            "GOOGLE_CREDENTIALS",
            "GOOGLE_CLOUD_KEYFILE_JSON",
            "GCLOUD_KEYFILE_JSON",
        ],
    ),
    (
        "impersonate_service_account",
        &["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"],
    ),
    (
        "iam_credentials_custom_endpoint",
        &["GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"],
    ),
];

pub(crate) struct S3Bucket(aws::Session, Link);

impl S3Bucket {
    /// Roles are assumed in `region`, if that is one of AWS's.
    pub(crate) fn discover(around: &Surroundings, region: &str) -> Result<Self, ProviderProblem> {
        let settings = Settings::of_variables(&AWS_SETTINGS, around);
        let chain = aws::discover(&settings, around)?;
        let region = Some(region).filter(|it| aws::is_region(it));
        let region = region.unwrap_or("us-east-1").to_owned();
        let domain = if region.starts_with("cn-") {
            "com.cn"
        } else {
            "com"
        };
        // `AWS_ENDPOINT_URL` does not count, since here it names a service that may only store.
        let usual = format!("https://sts.{region}.amazonaws.{domain}");
        let url = Url::parse(around.variable("AWS_ENDPOINT_URL_STS").unwrap_or(&usual))
            .map_err(|error| ProviderProblem::new(format!("AWS_ENDPOINT_URL_STS: {error}")))?;
        let session = aws::Session::new(chain, aws::Sts { url, region }, &settings, around);
        Ok(Self(session, link(around)))
    }

    /// The region of the profile in use.
    pub(crate) fn profiles_region(around: &Surroundings) -> Option<String> {
        aws::profiles_region(&Settings::of_variables(&AWS_SETTINGS, around), around)
    }
}

#[async_trait]
impl CredentialProvider for S3Bucket {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let keys = self.0.keys(&self.1).await.map_err(|it| failed("S3", it))?;
        Ok(Arc::new(AwsCredential {
            key_id: keys.access_key_id,
            secret_key: keys.secret_access_key,
            token: keys.session_token,
        }))
    }
}

pub(crate) struct GoogleBucket(Tokens, Link);

impl GoogleBucket {
    /// Whether the environment asks for something that only this chain does.
    pub(crate) fn is_asked_for(around: &Surroundings) -> bool {
        let settings = Settings::of_variables(&GOOGLE_SETTINGS, around);
        settings.is_given("impersonate_service_account")
            || (settings.is_given("credentials") && !settings.is_given("access_token"))
    }

    pub(crate) fn discover(around: &Surroundings) -> Result<Self, ProviderProblem> {
        let settings = Settings::of_variables(&GOOGLE_SETTINGS, around);
        let (source, _) = google::discover(&settings, around)?;
        Ok(Self(Tokens::new(source), link(around)))
    }
}

#[async_trait]
impl CredentialProvider for GoogleBucket {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        let bearer = (self.0.current(&self.1).await).map_err(|it| failed("GCS", it))?;
        Ok(Arc::new(GcpCredential { bearer }))
    }
}

fn link(around: &Surroundings) -> Link {
    Link {
        network: Arc::clone(&around.network),
        adapter: "state".to_owned(),
        permit: None,
        secrets: Vec::new(),
    }
}

fn failed(store: &'static str, error: AdapterError) -> object_store::Error {
    let source = error.into();
    object_store::Error::Generic { store, source }
}

impl fmt::Debug for S3Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Bucket").finish_non_exhaustive()
    }
}

impl fmt::Debug for GoogleBucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GoogleBucket").finish_non_exhaustive()
    }
}
