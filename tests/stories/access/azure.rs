//! Each way to sign in to Entra ID.

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use trueup_adapter_sdk::manifest::{Manifest, Service};
use trueup_adapter_sdk::schemes;

use super::scene::{Reply, Scene, Seen, ok};

/// A certificate that was made for these stories, with its key, and its public key alone.
const BUNDLE: &[u8] = include_bytes!("application.p12");
const PUBLIC_KEY: &[u8] = include_bytes!("application.der");
const TOKEN_PATH: &str = "/login/tenant/oauth2/v2.0/token";
pub(super) const SIGNATURE: &str = "signature-of-the-link-to-poll";

/// With a second service, whose tokens are for another audience.
fn manifest() -> Manifest {
    let mut manifest = schemes::azure::manifest();
    let vault = Service {
        audience: Some("https://vault.azure.net".into()),
        ..manifest.services[schemes::azure::ARM].clone()
    };
    manifest.services.insert("vault".into(), vault);
    manifest
}

/// Tokens are numbered. Those of the client `brief` do not last, and `revoked` refuses the first.
fn answer(request: &Seen) -> Reply {
    let (origin, token) = (request.origin(), format!("entra-token-{}", request.number));
    let link = |link: String| {
        let header = (
            "azure-asyncoperation".parse().unwrap(),
            link.parse().unwrap(),
        );
        (
            StatusCode::OK,
            HeaderMap::from_iter([header]),
            "[]".to_owned(),
        )
    };
    let refusal = |body: Value| (StatusCode::UNAUTHORIZED, HeaderMap::new(), body.to_string());
    match (request.path.as_str(), request.field("client_id")) {
        ("/metadata/endpoints", _) => ok(json!({
            "resourceManager": origin,
            "authentication": {"loginEndpoint": format!("{origin}/login/")},
        })),
        (TOKEN_PATH, "unknown") => {
            refusal(json!({"error_description": "AADSTS700016: no\r\nsuch app"}))
        }
        (TOKEN_PATH, "brief") => ok(json!({"access_token": token, "expires_in": 0})),
        (TOKEN_PATH, _) => ok(json!({"access_token": token, "expires_in": 3600})),
        ("/identity", _) => ok(json!({
            "access_token": token, "expires_on": "32000000000", "token_type": "Bearer",
            "resource": request.field("resource"),
        })),
        ("/github", _) => ok(json!({"value": format!("jwt-of-github-{}", request.number)})),
        ("/pipelines", _) => ok(json!({"oidcToken": "jwt-of-the-pipeline"})),
        ("/revoked", _) if request.header("authorization").ends_with("-1") => refusal(json!({})),
        ("/started", _) => link(format!(
            "{origin}/operations/7?api-version=1&t=2&s={SIGNATURE}%3d"
        )),
        ("/astray", _) => link(origin.replace("127.0.0.1", "localhost") + "/operations/7"),
        _ => ok(json!({"value": []})),
    }
}

/// Its plans read twice from the resource manager.
fn scene() -> Scene {
    let scene = Scene::new(manifest, answer);
    scene.env("ARM_METADATA_HOSTNAME", scene.mock.url(""));
    scene
        .env("ARM_TENANT_ID", "tenant")
        .env("ARM_CLIENT_ID", "app");
    scene.ask(json!([{"service": "arm", "path": "a"}, {"service": "arm", "path": "b"}]));
    scene
}

pub(super) fn with_secret() -> Scene {
    let scene = scene();
    scene.env("ARM_CLIENT_SECRET", "secret-of-the-app");
    scene
}

fn bearers(seen: &[Seen]) -> Vec<&str> {
    let headers = seen.iter().map(|it| it.header("authorization"));
    headers
        .filter_map(|it| it.strip_prefix("Bearer "))
        .collect()
}

/// This field of each request for a token.
fn offered<'a>(seen: &'a [Seen], field: &str) -> Vec<&'a str> {
    let requests = seen.iter().filter(|it| it.path == TOKEN_PATH);
    requests.map(|it| it.field(field)).collect()
}

