//! Small folders go through `check`, which walks them as the engine does and prints what it finds.

mod bodies;
mod files;
mod graph;
mod harness;
mod modules;
mod neighbours;
mod refactoring;
mod untrusted;
mod variables;
