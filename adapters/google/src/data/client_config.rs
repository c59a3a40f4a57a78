use trueup_adapter_sdk::row::string_map;
use trueup_adapter_sdk::{Context, DataSource, Result, Table, Value, json};

use crate::rows::output;

pub(crate) const CLIENT_CONFIG: DataSource = DataSource {
    name: "google_client_config",
    doc: "The provider's own settings. It makes no request.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    Table::camel_case([
        output("id", "Its project, region and zone in one path."),
        output("project", "The provider's project, or null."),
        output("region", "The provider's region, or null."),
        output("zone", "The provider's zone, or null."),
        string_map("default_labels", "The provider's `default_labels`.").output(),
    ])
    // An adapter never sees a credential, and a token that no expression has cannot be leaked.
    .unsupported(&["access_token"])
}

fn read(cx: &Context, _: &Value) -> Result<Value> {
    let [project, region, zone] = ["project", "region", "zone"].map(|name| cx.setting(name));
    let parts = [project, region, zone].map(Option::unwrap_or_default);
    Ok(json!({
        "id": format!("projects/{}/regions/{}/zones/{}", parts[0], parts[1], parts[2]),
        "project": project,
        "region": region,
        "zone": zone,
        "default_labels": cx.settings["default_labels"],
    }))
}
