//! IONOS Cloud.

mod access;
mod addresses_report;
mod clusters;
mod fixture;
mod imports;
mod network;
mod omissions;
mod pools;
