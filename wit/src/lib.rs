//! The contract between trueup and its adapters.
//!
//! The functions are in the WIT package beside this crate. This crate is the format of the
//! [`Manifest`] that an adapter's `describe` returns. It is JSON rather than WIT because a field
//! added to a WIT record breaks released components.

mod access;
mod discovery;
mod field;
mod manifest;
mod resource;

pub use access::{
    Actions, Auth, ConfigFile, FileFormat, Header, Links, PathHeader, Scheme, Service, Setting,
    UrlVariant,
};
pub use discovery::{Discovery, LIST_ALL, LIST_GAP};
pub use field::{
    ChangeEffect, Equality, Field, Fields, Identity, Kind, Omitted, OnRemoval, Presence,
};
pub use manifest::{
    AccountSource, Limits, MANIFEST_FORMAT, Manifest, PANICKED_AT, TOKEN_TO_COME, TokenPlace,
};
pub use resource::{
    DataSchema, Embedded, Embedding, Guard, INLINE_IN, LIST_IN, NameSuffix, Naming, Pool,
    ResourceSchema, ShorterName, Singleton, Timeouts, UNLESS_PARENT_CHANGES,
};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
