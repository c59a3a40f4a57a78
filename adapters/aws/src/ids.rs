//! An object's id is its account, its region and its path in the API, such as
//! `123456789012:eu-west-1/clusters/main/node-groups/web`. One that only says where a request goes
//! has no account. Terraform's ids have neither account nor region, and other separators.

use trueup_adapter_sdk::{Context, Error, IdSource, Json, Result, Value, segment};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Id(String);

impl Id {
    pub(crate) fn new(id: &str) -> Self {
        Self(id.to_owned())
    }

    /// The cluster that the field `name` of `value` names.
    pub(crate) fn cluster_in(cx: &Context, value: &Value, name: &str) -> Result<Self> {
        Self(region(cx, value)?.to_owned()).child_in("clusters", value, name)
    }

    /// The object in this one that the field `name` of `value` names.
    pub(crate) fn child_in(&self, collection: &str, value: &Value, name: &str) -> Result<Self> {
        let given = value.text(name);
        let given = given.ok_or_else(|| Error::invalid(name, format!("{name} is empty")))?;
        Ok(self.child(collection, given))
    }

    pub(crate) fn child(&self, collection: &str, name: &str) -> Self {
        Self(format!("{}/{collection}/{}", self.0, segment(name)))
    }

    fn home(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub(crate) fn region(&self) -> &str {
        self.home().rsplit(':').next().unwrap_or_default()
    }

    pub(crate) fn account(&self) -> Option<&str> {
        self.home().split_once(':').map(|(account, _)| account)
    }

    pub(crate) fn in_account(&self, account: &str) -> Self {
        let rest = &self.0[self.home().len()..];
        Self(format!("{}:{}{rest}", segment(account), self.region()))
    }

    /// Relative to the API's base URL. It is empty for a bare region.
    pub(crate) fn path(&self) -> &str {
        self.0.split_once('/').unwrap_or_default().1
    }

    /// Its own name, still percent-encoded.
    pub(crate) fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn collection(&self) -> &str {
        self.0.rsplit('/').nth(1).unwrap_or_default()
    }

    pub(crate) fn cluster(&self) -> Self {
        Self(self.0.split('/').take(3).collect::<Vec<_>>().join("/"))
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0
    }
}

/// The value's own region, or else the provider's.
pub(crate) fn region<'a>(cx: &'a Context, value: &'a Value) -> Result<&'a str> {
    let missing = "there is no region: set it here, in the provider block or in AWS_REGION";
    (value.text("region").or(cx.setting("region"))).ok_or_else(|| Error::invalid("region", missing))
}

fn is_region(text: &str) -> bool {
    let parts: Vec<_> = text.split('-').collect();
    matches!(parts[..], [_, _, .., number] if number.parse::<u8>().is_ok())
        && parts
            .iter()
            .all(|it| it.bytes().all(|c| c.is_ascii_alphanumeric()))
}

/// The fields that an id stands for. `names` are those that Terraform's id joins by `separator`.
pub(crate) fn fields(source: &IdSource, names: &[&str], separator: &str) -> Result<Value> {
    let given = match source {
        IdSource::Import(given) => given.trim(),
        IdSource::Terraform(attributes) => {
            // Before version 6, the provider kept the region only inside the ARN.
            let arn = crate::account::own_arn(attributes);
            let region = (attributes.text("region")).or(arn.and_then(|it| it.split(':').nth(3)));
            let mut fields = attributes.clone();
            fields.put("region", region);
            return Ok(fields);
        }
    };
    let mut fields = Value::Null;
    let (given, region) = match given.rsplit_once('@') {
        Some((id, region)) if is_region(region) => (id, Some(region)),
        _ => (given, None),
    };
    let parts: Vec<_> = given.splitn(names.len(), separator).collect();
    if parts.len() < names.len() || parts.contains(&"") || parts[0].contains([':', '/']) {
        let form = names.join(&format!(">{separator}<"));
        let message = format!("the id must have the form <{form}>, and may end in @<region>");
        return Err(Error::invalid("", message));
    }
    fields.put("region", region);
    (names.iter().zip(parts)).for_each(|(name, part)| fields.put(name, part));
    Ok(fields)
}

/// Fills in the rows of [`rows::common`](crate::rows::common).
pub(crate) fn put(cx: &Context, value: &mut Value, region: &str, names: &[&str], separator: &str) {
    let parts = names
        .iter()
        .map(|name| value.text(name).unwrap_or_default());
    let id = parts.collect::<Vec<_>>().join(separator);
    let import_id = match cx.setting("region") == Some(region) {
        true => id.clone(),
        false => format!("{id}@{region}"),
    };
    value.put("id", id);
    value.put("import_id", import_id);
    value.put("region", region);
}
