//! How a cluster is reached, and how its pods reach others.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Json, Row, json};

use crate::rows::*;

/// Ids in the files, and `[{"id": …}]` on the wire.
const REFERENCES: Codec = Codec {
    encode: |ids| ids.items("").iter().map(|id| json!({ "id": id })).collect(),
    decode: |references| {
        references
            .items("")
            .iter()
            .filter_map(|it| it.text("id"))
            .collect()
    },
};

const OUTBOUND_IPS: &[&str] = &["network_profile.load_balancer_profile.effective_outbound_ips"];
const PROFILES: &[&str] = &[
    "network_profile.load_balancer_profile",
    "network_profile.nat_gateway_profile",
];

pub(super) fn rows() -> Vec<Row> {
    vec![
        text("dns_prefix", "The start of its API server's name.").replaces(),
        text(
            "dns_prefix_private_cluster",
            "The same, in a private DNS zone of your own.",
        )
        .replaces()
        .at("fqdnSubdomain"),
        output("fqdn", "Its API server's public name."),
        output("private_fqdn", "Its private name.").at("privateFQDN"),
        output("portal_fqdn", "The name that Azure's portal uses.").at("azurePortalFQDN"),
        boolean(
            "private_cluster_enabled",
            "Give the API server only a private address.",
        )
        .replaces()
        .at("apiServerAccessProfile.enablePrivateCluster"),
        boolean(
            "private_cluster_public_fqdn_enabled",
            "Give that address a public name too.",
        )
        .default(false)
        .affects(&["fqdn"])
        .sample_context(r#"{"private_cluster_enabled": true, "api_server_access_profile": null}"#)
        .at("apiServerAccessProfile.enablePrivateClusterPublicFQDN"),
        caseless(
            "private_dns_zone_id",
            "The zone of its private name, or `System` or `None`.",
        )
        .computed()
        .replaces()
        .at("apiServerAccessProfile.privateDNSZone"),
        usually_on("run_command_enabled", "Allow `az aks command invoke`.")
            .codec(Codec::INVERTED)
            .at("apiServerAccessProfile.disableRunCommand"),
        api_server_access(),
        network_profile(),
        http_proxy(),
    ]
}

fn api_server_access() -> Row {
    let rows = [
        string_set(
            "authorized_ip_ranges",
            "The only addresses that may reach it.",
        )
        .set_typed()
        .clears()
        .opens_access("with no authorized_ip_ranges, every address can reach the API server")
        .json_samples(
            r#"["203.0.113.0/24", "192.0.2.0/24"]"#,
            r#"["198.51.100.0/24"]"#,
        )
        .at("authorizedIPRanges"),
        once(
            boolean(
                "virtual_network_integration_enabled",
                "Put it into your network.",
            ),
            true,
        )
        .at("enableVnetIntegration"),
        once(caseless("subnet_id", "Its subnet there."), "/subnets/api"),
    ];
    block(
        "api_server_access_profile",
        "Who can reach the API server.",
        rows,
    )
}

fn network_profile() -> Row {
    const OVERLAY: &str = r#"{"network_profile.network_plugin_mode": "overlay"}"#;
    let outbound = [
        "loadBalancer",
        "userDefinedRouting",
        "managedNATGateway",
        "userAssignedNATGateway",
        "none",
    ];
    let advanced = [
        boolean("observability_enabled", "Collect network metrics.")
            .default(false)
            .at("observability.enabled"),
        boolean("security_enabled", "Allow policies by domain name.")
            .default(false)
            .at("security.enabled"),
    ];
    let migrating = [
        once(choice("network_plugin", "What gives pods their addresses. Only `kubenet` to `azure` with `overlay` is in place.", &["azure", "kubenet", "none"]), "azure")
            .required(),
        once(choice("network_plugin_mode", "Whether pods have a range of their own.", &["overlay"]), "overlay")
            .affects(&["network_profile.pod_cidr", "network_profile.pod_cidrs"]),
        once(choice("network_policy", "What enforces policies. A first one, or a move to `cilium`, is in place.", &["calico", "azure", "cilium", "none"]), "calico")
            .computed(),
        once(usually_first("network_data_plane", "What routes packets. A move to `cilium` is in place.", &["azure", "cilium"]), "cilium")
            .affects(&["network_profile.network_policy"])
            .at("networkDataplane"),
        once(text("pod_cidr", "The pods' range. It can be set once."), "10.244.0.0/16")
            .computed()
            .sample_context(OVERLAY),
        once(string_list("pod_cidrs", "The same, with one range for each IP version."), vec!["10.244.0.0/16"])
            .computed()
            .sample_context(OVERLAY),
    ];
    let fixed = [
        choice(
            "network_mode",
            "The mode of the `azure` plugin.",
            &["transparent", "bridge"],
        )
        .computed(),
        text("service_cidr", "The services' range.").computed(),
        string_list(
            "service_cidrs",
            "The same, with one range for each IP version.",
        )
        .computed(),
        text("dns_service_ip", "The DNS service's address in it.")
            .computed()
            .at("dnsServiceIP"),
        string_list("ip_versions", "`IPv4`, and perhaps `IPv6`.")
            .computed()
            .at("ipFamilies"),
        usually_first(
            "load_balancer_sku",
            "Its load balancer's kind.",
            &["standard", "basic"],
        ),
    ];
    let mut rows: Vec<_> = migrating.map(Row::rolls_nodes).into();
    rows.extend(fixed.map(Row::replaces));
    rows.extend([
        usually_first("outbound_type", "How traffic leaves.", &outbound).affects(PROFILES),
        load_balancer(),
        nat_gateway(),
        block(
            "advanced_networking",
            "Advanced Container Networking Services.",
            advanced,
        )
        .switched_by("enabled")
        .cleared_as(r#"{"enabled": false}"#),
    ]);
    block("network_profile", "Its network.", rows).computed()
}

fn effective_ips() -> Row {
    string_set("effective_outbound_ips", "The addresses in use.")
        .set_typed()
        .output()
        .codec(REFERENCES)
        .at("effectiveOutboundIPs")
}

fn load_balancer() -> Row {
    let own = |name, doc| {
        let ids = resource_ids(name, doc).set_typed().codec(REFERENCES);
        ids.affects(OUTBOUND_IPS)
            .conflicts(&["managed_outbound_ip_count"])
    };
    let rows = [
        integer(
            "managed_outbound_ip_count",
            "How many outbound addresses AKS makes.",
        )
        .computed()
        .unset_if(0)
        .affects(OUTBOUND_IPS)
        .samples(2, 3)
        .at("managedOutboundIPs.count"),
        integer("managed_outbound_ipv6_count", "The same for IPv6.")
            .computed()
            .unset_if(0)
            .affects(OUTBOUND_IPS)
            .samples(2, 3)
            .at("managedOutboundIPs.countIPv6"),
        own(
            "outbound_ip_address_ids",
            "Addresses of your own to use instead.",
        )
        .json_samples(r#"["/addresses/first"]"#, r#"["/addresses/second"]"#)
        .at("outboundIPs.publicIPs"),
        own(
            "outbound_ip_prefix_ids",
            "Prefixes of your own to use instead.",
        )
        .json_samples(r#"["/prefixes/first"]"#, r#"["/prefixes/second"]"#)
        .at("outboundIPPrefixes.publicIPPrefixes"),
        integer(
            "outbound_ports_allocated",
            "The ports for each node, or 0 for AKS to choose.",
        )
        .between(0, 64000)
        .samples(1024, 2048)
        .at("allocatedOutboundPorts"),
        integer("idle_timeout_in_minutes", "How long an idle flow lasts.")
            .default(30)
            .absent(30)
            .unset_if(0)
            .samples(10, 20),
        usually_first(
            "backend_pool_type",
            "How nodes are listed in it.",
            &["NodeIPConfiguration", "NodeIP"],
        ),
        effective_ips(),
    ];
    block("load_balancer_profile", "Its load balancer.", rows).computed()
}

fn nat_gateway() -> Row {
    let rows = [
        integer(
            "managed_outbound_ip_count",
            "How many outbound addresses AKS makes.",
        )
        .computed()
        .unset_if(0)
        .affects(&["network_profile.nat_gateway_profile.effective_outbound_ips"])
        .samples(2, 3)
        .at("managedOutboundIPProfile.count"),
        integer("idle_timeout_in_minutes", "How long an idle flow lasts.")
            .default(4)
            .absent(4)
            .unset_if(0)
            .samples(10, 20),
        effective_ips(),
    ];
    block(
        "nat_gateway_profile",
        "The NAT gateway that AKS makes.",
        rows,
    )
    .computed()
    .sample_context(r#"{"network_profile.outbound_type": "managedNATGateway"}"#)
}

fn http_proxy() -> Row {
    let rows = [
        text("http_proxy", "The proxy for HTTP.")
            .samples("http://one.example:3128/", "http://two.example:3128/"),
        text("https_proxy", "The proxy for HTTPS.")
            .samples("http://one.example:3129/", "http://two.example:3129/"),
        string_set(
            "no_proxy",
            "What is reached without it. AKS adds entries of its own.",
        )
        .set_typed()
        .with(|field| field.shared = true)
        .json_samples(r#"["one.example"]"#, r#"["two.example"]"#),
        text("trusted_ca", "The proxy's authority, in base64.")
            .sensitive()
            .samples("Zmlyc3Q=", "c2Vjb25k"),
    ];
    block(
        "http_proxy_config",
        "Its nodes' proxy. AKS cannot unset it.",
        rows,
    )
    .omitted_is_unmanaged()
    .rolls_nodes()
}
