//! The three auth schemes, and where their secrets come from.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::fixture::{files, stored};
use crate::harness::{Project, Server};

fn without_keys() -> Project {
    let project = Project::new(&files("", ""));
    for name in [
        "OVH_APPLICATION_KEY",
        "OVH_APPLICATION_SECRET",
        "OVH_CONSUMER_KEY",
    ] {
        project.unset_env(name);
    }
    project
}

#[track_caller]
fn assert_works(project: &Project) {
    project.apply_ok();
    assert_eq!(stored(project, "web")["status"], "READY");
}

fn requests_to(project: &Project, suffix: &str) -> usize {
    project
        .sim
        .requests()
        .iter()
        .filter(|request| request.path.ends_with(suffix))
        .count()
}

#[test]
fn signatures_go_by_the_servers_clock() {
    let project = Project::new(&files("", ""));
    project
        .sim
        .insert("ovh/_clock", json!({ "skew_seconds": -7200 }));
    assert_works(&project);
    assert_eq!(requests_to(&project, "/auth/time"), 1);
}

#[test]
fn a_wrong_secret_gets_the_vendors_reason_and_is_not_shown() {
    let project = Project::new(&files("", ""));
    project.env("OVH_APPLICATION_SECRET", "not-the-secret");
    project
        .refuses("plan")
        .shows("INVALID_SIGNATURE")
        .lacks("not-the-secret");
}

#[test]
fn client_credentials_are_exchanged_again_when_the_token_expires() {
    let project = without_keys();
    project
        .env("OVH_CLIENT_ID", "sim-ovh-client-id")
        .env("OVH_CLIENT_SECRET", "sim-ovh-client-secret");
    project.sim.add_fault(
        Fault::new(FaultKind::ExpireTokens)
            .method("POST")
            .path("/nodepool")
            .times(1),
    );
    assert_works(&project);
    assert_eq!(requests_to(&project, "/oauth2/token"), 2);
}

#[test]
fn an_access_token_in_the_provider_block_beats_the_environment() {
    let project = without_keys();
    project.env("OVH_ACCESS_TOKEN", "stale");
    project.write(
        "provider.tf",
        r#"provider "ovh" { access_token = "sim-ovh-access-token" }"#,
    );
    assert_works(&project);
}

#[test]
fn config_files_are_merged_and_the_nearer_one_wins() {
    let project = without_keys();
    let endpoint = format!("{}/ovh/1.0", project.sim.url());
    // Were the files' endpoint to be missed, the request would end at this loopback address.
    project
        .unset_env("OVH_ENDPOINT")
        .env("HTTPS_PROXY", project.sim.url());
    let home = format!(
        "[default]\nendpoint={endpoint}\n\n[{endpoint}]\n; made in the console\n\
         application_key=sim-ovh-application-key\napplication_secret = sim-ovh-application-secret\nconsumer_key=revoked\n"
    );
    project.write("../home/.ovh.conf", home);
    project.write(
        "ovh.conf",
        format!("[{endpoint}]\r\nconsumer_key=sim-ovh-consumer-key\r\n"),
    );
    assert_works(&project);
}

#[test]
fn two_schemes_half_a_scheme_and_none_are_refused_before_any_request() {
    let both = Project::new(&files("", ""));
    both.env("OVH_ACCESS_TOKEN", "sim-ovh-access-token");
    let half = without_keys();
    half.env("OVH_CLIENT_ID", "sim-ovh-client-id");
    for (project, named) in [
        (both, "OVH_ACCESS_TOKEN"),
        (half, "OVH_CLIENT_SECRET"),
        (without_keys(), "OVH_APPLICATION_KEY"),
    ] {
        project.refuses("plan").shows(named);
        assert_eq!(project.sim.request_count(), 0);
    }
}

#[test]
fn a_missing_project_is_named() {
    let project = Project::new(&files("", ""));
    project
        .unset_env("OVH_CLOUD_PROJECT_SERVICE")
        .refuses("plan")
        .shows("service_name");
}

#[test]
fn http_headers_are_sent_and_cannot_take_the_place_of_credentials() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = seen.clone();
    let api = Server::start(move |_, _, headers, _| {
        noted.lock().unwrap().push(headers);
        StatusCode::BAD_REQUEST
    });
    let project = without_keys();
    project
        .env("OVH_ENDPOINT", format!("{}/1.0", api.url))
        .env("OVH_ACCESS_TOKEN", "the-real-token");
    let with = |headers: &str| {
        let block = format!("provider \"ovh\" {{\nhttp_headers = {{ {headers} }}\n}}");
        project.write("provider.tf", block).refuses("plan")
    };
    with(r#"Host = "elsewhere""#).shows("a header that cannot be sent");
    assert!(seen.lock().unwrap().is_empty());

    with(r#"X-Team = "web", Authorization = "mine""#);
    let first = seen.lock().unwrap().remove(0);
    assert_eq!(first["x-team"], "web");
    let credentials: Vec<_> = first.get_all("authorization").iter().collect();
    assert_eq!(credentials, ["Bearer the-real-token"]);
}

#[test]
fn http_headers_stay_out_of_a_recording() {
    let block = "provider \"ovh\" {\nhttp_headers = { X-Proxy-Key = \"let-me-through\" }\n}";
    let project = Project::new(&(files("", "") + block));
    project.ok("plan --record traffic");
    assert!(!project.read("traffic").contains("let-me-through"));
    project.ok("plan --replay traffic");
}
