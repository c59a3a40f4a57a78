//! The simulator's own behaviour, seen over HTTP.

mod client;
mod faults;
mod forgeries;
mod gke;
mod kubernetes;
mod ovh_ionos;
mod persistence;
