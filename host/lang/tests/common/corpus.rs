//! The expressions in `parity/*.txt`, and what OpenTofu made of each.
//!
//! A line is one expression, or a comment if it starts with `#`. An expression of several lines
//! starts with a line `(` and ends with a line `)`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::common::{Fixture, folder};

/// For each expression, the value as the console prints it and then its type, or [`FAILS`].
pub(crate) type Outcomes = BTreeMap<String, String>;

pub(crate) const FAILS: &str = "fails";

pub(crate) fn expressions() -> Vec<String> {
    let paths = fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut expressions = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt")) {
        let text = fs::read_to_string(path).unwrap();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if line == "(" {
                let inside: Vec<_> = lines.by_ref().take_while(|line| *line != ")").collect();
                expressions.push(format!("(\n{}\n)", inside.join("\n")));
            } else if !line.is_empty() && !line.starts_with('#') {
                expressions.push(line.to_owned());
            }
        }
    }
    assert!(
        expressions.len() >= 500,
        "only {} expressions were found",
        expressions.len()
    );
    for name in trueup_lang::function_names() {
        let calls = regex::Regex::new(&format!(r"(?-u:\b){name}\(")).unwrap();
        assert!(
            expressions
                .iter()
                .any(|expression| calls.is_match(expression)),
            "no expression calls {name}"
        );
    }
    expressions
}

pub(crate) fn recording_path() -> PathBuf {
    folder().join("expected.json")
}

pub(crate) fn recorded() -> Outcomes {
    serde_json::from_str(&fs::read_to_string(recording_path()).unwrap()).unwrap()
}

pub(crate) fn outcome(value: &str, ty: &str) -> String {
    let ty: String = ty.split_whitespace().collect();
    let ty = ty
        .replace(':', "=")
        .replace(",}", "}")
        .replace(",]", "]")
        .replace(",)", ")")
        .replace("dynamic", "any");
    format!("{value} :: {ty}")
}

pub(crate) fn assert_agrees_with(expected: &Outcomes) {
    let fixture = Fixture::new();
    let mut differences = Vec::new();
    for expression in expressions() {
        let result = fixture.eval(&expression);
        let ours = result.as_ref().map_or(FAILS.into(), |value| {
            outcome(&value.to_string(), &value.ty().to_string())
        });
        let theirs = expected
            .get(&expression)
            .map_or("(not recorded)", String::as_str);
        if ours != theirs {
            let cause = result.err().map(|error| error.message).unwrap_or_default();
            differences.push(format!(
                "{expression}\n  tofu:   {theirs:?}\n  trueup: {ours:?} {cause}"
            ));
        }
    }
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences.join("\n")
    );
}
