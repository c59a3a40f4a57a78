//! Entra ID's token endpoint, and the document that tells clients where it is.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use super::error::{Result, from_manager};
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};

pub(super) const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
pub(super) const TENANT: &str = "00000000-0000-0000-0000-00000000000a";
pub(super) const CLIENT_ID: &str = "00000000-0000-0000-0000-00000000000c";
pub(super) const CLIENT_SECRET: &str = "sim-azure-client-secret";
/// The application that every cluster's API server takes tokens for.
pub(super) const CLUSTER_AUDIENCE: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";

const FOR_MANAGER: &str = "azure";
const FOR_CLUSTERS: &str = "azure-clusters";

/// Where the client reached the resource manager, with no final slash.
pub(super) fn base(request: &Request) -> &str {
    let end = request.url.find("/azure/").map(|at| at + "/azure".len());
    &request.url[..end.unwrap_or(request.url.len())]
}

pub(super) fn metadata(request: &Request) -> Reply {
    let base = base(request);
    Reply::ok(&json!({
        "name": "AzureCloud",
        "resourceManager": base,
        "microsoftGraphResourceId": base,
        "authentication": {
            "loginEndpoint": base,
            "audiences": [base],
            "tenant": "common",
            "identityProvider": "AAD",
        },
        "suffixes": { "keyVaultDns": "vault.invalid", "storage": "storage.invalid" },
    }))
}

pub(super) fn token(cloud: &mut Cloud, request: &Request, tenant: &str) -> Outcome {
    let refuse = |status, error: &str, description: &str| {
        let body = json!({ "error": error, "error_description": description });
        Err(Reply::json(status, &body))
    };
    let field = |name| request.form(name).unwrap_or_default();
    if tenant != TENANT {
        return refuse(400, "invalid_request", "AADSTS90002: Tenant not found.");
    }
    if field("grant_type") != "client_credentials" {
        return refuse(400, "unsupported_grant_type", "AADSTS70003: Unknown grant.");
    }
    if field("client_id") != CLIENT_ID || field("client_secret") != CLIENT_SECRET {
        let description = "AADSTS7000215: Invalid client secret provided.";
        return refuse(401, "invalid_client", description);
    }
    let scope = field("scope");
    let Some(audience) = scope.split(' ').find_map(|it| it.strip_suffix("/.default")) else {
        let description = "AADSTS1002012: The scope must end with /.default.";
        return refuse(400, "invalid_scope", description);
    };
    let (secret, lifetime) = cloud.issue_token(match audience {
        CLUSTER_AUDIENCE => FOR_CLUSTERS,
        _ => FOR_MANAGER,
    });
    // Terraform's provider reads its own identity out of the token.
    let claims = json!({ "aud": audience, "tid": TENANT, "appid": CLIENT_ID, "oid": CLIENT_ID });
    let [header, claims] =
        [json!({ "alg": "none" }), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    Ok(Reply::ok(&json!({
        "token_type": "Bearer",
        "expires_in": lifetime.as_secs(),
        "ext_expires_in": lifetime.as_secs(),
        "access_token": format!("{header}.{claims}.{secret}"),
    })))
}

fn accepts(cloud: &Cloud, audience: &str, token: &str) -> bool {
    let secret = token.rsplit_once('.').map(|(_, secret)| secret);
    secret.is_some_and(|secret| cloud.accepts_token(audience, secret))
}

/// A token for the resource manager does not open a cluster's API, nor the other way round.
pub(crate) fn accepts_cluster_token(cloud: &Cloud, token: &str) -> bool {
    accepts(cloud, FOR_CLUSTERS, token)
}

pub(super) fn check(cloud: &Cloud, request: &Request, subscription: &str) -> Result<()> {
    if !accepts(cloud, FOR_MANAGER, request.bearer().unwrap_or_default()) {
        let message = "The access token is missing, has expired or is for another audience.";
        return Err(from_manager(401, "InvalidAuthenticationToken", message));
    }
    if subscription != SUBSCRIPTION && !cloud.options.lenient {
        let message = format!("The subscription '{subscription}' could not be found.");
        return Err(from_manager(404, "SubscriptionNotFound", message));
    }
    Ok(())
}
