//! The `node_config` block: one table for a pool, an inline pool and a cluster's default pool.

mod containerd;
mod kubelet;
mod linux;
mod machine;
mod sandbox;
mod scopes;
mod table;

pub(crate) use containerd::containerd_config;
pub(crate) use kubelet::readonly_port;
pub(crate) use linux::{cgroup_mode, kernel_module_loading};
pub(crate) use machine::shielded_instance_config;
pub(crate) use sandbox::{drop_sandbox_marks, has_sandbox_marks};
pub(crate) use scopes::{default_scopes, oauth_scopes};
pub(crate) use table::{logging_variant, node_config};
