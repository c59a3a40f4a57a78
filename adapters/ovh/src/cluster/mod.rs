//! `ovh_cloud_project_kube`.

mod check;
mod customization;
mod fields;
mod kubeconfig;
mod resource;
mod upgrade;

pub(crate) use resource::{Cluster, NAME};
