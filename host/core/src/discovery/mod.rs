//! From objects that were read from the cloud to a file that declares and imports them.
//!
//! `essence` picks what is worth writing of one object, `faithful` holds that to the diff and to the
//! schema's rules, `file` gives the objects labels and references, and `hcl` spells it all.

mod essence;
mod faithful;
mod file;
mod hcl;
mod labels;
mod unsupported;

use std::sync::Arc;

pub use file::{File, file};

use crate::Observed;
use crate::schema::ResourceSchema;

/// An object in the cloud, with those that live in it.
#[derive(Clone, Debug)]
pub struct Found {
    pub type_name: String,
    pub schema: Arc<ResourceSchema>,
    pub live: Observed,
    /// What could not be read of it.
    pub remarks: Vec<String>,
    /// Its address, if the state has it already. It then gets no block.
    pub managed_at: Option<String>,
    pub children: Vec<Found>,
}
