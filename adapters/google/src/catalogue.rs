//! What Compute Engine offers: a region's zones, and their machine types.

use trueup_adapter_sdk::{Context, Error, Json, Request, Response, Result, Value, segment};

use crate::ids::Location;
use crate::provider::COMPUTE;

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

/// Why nodes of this type cannot be had in `node_zones` or, with none given, in the location.
pub(crate) fn machine_type_objection(
    cx: &Context,
    location: Location,
    node_zones: &[Value],
    machine_type: &str,
) -> Result<Option<String>> {
    if machine_type.contains("custom-") {
        return Ok(None);
    }
    // Without its zones, all that is certain about a regional pool is that some zone must do.
    let any_will_do = node_zones.is_empty() && !location.is_zone();
    let zones = match node_zones {
        [] if any_will_do => (zones(cx, location.project, location.name)?.iter())
            .map(|zone| zone["name"].clone())
            .collect(),
        [] => vec![location.name.into()],
        given => given.to_vec(),
    };
    let zones = crate::versions::texts(&zones);
    let request = |zone: &&str| {
        let (zone, machine_type) = (segment(zone), segment(machine_type));
        let project = location.project;
        Request::get(
            COMPUTE,
            format!("projects/{project}/zones/{zone}/machineTypes/{machine_type}"),
        )
    };
    let mut lacking = Vec::new();
    for zone in &zones {
        match cx.get(&request(zone))? {
            Some(_) if any_will_do => return Ok(None),
            Some(_) => {}
            None => lacking.push(*zone),
        }
    }
    Ok((!lacking.is_empty()).then(|| {
        format!(
            "there is no machine type {machine_type:?} in {}",
            lacking.join(", ")
        )
    }))
}
