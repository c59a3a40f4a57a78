//! The data sources.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{
    Context, DataSource, Error, FetchError, Json, Level, Result, Row, Table, Value, json,
};

use crate::arm::{self, fill};
use crate::ids::{self, ClusterId};
use crate::rows::{output, region, text};
use crate::{catalogue, cluster, kubeconfig, pool};

pub(crate) const CLUSTER: DataSource = DataSource {
    name: cluster::NAME,
    doc: "An existing AKS cluster.",
    aliases: &[],
    table: cluster_table,
    read: read_cluster,
};

pub(crate) const SERVICE_VERSIONS: DataSource = DataSource {
    name: "azurerm_kubernetes_service_versions",
    doc: "The Kubernetes versions that a region offers.",
    aliases: &[],
    table: versions_table,
    read: read_versions,
};

fn cluster_table() -> Table {
    let mut rows = vec![
        string("name", "The cluster's name.").required().in_path(),
        string("resource_group_name", "Its resource group.")
            .required()
            .in_path(),
        string_set(
            "api_server_authorized_ip_ranges",
            "The only addresses that may reach its API server.",
        )
        .set_typed()
        .output()
        .at("apiServerAccessProfile.authorizedIPRanges"),
        objects("agent_pool_profile", "Its pools.", pool::summary_rows())
            .output()
            .at("agentPoolProfiles"),
    ];
    rows.extend(cluster::settings().into_iter().map(Row::output));
    Table::camel_case(rows)
}

fn read_cluster(cx: &Context, arguments: &Value) -> Result<Value> {
    let id = ClusterId::of(cx, arguments)?;
    let missing = || Error::invalid("name", format!("there is no cluster {}", id.resource_id()));
    let reply = cx.get(&arm::get(id.read_path()))?.ok_or_else(missing)?;
    let raw = cluster::open(reply.clone());
    let mut value = cluster::fields_of(&cluster_table(), id.in_reply(&reply), &raw);
    // A data source is not told which outputs are used, and a reader may be denied the kubeconfigs.
    match kubeconfig::add_to(cx, (id, &raw), |_| true, &mut value) {
        Err(Error::Vendor(refusal)) if refusal.status == Some(403) => {
            cx.log(Level::Warn, &refusal.message)
        }
        Err(Error::Fetch(FetchError::Denied(why))) => cx.log(Level::Warn, &why),
        added => added?,
    }
    Ok(value)
}

fn versions_table() -> Table {
    Table::camel_case([
        string("location", "The region.").required(),
        text("version_prefix", "Only the versions that start with this."),
        boolean(
            "include_preview",
            "Count versions in preview too. On unless set.",
        ),
        output("id", "The region's resource id."),
        string_list("versions", "The versions, oldest first.").output(),
        output("latest_version", "The newest of them."),
        output(
            "default_version",
            "The newest patch of AKS's default version, if it is among them.",
        ),
    ])
}

fn read_versions(cx: &Context, arguments: &Value) -> Result<Value> {
    let subscription = ids::subscription(cx)?;
    let location = region(arguments.text("location").unwrap_or_default());
    let prefix = arguments.text("version_prefix").unwrap_or_default();
    let mut versions = catalogue::versions(cx, subscription, &location)?;
    versions.retain(|it| {
        it.name.starts_with(prefix) && (!it.is_preview || arguments["include_preview"] != false)
    });
    let mut value = json!({
        "id": format!("/{}/locations/{location}", ids::service_path(subscription)),
        "versions": versions.iter().map(|it| it.name.as_str()).collect::<Value>(),
    });
    let default = versions.iter().rfind(|it| it.is_default);
    fill(
        &mut value,
        "default_version",
        default.map(|it| it.name.as_str()),
    );
    fill(
        &mut value,
        "latest_version",
        versions.last().map(|it| it.name.as_str()),
    );
    for name in ["location", "version_prefix", "include_preview"] {
        fill(&mut value, name, arguments[name].clone());
    }
    Ok(value)
}
