//! A cluster's fields.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{block, boolean, string, string_set};
use trueup_adapter_sdk::{Codec, Json, Row, Table, Value, json};

use super::calls::{
    ACCESS, AUTO_MODE, ENCRYPTION, ENDPOINT, REMOTE, SECURITY_GROUPS, SETTING, SUBNETS, VERSION,
};
use crate::{rows, tags};

const LOG_TYPES: [&str; 5] = [
    "api",
    "audit",
    "authenticator",
    "controllerManager",
    "scheduler",
];
/// In the only order that a cluster can go through them.
pub(super) const MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

/// The three switches of Auto Mode only go together.
const AUTO_MODE_ON: &str = r#"{
    "compute_config.enabled": true,
    "storage_config.block_storage.enabled": true,
    "kubernetes_network_config.elastic_load_balancing.enabled": true
}"#;
const AUTO_MODE_WITH_ROLE: &str = r#"{
    "compute_config.enabled": true,
    "compute_config.node_role_arn": "arn:aws:iam::123456789012:role/auto-nodes",
    "storage_config.block_storage.enabled": true,
    "kubernetes_network_config.elastic_load_balancing.enabled": true
}"#;

pub(super) fn table() -> Table {
    let mut all = vec![
        string("name", "Its name, of up to 100 characters.")
            .required()
            .replaces(),
        boolean(
            "bootstrap_self_managed_addons",
            "Whether it starts with the default networking add-ons. EKS never returns this.",
        )
        .default(true)
        .absent(true)
        .replaces()
        .unread()
        .unreported()
        .omitted_is_unmanaged(),
        boolean(
            "force_update_version",
            "Upgrade although EKS's readiness checks object.",
        )
        .local(),
        encryption(),
    ];
    all.extend(rows::common("Its name."));
    all.extend(tags::rows("Its tags. They do not reach its nodes."));
    all.extend(rows());
    Table::camel_case(all).omitted_is_default()
}

