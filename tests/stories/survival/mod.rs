//! An apply loses nothing, makes nothing twice and calls nothing done that is not, whatever happens
//! to the process or to the vendor.

mod bad_days;
pub(crate) mod clouds;
mod kills;
mod random;
mod resume;
