//! `ovh_cloud_project_kube_nodepool`.

mod check;
mod fields;
mod resource;

pub(crate) use resource::{NodePool, named};
