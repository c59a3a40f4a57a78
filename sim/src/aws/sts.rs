//! The Security Token Service: who a key belongs to, and sessions of roles.

use serde_json::{Value, json};

use super::call::argument;
use super::signature::Rejection;
use super::xml::Dialect;
use crate::cloud::Cloud;
use crate::http::{Reply, Request};
use crate::json::{Fields, short_hash};

const ACCOUNT: &str = "123456789012";
pub(super) const ACCESS_KEY: &str = "AKIASIMULATED0000000";
pub(super) const SECRET_KEY: &str = "simulated-secret-access-key";

pub(super) struct Identity {
    pub arn: String,
    pub secret: String,
}

/// In a rehearsal it is that of the objects in Terraform's state.
pub(super) fn account(cloud: &Cloud) -> &str {
    let mut arns = cloud.expected("aws", "arn").into_iter();
    (arns.find_map(|arn| arn.split(':').nth(4))).unwrap_or(ACCOUNT)
}

pub(super) fn identity(
    cloud: &Cloud,
    key: &str,
    session_token: Option<&str>,
) -> Result<Identity, Rejection> {
    if key == ACCESS_KEY && session_token.is_none() {
        return Ok(Identity {
            arn: format!("arn:aws:iam::{}:user/simulated", account(cloud)),
            secret: SECRET_KEY.to_owned(),
        });
    }
    let session = cloud.get(&format!("aws/_sessions/{key}"));
    let session = session.filter(|it| Some(it.text("token")) == session_token);
    let session = session.ok_or(Rejection::UnknownKey)?;
    if !cloud.accepts_token("aws", session.text("token")) {
        return Err(Rejection::Expired);
    }
    Ok(Identity {
        arn: session.text("arn").to_owned(),
        secret: session.text("secret").to_owned(),
    })
}

pub(super) fn caller_identity(arn: &str) -> Value {
    json!({
        "Arn": arn,
        "UserId": format!("AIDA{}", short_hash(arn).to_uppercase()),
        "Account": arn.split(':').nth(4),
    })
}

/// Every role exists, and trusts everyone.
pub(super) fn assume_role(cloud: &mut Cloud, request: &Request) -> Result<Value, Reply> {
    let needed = |name: &str| {
        let message = format!("Value null at '{name}' failed to satisfy constraint");
        argument(request, name)
            .ok_or_else(|| Dialect::Query.error(400, "ValidationError", &message))
    };
    let (role, session) = (needed("RoleArn")?, needed("RoleSessionName")?);
    if needed("Action")? == "AssumeRoleWithWebIdentity" {
        needed("WebIdentityToken")?;
    }
    let ["arn", partition, "iam", "", account, path] = role.split(':').collect::<Vec<_>>()[..]
    else {
        return Err(Dialect::Query.error(400, "ValidationError", "Request ARN is invalid"));
    };
    let name = path.rsplit('/').next().unwrap_or_default();
    let arn = format!("arn:{partition}:sts::{account}:assumed-role/{name}/{session}");
    let (key, secret) = (format!("ASIA{:016}", cloud.serial()), cloud.uuid());
    let (token, lifetime) = cloud.issue_token("aws");
    let stored = json!({ "arn": arn, "secret": secret, "token": token });
    cloud.put(&format!("aws/_sessions/{key}"), stored);
    let expiry = cloud.now().checked_add(lifetime).unwrap_or(cloud.now());
    Ok(json!({
        "Credentials": {
            "AccessKeyId": key,
            "SecretAccessKey": secret,
            "SessionToken": token,
            "Expiration": format!("{expiry:.0}"),
        },
        "AssumedRoleUser": {
            "Arn": arn,
            "AssumedRoleId": format!("AROA{}:{session}", short_hash(&role).to_uppercase()),
        },
    }))
}

/// Whether a caller is this user, or a session of this role. A session's ARN has no path.
pub(super) fn is_principal(caller: &str, principal: &str) -> bool {
    let Some((account, session)) = caller.split_once(":assumed-role/") else {
        return caller == principal;
    };
    let roles = format!("{}:role/", account.replace(":sts:", ":iam:"));
    principal.starts_with(&roles) && principal.rsplit('/').next() == session.split('/').next()
}

/// The user or role behind a caller.
pub(super) fn principal_of(caller: &str) -> String {
    match caller.split_once(":assumed-role/") {
        Some((account, session)) => {
            let role = session.split('/').next().unwrap_or_default();
            format!("{}:role/{role}", account.replace(":sts:", ":iam:"))
        }
        None => caller.to_owned(),
    }
}
