use futures::future::join_all;
use serde_json::{Value as Json, json};
use trueup_core::Method;

use super::harness::{Machine, Server, get, manifest, request};

fn oauth(api: &Server, tokens: &Server) -> Json {
    let scheme = json!({
        "scheme": "client_credentials",
        "client_id": "id",
        "client_secret": "secret",
        "token_urls": {"api": tokens.url},
        "scope": "all",
    });
    manifest(&api.url, &["id", "secret"], json!([scheme]))
}

fn client() -> Json {
    json!({"id": "me", "secret": "s3cret&="})
}

#[tokio::test]
async fn a_token_is_shared_and_renewed_before_it_expires() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    tokens.then_token("brief", 0).then_token("lasting", 3600);
    let gateway = Machine::new().connect(&oauth(&api, &tokens), client());
    let gateway = gateway.unwrap();
    get(&gateway).await.unwrap();
    join_all([get(&gateway), get(&gateway)]).await;

    let expected = ["Bearer brief", "Bearer lasting", "Bearer lasting"];
    assert_eq!(api.authorizations(), expected);
    let asked = tokens.seen();
    assert_eq!(asked.len(), 2);
    assert_eq!(asked[0].form("client_secret"), "s3cret&=");
    assert_eq!(asked[0].form("scope"), "all");
}

#[tokio::test]
async fn a_rejected_token_is_renewed_once_even_for_a_write() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    tokens.then_token("first", 3600).then_token("second", 3600);
    api.then_status(401).then_status(401);
    let gateway = Machine::new().connect(&oauth(&api, &tokens), client());
    let reply = (gateway.unwrap().write(&request(Method::Post, "pools"))).await;
    assert_eq!(reply.unwrap().status, 401);
    assert_eq!(api.authorizations(), ["Bearer first", "Bearer second"]);
}

#[tokio::test]
async fn a_refused_exchange_is_reported_without_the_secret() {
    let (api, tokens) = (Server::start().await, Server::start().await);
    tokens.then((http::StatusCode::BAD_REQUEST, "unknown secret s3cret&="));
    let gateway = Machine::new().connect(&oauth(&api, &tokens), client());
    let error = get(&gateway.unwrap()).await.unwrap_err().to_string();
    assert!(error.ends_with("400: unknown secret [redacted]"), "{error}");
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_signature_goes_by_the_servers_clock_which_is_asked_once() {
    const SERVER_TIME: i64 = 1_000_000_000;
    let api = Server::start().await;
    api.then(SERVER_TIME.to_string());
    let scheme = json!({
        "scheme": "ovh_signature",
        "application_key": "key",
        "application_secret": "secret",
        "consumer_key": "consumer",
    });
    let manifest = manifest(&api.url, &["key", "secret", "consumer"], json!([scheme]));
    let block = json!({"key": "AK", "secret": "AS", "consumer": "CK"});
    let gateway = Machine::new().connect(&manifest, block).unwrap();
    join_all([get(&gateway), get(&gateway)]).await;

    let seen = api.seen();
    let targets: Vec<_> = seen.iter().map(|it| &it.target).collect();
    assert_eq!(targets, ["/v1/auth/time", "/v1/pools", "/v1/pools"]);
    let timestamp: i64 = seen[1].header("x-ovh-timestamp").parse().unwrap();
    assert!((SERVER_TIME..SERVER_TIME + 600).contains(&timestamp));
    assert_eq!(seen[1].header("x-ovh-consumer"), "CK");
}
