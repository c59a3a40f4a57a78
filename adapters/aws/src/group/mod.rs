//! `aws_eks_node_group`.

mod calls;
mod check;
mod resource;
mod shrink;
mod table;
mod template;

pub(crate) use check::{check_name, check_subnets};
pub(crate) use resource::{NodeGroup, behind};
pub(crate) use shrink::has_lost;
