//! The data source `ionoscloud_k8s_node_pool_nodes`.

use trueup_adapter_sdk::row::{objects, string};
use trueup_adapter_sdk::{Context, DataSource, IdSource, Json, Result, Table, Value};

use crate::api;
use crate::pool::POOLS;

pub(crate) const SOURCE: DataSource = DataSource {
    name: "ionoscloud_k8s_node_pool_nodes",
    doc: "The nodes of a pool.",
    aliases: &["profitbricks_k8s_node_pool_nodes"],
    table,
    read,
};

fn table() -> Table {
    let node = [
        string("id", "The node's id."),
        string("name", "Its name in Kubernetes.").at("properties.name"),
        string("public_ip", "Its public address.").at("properties.publicIP"),
        string(
            "private_ip",
            "Its private address, which may be empty despite a LAN.",
        )
        .at("properties.privateIP"),
        string("k8s_version", "Its Kubernetes version.").at("properties.k8sVersion"),
    ];
    Table::camel_case([
        string("k8s_cluster_id", "The cluster's id.")
            .required()
            .in_path(),
        string("node_pool_id", "The pool's id.")
            .required()
            .in_path(),
        string("location", "Accepted, and has no effect.").in_path(),
        string("id", "The pool's id.").output().by_hand(),
        objects("nodes", "In the API's order.", node)
            .at("items")
            .output(),
    ])
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let pool =
        IdSource::Terraform(arguments.clone()).joined(&["k8s_cluster_id", "node_pool_id"])?;
    let listed = cx.require(&api::get(&format!("{}/nodes", POOLS.path(&pool))))?;
    let mut value = arguments.clone();
    value.put("id", arguments["node_pool_id"].clone());
    value.put("nodes", table().decode(&listed).items("nodes"));
    Ok(value)
}
