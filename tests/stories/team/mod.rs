//! State that a team shares in a bucket. The interop checks run the same stories on MinIO.

mod gcs;
mod mock;
mod s3;
pub(crate) mod stories;
