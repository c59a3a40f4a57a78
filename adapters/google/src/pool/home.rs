//! What a pool needs of its cluster.

use trueup_adapter_sdk::{Context, Json, Result, Value, Verdict};

use crate::ids::ClusterId;
use crate::rules::Subject;
use crate::versions::components;

const AUTO_UPGRADE: &str = "management.auto_upgrade";
const GPU_TAINT: &str = "nvidia.com/gpu";

pub(super) fn check(
    cx: &Context,
    id: Option<ClusterId>,
    pool: Subject,
    verdict: &mut Verdict,
) -> Result<()> {
    let value = &pool.declared().value;
    let stops_upgrades = value.at(AUTO_UPGRADE) == false && pool.changes(AUTO_UPGRADE);
    let version = value.text("version").filter(|_| pool.changes("version"));
    let awaits_taint = matches!(pool, Subject::New(_)) && relies_on_gpu_taint(value);
    if !(stops_upgrades || version.is_some() || awaits_taint) {
        return Ok(());
    }
    let cluster = match id {
        Some(id) => cx.get(&id.get())?.unwrap_or_default(),
        None => Value::Null,
    };

    if let Some(channel) = cluster.text("releaseChannel.channel")
        && channel != "UNSPECIFIED"
        && stops_upgrades
    {
        let message = format!(
            "auto_upgrade cannot be false while the cluster is in the release channel {channel}; \
             a maintenance_exclusion holds upgrades back there"
        );
        verdict.refuse_unless_parent_changes(AUTO_UPGRADE, message);
    }
    if let (Some(version), Some(control_plane)) = (version, cluster.text("currentMasterVersion"))
        && is_ahead(version, control_plane)
    {
        let message = format!(
            "nodes cannot be at {version} while the control plane is at {control_plane}; raise \
             the cluster's min_master_version"
        );
        verdict.refuse_unless_parent_changes("version", message);
    }
    let is_plain =
        |pool: &Value| pool.items("config.accelerators").is_empty() && pool["status"] != "STOPPING";
    if awaits_taint && !cluster.items("nodePools").iter().any(is_plain) {
        let message = format!(
            "GKE adds the taint {GPU_TAINT} only if the cluster has a pool without GPUs when this \
             one is made, and it has none yet; write the taint to be sure of it"
        );
        verdict.warn("node_config.guest_accelerator", message);
    }
    Ok(())
}

fn relies_on_gpu_taint(pool: &Value) -> bool {
    let mut taints = pool.items("node_config.taint").iter();
    !pool.items("node_config.guest_accelerator").is_empty()
        && !taints.any(|taint| taint["key"] == GPU_TAINT)
}

/// A short version stands for any that starts with it, so only the parts that both have count.
fn is_ahead(version: &str, control_plane: &str) -> bool {
    let mut parts = components(version)
        .into_iter()
        .zip(components(control_plane));
    (parts.find(|(ours, theirs)| ours != theirs)).is_some_and(|(ours, theirs)| ours > theirs)
}
