//! The order of Google's chain, and what each exchange sends. Keys are covered by the stories.

use serde_json::{Value as Json, json};

use super::harness::{Machine, Server, get, manifest};

fn google(api: &Server) -> Json {
    let settings = [
        "access_token",
        "credentials",
        "external_credentials",
        "impersonate_service_account",
        "impersonate_service_account_delegates",
        "iam_credentials_custom_endpoint",
        "sts_custom_endpoint",
    ];
    manifest(&api.url, &settings, json!([{"scheme": "google"}]))
}

fn user(tokens: &Server, refresh_token: &str) -> Json {
    json!({
        "type": "authorized_user",
        "client_id": "id",
        "client_secret": "secret",
        "refresh_token": refresh_token,
        "token_uri": tokens.url,
    })
}

fn impersonated(token: &str) -> axum::Json<Json> {
    axum::Json(json!({"accessToken": token, "expireTime": "2100-01-01T00:00:00Z"}))
}

#[tokio::test]
async fn the_block_beats_variables_and_variables_beat_default_credentials() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    let mut machine = Machine::new();
    let read = async |machine: &Machine, block| {
        tokens.then_token("exchanged", 3600);
        let gateway = machine.connect(&google(&api), block).unwrap();
        get(&gateway).await.unwrap();
    };
    let problem = machine.connect(&google(&api), json!({})).err().unwrap();
    assert!(problem.contains("GOOGLE_APPLICATION_CREDENTIALS"));

    let gcloud = "home/.config/gcloud/application_default_credentials.json";
    machine.write(gcloud, &user(&tokens, "from-gcloud").to_string());
    read(&machine, json!({})).await;
    let named = machine.write("named.json", &user(&tokens, "from-named").to_string());
    machine.set("GOOGLE_APPLICATION_CREDENTIALS", &named);
    read(&machine, json!({})).await;
    let token = machine.write("token.txt", "from-file\n");
    read(machine.set("ACCESS_TOKEN", &token), json!({})).await;
    let block = json!({"credentials": user(&tokens, "from-block").to_string()});
    read(&machine, block).await;

    let asked = tokens.seen();
    assert_eq!(asked.len(), 3);
    for (seen, source) in asked.iter().zip(["gcloud", "named", "block"]) {
        assert!(seen.body.contains(&format!("from-{source}")), "{source}");
    }
    assert_eq!(api.authorizations()[2], "Bearer from-file");
}

#[tokio::test]
async fn inline_federation_impersonates_and_may_impersonate_again() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    tokens.then_token("federated", 3600);
    tokens
        .then(impersonated("first"))
        .then(impersonated("last"));
    let block = json!({
        "external_credentials": {
            "audience": "//iam.googleapis.com/pool",
            "service_account_email": "a@p.test",
            "identity_token": "oidc",
        },
        "impersonate_service_account": "b@p.test/../x",
        "impersonate_service_account_delegates": ["c@p.test"],
        "iam_credentials_custom_endpoint": tokens.url,
        "sts_custom_endpoint": tokens.url,
    });
    let gateway = Machine::new().connect(&google(&api), block).unwrap();
    get(&gateway).await.unwrap();

    let asked = tokens.seen();
    assert_eq!(asked[0].form("subject_token"), "oidc");
    let chain = ["", "Bearer federated", "Bearer first"];
    assert_eq!(tokens.authorizations(), chain);
    let target = "/projects/-/serviceAccounts/b@p.test%2F..%2Fx:generateAccessToken";
    assert_eq!(asked[2].target, target);
    assert!(asked[2].body.contains("serviceAccounts/c@p.test"));
    assert_eq!(api.authorizations(), ["Bearer last"]);
}

#[tokio::test]
async fn a_revoked_login_is_reported_once_in_googles_words() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    tokens.then((
        http::StatusCode::BAD_REQUEST,
        "old-refresh-token is revoked",
    ));
    let block = json!({"credentials": user(&tokens, "old-refresh-token").to_string()});
    let gateway = Machine::new().connect(&google(&api), block).unwrap();
    let error = get(&gateway).await.unwrap_err().to_string();
    assert_eq!(error.matches("[redacted] is revoked").count(), 1, "{error}");
}

#[tokio::test]
async fn bad_credentials_are_named_and_not_quoted() {
    let api = Server::start().await;
    for (credentials, expected) in [
        ("hunter2.json", "neither JSON nor the path of a file"),
        ("{\"private_key\": \"hunter2", "not valid JSON"),
        ("{\"private_key\": \"hunter2\"}", "no `type`"),
    ] {
        let block = json!({"credentials": credentials});
        let problem = Machine::new().connect(&google(&api), block).err().unwrap();
        assert!(problem.contains(expected), "{problem}");
        assert!(!problem.contains("hunter2"), "{problem}");
    }
}
