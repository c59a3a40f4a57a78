//! The data sources.

use trueup_adapter_sdk::row::{boolean, string, string_map};
use trueup_adapter_sdk::{Context, DataSource, Error, Json, Result, Row, Table, Value, json};

use crate::ids::{self, Id};
use crate::{account, addon, api, cluster, rows};

pub(crate) const CLUSTER: DataSource = DataSource {
    name: "aws_eks_cluster",
    doc: "An EKS cluster that is managed elsewhere.",
    aliases: &[],
    table: cluster_table,
    read: read_cluster,
};

fn cluster_table() -> Table {
    let mut all = vec![
        string("name", "Its name.").required(),
        rows::region(),
        string("id", "Its name.").output().by_hand(),
        string_map("tags", "Its tags.").output().by_hand(),
    ];
    all.extend(cluster::rows().into_iter().map(Row::output));
    Table::camel_case(all)
}

fn read_cluster(cx: &Context, arguments: &Value) -> Result<Value> {
    let id = Id::cluster_in(cx, arguments, "name")?;
    let message = format!(
        "there is no cluster {} in {}",
        arguments["name"],
        id.region()
    );
    let raw = api::cluster(cx, &id)?.ok_or_else(|| Error::invalid("name", message))?;
    let mut value = cluster::decode(cx, &cluster_table(), &id, &raw);
    value.pull("tags_all");
    value.pull("import_id");
    Ok(value)
}

pub(crate) const ADDON_VERSION: DataSource = DataSource {
    name: "aws_eks_addon_version",
    doc: "The default or the newest version of an add-on.",
    aliases: &[],
    table: || {
        Table::snake_case([
            string("addon_name", "The add-on.").required(),
            string("kubernetes_version", "The cluster's version.").required(),
            boolean("most_recent", "Whether to take the newest."),
            rows::region(),
            string("id", "The add-on's name.").output(),
            string("version", "The version.").output(),
        ])
    },
    read: read_addon_version,
};

fn read_addon_version(cx: &Context, arguments: &Value) -> Result<Value> {
    let (region, name) = (ids::region(cx, arguments)?, arguments.text("addon_name"));
    let (name, kubernetes) = (
        name.unwrap_or_default(),
        arguments.text("kubernetes_version"),
    );
    let all = addon::versions(cx, region, name, kubernetes)?;
    let found = all.iter().find(|version| {
        let mut clusters = version.items("compatibilities").iter();
        arguments.flag("most_recent") || clusters.any(|it| it.flag("defaultVersion"))
    });
    let message = format!(
        "EKS has no version of {name:?} for Kubernetes {}",
        arguments["kubernetes_version"]
    );
    let found = found.ok_or_else(|| Error::invalid("addon_name", message))?;
    let mut value = arguments.clone();
    value.put("region", region);
    value.put("id", name);
    value.put("version", found["addonVersion"].clone());
    Ok(value)
}

pub(crate) const CALLER_IDENTITY: DataSource = DataSource {
    name: "aws_caller_identity",
    doc: "Whose credentials are in use.",
    aliases: &[],
    table: || {
        let rows = [
            string("account_id", "The account."),
            string("arn", "The user, or the role's session."),
            string("id", "The account."),
            string("user_id", "The caller's unique id."),
        ];
        Table::snake_case(rows.map(Row::output))
    },
    read: read_caller_identity,
};

fn read_caller_identity(cx: &Context, arguments: &Value) -> Result<Value> {
    let caller = account::caller(cx, ids::region(cx, arguments)?)?;
    let account = &caller["Account"];
    Ok(json!({
        "account_id": account,
        "arn": caller["Arn"],
        "id": account,
        "user_id": caller["UserId"],
    }))
}

pub(crate) const PARTITION: DataSource = DataSource {
    name: "aws_partition",
    doc: "The partition of the provider's region. It takes no request.",
    aliases: &[],
    table: || {
        let rows = [
            string("dns_suffix", "Such as `amazonaws.com`."),
            string("id", "The partition."),
            string("partition", "Such as `aws` or `aws-cn`."),
            string("reverse_dns_prefix", "Such as `com.amazonaws`."),
        ];
        Table::snake_case(rows.map(Row::output))
    },
    read: read_partition,
};

/// The start of their regions' names, their own names and their domains.
const PARTITIONS: [[&str; 3]; 7] = [
    ["cn-", "aws-cn", "amazonaws.com.cn"],
    ["us-gov-", "aws-us-gov", "amazonaws.com"],
    ["us-iso-", "aws-iso", "c2s.ic.gov"],
    ["us-isob-", "aws-iso-b", "sc2s.sgov.gov"],
    ["eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"],
    ["us-isof-", "aws-iso-f", "csp.hci.ic.gov"],
    ["eusc-", "aws-eusc", "amazonaws.eu"],
];

fn read_partition(cx: &Context, arguments: &Value) -> Result<Value> {
    let region = ids::region(cx, arguments)?;
    let found = PARTITIONS
        .into_iter()
        .find(|[start, ..]| region.starts_with(start));
    let [_, name, domain] = found.unwrap_or(["", "aws", "amazonaws.com"]);
    Ok(json!({
        "dns_suffix": domain,
        "id": name,
        "partition": name,
        "reverse_dns_prefix": domain.rsplit('.').collect::<Vec<_>>().join("."),
    }))
}
