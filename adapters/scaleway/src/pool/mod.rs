//! `scaleway_k8s_pool`.
//!
//! Its id here is `{region}/{cluster}/{pool}`, so that a cluster's pools can share a list request.
//! The `id` attribute is Terraform's `{region}/{pool}`.

mod check;
mod read;
mod resource;
mod table;

pub(crate) use resource::Pool;
