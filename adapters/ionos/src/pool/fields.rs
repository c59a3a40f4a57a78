use trueup_adapter_sdk::row::{block, blocks, boolean, integer, string, string_map, string_set};
use trueup_adapter_sdk::{
    Call, Effect, Json, Method, Result, Row, Table, Update, Value, Via, json,
};

use crate::{kubernetes, maintenance};

/// Whether it keeps what is left out is in doubt, so everything that can change is resent, the
/// taints that only the API can set included. The count, the bounds and the addresses are checked
/// against each other, so they must share this one call.
static PUT: Via = Via::new("put", Method::Put, "")
    .envelope("properties")
    .carrying(&[
        ("nodeCount", "nodeCount"),
        ("k8sVersion", "k8sVersion"),
        ("serverType", "serverType"),
        ("maintenanceWindow", "maintenanceWindow"),
        ("labels", "labels"),
        ("annotations", "annotations"),
        ("taints", "taints"),
        ("publicIps", "publicIps"),
    ])
    .finish(finish);

fn finish(update: &Update, call: &mut Call) -> Result<()> {
    const AUTOSCALING: &str = "properties.autoScaling";
    // `{}` turns the autoscaler off, and is only sent to do that.
    if let Some(body) = &mut call.request.body
        && *body.at(AUTOSCALING) == json!({})
        && !update.touches("auto_scaling")
    {
        body.pull(AUTOSCALING);
    }
    let count = |pool: &Value| pool["node_count"].as_i64();
    if count(&update.planned) < count(&update.live.value) {
        call.effect = Effect::RemovesNodes;
    }
    Ok(())
}

pub(super) fn table() -> Table {
    let groups = [machines(), settings(), network()];
    Table::camel_case(groups.into_iter().flatten().collect::<Vec<_>>()).omitted_is_default()
}

fn machines() -> Vec<Row> {
    let fixed = |row: Row| row.required().replaces();
    vec![
        fixed(string("k8s_cluster_id", "The cluster's id.")).in_path(),
        fixed(string(
            "datacenter_id",
            "The data center that its servers are in.",
        )),
        fixed(string(
            "name",
            "Up to 63 letters, digits, `-`, `_` and `.`.",
        )),
        fixed(integer("cores_count", "Cores of each node.")).at_least(1),
        fixed(integer(
            "ram_size",
            "Memory of each node in MB: a multiple of 1024.",
        ))
        .at_least(2048),
        fixed(integer("storage_size", "Storage of each node in GB.")).at_least(11),
        fixed(string(
            "storage_type",
            "`HDD`, `SSD`, `ESSENTIAL` or `PERFORMANCE`.",
        ))
        .spelled(str::to_ascii_uppercase),
        fixed(string("availability_zone", "`AUTO`, `ZONE_1` or `ZONE_2`."))
            .spelled(str::to_ascii_uppercase),
        string(
            "cpu_family",
            "The processor family. IONOS picks one if none is given.",
        )
        .computed()
        .unset_if("")
        .replaces(),
        string("server_type", "Whether cores are dedicated or shared.")
            .absent("DedicatedCore")
            .unset_if("")
            .one_of(&["DedicatedCore", "VCPU"])
            .rolls_nodes()
            .via(&PUT),
        kubernetes::allow_replace_row(),
        string(
            "location",
            "Accepted, and has no effect: the data center decides.",
        )
        .local(),
        string("id", "The pool's id.").output().by_hand(),
    ]
}

fn settings() -> Vec<Row> {
    let bounds = [
        integer("min_node_count", "The fewest nodes.")
            .required()
            .at_least(1)
            .samples(1, 2),
        integer("max_node_count", "The most nodes.")
            .required()
            .at_least(1)
            .samples(3, 4),
    ];
    vec![
        kubernetes::version_row(
            "The nodes' full version, which the cluster must allow. Maintenance raises its patch.",
        )
        .required()
        .rolls_nodes()
        .via(&PUT),
        integer(
            "node_count",
            "The number of nodes. The autoscaler owns it while that is on.",
        )
        .required()
        .at_least(1)
        .samples(2, 1)
        .via(&PUT),
        // Off reads back as zeros, which cannot be written.
        block("auto_scaling", "Turns the autoscaler on.", bounds)
            .switch(|bounds| bounds["maxNodeCount"].as_i64() > Some(0))
            .always()
            .clears()
            .via(&PUT),
        maintenance::row().via(&PUT),
        string_map("labels", "Labels for the nodes.")
            .clears()
            .json_samples(r#"{"tier": "web", "team": "a"}"#, r#"{"tier": "batch"}"#)
            .via(&PUT),
        string_map("annotations", "Annotations for the nodes.")
            .clears()
            .json_samples(r#"{"owner": "a", "note": "x"}"#, r#"{"owner": "b"}"#)
            .via(&PUT),
    ]
}

fn network() -> Vec<Row> {
    let route = [
        string("network", "The range to route.").required(),
        string("gateway_ip", "The address to route it through.").required(),
    ];
    let lan = [
        integer(
            "id",
            "The number of a private LAN in the pool's data center.",
        )
        .required(),
        boolean("dhcp", "Whether nodes get an address on it by DHCP.")
            .default(true)
            .absent(true),
        blocks("routes", "Routes through this LAN.", route)
            .unordered()
            .set_typed(),
    ];
    vec![
        string_set("public_ips", "Reserved addresses for the nodes: none, or one more than the most nodes that it can have.")
            .clears()
            .json_samples(
                r#"["${ionoscloud_ipblock.ips[0]}", "${ionoscloud_ipblock.ips[1]}", "${ionoscloud_ipblock.ips[2]}"]"#,
                r#"["${ionoscloud_ipblock.ips[1]}", "${ionoscloud_ipblock.ips[2]}"]"#,
            )
            .via(&PUT),
        // Encoded afresh each time, since replies hold a `datacenterId` that must not be sent.
        blocks("lans", "Private LANs to attach. Older files give a list of their numbers.", lan)
            .keyed(&["id"]).set_typed().with(|field| field.shorthand = Some("id".into()))
            .always().clears()
            .json_samples(
                r#"[{"id": "${ionoscloud_lan.id}", "routes": [{"network": "10.9.0.0/16", "gateway_ip": "10.1.222.1"}]}]"#,
                r#"[{"id": "${ionoscloud_lan.id}", "dhcp": false}]"#,
            )
            .via(&PUT),
    ]
}
