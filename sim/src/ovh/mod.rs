//! OVHcloud's API v1 for Managed Kubernetes, at `/ovh/1.0`.
//!
//! | Key | Holds |
//! |---|---|
//! | `ovh/{project}/kube/{id}` | A cluster |
//! | `ovh/{project}/kube/{id}/nodepool/{id}` | A node pool |
//! | `ovh/{project}/kube/{id}/ipRestrictions` | `{"ips": [...]}` |
//! | `ovh/_clock` | `{"skew_seconds": N}`, to set the server's clock apart from the client's |

mod auth;
mod catalogue;
mod clusters;
mod customization;
mod errors;
mod models;
mod nodes;
mod pools;
mod routes;
mod status;

pub(crate) use routes::Ovh;
