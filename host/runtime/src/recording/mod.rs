//! Writes down what a command asked and was told, and later answers the same command from that.
//!
//! A [`Recorder`] keeps the run's exchanges in memory and writes them at the end, when every secret
//! that the run came across is known. A [`Player`] stands in for the network, the credentials and
//! the state. `docs/recording.md` describes the file, and what it still reveals.

mod chance;
mod error;
mod format;
mod kubeconfig;
pub(crate) mod kubernetes;
mod masks;
mod object;
mod player;
mod recorder;
mod state;
mod track;
mod traffic;

pub(crate) use chance::Chance;
pub use error::RecordingError;
pub(crate) use format::{Asked, Ending, Exchange, FailureKind, ProviderSetup, Told};
pub(crate) use object::{current_object, for_object};
pub use player::Player;
pub(crate) use recorder::Content;
pub use recorder::Recorder;
pub use traffic::Traffic;
