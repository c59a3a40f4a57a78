//! All that the engine needs of the outside world.

mod accounts;
mod clock;
mod cloud;
mod journal;
mod nodes;

pub use accounts::Accounts;
pub use clock::Clock;
pub use cloud::{Answer, Cloud, MaybeDelayed};
pub use journal::Journal;
pub use nodes::{Drain, DrainProgress, Nodes, NodesError, Outlook, PoolNodes, Survey, Trouble};
