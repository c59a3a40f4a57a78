//! Gives a bucket's client the providers' credential chains. The client has a smaller chain of its
//! own, with its own variables, which is left to do what it can.

use std::sync::Arc;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};

use super::StoreError;
use crate::adapters::{ProviderProblem, Surroundings};
use crate::gateway::auth::{GoogleBucket, S3Bucket};

/// As the client spells it.
const TRUE: [&str; 5] = ["1", "true", "on", "yes", "y"];

pub(super) fn for_s3(
    mut builder: AmazonS3Builder,
    has_endpoint: bool,
    around: &Surroundings,
) -> Result<AmazonS3Builder, StoreError> {
    let mut region = builder.get_config_value(&AmazonS3ConfigKey::Region);
    // Keys in the environment, and other services, work with no region whatever a profile says.
    if region.is_none() && !has_endpoint && around.variable("AWS_PROFILE").is_some() {
        region = S3Bucket::profiles_region(around).filter(|_| !has_keys(around));
        builder = region
            .iter()
            .fold(builder, |it, region| it.with_region(region));
    }
    let is_true =
        |name| (around.variable(name)).is_some_and(|it| TRUE.contains(&&*it.to_ascii_lowercase()));
    let may_ask_instance = !is_true("AWS_EC2_METADATA_DISABLED");
    match S3Bucket::discover(around, &region.unwrap_or_default()) {
        _ if is_true("AWS_SKIP_SIGNATURE") => Ok(builder),
        Ok(chain) => Ok(builder.with_credentials(Arc::new(chain))),
        // The client asks the metadata service even on a machine that does not look like EC2.
        Err(problem) if problem.lacks_access && may_ask_instance => Ok(builder),
        Err(problem) => Err(unusable(problem)),
    }
}

fn has_keys(around: &Surroundings) -> bool {
    around.variable("AWS_ACCESS_KEY_ID").is_some()
}

pub(super) fn for_google(
    builder: GoogleCloudStorageBuilder,
    around: &Surroundings,
) -> Result<GoogleCloudStorageBuilder, StoreError> {
    let has_own_key = [
        GoogleConfigKey::ServiceAccount,
        GoogleConfigKey::ServiceAccountKey,
    ]
    .iter()
    .any(|key| builder.get_config_value(key).is_some());
    // The client cannot be built from default credentials of a kind that it does not know.
    let suffices = || !GoogleBucket::is_asked_for(around) && builder.clone().build().is_ok();
    if has_own_key || suffices() {
        return Ok(builder);
    }
    let chain = GoogleBucket::discover(around).map_err(unusable)?;
    Ok(builder.with_credentials(Arc::new(chain)))
}

fn unusable(problem: ProviderProblem) -> StoreError {
    let help = problem.help.map(|help| format!("; {help}"));
    StoreError::Credentials(problem.message + &help.unwrap_or_default())
}