#[test]
fn a_secret_buys_one_token_for_each_audience() {
    let scene = with_secret();
    let read = |service, path| json!({"service": service, "path": path});
    scene.ask(json!([
        read("arm", "a"),
        read("vault", "b"),
        read("arm", "c")
    ]));
    let seen = scene.planned();
    assert_eq!(
        bearers(&seen),
        ["entra-token-1", "entra-token-3", "entra-token-1"]
    );
    let scopes = [
        &*scene.mock.url("/.default"),
        "https://vault.azure.net/.default",
    ]
    .map(String::from);
    assert_eq!(offered(&seen, "scope"), scopes);
    assert_eq!(offered(&seen, "client_secret"), ["secret-of-the-app"; 2]);

    scene
        .write("../secret", "secret-in-a-file\n")
        .unset_env("ARM_CLIENT_SECRET");
    scene.provider("client_secret_file_path = \"../secret\"");
    assert_eq!(
        offered(&scene.planned(), "client_secret")[0],
        "secret-in-a-file"
    );
}

#[test]
fn a_token_is_renewed_when_it_is_due_or_rejected() {
    let scene = with_secret();
    scene.provider("client_id = \"brief\"");
    assert_eq!(
        bearers(&scene.planned()),
        ["entra-token-1", "entra-token-3"]
    );
    scene.provider("");
    scene.ask(json!([{"service": "arm", "path": "revoked"}]));
    assert_eq!(
        bearers(&scene.planned()),
        ["entra-token-1", "entra-token-3"]
    );
}

#[test]
fn a_certificate_signs_an_assertion() {
    let scene = with_secret();
    scene.write("../app.p12", BUNDLE);
    scene.provider("client_certificate_path = \"../app.p12\"");
    scene.stops("the password is wrong");
    scene.env("ARM_CLIENT_CERTIFICATE_PASSWORD", "bundle-password");
    let from_file = scene.planned();
    scene.provider("");
    scene.env("ARM_CLIENT_CERTIFICATE", BASE64_STANDARD.encode(BUNDLE));
    for seen in [from_file, scene.planned()] {
        let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
        let (signed, signature) = offered(&seen, "client_assertion")[0]
            .rsplit_once('.')
            .unwrap();
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, PUBLIC_KEY);
        key.verify(signed.as_bytes(), &decode(signature)).unwrap();
        let claims = decode(signed.split_once('.').unwrap().1);
        let claims: Value = serde_json::from_slice(&claims).unwrap();
        assert_eq!(claims["aud"], scene.mock.url(TOKEN_PATH));
        assert_eq!(
            (&claims["iss"], offered(&seen, "client_secret")),
            (&json!("app"), vec![""])
        );
    }
}

#[test]
fn an_identity_providers_token_is_exchanged() {
    let scene = scene();
    scene.env("ARM_CLIENT_ID", "brief");
    scene.env(
        "ACTIONS_ID_TOKEN_REQUEST_URL",
        scene.mock.url("/github?api-version=2.0"),
    );
    scene.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "token-of-the-job");
    scene.stops("no Azure credentials were found");
    scene.provider("use_oidc = true");
    let seen = scene.planned();
    assert_eq!(
        offered(&seen, "client_assertion"),
        ["jwt-of-github-1", "jwt-of-github-4"]
    );
    assert_eq!(seen[1].field("audience"), "api://AzureADTokenExchange");
    assert_eq!(seen[1].header("authorization"), "Bearer token-of-the-job");

    scene.env("ARM_OIDC_REQUEST_URL", scene.mock.url("/pipelines"));
    scene.env("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "connection");
    let seen = scene.planned();
    assert_eq!(offered(&seen, "client_assertion")[0], "jwt-of-the-pipeline");
    assert_eq!(
        (&*seen[1].method, seen[1].field("serviceConnectionId")),
        ("POST", "connection")
    );

    scene
        .write("../jwt", "jwt-in-a-file\n")
        .env("ARM_OIDC_TOKEN_FILE_PATH", "../jwt");
    assert_eq!(
        offered(&scene.planned(), "client_assertion")[0],
        "jwt-in-a-file"
    );
    scene.env("ARM_OIDC_TOKEN", "jwt-as-it-is");
    assert_eq!(
        offered(&scene.planned(), "client_assertion")[0],
        "jwt-as-it-is"
    );
}

