//! All the functions, by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::signature::Function;
use super::*;
use crate::error::{Error, Result, did_you_mean};

static FUNCTIONS: LazyLock<BTreeMap<&str, &Function>> = LazyLock::new(|| {
    let tables = [
        conversions::TABLE,
        dates::TABLE,
        encodings::TABLE,
        filesystem::TABLE,
        format::TABLE,
        hashes::TABLE,
        json::TABLE,
        lists::TABLE,
        maps::TABLE,
        networks::TABLE,
        numbers::TABLE,
        patterns::TABLE,
        sets::TABLE,
        strings::TABLE,
        yaml_decode::TABLE,
        yaml_encode::TABLE,
    ];
    tables
        .into_iter()
        .flatten()
        .map(|function| (function.name, function))
        .collect()
});

pub(crate) fn find(name: &str) -> Result<&'static Function> {
    FUNCTIONS.get(name).copied().ok_or_else(|| {
        let (problem, help) = match name {
            "bcrypt" | "rsadecrypt" => (
                "is not supported",
                Some("pass the result in as a variable".into()),
            ),
            "list" => (
                "was removed from Terraform",
                Some("write tolist([a, b])".into()),
            ),
            "map" => (
                "was removed from Terraform",
                Some("write tomap({ key = value })".into()),
            ),
            _ => ("does not exist", did_you_mean(name, function_names())),
        };
        Error::fatal(format!("the function `{name}` {problem}")).with_help(help)
    })
}

/// The name of every function that an expression can call.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS.keys().copied().chain(["can", "try"])
}
