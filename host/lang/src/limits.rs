//! Bounds on what an expression may build, set far above real use.
//!
//! Passing one is an error that `try` and `can` do not catch. They bound memory and recursion,
//! but not the time that a few calls on very large values can take.

use crate::Value;
use crate::error::{Error, Result};

/// Bytes in one string, or in one file that a function reads.
pub const STRING_BYTES: usize = 16 << 20;
/// Elements in one collection.
pub const ELEMENTS: usize = 1_000_000;
/// Approximate bytes in one value, were all of its shared parts written out.
pub const VALUE_BYTES: usize = 512 << 20;
/// The same for all the items of one literal, or all the arguments of one call.
const PARTS_BYTES: usize = 2 * VALUE_BYTES;
/// Collections within collections.
pub const VALUE_DEPTH: usize = 100;
/// Expressions within expressions, counting those that a scope evaluates to resolve a reference.
pub const EVALUATION_DEPTH: usize = 4096;
/// Template files and strings that render one another.
pub const TEMPLATE_DEPTH: usize = 64;
/// Rounds of all the `for` loops in one expression.
pub const ITERATIONS: usize = 20_000_000;
/// The greatest power of ten, positive or negative, in a number.
pub const EXPONENT: i64 = 1000;

pub(crate) fn exceeded(what: &str, limit: usize) -> Error {
    Error::fatal(format!("past the limit of {limit} {what}"))
}

pub(crate) fn check(amount: usize, limit: usize, what: &str) -> Result<()> {
    if amount > limit {
        Err(exceeded(what, limit))
    } else {
        Ok(())
    }
}

pub(crate) fn check_string(bytes: usize) -> Result<()> {
    check(bytes, STRING_BYTES, "bytes in a string")
}

pub(crate) fn check_elements(count: usize) -> Result<()> {
    check(count, ELEMENTS, "elements in a collection")
}

pub(crate) fn check_depth(levels: usize) -> Result<()> {
    check(levels, VALUE_DEPTH, "levels of nesting in a value")
}

pub(crate) fn check_size(bytes: usize) -> Result<()> {
    check(bytes, VALUE_BYTES, "bytes in a value")
}

/// What one literal or call holds while it works out the rest of its parts.
#[derive(Default)]
pub(crate) struct Parts(usize);

impl Parts {
    pub(crate) fn hold(&mut self, part: Value) -> Result<Value> {
        self.0 = self.0.saturating_add(part.size());
        check(
            self.0,
            PARTS_BYTES,
            "bytes in one expression's items or arguments",
        )?;
        Ok(part)
    }
}

/// Appends to a string that is being built.
pub(crate) fn push(text: &mut String, more: &str) -> Result<()> {
    check_string(text.len() + more.len())?;
    text.push_str(more);
    Ok(())
}
