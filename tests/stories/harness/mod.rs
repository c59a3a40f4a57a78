//! A folder of files, a simulator, and the binary that goes between them.
//!
//! ```text
//! let project = Project::new(FILES);
//! project.apply_ok();
//! project.edit("main.tf", "size = 1", "size = 2");
//! project.plan().shows("1 → 2");
//! assert_eq!(project.apply_ok().writes.len(), 1);
//! assert_eq!(project.sim.object(POOL).unwrap()["size"], 2);
//! project.assert_empty_plan();
//! ```
//!
//! Every apply and destroy is also held to the plan that it printed; see [`shown`].

mod project;
mod run;
mod server;
mod shown;

pub use project::{Project, repository};
pub use run::{Run, Running, wait_until};
pub use server::Server;
