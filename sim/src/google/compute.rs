//! The Compute Engine reads that tell a pool's size, a region's zones and their machine types.

use regex::Regex;
use serde_json::{Value, json};

use super::api::unknown;
use super::catalogue::{self, REGIONS};
use super::error::{Error, Result, require};
use super::names::{self, region_of};
use crate::cloud::Cloud;
use crate::http::Request;
use crate::json::Fields;

const PAGE_SIZE: usize = 500;

/// Links name this host, whatever endpoint the client uses.
pub(super) fn link(path: &str) -> String {
    format!("https://www.googleapis.com/compute/v1/{path}")
}

pub(super) fn read(
    cloud: &Cloud,
    request: &Request,
    project: &str,
    path: &[&str],
) -> Result<Value> {
    let filter = Filter::parse(&request.parameter("filter").unwrap_or_default())?;
    let groups = |zone| format!("google/projects/{project}/zones/{zone}/instanceGroupManagers/");
    match path {
        ["zones"] => {
            let zones = REGIONS.iter().flat_map(|region| catalogue::zones(region));
            let mut zones: Vec<_> = zones.map(|name| zone(project, &name)).collect();
            zones.sort_by(|a, b| a.text("name").cmp(b.text("name")));
            page(
                request,
                "compute#zoneList",
                zones.iter().filter(|zone| filter.admits(zone)),
            )
        }
        ["zones", name] => catalogue::check_zones(region_of(name), &[name.to_string()])
            .map(|()| zone(project, name)),
        ["aggregated", "machineTypes"] => {
            // The catalogue is a pattern, so it can be asked about a name but not listed.
            let name = filter.name_prefix();
            require(
                !name.is_empty(),
                "The simulator lists machine types only by name.",
            )?;
            let found = match catalogue::is_machine_type(name) {
                true => json!({ "machineTypes": [{ "name": name }] }),
                false => json!({ "warning": { "code": "NO_RESULTS_ON_PAGE" } }),
            };
            let zones = REGIONS.iter().flat_map(|region| catalogue::zones(region));
            let items: Value = zones
                .map(|zone| (format!("zones/{zone}"), found.clone()))
                .collect();
            Ok(json!({ "kind": "compute#machineTypeAggregatedList", "items": items }))
        }
        ["zones", zone, "machineTypes", name] => {
            catalogue::check_zones(region_of(zone), &[zone.to_string()])?;
            let path = format!("projects/{project}/zones/{zone}/machineTypes/{name}");
            catalogue::is_machine_type(name)
                .then(|| json!({ "kind": "compute#machineType", "name": name, "zone": zone, "selfLink": link(&path) }))
                .ok_or(Error::NotFound(path))
        }
        ["zones", zone, "instanceGroupManagers"] => {
            let named = cloud
                .under(&(groups(zone) + filter.name_prefix()))
                .map(|(_, group)| group);
            page(
                request,
                "compute#instanceGroupManagerList",
                named.filter(|group| is_visible(group) && filter.admits(group)),
            )
        }
        ["zones", zone, "instanceGroupManagers", name] => {
            let key = groups(zone) + name;
            cloud
                .get(&key)
                .filter(|group| is_visible(group))
                .cloned()
                .ok_or(Error::NotFound(names::resource(&key)))
        }
        _ => Err(unknown(request)),
    }
}

/// Autopilot's groups are Google's own.
fn is_visible(group: &Value) -> bool {
    !group.text("name").starts_with("gk3-")
}

fn zone(project: &str, name: &str) -> Value {
    json!({
        "kind": "compute#zone",
        "name": name,
        "status": "UP",
        "region": link(&format!("projects/{project}/regions/{}", region_of(name))),
        "selfLink": link(&format!("projects/{project}/zones/{name}")),
    })
}

/// `items` are in the order of their names, and a page's token is the last name on it.
fn page<'a>(
    request: &Request,
    kind: &str,
    items: impl Iterator<Item = &'a Value>,
) -> Result<Value> {
    let size = request
        .parameter("maxResults")
        .map_or(Ok(PAGE_SIZE), |size| size.parse())
        .unwrap_or(usize::MAX);
    require(
        size <= PAGE_SIZE,
        format!("Invalid value for field 'maxResults': it must be from 0 to {PAGE_SIZE}."),
    )?;
    let after = request.parameter("pageToken").unwrap_or_default();
    let mut rest = items.skip_while(|item| item.text("name") <= after.as_str());
    let items: Vec<Value> = rest
        .by_ref()
        .take(if size == 0 { PAGE_SIZE } else { size })
        .cloned()
        .collect();
    let mut reply = json!({ "kind": kind });
    if let Some(last) = items.last() {
        if rest.next().is_some() {
            reply.set("nextPageToken", last.text("name"));
        }
        reply.set("items", items);
    }
    Ok(reply)
}

/// Terms of the form `field eq regex` or `field = text*`, joined by `OR`.
struct Filter(Vec<Term>);

struct Term {
    field: String,
    pattern: Regex,
    /// What every match starts with.
    prefix: String,
}

impl Filter {
    fn parse(filter: &str) -> Result<Self> {
        let terms = filter
            .split(" OR ")
            .map(str::trim)
            .filter(|term| !term.is_empty());
        let terms: Option<_> = terms.map(Term::parse).collect();
        terms
            .map(Self)
            .ok_or_else(|| Error::Invalid(format!("Invalid value for field 'filter': '{filter}'.")))
    }

    fn admits(&self, item: &Value) -> bool {
        self.0.is_empty()
            || self
                .0
                .iter()
                .any(|term| term.pattern.is_match(item.text(&term.field)))
    }

    /// Lets a list skip the names that cannot match.
    fn name_prefix(&self) -> &str {
        match &self.0[..] {
            [only] if only.field == "name" => &only.prefix,
            _ => "",
        }
    }
}

impl Term {
    fn parse(term: &str) -> Option<Self> {
        let term = term
            .strip_prefix('(')
            .and_then(|term| term.strip_suffix(')'))
            .unwrap_or(term);
        let unquoted = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        let (field, pattern) = match term.split_once(" eq ") {
            Some((field, pattern)) => (field, unquoted(pattern)),
            None => {
                let (field, text) = term.split_once('=')?;
                (
                    field,
                    regex::escape(&unquoted(text))
                        .replace(r"\*", ".*")
                        .replace(r"\-", "-"),
                )
            }
        };
        let field = field.trim();
        if !field.chars().all(|letter| letter.is_ascii_alphabetic()) {
            return None;
        }
        let mut prefix: String = pattern
            .chars()
            .take_while(|letter| letter.is_ascii_alphanumeric() || *letter == '-')
            .collect();
        if pattern.contains('|') {
            prefix.clear();
        } else if pattern[prefix.len()..].starts_with(['*', '?', '{']) {
            prefix.pop();
        }
        Some(Self {
            field: field.to_owned(),
            pattern: Regex::new(&format!("^(?:{pattern})$")).ok()?,
            prefix,
        })
    }
}
