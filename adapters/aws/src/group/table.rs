//! A node group's fields.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{
    block, blocks, boolean, integer, objects, string, string_list, string_map, string_set,
};
use trueup_adapter_sdk::{Row, Table, json};

use super::calls::{CONFIG, VERSION};
use crate::{rows, tags};

pub(super) const DESIRED: &str = "scaling_config.desired_size";
pub(super) const MINIMUM: &str = "scaling_config.min_size";
pub(super) const MAXIMUM: &str = "scaling_config.max_size";
pub(super) const TEMPLATE_VERSION: &str = "launch_template.version";

pub(super) fn table() -> Table {
    let mut all = vec![
        rows::cluster_name(),
        string("node_group_name", "Its name, of up to 63 characters.")
            .computed()
            .unset_if("")
            .at("nodegroupName")
            .replaces(),
        string(
            "node_group_name_prefix",
            "The start of a name that trueup completes.",
        )
        .computed()
        .unset_if("")
        .conflicts(&["node_group_name"])
        .in_path()
        .replaces()
        .unreported(),
        string("node_role_arn", "The IAM role of its nodes.")
            .required()
            .at("nodeRole")
            .replaces(),
        string_set("subnet_ids", "The subnets of its nodes.")
            .required()
            .set_typed()
            .at("subnets")
            .replaces(),
        string_map("labels", "The Kubernetes labels of its nodes.")
            .clears()
            .json_samples(
                r#"{"team": "a", "old": "x"}"#,
                r#"{"team": "b", "a.io/new": "y"}"#,
            )
            .via(&CONFIG),
        scaling(),
        taints(),
        update_config(),
        repair(),
    ];
    all.extend(machines());
    all.extend(image());
    all.extend(rows::common("`cluster:group`."));
    all.extend(tags::rows(
        "The group's own tags. They do not reach its instances; a launch template's do.",
    ));
    all.extend(outputs());
    Table::camel_case(all).omitted_is_default()
}

fn scaling() -> Row {
    let rows = [
        integer(
            "desired_size",
            "How many nodes it has. Ignore its changes under an autoscaler.",
        )
        .at_least(0)
        .samples(2, 1),
        integer("min_size", "The fewest.").at_least(0).samples(1, 0),
        integer("max_size", "The most.").at_least(1).samples(3, 4),
    ];
    block("scaling_config", "Its size.", rows.map(Row::required))
        .required()
        .via(&CONFIG)
}

fn machines() -> [Row; 5] {
    let access = [
        string("ec2_ssh_key", "The name of a key pair.").unset_if(""),
        string_set(
            "source_security_group_ids",
            "Who may connect; without any, everyone.",
        )
        .set_typed()
        .at("sourceSecurityGroups"),
    ];
    [
        // EKS tries the types in this order.
        string_list("instance_types", "Its machines' types, most wanted first.")
            .computed()
            .unset_if(json!([])),
        string(
            "ami_type",
            "The kind of image, such as `AL2023_x86_64_STANDARD`.",
        )
        .computed()
        .unset_if(""),
        string("capacity_type", "How its machines are paid for.")
            .computed()
            .one_of(&["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"]),
        integer(
            "disk_size",
            "Each node's disk in GiB, without a launch template.",
        )
        .computed()
        .unset_if(0),
        block(
            "remote_access",
            "SSH access, without a launch template.",
            access,
        ),
    ]
    .map(Row::replaces)
}

