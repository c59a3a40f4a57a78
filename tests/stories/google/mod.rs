//! GKE, through the real binary. Each story checks what the simulator stored.

mod clusters;
mod combinations;
mod embedded_pools;
mod fixtures;
mod fleet;
mod imports;
mod module_habits;
mod omissions;
mod placement;
mod pools;
mod quota;
mod refusals;
mod reports;
mod rewrites;
mod sizes;
mod trouble;
