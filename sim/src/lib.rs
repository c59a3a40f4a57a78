//! Internal to trueup: the vendors' APIs on loopback.
//!
//! Start at [`Simulator`]. One server answers for every vendor, each under `/{vendor}/`. A vendor is
//! a synchronous handler (`vendor::Vendor`) over the shared `cloud::Cloud`; the request log, the
//! [`Fault`]s and persistence are the same for all of them. No code is shared with the adapters.

mod aws;
mod azure;
mod cloud;
mod control;
mod fault;
mod forgery;
mod http;
mod ionos;
mod json;
mod log;
mod options;
mod ovh;
mod scaleway;
mod server;
mod shape;
mod simulator;
mod vendor;
mod world;

mod google;
mod kubernetes;

pub use cloud::Node;
pub use fault::{Fault, FaultKind};
pub use forgery::{Foreign, Junk};
pub use kubernetes::{ApiServer, budget, deployment};
pub use log::Exchange;
pub use options::Options;
pub use simulator::{Simulator, StartError};
pub use world::Moment;

/// Everything that the server answers for, in the order of their environment variables.
const VENDORS: &[&dyn vendor::Vendor] = &[
    // One line each.
    &kubernetes::Kubernetes,
    &google::Google,
    &scaleway::Scaleway,
    &ovh::Ovh,
    &ionos::Ionos,
    &aws::Aws,
    &azure::Azure,
];
