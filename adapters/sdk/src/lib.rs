//! Write a trueup adapter in Rust.
//!
//! An adapter is a static [`Adapter`] that lists its [`Resource`]s, passed to [`export!`]. Each
//! resource has a [`Table`] with one [`Row`] per field. The manifest, decoding and the request bodies
//! all come from the rows, so they agree with each other.
//! Hand-written code is for ids, waiting and the vendor's oddities.
//!
//! The crate also builds natively, where [`Context::fake`] stands in for the host, so adapters
//! have ordinary unit tests.
//!
//! ```
#![doc = include_str!("../tests/fixtures/acme.rs")]
//! # fn main() { assert_eq!(ADAPTER.audit(), Vec::<String>::new()); }
//! ```

mod adapter;
mod change;
pub mod cidr;
#[doc(hidden)]
pub mod component;
mod context;
mod evidence;
mod json;
mod listing;
mod outcome;
mod request;
pub mod schemes;
mod table;

pub use adapter::{Adapter, DataSource, Resource};
pub use change::{Change, Document, FieldChange, IdSource, Object, Reading, Update};
pub use component::bindings::trueup::adapter::types::{
    ApiServer, ClusterAccess, Effect, Error, FetchError, Health, Level, Lock, Method, NodeGroup,
    Outcome, Progress, ReadOptions, Remark, Response, VendorError, Verdict,
};
pub use context::{Context, Refusal, group_by};
pub use evidence::Evidence;
pub use json::Json;
pub use listing::Listing;
pub use request::{Call, Exchange, Request, Step, from_segment, segment};
pub use serde_json::{Map, Value, json};
pub use table::{Codec, Creation, Row, Table, Target, Via, row};
/// The manifest's format.
pub use trueup_contract as manifest;

pub type Result<T, E = Error> = std::result::Result<T, E>;
