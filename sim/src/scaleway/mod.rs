//! Scaleway's Kubernetes, database, VPC and IPAM APIs, and its list of server types.
//!
//! Objects are kept under `scaleway/{region}/`:
//!
//! | Key | Holds |
//! |---|---|
//! | `clusters/{id}` | a cluster, with `/acls` and `/pools/{id}` under it |
//! | `clusters/{id}/nodes/{pool id}` | `{"nodes": [...]}` |
//! | `instances/{id}` | a database, with `/acls` and `/users/{name}` under it |
//! | `private-networks/{id}` | a private network |
//! | `snapshots/{id}` | `{"engine", "node_type"}`, which only a test can put there |
//!
//! Two rules of today's API are waived, so that configurations from 2022 still run: a Kapsule
//! cluster may have no private network, and a database may have a weak password.

mod acls;
mod call;
mod catalogue;
mod clusters;
mod databases;
mod endpoints;
mod errors;
mod ipam;
mod networks;
mod nodes;
mod pools;
mod routes;
mod shapes;

#[cfg(test)]
mod tests;

pub(crate) use routes::Scaleway;
