//! OVHcloud.

mod access;
mod clusters;
mod fixture;
mod imports;
mod labels_report;
mod omissions;
mod pools;
mod trouble;
