use trueup_adapter_sdk::row::string_list;
use trueup_adapter_sdk::{Context, DataSource, Error, Json, Result, Table, Value, json};

use crate::ids::{Location, part, project};
use crate::rows::{output, text};

pub(crate) const ZONES: DataSource = DataSource {
    name: "google_compute_zones",
    doc: "A region's zones.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    Table::camel_case([
        text("project", "The project; by default the provider's.").computed(),
        text("region", "The region; by default the provider's.").computed(),
        text("status", "Keeps only the zones with this status.").one_of(&["UP", "DOWN"]),
        output("id", "The region's path in the API."),
        string_list("names", "The zones' names, in order.").output(),
    ])
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let project = project(cx, arguments)?;
    let name = (arguments
        .text("region")
        .or(cx.setting("region"))
        .or(cx.setting("zone")))
    .ok_or_else(|| Error::invalid("region", "set `region` here or in the provider block"))?;
    let region = Location {
        project,
        name: part("region", name)?,
    }
    .region();
    let status = arguments.text("status");
    let mut zones = crate::catalogue::zones(cx, project, region)?;
    zones.retain(|zone| status.is_none() || zone.text("status") == status);
    Ok(json!({
        "id": format!("projects/{project}/regions/{region}"),
        "project": project,
        "region": region,
        "status": status.unwrap_or_default(),
        "names": zones.iter().map(|zone| zone["name"].clone()).collect::<Value>(),
    }))
}
