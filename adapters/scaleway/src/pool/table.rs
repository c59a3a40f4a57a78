use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{block, blocks, boolean, integer, objects, string, string_map};
use trueup_adapter_sdk::{
    Call, Codec, Effect, Json, Method, Result, Row, Table, Update, Value, Via,
};

use crate::{ids, rows};

static PATCH: Via = Via::new("patch", Method::Patch, "").finish(resize);
static SET_LABELS: Via = Via::new("set-labels", Method::Put, "/set-labels").order(-1);
static SET_TAINTS: Via = Via::new("set-taints", Method::Put, "/set-taints").order(-1);
static SET_STARTUP_TAINTS: Via =
    Via::new("set-startup-taints", Method::Put, "/set-startup-taints").order(-1);

pub(super) fn table() -> Table {
    let scaling = |row: Row| row.affects(&["nodes", "current_size"]).via(&PATCH);
    Table::snake_case([
        rows::id(),
        string("cluster_id", "The cluster that it is in.")
            .required()
            .replaces()
            .in_path(),
        string(
            "name",
            "Unique in the cluster. One is made up if it is left out.",
        )
        .computed()
        .unset_if("")
        .replaces(),
        string(
            "node_type",
            "The server type, such as `PRO2-XXS`, or `external` for Kosmos.",
        )
        .required()
        .equality(Equality::Slug)
        .replaces()
        .samples("DEV1-M", "DEV1-L"),
        scaling(
            integer(
                "size",
                "How many nodes. With `autoscaling` it counts only at creation, within the bounds.",
            )
            .required()
            .at_least(0)
            .samples(2, 3),
        ),
        scaling(boolean("autoscaling", "Whether the autoscaler sets the size.").clears()),
        scaling(
            integer("min_size", "The fewest nodes that the autoscaler leaves. A new pool gets 1, or 0 if `size` is 0.")
                .computed()
                .at_least(0)
                .samples(0, 1),
        ),
        scaling(
            integer("max_size", "The most nodes that the autoscaler makes.")
                .computed()
                .at_least(1)
                .samples(3, 4),
        ),
        boolean(
            "autohealing",
            "Whether nodes that stay unready are rebooted, then replaced.",
        )
        .clears()
        .via(&PATCH),
        rows::tags("Tags on the nodes' servers. `taint=key=value:Effect` also taints the nodes.")
            .via(&PATCH),
        string_map(
            "kubelet_args",
            "Kubelet settings, from those that the version offers.",
        )
        .clears()
        .json_samples(r#"{"maxPods": "50"}"#, r#"{"containerLogMaxFiles": "3"}"#)
        .via(&PATCH),
        string_map("labels", "Kubernetes labels on the nodes.")
            .clears()
            .json_samples(r#"{"tier": "web"}"#, r#"{"team": "data"}"#)
            .via(&SET_LABELS),
        taints("taints", "Kubernetes taints on the nodes.").via(&SET_TAINTS),
        taints(
            "startup_taints",
            "Taints that new nodes start with, for something else to remove.",
        )
        .via(&SET_STARTUP_TAINTS),
        block(
            "upgrade_policy",
            "How many nodes an upgrade replaces at once.",
            [
                integer("max_unavailable", "How many may be unready.")
                    .absent(1)
                    .at_least(0)
                    .samples(2, 3),
                integer("max_surge", "How many extra ones may be made.")
                    .at_least(0)
                    .samples(1, 2),
            ],
        )
        .computed()
        .via(&PATCH),
        string(
            "version",
            "Can only be raised to the cluster's version, which is also what a new pool gets.",
        )
        .computed()
        .unset_if("")
        .equality(Equality::Version)
        .rolls_nodes()
        .affects(&["nodes"])
        // There is no second sample: a pool cannot be raised without its cluster.
        .with(|field| field.samples = vec!["1.34".into()])
        .by_hand(),
        group(
            "security_group_id",
            "The nodes' security group. Scaleway has a default one.",
        )
        .computed()
        .samples(
            "11111111-1111-4111-8111-111111111111",
            "22222222-2222-4222-8222-222222222222",
        )
        .via(&PATCH),
        group("placement_group_id", "The nodes' placement group.").replaces(),
        string("container_runtime", "Today only `containerd`.")
            .absent("containerd")
            .unset_if("")
            .replaces(),
        string("zone", "By default the provider's. Only a multicloud cluster takes one in another region.")
            .computed()
            .unset_if("")
            .replaces(),
        boolean(
            "public_ip_disabled",
            "Nodes get no public address, so their network needs a gateway.",
        )
        .replaces(),
        string("root_volume_type", "The kind of system disk.")
            .computed()
            .unset_if("")
            .unset_if("default_volume_type")
            .one_of(&["l_ssd", "b_ssd", "sbs_5k", "sbs_15k"])
            .replaces(),
        integer("root_volume_size_in_gb", "The size of the system disk.")
            .computed()
            .unset_if(0)
            .at_least(20)
            .at("root_volume_size")
            .codec(Codec::GB_AS_BYTES)
            .replaces(),
        boolean(
            "wait_for_pool_ready",
            "Accepted and without effect: an apply always waits for the pool.",
        )
        .local()
        .default(true),
        rows::region(),
        integer(
            "current_size",
            "The size that the pool has or is heading for.",
        )
        .output()
        .at("size"),
        string("status", "Such as `ready` or `scaling`.").volatile(),
        nodes(),
        rows::created_at(),
        rows::updated_at(),
        rows::srn(),
    ])
    .omitted_is_default()
}

fn group(name: &'static str, doc: &'static str) -> Row {
    string(name, doc)
        .unset_if("")
        .spelled(|id| ids::bare(id).into())
}

fn taints(name: &'static str, doc: &'static str) -> Row {
    blocks(name, doc, [
        string("key", "The taint's key.").required(),
        string("value", "Its value.").required(),
        string("effect", "What it does to pods.").required().one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    ])
    .keyed(&["key", "effect"])
    .set_typed()
    .clears()
    .json_samples(
        r#"[{"key": "b", "value": "1", "effect": "NoSchedule"}, {"key": "a", "value": "1", "effect": "NoExecute"}]"#,
        r#"[{"key": "b", "value": "2", "effect": "NoSchedule"}]"#,
    )
}

/// Read from `nodes`, which `read` adds to the API's pool.
fn nodes() -> Row {
    let address = [
        string("id", "Its id in IPAM."),
        string("address", "With its prefix length."),
    ];
    objects(
        "nodes",
        "The pool's nodes, oldest first, without those that have no server yet.",
        [
            string("id", "The node's UUID."),
            string("name", "Its name in Kubernetes."),
            string("status", "Such as `ready` or `not_ready`."),
            string("public_ip", "Its public IPv4 address, if it has one.").at("public_ip_v4"),
            string("public_ip_v6", "Its public IPv6 address, if it has one."),
            objects(
                "private_ips",
                "Its private addresses. Empty if the API key may not read IPAM.",
                address,
            ),
            rows::srn(),
        ],
    )
    .output()
    .on_demand()
}

/// How many nodes the pool has once `update` is made.
pub(super) fn size_after(update: &Update) -> Option<u64> {
    let planned = |path| update.planned.at(path).as_u64();
    match update.planned.flag("autoscaling") {
        true => Some(
            update.live.value["size"]
                .as_u64()?
                .max(planned("min_size")?)
                .min(planned("max_size")?),
        ),
        false => planned("size"),
    }
}

fn resize(update: &Update, call: &mut Call) -> Result<()> {
    let body = call.request.body.get_or_insert(Value::Null);
    if update.planned.flag("autoscaling") {
        body.pull("size");
    } else if update.touches("size") {
        // Whether a resize moves the bounds is not documented, so declared ones go with it.
        for bound in ["min_size", "max_size"] {
            if let Some(declared) = update.desired.known(bound) {
                body.put(bound, declared.clone());
            }
        }
    }
    if size_after(update).is_some_and(|size| Some(size) < update.live.value["size"].as_u64()) {
        call.effect = Effect::RemovesNodes;
    }
    Ok(())
}
