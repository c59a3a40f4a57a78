//! The corpus against OpenTofu: a recording of it always, and the real program on request.

mod common;
#[path = "common/corpus.rs"]
mod corpus;

use std::io::{Seek, Write};
use std::process::Command;
use std::{env, fs};

use corpus::{FAILS, Outcomes};

#[test]
fn the_corpus_gives_the_recorded_values() {
    corpus::assert_agrees_with(&corpus::recorded());
}

/// With `TRUEUP_RECORD=1`, this also rewrites the recording from what OpenTofu says.
#[test]
#[ignore = "needs OpenTofu 1.11, with its path in TRUEUP_INTEROP_TOFU"]
fn the_corpus_gives_the_same_values_as_tofu_console() {
    let expressions = corpus::expressions();
    // The console stops at its first error, so the expressions that fail are found beforehand.
    let guarded: Vec<_> = expressions
        .iter()
        .map(|expression| format!("can({expression})"))
        .collect();
    let (failing, passing): (Vec<_>, Vec<_>) = expressions
        .into_iter()
        .zip(console(&guarded))
        .partition(|(_, verdict)| verdict.starts_with("false"));
    let passing: Vec<_> = passing
        .into_iter()
        .map(|(expression, _)| expression)
        .collect();

    let mut outcomes: Outcomes = passing.iter().cloned().zip(console(&passing)).collect();
    outcomes.extend(
        failing
            .into_iter()
            .map(|(expression, _)| (expression, FAILS.into())),
    );
    if env::var_os("TRUEUP_RECORD").is_some() {
        fs::write(
            corpus::recording_path(),
            serde_json::to_string_pretty(&outcomes).unwrap() + "\n",
        )
        .unwrap();
    }
    corpus::assert_agrees_with(&outcomes);
    assert!(
        outcomes == corpus::recorded(),
        "the recording is stale: run again with TRUEUP_RECORD=1"
    );
}

/// The value and type of each expression, from one run of the console.
fn console(expressions: &[String]) -> Vec<String> {
    const SEPARATOR: &str = "\"-- next --\"\n";
    let tofu =
        env::var_os("TRUEUP_INTEROP_TOFU").expect("TRUEUP_INTEROP_TOFU must be the path of tofu");
    let scratch = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(common::folder()).min_depth(1) {
        let original = entry.unwrap().into_path();
        let copy = scratch
            .path()
            .join(original.strip_prefix(common::folder()).unwrap());
        if original.is_dir() {
            fs::create_dir(copy)
        } else {
            fs::copy(original, copy).map(drop)
        }
        .unwrap();
    }
    // The expressions go into a file, because the prompt misjudges where some templates end.
    let mut cases = fs::File::create(scratch.path().join("cases.tf")).unwrap();
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(SEPARATOR.as_bytes()).unwrap();
    for (at, expression) in expressions.iter().enumerate() {
        writeln!(cases, "locals {{\n  case_{at} = {expression}\n}}").unwrap();
        write!(
            input,
            "local.case_{at}\n{SEPARATOR}type(local.case_{at})\n{SEPARATOR}"
        )
        .unwrap();
    }
    input.rewind().unwrap();

    let output = Command::new(tofu)
        .args(["console", "-no-color"])
        .current_dir(&scratch)
        .env_clear()
        .env("CHECKPOINT_DISABLE", "1")
        .env("HOME", common::HOME)
        .stdin(input)
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    // Warnings come before the first separator.
    let answers: Vec<_> = printed
        .split_terminator(SEPARATOR)
        .skip(1)
        .map(str::trim_end)
        .collect();
    assert!(
        output.status.success() && answers.len() == 2 * expressions.len(),
        "tofu failed after {} answers:\n{}",
        answers.len(),
        String::from_utf8_lossy(&output.stderr)
    );
    answers
        .chunks(2)
        .map(|pair| corpus::outcome(pair[0], pair[1]))
        .collect()
}
