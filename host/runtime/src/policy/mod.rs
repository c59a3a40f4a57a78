//! What an adapter and a checkout are allowed to do.
//!
//! [`Grants`] say what one adapter may reach and read. A [`Policy`] is a file from outside an
//! untrusted [`Checkout`] that alone decides the grants, and what the run may change.

mod checkout;
mod file;
mod grants;
mod permit;

pub use checkout::Checkout;
pub use file::Policy;
pub use grants::Grants;
pub(crate) use permit::{Denial, PathGrant, Permit};
