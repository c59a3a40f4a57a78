use trueup_adapter_sdk::row::{string_list, string_map};
use trueup_adapter_sdk::{Context, DataSource, Json, Result, Table, Value, json};

use crate::ids::Location;
use crate::rows::{output, text};
use crate::versions::{ServerConfig, texts};

pub(crate) const ENGINE_VERSIONS: DataSource = DataSource {
    name: "google_container_engine_versions",
    doc: "The Kubernetes versions that a location offers.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    Table::camel_case([
        text("project", "The project; by default the provider's."),
        text("location", "The zone or region; by default the provider's."),
        text(
            "version_prefix",
            "Keeps the versions that start with this text, such as `1.32.`.",
        ),
        output("id", "The location's path in the API."),
        string_list("valid_master_versions", "For control planes, newest first.").output(),
        string_list("valid_node_versions", "For nodes, newest first.").output(),
        output(
            "latest_master_version",
            "The first of `valid_master_versions`.",
        ),
        output("latest_node_version", "The first of `valid_node_versions`."),
        output(
            "default_cluster_version",
            "What a new cluster gets, whatever the prefix.",
        ),
        string_map(
            "release_channel_latest_version",
            "Each channel's newest with the prefix.",
        )
        .output(),
        string_map("release_channel_default_version", "Each channel's default.").output(),
        string_map(
            "release_channel_upgrade_target_version",
            "What each channel upgrades to.",
        )
        .output(),
    ])
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let location = Location::of(cx, arguments)?;
    let ServerConfig(config) = ServerConfig::fetch(cx, location)?;
    let prefix = arguments.text("version_prefix").unwrap_or_default();
    let matching = |object: &Value, key: &str| -> Vec<Value> {
        let versions = texts(object.items(key)).into_iter();
        versions
            .filter(|one| one.starts_with(prefix))
            .map(Into::into)
            .collect()
    };
    let by_channel = |pick: &dyn Fn(&Value) -> Option<Value>| -> Value {
        let channels = config.items("channels").iter();
        channels
            .filter_map(|one| Some((one.text("channel")?, pick(one)?)))
            .collect()
    };
    let (masters, nodes) = (
        matching(&config, "validMasterVersions"),
        matching(&config, "validNodeVersions"),
    );
    let mut value = json!({
        "id": location.to_string(),
        "project": location.project,
        "location": location.name,
        "version_prefix": prefix,
        "latest_master_version": masters.first(),
        "latest_node_version": nodes.first(),
        "valid_master_versions": masters,
        "valid_node_versions": nodes,
        "default_cluster_version": config["defaultClusterVersion"],
        "release_channel_latest_version": by_channel(&|one| matching(one, "validVersions").first().cloned()),
        "release_channel_default_version": by_channel(&|one| one.get("defaultVersion").cloned()),
        "release_channel_upgrade_target_version": by_channel(&|one| one.get("upgradeTargetVersion").cloned()),
    });
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| !field.is_null());
    }
    Ok(value)
}
