use super::tools::{exits, python};

#[test]
#[ignore = "run by cargo xtask interop"]
fn the_python_of_these_checks_passes_ruff_and_mypy() {
    exits(0, python("ruff").args(["check", "--no-cache", "."]));
    exits(
        0,
        python("ruff").args(["format", "--check", "--no-cache", "."]),
    );
    let cache = concat!("--cache-dir=", env!("CARGO_TARGET_TMPDIR"), "/mypy");
    exits(0, python("mypy").args([cache, "."]));
}
