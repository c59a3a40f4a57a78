//! Where the state is kept: a file beside the `.tf` files, or a bucket that a team shares.
//!
//! Either holds a snapshot and a journal of the commits since. [`Store::read`] folds the two
//! together. [`Store::lock`] gives a [`Session`], the only way to write.

mod address;
mod credentials;
mod error;
mod file_lock;
mod foreign;
mod format;
mod handle;
mod lease;
mod local;
mod probe;
mod session;
mod shared;
#[cfg(test)]
mod tests;

pub use address::{DEFAULT_WORKSPACE, StateAddress};
pub use error::StoreError;
pub(crate) use foreign::read_object;
pub use format::{Holder, decode, encode};
pub use handle::Store;
pub use session::Session;
