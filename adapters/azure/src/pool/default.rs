//! A cluster's `default_node_pool`, which is a System pool with fewer arguments and two of its own.

use trueup_adapter_sdk::row::{block, boolean};
use trueup_adapter_sdk::{Json, Row, Table, Value};

use super::{table, wire};
use crate::rows::usually_first;

const ONLY_CRITICAL: &str = "only_critical_addons_enabled";
const CRITICAL_TAINT: &str = "CriticalAddonsOnly=true:NoSchedule";

fn rows() -> Vec<Row> {
    let mut rows = table::shared_rows();
    rows.extend([
        boolean(
            ONLY_CRITICAL,
            "Keep other pods off with the taint `CriticalAddonsOnly=true:NoSchedule`.",
        )
        .by_hand(),
        usually_first(
            "type",
            "What holds its machines.",
            &["VirtualMachineScaleSets"],
        )
        .replaces(),
    ]);
    rows
}

pub(crate) fn default_pool_row() -> Row {
    let doc = "The System pool that it is created with. The pool is changed and replaced by itself, \
               never with the cluster.";
    block("default_node_pool", doc, rows()).required().by_hand()
}

/// Puts the block into the terms of a pool of its own.
pub(super) fn as_pool(block: &mut Value) {
    block.put("mode", "System");
    block.pull("type");
    if let Some(is_on) = block.pull(ONLY_CRITICAL).as_bool() {
        block.put(
            "node_taints",
            Vec::from_iter(is_on.then_some(CRITICAL_TAINT)),
        );
    }
}

/// The element of `agentPoolProfiles` that creates it.
pub(crate) fn profile_of_default(block: &Value) -> Value {
    let mut pool = block.clone();
    as_pool(&mut pool);
    pool.put("os_type", "Linux");
    super::resource::new_profile(&pool)
}

/// AKS does not mark the default pool, so this takes the first System pool, as Terraform's provider
/// does on an import. Where the files name the pool, the host reads that one instead.
pub(crate) fn read_default(profiles: &[Value]) -> Option<Value> {
    let profile = profiles.iter().find(|pool| pool["mode"] == "System")?;
    let mut block = Table::camel_case(rows()).decode(&wire::open(profile.clone()));
    block.put(
        ONLY_CRITICAL,
        profile.items("nodeTaints").contains(&CRITICAL_TAINT.into()),
    );
    Some(block)
}
