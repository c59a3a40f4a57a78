//! All the functions, by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::signature::Function;
use super::*;

static FUNCTIONS: LazyLock<BTreeMap<&str, &Function>> = LazyLock::new(|| {
    let tables = [conversions::TABLE];
    tables
        .into_iter()
        .flatten()
        .map(|function| (function.name, function))
        .collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name).copied()
}

/// The name of every function that an expression can call.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS.keys().copied().chain(["can", "try"])
}
