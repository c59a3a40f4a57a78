//! Reading an object that is not ours, such as another stack's state.

use bytes::Bytes;
use object_store::ObjectStoreExt;
use object_store::path::Path;
use url::Url;

use super::{StoreError, address};
use crate::policy::Policy;

/// `bucket` is written like a state's address, and the same credentials are used.
pub(crate) async fn read_object(
    bucket: &Url,
    key: &str,
    policy: Option<&Policy>,
) -> Result<Bytes, StoreError> {
    let bucket = address::connect(bucket, String::new(), policy)?;
    let place = format!("{}/{key}", bucket.origin);
    let path = Path::parse(key).map_err(|cause| StoreError::io("read", &place, cause))?;
    let reading = async { bucket.objects.get(&path).await?.bytes().await };
    (reading.await).map_err(|cause| StoreError::io("read", &place, cause))
}
