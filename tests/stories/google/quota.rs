//! Which project a request is charged to.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;

use super::fixtures::*;
use crate::harness::{Project, Server};

/// The values of `X-Goog-User-Project` in a plan for a cluster outside the provider's project.
fn charged(settings: &str) -> Vec<Option<String>> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let noted = seen.clone();
    let server = Server::start(move |_, _, headers, _| {
        let project = headers.get("x-goog-user-project");
        let project = project.map(|value| value.to_str().unwrap().to_owned());
        noted.lock().unwrap().insert(project);
        (StatusCode::FORBIDDEN, "{}")
    });
    let provider = format!("provider \"google\" {{\n{settings}\n}}\n");
    let project =
        Project::new(&(provider + &cluster("project = \"its-own\"\ninitial_node_count = 1")));
    project.env(
        "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
        format!("{}/v1/", server.url),
    );
    project.refuses("plan");
    seen.lock().unwrap().iter().cloned().collect()
}

#[test]
fn the_override_charges_the_billing_project_or_else_the_objects_own() {
    const ON: &str = "user_project_override = true";
    const BILLING: &str = "billing_project = \"payer\"";
    assert_eq!(charged(ON), [Some("its-own".into())]);
    assert_eq!(charged(&format!("{ON}\n{BILLING}")), [Some("payer".into())]);
    assert_eq!(charged(BILLING), [None]);
}
