//! Google Kubernetes Engine, with the Compute reads and the token endpoints that its clients need.
//!
//! | Key under `google/projects/{p}/` | Object |
//! |---|---|
//! | `locations/{l}/clusters/{c}` | `Cluster`, without what a read derives from its pools |
//! | `locations/{l}/clusters/{c}/nodePools/{n}` | `NodePool` |
//! | `zones/{z}/instanceGroupManagers/{m}` | A pool's group in one zone; `targetSize` is its node count |

mod api;
mod auth;
mod catalogue;
mod cluster;
mod compute;
mod error;
mod messages;
mod names;
mod operations;
mod pool;
mod versions;
mod writes;

pub(crate) use api::Google;
pub(crate) use auth::accepts_token;
