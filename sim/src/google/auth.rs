//! The endpoints that hand out access tokens. They check a request's form, not its signature.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::error::{Error, Result, require};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::json::Fields;

pub(super) const FIXED_TOKEN: &str = "sim-google-token";
pub(super) const PROJECT: &str = "sim-project";

pub(crate) fn accepts_token(cloud: &Cloud, token: &str) -> bool {
    token == FIXED_TOKEN || cloud.accepts_token("google", token)
}

fn grant(cloud: &mut Cloud) -> Value {
    let (token, lifetime) = cloud.issue_token("google");
    json!({ "access_token": token, "expires_in": lifetime.as_secs(), "token_type": "Bearer" })
}

fn refusal(error: &str, description: &str) -> Reply {
    Reply::json(
        400,
        &json!({ "error": error, "error_description": description }),
    )
}

fn parameter(request: &Request, name: &str) -> std::result::Result<String, Reply> {
    // Google's own Rust library sends JSON where the standard has a form.
    let in_json = || Some(request.json().ok()?.text(name).to_owned());
    let value = (request.form(name).or_else(in_json)).filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        refusal(
            "invalid_request",
            &format!("Missing required parameter: {name}"),
        )
    })
}

/// For service account keys and for a user's refresh token.
pub(super) fn oauth(cloud: &mut Cloud, request: &Request) -> Outcome {
    match parameter(request, "grant_type")?.as_str() {
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            if !is_valid_assertion(&parameter(request, "assertion")?, cloud.now().as_second()) {
                return Err(refusal(
                    "invalid_grant",
                    "Invalid JWT: it must be RS256, complete and short-lived.",
                ));
            }
        }
        "refresh_token" => {
            for name in ["client_id", "client_secret", "refresh_token"] {
                parameter(request, name)?;
            }
        }
        other => {
            return Err(refusal(
                "unsupported_grant_type",
                &format!("Invalid grant_type: {other}"),
            ));
        }
    }
    Ok(Reply::ok(&grant(cloud)))
}

fn is_valid_assertion(assertion: &str, now: i64) -> bool {
    const LONGEST_LIFE_SECONDS: i64 = 3900;
    let decode = |part| -> Value {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).unwrap_or_default())
            .unwrap_or_default()
    };
    let [header, claims, signature] = assertion.split('.').collect::<Vec<_>>()[..] else {
        return false;
    };
    let claims = decode(claims);
    decode(header).text("alg") == "RS256"
        && !signature.is_empty()
        && ["iss", "scope", "aud"]
            .iter()
            .all(|claim| claims.has(claim))
        && claims.number("exp") > now
        && claims.number("exp").saturating_sub(claims.number("iat")) <= LONGEST_LIFE_SECONDS
}

/// For workload identity federation.
pub(super) fn exchange(cloud: &mut Cloud, request: &Request) -> Outcome {
    if parameter(request, "grant_type")? != "urn:ietf:params:oauth:grant-type:token-exchange" {
        return Err(refusal(
            "unsupported_grant_type",
            "Only token exchange is supported.",
        ));
    }
    for name in ["audience", "scope", "subject_token", "subject_token_type"] {
        parameter(request, name)?;
    }
    let mut grant = grant(cloud);
    grant.set(
        "issued_token_type",
        parameter(request, "requested_token_type")?,
    );
    Ok(Reply::ok(&grant))
}

/// For a login through workforce identity federation, whose client signs in with a password.
pub(super) fn workforce(cloud: &mut Cloud, request: &Request) -> Outcome {
    let client = (request.header("authorization"))
        .and_then(|header| STANDARD.decode(header.strip_prefix("Basic ")?).ok());
    if !client.is_some_and(|client| client.contains(&b':')) {
        return Err(refusal("invalid_client", "The client did not sign in."));
    }
    if parameter(request, "grant_type")? != "refresh_token" {
        return Err(refusal(
            "unsupported_grant_type",
            "Only refresh tokens are supported.",
        ));
    }
    parameter(request, "refresh_token")?;
    Ok(Reply::ok(&grant(cloud)))
}

pub(super) fn impersonate(cloud: &mut Cloud, request: &Request) -> Result<Value> {
    let body = request
        .json()
        .map_err(|error| Error::Invalid(error.to_string()))?;
    require(!body.list("scope").is_empty(), "Scope required.")?;
    let (token, lifetime) = cloud.issue_token("google");
    let expiry = cloud.now().saturating_add(lifetime).unwrap_or(cloud.now());
    Ok(json!({ "accessToken": token, "expireTime": format!("{expiry:.0}") }))
}

pub(super) fn metadata(cloud: &mut Cloud, request: &Request, path: &[&str]) -> Reply {
    let text = |status, body: &str| Reply::text(status, "application/text", body);
    let reply = match path {
        _ if request.header("metadata-flavor") != Some("Google") => {
            text(403, "Missing Metadata-Flavor:Google header.")
        }
        ["instance", "service-accounts", _, "token"] => Reply::ok(&grant(cloud)),
        ["instance", "service-accounts", _, "email"] => {
            text(200, &format!("default@{PROJECT}.iam.gserviceaccount.com"))
        }
        ["project", "project-id"] => text(200, PROJECT),
        _ => text(404, "Not found."),
    };
    reply.with_header("metadata-flavor", "Google")
}
