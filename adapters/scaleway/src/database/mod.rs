//! `scaleway_rdb_instance`.

mod calls;
mod check;
mod endpoints;
mod resource;
mod table;

pub(crate) use resource::Database;
