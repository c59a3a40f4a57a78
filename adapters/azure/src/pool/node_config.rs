//! The settings of a pool's kubelet, kernel and network interfaces.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Json, Row, json};

use crate::rows::*;

/// Those that are numbers, and that AKS spells as their names in camel case.
const SYSCTLS: [&str; 26] = [
    "fs_aio_max_nr",
    "fs_file_max",
    "fs_inotify_max_user_watches",
    "fs_nr_open",
    "kernel_threads_max",
    "net_core_netdev_max_backlog",
    "net_core_optmem_max",
    "net_core_rmem_default",
    "net_core_rmem_max",
    "net_core_somaxconn",
    "net_core_wmem_default",
    "net_core_wmem_max",
    "net_ipv4_ip_local_port_range_max",
    "net_ipv4_ip_local_port_range_min",
    "net_ipv4_neigh_default_gc_thresh1",
    "net_ipv4_neigh_default_gc_thresh2",
    "net_ipv4_neigh_default_gc_thresh3",
    "net_ipv4_tcp_fin_timeout",
    "net_ipv4_tcp_keepalive_probes",
    "net_ipv4_tcp_keepalive_time",
    "net_ipv4_tcp_max_syn_backlog",
    "net_ipv4_tcp_max_tw_buckets",
    "net_netfilter_nf_conntrack_buckets",
    "net_netfilter_nf_conntrack_max",
    "vm_max_map_count",
    "vm_vfs_cache_pressure",
];

/// A map in the files, and a list of pairs on the wire.
const IP_TAGS: Codec = Codec {
    encode: |map| {
        let entries = map.as_object().into_iter().flatten();
        (entries.map(|(kind, tag)| json!({ "ipTagType": kind, "tag": tag }))).collect()
    },
    decode: |pairs| {
        let pairs = pairs.items("").iter();
        (pairs.filter_map(|pair| Some((pair.text("ipTagType")?, pair.text("tag")?)))).collect()
    },
};

/// Zero is no value for any of these, and Terraform's state has it for one that is unset.
fn amount(name: &'static str, doc: &'static str) -> Row {
    integer(name, doc).unset_if(0)
}

pub(super) fn kubelet() -> Row {
    let topologies = ["none", "best-effort", "restricted", "single-numa-node"];
    let rows = [
        choice(
            "cpu_manager_policy",
            "Whether pods get CPUs of their own.",
            &["none", "static"],
        )
        .absent("none"),
        usually_on("cpu_cfs_quota_enabled", "Enforce CPU limits.").at("cpuCfsQuota"),
        text(
            "cpu_cfs_quota_period",
            "The period of that quota, such as `100ms`.",
        ),
        amount(
            "image_gc_high_threshold",
            "The disk usage in percent at which images are removed.",
        ),
        amount(
            "image_gc_low_threshold",
            "The usage below which they are kept.",
        ),
        choice(
            "topology_manager_policy",
            "How a pod's resources are aligned.",
            &topologies,
        )
        .absent("none"),
        string_set(
            "allowed_unsafe_sysctls",
            "The unsafe sysctls that pods may set.",
        )
        .set_typed(),
        amount(
            "container_log_max_size_mb",
            "The size at which a log is rotated.",
        )
        .at("containerLogMaxSizeMB"),
        amount(
            "container_log_max_files",
            "The most log files of a container.",
        )
        .computed()
        .aliases(&["container_log_max_line"]),
        amount("pod_max_pid", "The most processes in a pod.").at("podMaxPids"),
    ];
    block("kubelet_config", "The kubelet's settings.", rows)
}

pub(super) fn linux() -> Row {
    const DOC: &str = "The sysctl of that name.";
    let mut sysctls: Vec<_> = SYSCTLS.into_iter().map(|name| amount(name, DOC)).collect();
    sysctls.extend([
        amount("net_ipv4_tcp_keepalive_intvl", DOC).at("netIpv4TcpkeepaliveIntvl"),
        boolean("net_ipv4_tcp_tw_reuse", DOC),
        integer("vm_swappiness", DOC),
    ]);
    let defragmentation = ["always", "defer", "defer+madvise", "madvise", "never"];
    let rows = [
        block("sysctl_config", "Kernel parameters.", sysctls).at("sysctls"),
        choice(
            "transparent_huge_page",
            "When huge pages are used.",
            &["always", "madvise", "never"],
        )
        .computed()
        .aliases(&["transparent_huge_page_enabled"])
        .at("transparentHugePageEnabled"),
        choice(
            "transparent_huge_page_defrag",
            "When memory is compacted for them.",
            &defragmentation,
        ),
        amount("swap_file_size_mb", "The swap file's size.").at("swapFileSizeMB"),
    ];
    block("linux_os_config", "The kernel's settings.", rows).at("linuxOSConfig")
}

pub(super) fn network_profile() -> Row {
    let range = [
        integer("port_start", "The first port.").between(1, 65535),
        integer("port_end", "The last port.").between(1, 65535),
        choice("protocol", "Their protocol.", &["TCP", "UDP"]),
    ];
    let rows = [
        blocks(
            "allowed_host_ports",
            "The ports to open on its nodes.",
            range,
        )
        .unordered()
        .clears()
        .json_samples(
            r#"[{"port_start": 8001, "port_end": 8002, "protocol": "TCP"}]"#,
            r#"[{"port_start": 5353, "port_end": 5354, "protocol": "UDP"}]"#,
        ),
        resource_ids(
            "application_security_group_ids",
            "The security groups that its nodes join.",
        )
        .json_samples(r#"["/groups/first"]"#, r#"["/groups/second"]"#)
        .at("applicationSecurityGroups"),
        string_map(
            "node_public_ip_tags",
            "The IP tags of its nodes' public addresses.",
        )
        .replaces()
        .codec(IP_TAGS)
        .at("nodePublicIPTags"),
    ];
    block(
        "node_network_profile",
        "Its nodes' network interfaces.",
        rows,
    )
    .at("networkProfile")
}
