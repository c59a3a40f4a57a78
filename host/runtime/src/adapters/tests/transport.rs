use std::sync::Arc;

use futures::future::join_all;
use http::StatusCode;
use serde_json::json;
use tokio::io::AsyncReadExt;
use trueup_core::{Method, Request};

use super::harness::{Machine, Server, get, manifest, request};
use crate::adapters::{AdapterError, SendError};
use crate::gateway::{Gateway, Reader};

const TOKEN: &str = "a-token-of-a-realistic-length";

fn gateway_on(machine: &Machine, url: &str) -> Arc<Gateway> {
    let scheme = json!([{"scheme": "bearer", "token": "token"}]);
    let mut manifest = manifest(url, &["token"], scheme);
    manifest["services"]["api"]["response_headers"] = json!(["X-Next"]);
    machine.connect(&manifest, json!({"token": TOKEN})).unwrap()
}

fn gateway(url: &str) -> Arc<Gateway> {
    gateway_on(&Machine::new(), url)
}

fn post() -> Request {
    request(Method::Post, "pools")
}

#[tokio::test]
async fn a_read_outlasts_throttling_and_server_errors() {
    let api = Server::start().await;
    api.then_status(429).then_status(503).then("fine");
    assert_eq!(get(&gateway(&api.url)).await.unwrap().body, "fine");
}

#[tokio::test]
async fn a_write_is_sent_once_and_only_the_apis_own_429_says_that_it_was_not_made() {
    let api = Server::start().await;
    api.then_status(429);
    api.then((StatusCode::TOO_MANY_REQUESTS, "<h1>proxy</h1>"));
    api.then((StatusCode::BAD_GATEWAY, "<h1>\nproxy</h1>"));
    let gateway = gateway(&api.url);
    for error in [
        SendError::Throttled("POST pools answered 429:".to_owned(), None),
        SendError::Ambiguous("POST pools answered 429: <h1>proxy</h1>".to_owned()),
        SendError::Ambiguous("POST pools answered 502: <h1> proxy</h1>".to_owned()),
    ] {
        assert_eq!(gateway.write(&post()).await, Err(error));
    }
    assert_eq!(api.seen().len(), 3);
}

#[tokio::test]
async fn a_write_that_loses_its_connection_is_ambiguous() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let gateway = gateway(&format!("http://{}", listener.local_addr().unwrap()));
    let hang_up = async { listener.accept().await.unwrap().0.read_u8().await };
    let post = post();
    let (result, _) = tokio::join!(gateway.write(&post), hang_up);
    assert!(matches!(result, Err(SendError::Ambiguous(_))), "{result:?}");
    assert!(listener.into_std().unwrap().accept().is_err());
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (api, other) = (Server::start().await, Server::start().await);
    api.then(axum::response::Redirect::temporary(&other.url));
    let error = get(&gateway(&api.url)).await.unwrap_err().to_string();
    assert!(error.contains("redirects are not followed"), "{error}");
    assert!(other.seen().is_empty());
}

#[tokio::test]
async fn loopback_never_goes_through_a_proxy() {
    let (api, proxy) = (Server::start().await, Server::start().await);
    let mut machine = Machine::new();
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        machine.set(name, &proxy.url);
    }
    get(&gateway_on(&machine, &api.url)).await.unwrap();
    assert_eq!((api.seen().len(), proxy.seen().len()), (1, 0));
}

#[tokio::test]
async fn the_adapter_sees_no_echoed_credential_and_no_undeclared_header() {
    let api = Server::start().await;
    let headers = [("x-next", "2"), ("set-cookie", "session")];
    api.then((headers, format!("you sent {TOKEN}")));
    let response = get(&gateway(&api.url)).await.unwrap();
    assert_eq!(response.body, "you sent [redacted]");
    assert_eq!(response.headers, [("x-next".into(), "2".into())]);
}

#[tokio::test]
async fn an_oversized_reply_is_dropped() {
    let api = Server::start().await;
    api.then(vec![b' '; 33 << 20]);
    let error = get(&gateway(&api.url)).await.unwrap_err();
    assert!(matches!(&error, AdapterError::Transport(why) if why.ends_with("over 32 MiB")));
}

#[tokio::test]
async fn query_text_stays_text() {
    let api = Server::start().await;
    let mut list = request(Method::Get, "pools");
    list.query = vec![("name".into(), "a&b=c#d".into())];
    Reader::fresh(&gateway(&api.url)).read(list).await.unwrap();
    assert_eq!(api.seen()[0].target, "/v1/pools?name=a%26b%3Dc%23d");
}

#[tokio::test]
async fn only_a_sharing_reader_shares_replies() {
    let api = Server::start().await;
    let gateway = gateway(&api.url);
    let sharing = Reader::sharing(&gateway);
    join_all(["a", "a", "b", "a"].map(|path| sharing.read(request(Method::Get, path)))).await;
    assert_eq!(api.seen().len(), 2);
    join_all([get(&gateway), get(&gateway)]).await;
    assert_eq!(api.seen().len(), 4);
}
