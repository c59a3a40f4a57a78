//! What one folder declares. Nothing is evaluated here but the constants that shape the rest.

mod address;
mod model;
mod parse;
mod referent;
mod resource;

pub(crate) use address::target;
pub(crate) use model::{
    Call, Condition, ImportBlock, Module, Output, Place, ProviderName, Repetition, Resource,
    Variable,
};
pub(crate) use parse::parse;
pub(crate) use referent::Referent;