fn image() -> [Row; 4] {
    // Omitting these asks for nothing, so that deleting the block is one change, which is refused.
    let naming = |name, doc| {
        string(name, doc)
            .unset_if("")
            .replaces()
            .omitted_is_unmanaged()
    };
    let template = [
        naming("id", "The template's id.").conflicts(&["name"]),
        naming("name", "Or its name."),
        string(
            "version",
            "A number, `$Latest` or `$Default`, which EC2 is asked about.",
        )
        .required()
        .rolls_nodes()
        .affects(&["release_version"])
        .samples("1", "2")
        .sample_context(r#"{"launch_template.name": "sample", "disk_size": null}"#),
    ];
    [
        string(
            "version",
            "Its Kubernetes version; at first, the cluster's.",
        )
        .computed()
        .unset_if("")
        .equality(Equality::Version)
        .rolls_nodes()
        .affects(&["release_version"])
        .samples("1.33", "1.34")
        .via(&VERSION),
        string(
            "release_version",
            "The release of its image; at first, the newest.",
        )
        .computed()
        .unset_if("")
        .equality(Equality::Version)
        .rolls_nodes()
        .samples("1.34.1-20260901", "1.34.2-20261001")
        .via(&VERSION),
        block(
            "launch_template",
            "An EC2 launch template for its machines.",
            template,
        )
        .via(&VERSION),
        boolean(
            "force_update_version",
            "Let a roll end nodes despite disruption budgets.",
        )
        .local(),
    ]
}

fn taints() -> Row {
    let rows = [
        string("key", "Its key.").required(),
        string("value", "Its value.").unset_if(""),
        string("effect", "What it does to pods that do not tolerate it.")
            .required()
            .one_of(&["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"]),
    ];
    blocks("taint", "The Kubernetes taints of its nodes.", rows)
        .keyed(&["key", "effect"])
        .set_typed()
        .max_items(50)
        .at("taints")
        .clears()
        .json_samples(
            r#"[{"key": "a", "value": "1", "effect": "NO_SCHEDULE"}, {"key": "b", "effect": "NO_EXECUTE"}]"#,
            r#"[{"key": "b", "effect": "NO_SCHEDULE"}, {"key": "a", "value": "2", "effect": "NO_SCHEDULE"}]"#,
        )
        .via(&CONFIG)
}

/// Terraform's state has 0 for the one of a pair that is not set.
fn amount(name: &'static str, doc: &'static str) -> Row {
    integer(name, doc)
        .unset_if(0)
        .at_least(1)
        .clears()
        .samples(2, 3)
}

fn update_config() -> Row {
    let rows = [
        // EKS gives every group one, so it is nothing that somebody has left behind.
        amount("max_unavailable", "How many nodes a roll takes at once.")
            .releases()
            .between(1, 100)
            .conflicts(&["max_unavailable_percentage"]),
        amount("max_unavailable_percentage", "Or what share of them.").between(1, 100),
        string(
            "update_strategy",
            "With `MINIMAL`, a roll adds no nodes first.",
        )
        .unset_if("")
        .one_of(&["MINIMAL", "DEFAULT"])
        .absent("DEFAULT")
        .cleared_as(r#""DEFAULT""#)
        .clears()
        .sample_context(r#"{"update_config.max_unavailable": 1}"#),
    ];
    block("update_config", "How it rolls its nodes.", rows)
        .computed()
        .whole()
        .via(&CONFIG)
}

fn repair() -> Row {
    let exception = [
        string("node_monitoring_condition", "The node's condition."),
        string("node_unhealthy_reason", "Its reason."),
        integer("min_repair_wait_time_mins", "How long to wait.").at_least(1),
        string("repair_action", "What to do.").one_of(&["Replace", "Reboot", "NoAction"]),
    ];
    let sample = |minutes: u32| {
        json!([{
            "node_monitoring_condition": "NetworkingReady",
            "node_unhealthy_reason": "InterfaceNotUp",
            "min_repair_wait_time_mins": minutes,
            "repair_action": "Replace",
        }])
    };
    let limits = [
        amount(
            "max_parallel_nodes_repaired_count",
            "How many are repaired at once.",
        )
        .conflicts(&["max_parallel_nodes_repaired_percentage"]),
        amount("max_parallel_nodes_repaired_percentage", "Or what share.").between(1, 100),
        amount(
            "max_unhealthy_node_threshold_count",
            "Repairs stop above this many.",
        )
        .conflicts(&["max_unhealthy_node_threshold_percentage"]),
        amount("max_unhealthy_node_threshold_percentage", "Or this share.").between(1, 100),
        blocks(
            "node_repair_config_overrides",
            "Exceptions.",
            exception.map(Row::required),
        )
        .clears()
        .samples(sample(10), sample(20)),
    ];
    let mut rows = vec![boolean("enabled", "Whether it is on.").clears().always()];
    rows.extend(limits.map(|row| row.sample_context(r#"{"node_repair_config.enabled": true}"#)));
    block("node_repair_config", "Automatic repair of its nodes.", rows)
        .computed()
        .whole()
        .via(&CONFIG)
}

fn outputs() -> [Row; 3] {
    let resources = [
        objects(
            "autoscaling_groups",
            "Its Auto Scaling groups.",
            [string("name", "The name.")],
        )
        .at("autoScalingGroups"),
        string(
            "remote_access_security_group_id",
            "The group that admits SSH.",
        )
        .at("remoteAccessSecurityGroup"),
    ];
    [
        string("arn", "Its ARN.").at("nodegroupArn"),
        string("status", "`ACTIVE` when it is at rest.").volatile(),
        block("resources", "What EKS made for it.", resources),
    ]
    .map(Row::output)
}
