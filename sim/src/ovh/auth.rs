//! Signed requests, OAuth 2 client credentials and access tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use sha1::{Digest, Sha1};

use super::errors::{error, key_error};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};

pub(super) const APPLICATION_KEY: &str = "sim-ovh-application-key";
pub(super) const APPLICATION_SECRET: &str = "sim-ovh-application-secret";
pub(super) const CONSUMER_KEY: &str = "sim-ovh-consumer-key";
const CLIENT_ID: &str = "sim-ovh-client-id";
const CLIENT_SECRET: &str = "sim-ovh-client-secret";
const ACCESS_TOKEN: &str = "sim-ovh-access-token";

const TOLERATED_SKEW_SECONDS: u64 = 180;

/// The server's clock, in Unix seconds.
pub(super) fn time(cloud: &Cloud) -> i64 {
    let skew = (cloud.get("ovh/_clock")).and_then(|clock| clock["skew_seconds"].as_i64());
    cloud.now().as_second().saturating_add(skew.unwrap_or(0))
}

pub(super) fn authenticate(cloud: &Cloud, request: &Request) -> Result<(), Reply> {
    let unauthorized = |message| Err(error(401, "Client::Unauthorized", message));
    match (request.bearer(), request.header("x-ovh-application")) {
        (Some(token), _) if token == ACCESS_TOKEN || cloud.accepts_token("ovh", token) => Ok(()),
        (Some(_), _) => unauthorized("Invalid or expired access token"),
        (None, None) => unauthorized("You must login first"),
        (None, Some(APPLICATION_KEY)) => check_signature(cloud, request),
        (None, Some(_)) => Err(key_error(
            403,
            "INVALID_KEY",
            "This application key is invalid",
        )),
    }
}

fn check_signature(cloud: &Cloud, request: &Request) -> Result<(), Reply> {
    if request.header("x-ovh-consumer") != Some(CONSUMER_KEY) {
        return Err(key_error(
            403,
            "NOT_CREDENTIAL",
            "This credential does not exist",
        ));
    }
    let timestamp = request.header("x-ovh-timestamp").unwrap_or_default();
    let on_time = |sent: i64| sent.abs_diff(time(cloud)) <= TOLERATED_SKEW_SECONDS;
    if !timestamp.parse().is_ok_and(on_time) {
        return Err(key_error(400, "QUERY_TIME_OUT", "Query out of time"));
    }
    let Request {
        method, url, body, ..
    } = request;
    let expected = signature(&[
        APPLICATION_SECRET,
        CONSUMER_KEY,
        method,
        url,
        body,
        timestamp,
    ]);
    if request.header("x-ovh-signature") != Some(&expected) {
        return Err(key_error(400, "INVALID_SIGNATURE", "Invalid signature"));
    }
    Ok(())
}

fn signature(parts: &[&str]) -> String {
    format!("$1${}", hex::encode(Sha1::digest(parts.join("+"))))
}

pub(super) fn issue_token(cloud: &mut Cloud, request: &Request) -> Outcome {
    let refuse = |status, code| Err(Reply::json(status, &json!({ "error": code })));
    let holds = |field, value| request.form(field).as_deref() == Some(value);
    let basic = format!(
        "Basic {}",
        STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"))
    );
    let in_form = holds("client_id", CLIENT_ID) && holds("client_secret", CLIENT_SECRET);
    if !in_form && request.header("authorization") != Some(&basic) {
        return refuse(401, "invalid_client");
    }
    if !holds("grant_type", "client_credentials") {
        return refuse(400, "unsupported_grant_type");
    }
    if !holds("scope", "all") {
        return refuse(400, "invalid_scope");
    }
    let (token, lifetime) = cloud.issue_token("ovh");
    Ok(Reply::ok(&json!({
        "access_token": token,
        "token_type": "Bearer",
        "expires_in": lifetime.as_secs(),
        "scope": "all",
    })))
}

pub(super) fn details(request: &Request) -> Reply {
    let method = request
        .bearer()
        .map_or("account", |_| "oauth2_client_credentials");
    Reply::ok(&json!({
        "account": "sim-ovh",
        "allowedRoutes": null,
        "description": null,
        "identities": ["urn:v1:eu:identity:account:sim-ovh"],
        "method": method,
        "roles": null,
        "user": null,
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signature_is_a_plain_hash_of_six_values() {
        let url = "https://eu.api.ovh.com/1.0/cloud/project/p/kube/k/nodepool/n";
        assert_eq!(
            super::signature(&[
                "AS",
                "CK",
                "PUT",
                url,
                r#"{"desiredNodes":2}"#,
                "1700000000"
            ]),
            "$1$7e205d13e5bc85f202a1040aec21e2b6f2dd024e"
        );
    }
}
