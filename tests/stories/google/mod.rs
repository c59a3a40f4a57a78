//! GKE, through the real binary. Each story checks what the simulator stored.

mod clusters;
mod embedded_pools;
mod fixtures;
mod fleet;
mod imports;
mod module_habits;
mod pools;
mod refusals;
mod reports;
mod trouble;
