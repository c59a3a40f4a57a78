//! URLs to poll, which come signed.

use serde_json::json;

use super::azure::{SIGNATURE, with_secret};

#[test]
fn only_the_server_sees_a_links_signature() {
    let scene = with_secret();
    scene.ask(json!([
        {"service": "arm", "path": "started", "headers": [["If-Match", "\"tag\""]]},
        {"service": "arm", "follow": "azure-asyncoperation"},
    ]));
    scene.env("TRUEUP_LOG", "trace");
    let run = scene.ok("apply -auto-approve --audit-log ../audit --record ../recording");
    run.shows("operations/7?api-version=1")
        .lacks(SIGNATURE)
        .lacks("entra-token")
        .lacks("secret-of-the-app");
    let seen = scene.mock.take();
    assert_eq!(seen[2].header("if-match"), "\"tag\"");
    let polled = (&*seen[3].path, seen[3].query.clone());
    assert_eq!(
        polled,
        (
            "/operations/7",
            format!("api-version=1&t=2&s={SIGNATURE}%3d")
        )
    );
    for file in ["../audit", "../recording", "trueup.state.json"] {
        let text = scene.read(file);
        assert!(text.contains("operations/7"), "{text}");
        assert!(
            !text.contains(SIGNATURE) && !text.contains("entra-token"),
            "{text}"
        );
    }
    (scene.ok("apply -auto-approve --replay ../recording")).shows("operations/7?api-version=1");
    assert!(scene.mock.take().is_empty());
}

#[test]
fn a_link_that_leads_elsewhere_is_withheld() {
    let scene = with_secret();
    scene.ask(json!([{"service": "arm", "path": "astray"}]));
    scene.apply_ok();
    assert_eq!(scene.output("replies"), "[{}]");
}