/// Those that the data source has too.
pub(crate) fn rows() -> Vec<Row> {
    let mut all = vec![
        string("role_arn", "The IAM role of its control plane.")
            .required()
            .replaces(),
        string(
            "version",
            "Its Kubernetes version, raised one minor at a time.",
        )
        .computed()
        .unset_if("")
        .equality(Equality::Version)
        .affects(&["platform_version"])
        .samples("1.33", "1.34")
        .via(&VERSION),
        string_set("enabled_cluster_log_types", "The logs sent to CloudWatch.")
            .set_typed()
            .one_of(&LOG_TYPES)
            .at("logging.clusterLogging")
            .codec(LOGGING)
            .clears()
            .json_samples(r#"["api", "audit"]"#, r#"["scheduler", "api"]"#)
            .via(&SETTING),
        boolean("deletion_protection", "Whether EKS refuses to delete it.")
            .computed()
            .via(&SETTING),
        vpc(),
        access(),
        network(),
        remote_network(),
        outpost(),
    ];
    all.extend(auto_mode());
    all.extend(settings());
    all.extend(outputs());
    all
}

/// A type stays as it is unless a request lists it, so those that are off are listed too.
const LOGGING: Codec = Codec {
    encode: |wanted| {
        let setups = [true, false].into_iter().filter_map(|enabled| {
            let is_on = |kind: &str| wanted.items("").iter().any(|it| it == kind);
            let types: Vec<_> = LOG_TYPES.iter().filter(|it| is_on(it) == enabled).collect();
            (!types.is_empty()).then(|| json!({ "types": types, "enabled": enabled }))
        });
        setups.collect()
    },
    decode: |setups| {
        let enabled = setups.items("").iter().filter(|it| it.flag("enabled"));
        enabled.flat_map(|it| it.items("types")).cloned().collect()
    },
};

fn vpc() -> Row {
    let rows = [
        string_set("subnet_ids", "Subnets in at least two zones.")
            .required()
            .set_typed()
            .json_samples(
                r#"["subnet-0a", "subnet-0b"]"#,
                r#"["subnet-0c", "subnet-0a"]"#,
            )
            .via(&SUBNETS),
        string_set("security_group_ids", "Further groups for its interfaces.")
            .set_typed()
            .clears()
            .json_samples(r#"["sg-0a"]"#, r#"["sg-0b", "sg-0c"]"#)
            .via(&SECURITY_GROUPS),
        boolean(
            "endpoint_private_access",
            "Whether its VPC can reach its API.",
        )
        .default(false)
        .via(&ENDPOINT),
        boolean("endpoint_public_access", "Whether the internet can.")
            .default(true)
            .sample_context(r#"{"vpc_config.endpoint_private_access": true}"#)
            .via(&ENDPOINT),
        string_set("public_access_cidrs", "Who may use the public endpoint.")
            .computed()
            .set_typed()
            // To the provider, an empty set leaves the ranges as they are.
            .unset_if(json!([]))
            .json_samples(
                r#"["192.0.2.0/24"]"#,
                r#"["203.0.113.7/32", "192.0.2.0/24"]"#,
            )
            .via(&ENDPOINT),
        string(
            "cluster_security_group_id",
            "The group that EKS made for it.",
        )
        .output(),
        string("vpc_id", "Its VPC.").output(),
    ];
    block("vpc_config", "Its network and its endpoints.", rows)
        .required()
        .at("resourcesVpcConfig")
}

fn access() -> Row {
    let rows = [
        string(
            "authentication_mode",
            "Where access is kept. There is no way back.",
        )
        .computed()
        .one_of(&MODES)
        .samples(MODES[1], MODES[2])
        .via(&ACCESS),
        boolean(
            "bootstrap_cluster_creator_admin_permissions",
            "Whether its creator starts as its administrator. EKS never returns this.",
        )
        .default(false)
        .replaces()
        .unread()
        .unreported()
        .omitted_is_unmanaged(),
    ];
    block("access_config", "How callers are admitted.", rows).computed()
}

fn auto_mode_switch(doc: &'static str) -> Row {
    boolean("enabled", doc)
        .computed()
        .with(|field| field.samples = vec![true.into()])
        .sample_context(AUTO_MODE_ON)
}

fn network() -> Row {
    let balancing = [auto_mode_switch("Whether it is on.")];
    let rows = [
        string(
            "ip_family",
            "The family of its pods' and services' addresses.",
        )
        .computed()
        .one_of(&["ipv4", "ipv6"])
        .replaces(),
        string("service_ipv4_cidr", "The range of its services.")
            .computed()
            .unset_if("")
            .replaces(),
        string("service_ipv6_cidr", "The same, which EKS picks for IPv6.").output(),
        block(
            "elastic_load_balancing",
            "Auto Mode's load balancing.",
            balancing,
        )
        .computed()
        .via(&AUTO_MODE),
    ];
    block("kubernetes_network_config", "Its Kubernetes network.", rows).computed()
}

fn auto_mode() -> [Row; 2] {
    let compute = [
        auto_mode_switch("Whether it is on. Storage and load balancing must say the same."),
        string_set("node_pools", "The built-in pools.")
            .set_typed()
            .one_of(&["general-purpose", "system"])
            .clears()
            .sample_context(AUTO_MODE_WITH_ROLE),
        string(
            "node_role_arn",
            "Their nodes' role. Another one replaces the cluster.",
        )
        .unset_if("")
        .clears()
        .with(|field| field.samples = vec!["arn:aws:iam::123456789012:role/auto".into()])
        .sample_context(AUTO_MODE_ON),
    ];
    let volumes = [auto_mode_switch("Whether it is on.")];
    let storage = [block("block_storage", "EBS volumes.", volumes).computed()];
    [
        block("compute_config", "Auto Mode's nodes.", compute),
        block("storage_config", "Auto Mode's storage.", storage),
    ]
    .map(|row| row.computed().via(&AUTO_MODE))
}

fn settings() -> [Row; 3] {
    let support = string(
        "support_type",
        "Whether it may stay on an old version, at a price.",
    )
    .computed()
    .one_of(&["STANDARD", "EXTENDED"]);
    let tier = string("tier", "The size of its control plane.")
        .computed()
        .one_of(&["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"])
        .samples("tier-xl", "standard");
    let shift = boolean("enabled", "Whether traffic can be moved out of a zone.").clears();
    [
        block("upgrade_policy", "Its support period.", [support]).computed(),
        block("control_plane_scaling_config", "Its capacity.", [tier]).computed(),
        block("zonal_shift_config", "Zonal shift.", [shift]),
    ]
    .map(|row| row.via(&SETTING))
}

/// On the wire this is a list of one; `calls` and `decode` convert it.
fn encryption() -> Row {
    let key = string("key_arn", "The KMS key. It cannot be changed.").required();
    let rows = [
        string_set("resources", "What is encrypted.")
            .required()
            .set_typed()
            .one_of(&["secrets"]),
        block("provider", "The key.", [key]).required(),
    ];
    let sample = json!({
        "resources": ["secrets"],
        "provider": { "key_arn": "arn:aws:kms:eu-west-1:123456789012:key/sample" },
    });
    let first = Codec {
        encode: Value::clone,
        decode: |list| list[0].clone(),
    };
    block(
        "encryption_config",
        "It can be added, and never removed.",
        rows,
    )
    .codec(first)
    .switch(Value::is_object)
    .one_way()
    .with(|field| field.samples = vec![sample])
    .via(&ENCRYPTION)
}

fn remote_network() -> Row {
    let ranges = |first, second| {
        let codec = Codec {
            encode: |cidrs| match cidrs.items("") {
                [] => json!([]),
                cidrs => json!([{ "cidrs": cidrs }]),
            },
            decode: |networks| networks[0]["cidrs"].clone(),
        };
        [string_set("cidrs", "The ranges.")
            .set_typed()
            .at("")
            .codec(codec)
            .json_samples(first, second)]
    };
    let nodes = ranges(r#"["10.80.0.0/16"]"#, r#"["10.81.0.0/16", "10.80.0.0/16"]"#);
    let pods = ranges(r#"["10.90.0.0/16"]"#, r#"["10.91.0.0/16", "10.90.0.0/16"]"#);
    let rows = [
        block("remote_node_networks", "Where the nodes are.", nodes).required(),
        block("remote_pod_networks", "Where their pods are.", pods),
    ];
    block(
        "remote_network_config",
        "The networks of hybrid nodes.",
        rows,
    )
    .clears()
    .sample_context(r#"{"remote_network_config.remote_node_networks.cidrs": ["10.70.0.0/16"]}"#)
    .via(&REMOTE)
}

fn outpost() -> Row {
    let group = string("group_name", "The placement group.").required();
    let rows = [
        string("control_plane_instance_type", "Its machines' type.").required(),
        string_set("outpost_arns", "The Outpost.")
            .required()
            .set_typed(),
        block("control_plane_placement", "Where its machines go.", [group]),
    ];
    block("outpost_config", "For a local cluster on an Outpost.", rows).replaces()
}

fn outputs() -> [Row; 8] {
    let data = string("data", "A PEM certificate, in base64.");
    let oidc = block(
        "oidc",
        "Its provider.",
        [string("issuer", "The issuer's URL.")],
    );
    [
        string("arn", "Its ARN."),
        string("cluster_id", "The id of a cluster on an Outpost.").at("id"),
        string("endpoint", "The URL of its API server."),
        string("platform_version", "The version of EKS's own part."),
        string("status", "`ACTIVE` when it is at rest.").volatile(),
        rows::time("created_at", "When it was created."),
        block(
            "certificate_authority",
            "What signed its certificate.",
            [data],
        ),
        block("identity", "Its OpenID Connect identity.", [oidc]),
    ]
    .map(Row::output)
}
