//! A count of the memory that has gone into values, from which a caller can tell a new value from
//! one that shares its parts.

use std::cell::Cell;

thread_local! {
    static BUILT: Cell<usize> = const { Cell::new(0) };
}

/// Approximate bytes in all the strings and collections that this thread has made, those that are
/// gone included. It wraps around, so only the difference of two readings means anything.
pub fn bytes_built() -> usize {
    BUILT.get()
}

pub(super) fn note(bytes: usize) {
    BUILT.set(BUILT.get().wrapping_add(bytes));
}
