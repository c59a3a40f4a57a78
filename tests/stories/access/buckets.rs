//! A state's bucket is reached with the providers' chains.

use axum::http::StatusCode;
use serde_json::json;

use super::scene::{Mock, Reply, Seen, ok, without_credentials};
use crate::harness::Project;
use crate::sandbox::scene::impose;

/// The bucket is empty.
fn answer(request: &Seen) -> Reply {
    match request.path.as_str() {
        path if path.ends_with(":generateAccessToken") => {
            ok(json!({"accessToken": "impersonated", "expireTime": "2999-01-01T00:00:00Z"}))
        }
        "/oauth" => ok(json!({"access_token": "workforce"})),
        "/sts" => super::aws::answer(request),
        _ if request.fields.contains_key("list-type") => ok("<ListBucketResult/>"),
        _ => {
            let body = "<Error><Code>NoSuchKey</Code></Error>".to_owned();
            (StatusCode::NOT_FOUND, Default::default(), body)
        }
    }
}

fn with_bucket(scheme: &str) -> (Project, Mock, String) {
    let (project, mock) = (without_credentials(), Mock::start(answer));
    let state = format!("state = '{scheme}://states/a?endpoint={}'", mock.url(""));
    project.write("trueup.toml", &state);
    project.env("AWS_METADATA_ENDPOINT", mock.url(""));
    project.env("AWS_ENDPOINT_URL_STS", mock.url("/sts"));
    project.env("GCE_METADATA_HOST", mock.url("").replace("http://", ""));
    (project, mock, state)
}

/// The last request of a command that reads the state.
fn last(project: &Project, mock: &Mock) -> Seen {
    project.ok("state list");
    mock.take().pop().unwrap()
}

#[test]
fn s3_takes_a_profile_and_its_role() {
    let (project, mock, state) = with_bucket("s3");
    project
        .fails("state list")
        .shows("no AWS credentials were found");
    let config = "[default]\naws_access_key_id = own\naws_secret_access_key = a\n\
                  [profile ci]\nsource_profile = default\nrole_arn = arn:aws:iam::1:role/states\n";
    project
        .write("../home/.aws/config", config)
        .env("AWS_PROFILE", "ci");
    assert_eq!(last(&project, &mock).scope()[0], "states");

    // A job's home folder may be its checkout.
    project
        .write(".aws/config", config)
        .env("HOME", project.path("").display());
    impose(&project, &state);
    project.fails("state list").shows("does not exist");
    assert!(mock.take().is_empty());
}

#[test]
fn cloud_storage_takes_impersonation_and_a_workforce_login() {
    let (project, mock, _) = with_bucket("gs");
    project.env("GOOGLE_OAUTH_ACCESS_TOKEN", "own");
    project.env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "states@acme.test");
    project.env("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", mock.url("/iam"));
    assert_eq!(
        last(&project, &mock).header("authorization"),
        "Bearer impersonated"
    );

    for name in [
        "GOOGLE_OAUTH_ACCESS_TOKEN",
        "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
    ] {
        project.unset_env(name);
    }
    let login = json!({
        "type": "external_account_authorized_user", "token_url": mock.url("/oauth"),
        "client_id": "a", "client_secret": "b", "refresh_token": "c",
    });
    let file = "../home/.config/gcloud/application_default_credentials.json";
    project.write(file, login.to_string());
    assert_eq!(
        last(&project, &mock).header("authorization"),
        "Bearer workforce"
    );
}
