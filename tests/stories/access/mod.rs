//! Reaching AWS and Azure: each way to sign in, and what an adapter may then ask for.

mod actions;
mod aws;
mod azure;
mod buckets;
mod bundling;
mod links;
mod scene;
mod services;
