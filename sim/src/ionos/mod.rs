//! IONOS Cloud API v6, at `/ionos/cloudapi/v6`. An object's key is its URL path.
//!
//! | Key | Holds |
//! |---|---|
//! | `ionos/k8s/{id}`, `ionos/k8s/{id}/nodepools/{id}` | A cluster, a node pool |
//! | `ionos/datacenters/{id}`, `ionos/datacenters/{id}/lans/{number}` | A data center, a LAN |
//! | `ionos/ipblocks/{id}` | A block of reserved addresses |

mod addresses;
mod auth;
mod catalogue;
mod clusters;
mod envelope;
mod errors;
mod infrastructure;
mod models;
mod nodes;
mod pools;
mod requests;
mod routes;

pub(crate) use routes::Ionos;
