//! Internal to trueup; not a stable API.
//!
//! One object's life, behind five traits: [`Cloud`], [`Journal`], [`Nodes`], [`Accounts`] and
//! [`Clock`]. It knows no `.tf` file, sandbox, HTTP client or object store, and it decides nothing:
//! it gathers what `trueup_core` needs for a decision, and carries that decision out.
//!
//! - [`recover`] finds out what became of a call that an earlier run left pending.
//! - [`propose`] gives the decision with its calls, for a plan.
//! - [`Task::reconsider`] decides again on a fresh read, and [`Task::carry_out`] does it.
//!
//! The futures here are not `Send`.

mod drain;
mod error;
mod gather;
mod handover;
mod job;
mod locks;
mod operation;
mod ports;
mod preflight;
mod propose;
mod recovery;
mod removal;
pub mod retry;
mod shrink;
mod task;
mod watch;
mod world;
mod writes;

pub use error::{AdapterError, SendError};
pub use gather::upgraded;
pub use handover::Hop;
pub use locks::Locks;
pub use ports::{
    Accounts, Answer, Clock, Cloud, Drain, DrainProgress, Journal, MaybeDelayed, Nodes, NodesError,
    Outlook, PoolNodes, Survey, Trouble,
};
pub use propose::propose;
pub use recovery::{Recovered, Waiting, recover};
pub use removal::Neighbours;
pub use task::{Outcome, Task};
pub use watch::{find_new_child, read_after_write, read_at_rest};
pub use world::{Event, World};
