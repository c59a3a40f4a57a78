//! Each way to authenticate to Google, with every token revoked in the middle of an apply.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use trueup_sim::{Exchange, Fault, FaultKind};

use super::secrets::assert_hidden;
use crate::harness::Project;

const CLUSTER: &str = r#"resource "google_container_cluster" "main" {
  name               = "main"
  initial_node_count = 1
}
"#;
const MARKER: &str = "planted-google-credential";
const ACCOUNT: &str = "deploy@sim-project.iam.gserviceaccount.com";

fn without_credentials() -> Project {
    let project = Project::new(CLUSTER);
    project.unset_env("GOOGLE_OAUTH_ACCESS_TOKEN");
    project.unset_env("GCE_METADATA_HOST");
    project.env("NO_GCE_CHECK", "true");
    project
}

fn url(project: &Project, path: &str) -> String {
    format!("{}/google/{path}", project.sim.url())
}

fn impersonation_url(project: &Project) -> String {
    let path = format!("iamcredentials/v1/projects/-/serviceAccounts/{ACCOUNT}");
    url(project, &path) + ":generateAccessToken"
}

fn user(project: &Project) -> Value {
    json!({
        "type": "authorized_user",
        "client_id": "gcloud",
        "client_secret": format!("{MARKER}-client"),
        "refresh_token": format!("{MARKER}-refresh"),
        "token_uri": url(project, "token"),
    })
}

/// Returns the successful requests to the endpoint whose path ends as given.
#[track_caller]
fn applies_and_renews(project: &Project, endpoint: &str, secret: &str) -> Vec<Exchange> {
    let expiry = Fault::new(FaultKind::ExpireTokens);
    project.sim.add_fault(expiry.path("/operations/").times(1));
    project.env("TRUEUP_LOG", "trace");
    let run = project.ok("apply -auto-approve --audit-log audit.jsonl");
    let clusters = project
        .sim
        .objects("google/projects/sim-project/locations/");
    assert!(clusters.keys().any(|key| key.ends_with("/clusters/main")));

    let mut exchanges = project.sim.requests();
    assert!(exchanges.iter().any(|exchange| exchange.status == 401));
    exchanges.retain(|exchange| exchange.path.ends_with(endpoint) && exchange.status == 200);
    assert_eq!(exchanges.len(), 2, "one token at first, and one renewal");
    assert_hidden(project, &[run], &[secret, "sim-google-"]);
    exchanges
}

#[test]
fn a_service_account_key_signs_a_valid_assertion() {
    let project = without_credentials();
    let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let encoded = BASE64_STANDARD.encode(pair.as_der().unwrap().as_ref());
    let key = json!({
        "type": "service_account",
        "project_id": "sim-project",
        "client_email": ACCOUNT,
        "private_key_id": "1",
        "private_key": format!("-----BEGIN PRIVATE KEY-----\n{encoded}\n-----END PRIVATE KEY-----\n"),
        "token_uri": url(&project, "token"),
    });
    project.env("GOOGLE_CREDENTIALS", key);
    let exchanges = applies_and_renews(&project, "/token", &encoded[100..140]);

    let form = exchanges[0].request_body.as_str().unwrap();
    let (_, assertion) = form.split_once("assertion=").unwrap();
    let (content, signature) = assertion.rsplit_once('.').unwrap();
    let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, pair.public_key());
    public.verify(content.as_bytes(), &signature).unwrap();
}

#[test]
fn a_gcloud_login_is_found_in_the_home_folder() {
    let project = without_credentials();
    let file = "../home/.config/gcloud/application_default_credentials.json";
    project.write(file, user(&project).to_string());
    applies_and_renews(&project, "/token", MARKER);
}

#[test]
fn a_workforce_login_signs_in_as_its_client() {
    let project = without_credentials();
    let login = json!({
        "type": "external_account_authorized_user",
        "client_id": "gcloud",
        "client_secret": format!("{MARKER}-client"),
        "refresh_token": format!("{MARKER}-refresh"),
        "token_url": url(&project, "sts/v1/oauthtoken"),
    });
    project.env("GOOGLE_CREDENTIALS", login);
    applies_and_renews(&project, "/oauthtoken", MARKER);
}

#[test]
fn workload_identity_federation_reads_its_token_from_a_file() {
    let project = without_credentials();
    project.write("../oidc.txt", MARKER);
    let federation = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/ci",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": url(&project, "sts/v1/token"),
        "service_account_impersonation_url": impersonation_url(&project),
        "credential_source": {"file": project.path("../oidc.txt")},
    });
    project.write("../federation.json", federation.to_string());
    project.env("GOOGLE_APPLICATION_CREDENTIALS", "../federation.json");
    applies_and_renews(&project, ":generateAccessToken", MARKER);
}

#[test]
fn inline_federation_takes_its_token_from_a_variable() {
    let project = without_credentials();
    let provider = format!(
        r#"variable "oidc" {{}}
provider "google" {{
  sts_custom_endpoint = "{}"
  external_credentials {{
    audience              = "//iam.googleapis.com/pool"
    service_account_email = "{ACCOUNT}"
    identity_token        = var.oidc
  }}
}}"#,
        url(&project, "sts/v1/")
    );
    project.write("provider.tf", provider).var("oidc", MARKER);
    let exchanges = applies_and_renews(&project, "/sts/v1/token", MARKER);
    assert!(exchanges[0].request_body.to_string().contains(MARKER));
}

#[test]
fn impersonation_works_on_top_of_a_bare_token() {
    let project = Project::new(CLUSTER);
    project.env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", ACCOUNT);
    applies_and_renews(&project, &format!("{ACCOUNT}:generateAccessToken"), MARKER);
}

#[test]
fn an_impersonating_login_renews_both_of_its_tokens() {
    let project = without_credentials();
    let login = json!({
        "type": "impersonated_service_account",
        "service_account_impersonation_url": impersonation_url(&project),
        "source_credentials": user(&project),
    });
    project.env("GOOGLE_CREDENTIALS", login);
    applies_and_renews(&project, ":generateAccessToken", MARKER);
}

#[test]
fn a_named_metadata_server_is_the_last_resort() {
    let project = Project::new(CLUSTER);
    project.unset_env("GOOGLE_OAUTH_ACCESS_TOKEN");
    applies_and_renews(&project, "/default/token", MARKER);
}

#[test]
fn without_credentials_it_fails_at_once_and_says_how_to_get_some() {
    let project = without_credentials();
    let run = project.refuses("plan").shows("no Google credentials");
    run.shows("gcloud auth application-default login");
    assert_eq!(project.sim.request_count(), 0);
}
