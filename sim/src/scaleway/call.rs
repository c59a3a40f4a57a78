//! One authenticated request to a regional API, and what all of its handlers need.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::errors::{ensure, invalid, not_found};
use super::shapes::Shape;
use crate::cloud::Cloud;
use crate::http::{Outcome, Reply, Request};

pub(super) const ORGANIZATION: &str = "5ca1e0a7-0000-4000-8000-00000000000a";
pub(super) const PROJECT: &str = "5ca1e0a7-0000-4000-8000-00000000000b";
pub(super) const GB: u64 = 1_000_000_000;

const DEFAULT_PAGE_SIZE: usize = 20;
const LARGEST_PAGE_SIZE: usize = 100;

pub(super) struct Call<'a> {
    pub cloud: &'a mut Cloud,
    pub request: &'a Request,
    pub region: &'a str,
}

impl Call<'_> {
    pub(super) fn key(&self, path: &str) -> String {
        format!("scaleway/{}/{path}", self.region)
    }

    /// The key and a copy of the object at `{collection}/{id}`, which errors call a `resource`.
    pub(super) fn load(
        &self,
        collection: &str,
        resource: &str,
        id: &str,
    ) -> Result<(String, Value), Reply> {
        if !is_uuid(id) {
            let argument = format!("{resource}_id");
            return Err(invalid(&argument, "format", "value must be a valid UUID"));
        }
        let key = self.key(&format!("{collection}/{id}"));
        let object = self.cloud.get(&key).cloned();
        Ok((key, object.ok_or_else(|| not_found(resource, id))?))
    }

    /// The body, checked against `shape` and without the members that mean "keep".
    pub(super) fn body(&self, shape: &Shape) -> Result<Value, Reply> {
        let body = self.request.json();
        shape.accept(body.map_err(|error| invalid("body", "format", &error.to_string()))?)
    }

    /// The project that a new object goes in.
    pub(super) fn project(&self, body: &Value) -> Result<String, Reply> {
        match body["project_id"].as_str() {
            Some(id) if is_uuid(id) => Ok(id.to_owned()),
            Some(_) => Err(invalid(
                "project_id",
                "format",
                "value must be a valid UUID",
            )),
            None => Err(invalid("project_id", "required", "value is required")),
        }
    }

    /// Stores an object and answers with what was stored.
    pub(super) fn store(&mut self, key: &str, mut object: Value) -> Reply {
        if object.get("updated_at").is_some() {
            object["updated_at"] = timestamp(self.cloud).into();
        }
        self.cloud.put(key, object);
        Reply::ok(self.cloud.get(key).unwrap_or(&Value::Null))
    }

    /// Lists a collection, oldest first. As in the real API, `name` matches any part of a name.
    pub(super) fn list(&self, collection: &str, member: &str) -> Outcome {
        let name = self.request.parameter("name").unwrap_or_default();
        let project = self.request.parameter("project_id");
        let mut items: Vec<_> = (self.cloud.children(collection))
            .map(|(_, item)| item)
            .filter(|item| text(&item["name"]).contains(&name))
            .filter(|item| project.as_ref().is_none_or(|id| item["project_id"] == **id))
            .collect();
        items.sort_by_key(|item| text(&item["created_at"]));
        self.page(member, &items)
    }

    /// The page of `items` that the request asks for.
    pub(super) fn page(&self, member: &str, items: &[impl serde::Serialize]) -> Outcome {
        let page = page(self.request, "page_size", items)?;
        Ok(Reply::ok(
            &json!({ member: page, "total_count": items.len() }),
        ))
    }
}

pub(super) fn page<'a, T>(
    request: &Request,
    size_parameter: &str,
    items: &'a [T],
) -> Result<&'a [T], Reply> {
    let number = |name: &str, default: usize| match request.parameter(name) {
        None => Ok(default),
        Some(given) => (given.parse().ok().filter(|number| *number > 0))
            .ok_or_else(|| invalid(name, "format", "value must be a positive integer")),
    };
    let size = number(size_parameter, DEFAULT_PAGE_SIZE)?;
    ensure(
        size <= LARGEST_PAGE_SIZE,
        size_parameter,
        "value must be at most 100",
    )?;
    Ok(items
        .chunks(size)
        .nth(number("page", 1)? - 1)
        .unwrap_or_default())
}

pub(super) fn timestamp(cloud: &Cloud) -> String {
    format!("{:.6}", cloud.now())
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn is_uuid(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
}

/// The address of a range in CIDR notation.
pub(super) fn cidr_address(argument: &str, range: &Value) -> Result<IpAddr, Reply> {
    let parse = || {
        let (address, length) = text(range).split_once('/')?;
        let address: IpAddr = address.parse().ok()?;
        let longest = if address.is_ipv4() { 32 } else { 128 };
        (length.parse::<u8>().ok()? <= longest).then_some(address)
    };
    parse().ok_or_else(|| invalid(argument, "format", "value must be a valid CIDR"))
}

/// Lays `patch` over `object`. Blocks merge by field; lists and maps are replaced whole.
pub(super) fn merge(object: &mut Value, patch: &Value) {
    for (name, value) in patch.as_object().into_iter().flatten() {
        let is_map = matches!(name.as_str(), "labels" | "kubelet_args");
        if value.is_object() && object[name].is_object() && !is_map {
            merge(&mut object[name], value);
        } else {
            object[name] = value.clone();
        }
    }
}

pub(super) fn set_status(cloud: &mut Cloud, key: &str, status: &str) {
    cloud.update(key, |object| object["status"] = status.into());
}
