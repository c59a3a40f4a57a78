//! One authenticated request, and what every handler needs of it.

use serde_json::{Value, json};

use super::errors::invalid;
use super::signature::Caller;

use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};
use crate::shape::Shape;

const LARGEST_PAGE: usize = 100;

pub(super) struct Call<'a> {
    pub request: &'a Request,
    pub caller: Caller,
}

impl Call<'_> {
    pub(super) fn clusters(&self) -> String {
        format!("aws/{}/clusters", self.caller.region)
    }

    pub(super) fn arn(&self, resource: &str) -> String {
        let account = self.caller.arn.split(':').nth(4).unwrap_or_default();
        format!("arn:aws:eks:{}:{account}:{resource}", self.caller.region)
    }

    /// The body without its token, which has done its work by now.
    pub(super) fn body(&self, model: &Shape) -> Result<Value, Reply> {
        let mut body = (self.request.json()).map_err(|_| invalid("The body is not JSON."))?;
        if let Some(members) = body.as_object_mut() {
            members.remove("clientRequestToken");
        }
        model.check(&body).map_err(|misfit| {
            let path = misfit.path.trim_start_matches('.');
            invalid(&format!("{path}: {}", misfit.problem))
        })?;
        Ok(body)
    }

    /// One page of `items`, under `name`.
    pub(super) fn page(&self, name: &str, items: Vec<Value>) -> Result<Value, Reply> {
        let number = |parameter, default: usize| {
            let text = self.request.parameter(parameter);
            let parsed = text.map_or(Ok(default), |text| text.parse());
            parsed.map_err(|_| invalid(&format!("{parameter} is not valid.")))
        };
        let start = number("nextToken", 0)?;
        let size = number("maxResults", LARGEST_PAGE)?.clamp(1, LARGEST_PAGE);
        let end = start.saturating_add(size);
        let mut page = json!({});
        if end < items.len() {
            page["nextToken"] = end.to_string().into();
        }
        page[name] = items.into_iter().skip(start).take(size).collect();
        Ok(page)
    }

    /// Lists hold names only.
    pub(super) fn names(&self, cloud: &Cloud, collection: &str, name: &str, key: &str) -> Outcome {
        let names = cloud.children(collection).map(|(_, it)| it[key].clone());
        Ok(Reply::ok(&self.page(name, names.collect())?))
    }
}

/// A Query API's argument, from the form or from the URL.
pub(super) fn argument(request: &Request, name: &str) -> Option<String> {
    request.form(name).or_else(|| request.parameter(name))
}

/// The arguments `{name}.1`, `{name}.2` and so on.
pub(super) fn arguments(request: &Request, name: &str) -> Vec<String> {
    (1..)
        .map_while(|index| argument(request, &format!("{name}.{index}")))
        .collect()
}

/// Seconds since 1970, to the millisecond.
pub(super) fn timestamp(cloud: &Cloud) -> Value {
    (cloud.now().as_millisecond() as f64 / 1000.0).into()
}

/// The key of the cluster that an object is in.
pub(super) fn cluster_of(key: &str) -> &str {
    (key.match_indices('/').nth(3)).map_or(key, |(end, _)| &key[..end])
}

pub(super) fn region_of(key: &str) -> &str {
    key.split('/').nth(1).unwrap_or_default()
}

pub(super) fn name_of(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or_default()
}

/// Whether it can name a cluster or a group.
pub(super) fn is_name(name: &str, longest: usize) -> bool {
    name.len() <= longest
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// A lenient cloud takes any text for a role. `aws/new-roles/{name}` may hold `{"refusals": N}`, for
/// a role that IAM has yet to spread.
pub(super) fn check_role(cloud: &mut Cloud, arn: &str) -> Result<(), Reply> {
    let is_role = arn.starts_with("arn:") && arn.contains(":role/");
    if !is_role && !cloud.options.lenient {
        return Err(invalid(&format!("The role ARN {arn} is not valid.")));
    }
    let key = format!("aws/new-roles/{}", name_of(arn));
    match cloud.get(&key).and_then(|role| role["refusals"].as_u64()) {
        None | Some(0) => Ok(()),
        Some(left) => {
            cloud.put(&key, json!({ "refusals": left - 1 }));
            Err(invalid(&format!(
                "Role with arn: {arn}, could not be assumed because it does not exist"
            )))
        }
    }
}
