use trueup_adapter_sdk::row::string;
use trueup_adapter_sdk::{Context, DataSource, Error, ReadOptions, Result, Row, Table, Value};

use crate::cluster::{NAME, read_with, settings};
use crate::ids::ClusterId;
use crate::rows::text;

pub(crate) const CLUSTER: DataSource = DataSource {
    name: NAME,
    doc: "An existing GKE cluster.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    let mut rows = vec![
        string("name", "The cluster's name.").required(),
        text("project", "Its project; by default the provider's.")
            .computed()
            .in_path(),
        text("location", "Its zone or region; by default the provider's.")
            .computed()
            .in_path(),
    ];
    rows.extend(settings().into_iter().map(Row::output));
    Table::camel_case(rows)
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let id = ClusterId::of(cx, arguments)?.to_string();
    let options = ReadOptions {
        wanted: vec!["node_pool".into(), "node_config".into()],
        raw: false,
    };
    let mut readings = read_with(cx, &table(), std::slice::from_ref(&id), &options)?;
    let cluster = readings.pop().unwrap_or(Ok(None))?;
    (cluster.map(|cluster| cluster.value))
        .ok_or_else(|| Error::invalid("name", format!("there is no cluster {id}")))
}
