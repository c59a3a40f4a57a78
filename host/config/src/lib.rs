//! Internal to trueup: from a folder of Terraform files to desired values.
//!
//! [`Config::load`] reads the files and modules, checks their references and orders their blocks.
//! An [`Evaluator`] then works out values on demand, as the engine publishes what each block
//! turned out to be. A block's body is only looked into when the engine asks, with a schema, so
//! blocks that trueup has no adapter for are no obstacle. Nothing here uses the network.

mod awaited;
mod config;
mod decode;
mod eval;
mod graph;
mod inputs;
mod installed;
mod limits;
mod lone_alias;
mod module;
mod moves;
mod options;
mod providers;
mod source;
mod texts;
mod tree;

pub use awaited::Lookback;
pub use config::{Block, Config};
pub use decode::Declaration;
pub use eval::{
    Backend, BuiltIn, Evaluator, Expansion, ForeignInstance, Import, OutputValue, Phase, Setting,
};
pub use options::{LoadOptions, Skipped, VariableSource};
pub use providers::ProviderRef;
pub use texts::Texts;
pub use trueup_lang::stand_in;
