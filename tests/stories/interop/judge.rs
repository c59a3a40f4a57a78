//! Real providers as judges of what an omitted attribute means. The trial is `tests/interop/judge`.

use super::tools::{exits, python};

#[test]
#[ignore = "run by cargo xtask interop"]
fn verify_reports_an_omitted_attribute_wherever_the_provider_plans_a_change() {
    let tools = std::env::vars().filter(|(name, _)| name.starts_with("TRUEUP_INTEROP_"));
    let mut judge = python("judge");
    judge.arg(env!("CARGO_BIN_EXE_trueup")).envs(tools);
    print!("{}", exits(0, judge.args(["--vendor", "google"])));
}
