//! State that a team shares in a bucket. The interop checks run the same stories on MinIO.

mod gcs;
mod gcs_mock;
pub(crate) mod stories;
