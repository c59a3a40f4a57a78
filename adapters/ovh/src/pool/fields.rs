use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{
    block, boolean, integer, number, objects, string, string_map, string_set,
};
use trueup_adapter_sdk::{Json, Method, Row, Table, Value, Via, json};

use crate::api;

/// Partial at the top level only: each object in the body replaces the stored one.
static PUT: Via = Via::new("put", Method::Put, "").finish(|update, call| {
    if let Some(body) = &mut call.request.body {
        complete_autoscaling(body, &update.live.raw["autoscaling"]);
    }
    Ok(())
});

const COUNTS: &[&str] = &[
    "current_nodes",
    "available_nodes",
    "up_to_date_nodes",
    "size_status",
];

/// Whether a partial `autoscaling` is merged is not documented, so all three members are sent.
pub(super) fn complete_autoscaling(body: &mut Value, live: &Value) {
    let defaults = [
        ("scaleDownUnneededTimeSeconds", json!(600)),
        ("scaleDownUnreadyTimeSeconds", json!(1200)),
        ("scaleDownUtilizationThreshold", json!(0.5)),
    ];
    if let Some(sent) = body.get_mut("autoscaling") {
        for (key, default) in defaults {
            if sent[key].is_null() {
                sent.put(key, live.get(key).cloned().unwrap_or(default));
            }
        }
    }
}

pub(super) fn table() -> Table {
    let groups = [machines(), size(), outputs()];
    Table::camel_case(groups.into_iter().flatten().collect::<Vec<_>>()).omitted_is_default()
}

fn machines() -> Vec<Row> {
    let floating = [boolean("enabled", "Whether each node gets one.").computed()];
    vec![
        api::project_row(),
        api::cluster_row(),
        string(
            "name",
            "Unique in the cluster: lower-case letters, digits and `-`.",
        )
        .computed()
        .unset_if("")
        .replaces(),
        string("flavor_name", "The machine type, such as `b3-8`.")
            .read_at("flavor")
            .required()
            .replaces(),
        boolean(
            "anti_affinity",
            "Whether each node is on its own hypervisor, which limits the pool to 5.",
        )
        .computed()
        .replaces(),
        boolean("monthly_billed", "Whether nodes are billed by the month.")
            .computed()
            .replaces(),
        string_set(
            "availability_zones",
            "One zone, in the regions that have three.",
        )
        .replaces(),
        block(
            "attach_floating_ips",
            "Public addresses for nodes on a private network.",
            floating,
        )
        .computed()
        .via(&PUT),
        template(),
    ]
}

/// All five members must be in every template, so a change to one resends the others.
fn template() -> Row {
    let metadata = [
        string_map("labels", "Labels for existing and future nodes.")
            .always()
            .json_samples(r#"{"tier": "web", "team": "a"}"#, r#"{"tier": "batch"}"#),
        string_map("annotations", "Annotations for existing and future nodes.")
            .always()
            .json_samples(r#"{"owner": "a", "note": "x"}"#, r#"{"owner": "b"}"#),
        string_set("finalizers", "Finalizers for existing and future nodes.")
            .always()
            .json_samples(r#"["example.com/a"]"#, r#"["example.com/b"]"#),
    ];
    let taint = [
        string("key", "The taint's key.").required(),
        string("value", "The taint's value.").always(),
        string("effect", "What it does to pods that do not tolerate it.")
            .required()
            .one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    ];
    let spec = [
        boolean("unschedulable", "Whether the nodes are cordoned.").always(),
        objects("taints", "Taints for existing and future nodes.", taint)
            .keyed(&["key", "effect"])
            .always()
            .json_samples(
                r#"[{"key": "dedicated", "value": "web", "effect": "NoSchedule"}]"#,
                r#"[{"key": "spot", "effect": "PreferNoSchedule"}]"#,
            ),
    ];
    let parts = [
        block("metadata", "The nodes' metadata.", metadata).always(),
        block("spec", "How pods are scheduled on the nodes.", spec).always(),
    ];
    block(
        "template",
        "What is applied to the pool's Kubernetes nodes.",
        parts,
    )
    .whole()
    .clears()
    .via(&PUT)
}

fn size() -> Vec<Row> {
    let count = |name, doc| {
        integer(name, doc)
            .computed()
            .at_least(0)
            .affects(COUNTS)
            .via(&PUT)
    };
    let delay = |name, doc| {
        integer(name, doc)
            .computed()
            .at_least(0)
            .samples(300, 900)
            .via(&PUT)
    };
    vec![
        count(
            "desired_nodes",
            "The number of nodes, 1 by default. The autoscaler owns it while that is on.",
        )
        .samples(2, 0),
        count("min_nodes", "The fewest nodes, 0 by default.").samples(1, 0),
        count(
            "max_nodes",
            "The most nodes: 100 by default, or 5 with `anti_affinity`.",
        )
        .samples(4, 3),
        boolean("autoscale", "Whether the autoscaler sizes the pool.")
            .computed()
            .via(&PUT),
        delay(
            "autoscaling_scale_down_unneeded_time_seconds",
            "How long a node is unneeded before it is removed.",
        )
        .at("autoscaling.scaleDownUnneededTimeSeconds"),
        delay(
            "autoscaling_scale_down_unready_time_seconds",
            "How long a node is not ready before it is removed.",
        )
        .at("autoscaling.scaleDownUnreadyTimeSeconds"),
        number(
            "autoscaling_scale_down_utilization_threshold",
            "The share of a node in use, under which it is unneeded.",
        )
        .at("autoscaling.scaleDownUtilizationThreshold")
        .computed()
        .equality(Equality::Float32)
        .between(0, 1)
        .samples(0.4, 0.7)
        .via(&PUT),
    ]
}

fn outputs() -> Vec<Row> {
    vec![
        string("id", "The pool's id.").output(),
        string("project_id", "The project's id.").output(),
        string("flavor", "The machine type.").output(),
        string("status", "`READY` when it is at rest.").volatile(),
        string(
            "size_status",
            "`CAPACITY_OK` when it has its desired nodes.",
        )
        .output(),
        integer("current_nodes", "The nodes that exist.").output(),
        integer("available_nodes", "The nodes that are ready.").output(),
        integer(
            "up_to_date_nodes",
            "The nodes that have the latest version.",
        )
        .output(),
        string("created_at", "When it was created.").output(),
        string("updated_at", "When it last changed.").volatile(),
    ]
}
