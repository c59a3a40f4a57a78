//! Which account an object is in. A request names none, so with another account's credentials an
//! object would read as deleted, or its namesake there would be taken for it. Ids therefore hold the
//! account, and every reading is held to it.

use trueup_adapter_sdk::{Context, Error, IdSource, Json, Result, Value, json};

use crate::ids::{self, Id};
use crate::query::{self, STS};

/// Where EKS, and then Terraform's state, keep an object's own ARN.
const ARNS: [&str; 5] = [
    "arn",
    "nodegroupArn",
    "addonArn",
    "accessEntryArn",
    "access_entry_arn",
];

pub(crate) fn own_arn(object: &Value) -> Option<&str> {
    ARNS.iter().find_map(|key| object.text(key))
}

fn account_in(arn: &str) -> Option<&str> {
    arn.split(':').nth(4)
}

/// `Account`, `Arn` and `UserId`.
pub(crate) fn caller(cx: &Context, region: &str) -> Result<Value> {
    let region = cx.setting("sts_region").unwrap_or(region);
    let caller = query::read(cx, &STS.request(region, "GetCallerIdentity", json!({})))?;
    match caller.text("Account") {
        Some(_) => Ok(caller),
        None => Err(Error::internal("STS named no account")),
    }
}

/// The account in the object's ARN, or for want of one the caller's.
fn account(cx: &Context, id: &Id, object: &Value) -> Result<String> {
    match own_arn(object).and_then(account_in) {
        Some(account) => Ok(account.to_owned()),
        None => Ok(caller(cx, id.region())?
            .text("Account")
            .unwrap_or_default()
            .to_owned()),
    }
}

/// The whole id of an object. `object` is what EKS says of it, or null.
pub(crate) fn pin(cx: &Context, id: &Id, object: &Value) -> Result<Id> {
    Ok(id.in_account(&account(cx, id, object)?))
}

/// The same for an id that a user or Terraform gave, which joins the fields `names` by colons.
pub(crate) fn parse_id(
    cx: &Context,
    source: &IdSource,
    names: &[&str],
    id_of: impl Fn(&Context, &Value) -> Result<Id>,
) -> Result<String> {
    let id = id_of(cx, &ids::fields(source, names, ":")?)?;
    let object = match source {
        IdSource::Terraform(attributes) => attributes,
        IdSource::Import(_) => &Value::Null,
    };
    // A group that is yet to be made has no ARN, but EKS takes its role only from its own account.
    let role = object
        .text("node_role_arn")
        .filter(|_| own_arn(object).is_none());
    match role.and_then(account_in) {
        Some(account) => Ok(id.in_account(account).into()),
        None => pin(cx, &id, object).map(Into::into),
    }
}

/// Fails if a reading is from another account. `object` is null if EKS had no such object.
pub(crate) fn confirm(cx: &Context, id: &Id, object: &Value) -> Result<()> {
    let Some(own) = id.account() else {
        return Ok(());
    };
    match account(cx, id, object)? {
        reached if reached == own => Ok(()),
        reached => Err(Error::invalid(
            "",
            format!(
                "it is in the AWS account {own}, and these credentials are for {reached}; \
                 check the profile or the role"
            ),
        )),
    }
}
