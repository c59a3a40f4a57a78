//! From files on disk to one syntax tree, whichever syntax they are written in.

mod disk;
mod folder;
mod json;
mod native;
mod overrides;
mod syntax;

pub(crate) use disk::{Disk, read_text};
pub(crate) use folder::Reader;
pub(crate) use json::constants as json_constants;
pub(crate) use native::parse as parse_native;
pub(crate) use syntax::{Attribute, Body, Expr, Section, names_to_search, suggest};
