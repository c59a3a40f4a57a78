//! The data source `ovh_cloud_project_kube_nodepool_nodes`.

use trueup_adapter_sdk::row::{boolean, objects, string};
use trueup_adapter_sdk::{Context, DataSource, Error, Json, Result, Table, Value, json};

use crate::{api, pool};

pub(crate) const SOURCE: DataSource = DataSource {
    name: "ovh_cloud_project_kube_nodepool_nodes",
    doc: "The nodes of a pool. OVHcloud does not give their addresses.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    let node = [
        string("id", "The node's id."),
        string("name", "Its name in Kubernetes."),
        string("node_pool_id", "Its pool's id."),
        string("project_id", "Its project's id."),
        string("instance_id", "Its Public Cloud instance, once it has one."),
        string("flavor", "Its machine type."),
        string("status", "`READY` when it is at rest."),
        string("version", "Its Kubernetes version."),
        boolean("is_up_to_date", "Whether it has the latest patch."),
        string("created_at", "When it was created."),
        string("updated_at", "When it last changed."),
        string("deployed_at", "When it joined the cluster."),
    ];
    Table::camel_case([
        api::project_row(),
        api::cluster_row(),
        string("name", "The pool's name.").required().in_path(),
        string("id", "The pool's id.").output(),
        objects("nodes", "In the API's order.", node).output(),
    ])
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let mut document = arguments.clone().into();
    api::add_project(cx, &mut document)?;
    let arguments = &document.value;
    let missing = || {
        Error::invalid(
            "name",
            format!("the cluster has no pool named {}", arguments["name"]),
        )
    };
    let pool = pool::named(cx, arguments)?.pop().ok_or_else(missing)?;
    let first_page = api::get(format!("{}/nodes", api::path(&pool)));
    let nodes = cx.list(first_page, "", |request, reply, _, _| {
        let cursor = reply
            .header(api::NEXT_CURSOR)
            .filter(|cursor| !cursor.is_empty())?;
        Some(request.clone().header(api::CURSOR, cursor))
    })?;
    let mut value = table().decode(&json!({ "nodes": nodes.ok_or_else(missing)? }));
    api::put_id_fields(&mut value, &pool, &["service_name", "kube_id", "id"]);
    value.put("name", arguments["name"].clone());
    Ok(value)
}
