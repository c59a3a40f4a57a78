//! Evaluation: one file for each family of expressions.

mod access;
mod calls;
mod evaluator;
mod loops;
mod operators;
mod templates;
mod traversals;

pub(crate) use evaluator::Evaluator;
pub use evaluator::evaluate;
