//! Regions, zones and projects, and ids in their two spellings: Terraform's `{region}/{uuid}` and
//! the API's bare UUID.

use trueup_adapter_sdk::{Codec, Context, Error, IdSource, Json, Result, Value};

const DEFAULT_REGION: &str = "fr-par";

/// Sends an id without its region or zone.
pub(crate) const BARE: Codec = Codec {
    encode: |id| id.as_str().map(bare).into(),
    decode: Value::clone,
};

pub(crate) fn bare(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// The region that an id starts with, or that the zone which it starts with is in.
fn region_in(id: &str) -> Option<&str> {
    id.split_once('/').map(|(place, _)| region_of(place))
}

/// `fr-par` for both `fr-par-1` and `fr-par`.
pub(crate) fn region_of(place: &str) -> &str {
    match place.rsplit_once('-') {
        Some((region, number)) if number.parse::<u8>().is_ok() => region,
        _ => place,
    }
}

/// The region of a resource with these fields: its parent's, its own, or the provider's.
pub(crate) fn region<'a>(cx: &'a Context, value: &'a Value) -> &'a str {
    let parent = value.text("cluster_id").or(value.text("instance_id"));
    (parent.and_then(region_in))
        .or(value.text("region"))
        .or(value.text("zone").map(region_of))
        .or(cx.setting("region"))
        .or(cx.setting("zone").map(region_of))
        .unwrap_or(DEFAULT_REGION)
}

pub(crate) fn zone(cx: &Context, value: &Value) -> String {
    let region = region(cx, value);
    let default = cx.setting("zone").filter(|zone| region_of(zone) == region);
    (value.text("zone").or(default)).map_or_else(|| format!("{region}-1"), Into::into)
}

/// An organization's default project has the organization's own id.
pub(crate) fn project<'a>(cx: &'a Context, value: &'a Value) -> Result<&'a str> {
    let project = value.text("project_id").or(cx.setting("project_id"));
    project.or(cx.setting("organization_id")).ok_or_else(|| {
        let help = "no project is set: give project_id here or in the provider block, or set \
                    SCW_DEFAULT_PROJECT_ID";
        Error::invalid("project_id", help)
    })
}

/// The id in the field at `path`, as `{region}/{uuid}`.
pub(crate) fn qualified(cx: &Context, value: &Value, path: &str) -> Option<String> {
    let id = value.text(path)?;
    let region = region_in(id).unwrap_or_else(|| region(cx, value));
    Some(format!("{region}/{}", bare(id)))
}

/// The same, for a field that must be set.
pub(crate) fn parent(cx: &Context, value: &Value, path: &str) -> Result<String> {
    qualified(cx, value, path).ok_or_else(|| Error::invalid(path, format!("{path} is empty")))
}

pub(crate) fn qualify(cx: &Context, value: &mut Value, path: &str) {
    if let Some(id) = qualified(cx, value, path) {
        value.put(path, id);
    }
}

/// The id of one of the API's objects.
pub(crate) fn of(raw: &Value) -> Option<String> {
    Some(format!("{}/{}", raw.text("region")?, raw.text("id")?))
}

/// Reads `{region}/{uuid}`, the older `{zone}/{uuid}`, or a bare UUID in the provider's region.
pub(crate) fn parse(cx: &Context, source: &IdSource) -> Result<String> {
    let (id, attributes) = match source {
        IdSource::Import(id) => (id.trim(), &Value::Null),
        IdSource::Terraform(attributes) => (attributes.text("id").unwrap_or_default(), attributes),
    };
    if id.matches('/').count() > 1 || id.starts_with('/') || !is_uuid(bare(id)) {
        let message = format!(
            "{id:?} is not a Scaleway id; write REGION/UUID, such as \
             fr-par/11111111-1111-1111-1111-111111111111"
        );
        return Err(Error::invalid("", message));
    }
    let region = region_in(id).unwrap_or_else(|| region(cx, attributes));
    Ok(format!("{region}/{}", bare(id).to_ascii_lowercase()))
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text
            .chars()
            .all(|digit| digit == '-' || digit.is_ascii_hexdigit())
}
