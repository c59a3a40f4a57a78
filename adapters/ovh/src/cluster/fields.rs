use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{block, boolean, objects, string, string_set};
use trueup_adapter_sdk::{Codec, Method, Row, Table, Value, Via};

use super::{customization, upgrade};
use crate::api;

static RENAME: Via = Via::new("rename", Method::Put, "").order(2);
static POLICY: Via = Via::new("policy", Method::Put, "/updatePolicy");
static SUBNET: Via = Via::new("subnet", Method::Put, "/updateLoadBalancersSubnetId").order(1);
static ROUTING: Via = Via::new("routing", Method::Put, "/privateNetworkConfiguration").order(3);

const SAMPLE_NETWORK: &str = r#"{
    "private_network_id": "6f1c0b52-3a0e-4c57-9d55-0a8f3c1e7b10",
    "nodes_subnet_id": "0d9b6c0e-51f4-4d0b-8a43-7e2f5b9c1a20"
}"#;

/// Written as `1.34`, and read as `1.34.1` or `1.25.4-1`.
const MINOR_VERSION: Codec = Codec {
    encode: Value::clone,
    decode: |version| {
        let parts = version.as_str().and_then(upgrade::parse);
        parts.map_or_else(
            || version.clone(),
            |(major, minor)| format!("{major}.{minor}").into(),
        )
    },
};

pub(super) fn table() -> Table {
    let groups = [settings(), network(), customization::rows(), outputs()];
    Table::camel_case(groups.into_iter().flatten().collect::<Vec<_>>()).omitted_is_default()
}

fn settings() -> Vec<Row> {
    vec![
        api::project_row(),
        string("region", "Such as `GRA9`.").required().replaces(),
        string("name", "A display name, which need not be unique.")
            .computed().unset_if("").via(&RENAME).samples("first", "second"),
        string("version", "The Kubernetes minor, such as `1.34`. Raising it takes one upgrade for each minor, and rolls every pool.")
            .computed().unset_if("").equality(Equality::Version).codec(MINOR_VERSION)
            .rolls_nodes().via(&upgrade::NEXT_MINOR)
            .affects(&["next_upgrade_versions", "is_up_to_date", "control_plane_is_up_to_date"])
            .affects_children(&["up_to_date_nodes"])
            .samples("1.32", "1.33"),
        string("update_policy", "When OVHcloud applies security updates.")
            .computed().unset_if("").one_of(&["ALWAYS_UPDATE", "MINIMAL_DOWNTIME", "NEVER_UPDATE"]).via(&POLICY),
        string("plan", "The service plan. Only `-replace` changes it.")
            .computed().unset_if("").one_of(&["free", "standard"]).replaces().with(|field| field.fixed = true),
        string("kube_proxy_mode", "How kube-proxy routes services.")
            .computed().unset_if("").one_of(&["iptables", "ipvs"]).replaces(),
    ]
}

fn network() -> Vec<Row> {
    let routing = [
        string(
            "default_vrack_gateway",
            "The gateway's address, or `\"\"` for the one that DHCP gives.",
        )
        .required()
        .always()
        .samples("10.4.0.1", "10.4.0.254")
        .sample_context(SAMPLE_NETWORK),
        boolean(
            "private_network_routing_as_default",
            "Whether egress goes through the private network.",
        )
        .required()
        .always()
        .sample_context(SAMPLE_NETWORK),
    ];
    let ranges = [
        string("pods_ipv4_cidr", "The range for pods.")
            .computed()
            .unset_if(""),
        string("services_ipv4_cidr", "The range for services.")
            .computed()
            .unset_if(""),
    ];
    vec![
        string(
            "private_network_id",
            "The OpenStack id of the nodes' private network.",
        )
        .unset_if("")
        .replaces(),
        string(
            "nodes_subnet_id",
            "The nodes' subnet; by default the network's first. Only `-replace` changes it.",
        )
        .computed()
        .unset_if("")
        .replaces()
        .with(|field| field.fixed = true),
        string("load_balancers_subnet_id", "The load balancers' subnet.")
            .unset_if("")
            .clears()
            .cleared_as("null")
            .via(&SUBNET)
            .samples(
                "3b7e2a44-9c1d-4f6a-b0e8-5d2c7f1a9e30",
                "8c5f1d27-6e3b-4a90-a7d4-1b9e0c6f2d40",
            )
            .sample_context(SAMPLE_NETWORK),
        block(
            "private_network_configuration",
            "How nodes on a private network reach the internet.",
            routing,
        )
        .updated_at("")
        .clears()
        .via(&ROUTING)
        .sample_context(SAMPLE_NETWORK),
        block(
            "ip_allocation_policy",
            "The cluster's internal ranges.",
            ranges,
        )
        .computed()
        .replaces(),
    ]
}

fn outputs() -> Vec<Row> {
    let credentials = [
        string("host", "The API server's URL."),
        string(
            "cluster_ca_certificate",
            "The cluster's certificate authority, in base64.",
        ),
        string(
            "client_certificate",
            "The administrator's certificate, in base64.",
        ),
        string("client_key", "The administrator's key, in base64."),
    ];
    vec![
        string("id", "The cluster's id.").output(),
        string("status", "`READY` when it is at rest.").volatile(),
        string("url", "The API server's host name.").output(),
        string("nodes_url", "The domain of the nodes' host names.").output(),
        boolean("is_up_to_date", "Whether all of it has the latest patch.").output(),
        boolean(
            "control_plane_is_up_to_date",
            "Whether the control plane has the latest patch.",
        )
        .output(),
        string_set(
            "next_upgrade_versions",
            "The minors that one upgrade can reach.",
        )
        .set_typed()
        .output(),
        string("kubeconfig", "The administrator's kubeconfig.")
            .output()
            .sensitive()
            .on_demand()
            .by_hand(),
        objects(
            "kubeconfig_attributes",
            "The parts of `kubeconfig`, as a list of one.",
            credentials,
        )
        .output()
        .sensitive()
        .on_demand()
        .by_hand(),
    ]
}
