//! `aws_eks_cluster`.

mod calls;
mod check;
mod resource;
mod table;

pub(crate) use resource::{Cluster, NAME, decode};
pub(crate) use table::rows;
