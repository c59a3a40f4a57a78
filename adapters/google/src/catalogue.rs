//! What Compute Engine offers: a region's zones, and their machine types.

use trueup_adapter_sdk::{Context, Error, Json, Request, Response, Result, Value, segment};

use crate::ids::Location;
use crate::provider::COMPUTE;
use crate::versions::texts;

/// The request for the page after this one of a Compute list.
pub(crate) fn next_page(
    request: &Request,
    _: &Response,
    page: &Value,
    _: usize,
) -> Option<Request> {
    Some(
        request
            .clone()
            .query("pageToken", page.text("nextPageToken")?),
    )
}

/// The region's zones, as Compute's objects, in the order of their names.
pub(crate) fn zones(cx: &Context, project: &str, region: &str) -> Result<Vec<Value>> {
    let request = Request::get(COMPUTE, format!("projects/{project}/zones"))
        .query("filter", format!("name eq {region}-.*"));
    let mut zones = (cx.list(request, "items", next_page)?)
        .ok_or_else(|| Error::invalid("project", format!("there is no project {project}")))?;
    zones.sort_by(|a, b| a.text("name").cmp(&b.text("name")));
    Ok(zones)
}

/// Why nodes of this type cannot be had in `node_zones`; with none given, in the location; and with
/// that unknown too, anywhere.
pub(crate) fn machine_type_objection(
    cx: &Context,
    project: &str,
    location: Option<Location>,
    node_zones: &[Value],
    machine_type: &str,
) -> Result<Option<String>> {
    let missing = |place: &str| format!("there is no machine type {machine_type:?} in {place}");
    let mut zones = texts(node_zones);
    zones.extend(
        location
            .filter(|one| one.is_zone() && zones.is_empty())
            .map(|one| one.name),
    );
    if machine_type.contains("custom-") {
        return Ok(None);
    }
    if zones.is_empty() {
        let region = location.map(|location| location.name);
        let is_offered = is_offered_somewhere(cx, project, region, machine_type)?;
        return Ok((!is_offered).then(|| missing(region.unwrap_or("any zone"))));
    }
    let request = |zone: &&str| {
        let (zone, name) = (segment(zone), segment(machine_type));
        Request::get(
            COMPUTE,
            format!("projects/{project}/zones/{zone}/machineTypes/{name}"),
        )
    };
    let requests: Vec<_> = zones.iter().map(request).collect();
    let mut lacking = Vec::new();
    for (zone, reply) in zones.into_iter().zip(cx.get_all(&requests)) {
        lacking.extend(reply?.is_none().then_some(zone));
    }
    Ok((!lacking.is_empty()).then(|| missing(&lacking.join(", "))))
}

fn is_offered_somewhere(
    cx: &Context,
    project: &str,
    region: Option<&str>,
    machine_type: &str,
) -> Result<bool> {
    // The filter is a regular expression, in which only these stand for themselves.
    if !machine_type
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    {
        return Ok(false);
    }
    let scope = region.map_or("zones/".into(), |region| format!("zones/{region}-"));
    let mut request = Request::get(
        COMPUTE,
        format!("projects/{project}/aggregated/machineTypes"),
    )
    .query("filter", format!("name eq {machine_type}"))
    .query("fields", "items/*/machineTypes/name,nextPageToken");
    loop {
        let page = cx.require(&request)?;
        let mut zones = page["items"].as_object().into_iter().flatten();
        if zones.any(|(zone, found)| {
            zone.starts_with(&scope) && !found.items("machineTypes").is_empty()
        }) {
            return Ok(true);
        }
        match page.text("nextPageToken") {
            Some(token) => request = request.query("pageToken", token),
            None => return Ok(false),
        }
    }
}
