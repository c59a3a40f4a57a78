//! Bounds on a configuration, set far above real use. Those on expressions are `trueup_lang`'s.

pub(crate) const FILE_MIB: u64 = 16;
/// Modules within modules.
pub(crate) const MODULE_DEPTH: usize = 32;
/// `module` blocks, counting one again for each path that leads to it.
pub(crate) const MODULE_CALLS: usize = 10_000;
/// Instances of one block over all the instances of its module, and instances of all modules.
pub(crate) const INSTANCES: usize = 100_000;
/// All that one evaluation of a folder holds: variables, locals, outputs and declared values. What
/// several of them share counts once.
pub(crate) const MEMORY_MIB: usize = 1024;
/// Problems that get a "did you mean". Each such search compares a name with all the others.
pub(crate) const SUGGESTIONS: usize = 20;
/// Blocks that `dynamic` makes in one resource instance.
pub(crate) const DYNAMIC_BLOCKS: usize = 100_000;
