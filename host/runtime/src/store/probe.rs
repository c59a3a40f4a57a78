//! Finding out whether an S3 service honours conditional writes, on which the lock and the journal
//! rest. Some services take the headers and ignore them, and no later write would show that.

use object_store::path::Path;
use object_store::{ObjectStoreExt, UpdateVersion};

use super::StoreError;
use super::format::random_id;
use super::shared::Bucket;

/// How a service wants an ETag to be spelt in `If-Match`.
#[derive(Clone, Copy)]
pub(super) enum Quoting {
    AsGiven,
    /// Ceph and DigitalOcean Spaces give an ETag in quotes, and match it only without them.
    Bare,
}

impl Quoting {
    pub(super) fn spell(self, mut version: UpdateVersion) -> UpdateVersion {
        if let (Self::Bare, Some(tag)) = (self, &mut version.e_tag) {
            *tag = tag.trim_matches('"').to_owned();
        }
        version
    }
}

/// Tries each condition on an object of its own, which it then deletes.
pub(super) async fn run(bucket: &Bucket) -> Result<Quoting, StoreError> {
    let key = bucket.key(&format!(".probe-{}", random_id()));
    let first = bucket.put_unprobed(&key, "new\n".into(), None).await?;
    let found = try_conditions(bucket, &key, first.version).await;
    if let Err(error) = bucket.objects.delete(&key).await {
        tracing::warn!(%error, "the probe's object was not deleted");
    }
    found
}

async fn try_conditions(
    bucket: &Bucket,
    key: &Path,
    first: UpdateVersion,
) -> Result<Quoting, StoreError> {
    // An ETag may follow from the content alone, so each write has its own.
    if is_taken(bucket, key, "new again\n", None).await? {
        return Err(bucket.unconditional("ignores If-None-Match on a write"));
    }
    for quoting in [Quoting::AsGiven, Quoting::Bare] {
        let expected = Some(quoting.spell(first.clone()));
        if is_taken(bucket, key, "changed\n", expected.clone()).await? {
            return match is_taken(bucket, key, "changed again\n", expected).await? {
                true => Err(bucket.unconditional("ignores If-Match on a write")),
                false => Ok(quoting),
            };
        }
    }
    Err(bucket.unconditional("refuses its own ETag in If-Match, with quotes and without"))
}

async fn is_taken(
    bucket: &Bucket,
    key: &Path,
    content: &'static str,
    expected: Option<UpdateVersion>,
) -> Result<bool, StoreError> {
    match bucket.put_unprobed(key, content.into(), expected).await {
        Ok(_) => Ok(true),
        Err(StoreError::LockLost { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}
