//! What the host does for an adapter that asks: tokens, poll limits, counts and panic messages.

use std::time::Duration;

use trueup_sim::Moment;

use super::clusters::Guide;
use super::mock::fixture;

fn tokens(guide: &Guide) -> Vec<String> {
    let mut cloud = guide.cloud();
    let bodies = cloud.writes.drain(..).map(|it| it.1);
    bodies
        .filter_map(|it| Some(it["requestId"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn a_call_whose_fate_is_unknown_is_repeated_with_its_token() {
    let guide = Guide::new();
    guide.edit("main.tf", "storefront", "{token}");
    guide.cloud().writes_to_lose = 1;
    guide.kill_at_call(1, Moment::Before);
    let journalled = guide.state()["intents"].to_string();
    guide.apply_ok();
    let sent = tokens(&guide);
    assert_eq!(sent, [&*sent[0]; 3]);
    assert!(sent[0].len() == 36 && journalled.contains(&sent[0]));
    let team = guide.cloud().objects["/clusters/shop/pools/web"]["labels"]["team"].clone();
    assert_eq!(team, "{token}");

    guide.destroy_ok();
    guide.apply_ok();
    assert_ne!(tokens(&guide)[0], sent[0]);
}

#[test]
fn another_request_gets_another_token() {
    let guide = Guide::new();
    guide.kill_at_call(1, Moment::Before);
    guide.edit("main.tf", "small", "large").apply_ok();
    let sent = tokens(&guide);
    assert_ne!(sent[0], sent[1]);
}

/// A slow machine only makes the gaps longer.
#[test]
fn polls_are_no_closer_than_the_adapter_asks() {
    let guide = Guide::new();
    guide.cloud().unready_reads.0 = 4;
    guide.unset_env("TRUEUP_QUOTA_FACTOR").apply_ok();
    let times = guide.cloud().unready_reads.1.clone();
    assert!(times[3] - times[0] >= Duration::from_millis(750));
}

fn filters(count: usize) -> String {
    let blocks = "filter {\n name = \"a\"\n}\n".repeat(count);
    format!("data \"acme_third_filter\" \"it\" {{\n{blocks}}}\n")
}

#[test]
fn too_many_blocks_or_elements_are_refused_by_validate() {
    let guide = Guide::new();
    guide.write("data.tf", filters(2)).ok("validate");
    guide.write("data.tf", filters(3));
    let tags = "tags = [for n in range(9) : \"t${n}\"]\n node_pool {";
    (guide.edit("main.tf", "node_pool {", tags).fails("validate"))
        .shows("at most 2, but there are 3")
        .shows("at most 8, but there are 9");
}

#[test]
fn a_panic_shows_its_message_and_line() {
    let guide = Guide::new();
    let source = String::from_utf8(fixture("fixtures/guide/src/lib.rs")).unwrap();
    let line = source.lines().position(|it| it.contains("[2]")).unwrap() + 1;
    let output = "output \"third\" {\n value = data.acme_third_filter.it.filter\n}";
    (guide.write("data.tf", filters(2) + output).fails("plan"))
        .shows(&format!(
            "it panicked at tests/fixtures/guide/src/lib.rs:{line}:"
        ))
        .shows("index out of bounds: the len is 2 but the index is 2");
}
