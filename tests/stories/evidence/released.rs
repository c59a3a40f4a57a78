//! A component from before the host checked replies is protected by the host alone.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;

use crate::authors::mock::{Acme, released};
use crate::harness::Server;

const APPLY: &str = "apply -auto-approve";

fn applied() -> Acme {
    let acme = Acme::with(released());
    acme.project.ok("adapter add acme.wasm -auto-approve");
    acme.project.apply_ok();
    acme
}

/// Answers `pools` with `list`, if there is one, and everything else with `reply`.
fn serve(
    acme: &Acme,
    reply: (u16, &'static str),
    list: Option<&'static str>,
) -> impl Fn() -> usize {
    let writes = Arc::new(Mutex::new(0));
    let counted = writes.clone();
    let server = Server::start(move |method, uri, _, _| {
        *counted.lock().unwrap() += usize::from(method != "GET");
        let list = list.filter(|_| uri.path() == "/pools");
        let (status, body) = list.map_or(reply, |list| (200, list));
        (StatusCode::from_u16(status).unwrap(), body)
    });
    acme.project.env("ACME_URL", &server.url);
    move || {
        let _serving = &server;
        *writes.lock().unwrap()
    }
}

#[test]
fn nothing_is_replaced_or_forgotten_on_a_reply_that_proves_nothing() {
    let replies = [
        (200, "{}"),
        (200, ""),
        (200, "null"),
        (200, "<html><body>Sign in, web</body></html>"),
        (200, r#"{"name": "web"}"#),
        (
            200,
            r#"{"name": "db", "size": 1, "labels": {"app": "web"}}"#,
        ),
        (200, r#"{"pools": [{"name": "web", "size": 2}]}"#),
        (404, "<!DOCTYPE html><title>No such pool</title>"),
        (404, r#"{"message": "no route for /pools/web"}"#),
        (404, ""),
    ];
    std::thread::scope(|scope| {
        for reply in replies {
            scope.spawn(move || {
                let acme = applied();
                let writes = serve(&acme, reply, None);
                let run = acme.project.fails("destroy -auto-approve");
                run.shows(&format!("answered {}", reply.0));
                assert_eq!(writes(), 0, "{reply:?}");
                acme.project.env("ACME_URL", &acme.api.url);
                acme.project.assert_empty_plan();
            });
        }
    });
}

#[test]
fn a_404_is_believed_from_an_endpoint_that_is_shown_to_be_the_api() {
    let acme = applied();
    // The first release did not record where it had seen an object, which leaves only the reply.
    let state = acme.project.read("trueup.state.json");
    let mut state: serde_json::Value = serde_json::from_str(&state).unwrap();
    let record = state["state"]["objects"]["acme_pool.web"]
        .as_object_mut()
        .unwrap();
    let endpoint = record.remove("endpoint");
    assert!(endpoint.is_some());
    let _serving = serve(&acme, (404, r#"{"message": "no such pool"}"#), None);
    acme.project.refuses("plan").shows("it was last seen at");
    acme.project.write("trueup.state.json", state.to_string());
    for (body, list) in [(r#"{"message": "no such pool"}"#, None), ("", Some("[]"))] {
        let _serving = serve(&acme, (404, body), list);
        assert_eq!(acme.project.planned_actions()["acme_pool.web"], "create");
    }
}

#[test]
fn its_own_delete_ends_with_a_bare_404() {
    let acme = applied();
    acme.project.write("main.tf", "").ok(APPLY);
    assert!(acme.pools().is_empty());
}