#[test]
fn a_pod_and_a_machine_have_identities() {
    let scene = scene();
    scene.provider("use_msi = true\nmsi_endpoint = \"{mock}/identity\"\nmsi_api_version = \"9\"");
    let seen = scene.planned();
    assert_eq!(bearers(&seen), ["entra-token-0"; 2]);
    let asked = ["client_id", "api-version", "resource"].map(|name| seen[0].field(name));
    assert_eq!(asked, ["app", "9", &scene.mock.url("")]);
    assert_eq!(seen[0].header("metadata"), "true");

    scene.provider("use_aks_workload_identity = true");
    scene.unset_env("ARM_TENANT_ID").unset_env("ARM_CLIENT_ID");
    scene
        .env("AZURE_TENANT_ID", "tenant")
        .env("AZURE_CLIENT_ID", "pod");
    scene.write("../jwt", "jwt-of-the-pod");
    scene.env("AZURE_FEDERATED_TOKEN_FILE", scene.absolute("../jwt"));
    let seen = scene.planned();
    assert_eq!(offered(&seen, "client_assertion"), ["jwt-of-the-pod"]);
    assert_eq!(offered(&seen, "client_id"), ["pod"]);
}

#[test]
fn the_users_az_gives_a_token_and_the_checkouts_is_never_run() {
    let scene = scene();
    let token = json!({"accessToken": "token-of-az", "expires_on": 32_000_000_000_i64, "tokenType": "Bearer"});
    let record = |name| {
        format!(
            "echo \"$@\" >> '{}'\necho '{token}'",
            scene.path(name).display()
        )
    };
    scene.script("bin/az", &record("../hijacked"));
    scene.script("../bin/az", &record("../asked"));
    let (checkouts, users) = (scene.absolute("bin"), scene.absolute("../bin"));
    scene.env("PATH", format!("bin:{checkouts}:{users}"));
    scene.stops("run `az login`");

    let profile =
        json!({"subscriptions": [{"id": "a", "isDefault": false}, {"id": "b", "isDefault": true}]});
    scene.write(
        "../home/.azure/azureProfile.json",
        format!("\u{feff}{profile}"),
    );
    assert_eq!(bearers(&scene.planned()), ["token-of-az"; 2]);
    let scope = scene.mock.url("/.default");
    let asked = format!("account get-access-token -o json --scope {scope} --subscription b\n");
    assert_eq!(scene.read("../asked"), asked);

    scene.provider("subscription_id = \"b\\\"; az #\"");
    scene.stops("invalid subscription");
    scene.provider("use_cli = false");
    scene.stops("no Azure credentials were found");
    scene.provider("client_secret = \"secret-of-the-app\"");
    scene.stops("need `subscription_id`");
    scene.provider("");
    scene.env("PATH", checkouts);
    scene.stops("no Azure credentials were found");
    assert_eq!(scene.read("../asked"), asked);
    assert!(!scene.path("../hijacked").exists());
}

#[test]
fn mistakes_are_named() {
    let scene = with_secret();
    scene.provider("client_id = \"unknown\"");
    scene
        .fails("plan")
        .shows("AADSTS700016")
        .lacks("secret-of-the-app");
    scene.mock.take();
    scene.provider("tenant_id = \"../other\"");
    scene.stops("the tenant may hold only");
    scene.provider("");
    scene.unset_env("ARM_TENANT_ID");
    scene.stops("ARM_TENANT_ID");
    scene.ask(json!([]));
    scene.unset_env("ARM_METADATA_HOSTNAME");
    scene.provider("environment = \"mars\"");
    scene.stops("\"mars\" is not an Azure cloud");
}
