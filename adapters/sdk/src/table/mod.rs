//! One row per field, and everything that is derived from the rows.

mod codec;
mod create;
mod decode;
mod model;
pub mod row;
mod schema;
mod update;
mod via;
mod wire;

pub use codec::Codec;
pub use create::Creation;
pub use model::{Row, Table};
pub(crate) use schema::describing;
pub use via::{Target, Via};
