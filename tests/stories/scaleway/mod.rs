//! Scaleway, through the real binary.

mod access_lists;
mod auth;
mod cloud;
mod clusters;
mod databases;
mod imports;
mod omissions;
mod pools;
mod requests;
mod stale_nodes;
mod troubles;
