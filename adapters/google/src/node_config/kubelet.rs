use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Codec, Row};

use crate::rows::{int64, text};

pub(super) fn kubelet_config() -> Row {
    let memory_manager = [text("policy", "`None` or `Static`.")
        .computed()
        .samples("Static", "None")];
    let topology_manager = [
        text("policy", "How resources are aligned to NUMA nodes.")
            .computed()
            .samples("best-effort", "restricted"),
        text("scope", "`container` or `pod`.")
            .computed()
            .samples("pod", "container"),
    ];
    let rows = [
        text(
            "cpu_manager_policy",
            "`static` gives guaranteed pods CPUs of their own.",
        )
        .one_of(&["static", "none"])
        .absent("none"),
        boolean("cpu_cfs_quota", "Enforce CPU limits.")
            .computed()
            .releases()
            .absent(true),
        text(
            "cpu_cfs_quota_period",
            "The quota's period, from `1ms` to `1s`.",
        )
        .samples("50ms", "200ms"),
        readonly_port().releases(),
        int64(
            "pod_pids_limit",
            "Processes per pod: 0, or 1024 to 4194303.",
        )
        .between(0, 4_194_303)
        .samples(2048, 4096),
        string_set(
            "allowed_unsafe_sysctls",
            "Unsafe sysctls that pods may set.",
        )
        .json_samples(r#"["kernel.shm*", "net.*"]"#, r#"["kernel.sem"]"#),
        integer("container_log_max_files", "Log files kept for a container.").samples(3, 5),
        text(
            "container_log_max_size",
            "The size at which a log is rotated.",
        )
        .samples("20Mi", "50Mi"),
        integer(
            "image_gc_high_threshold_percent",
            "Disk use that starts image collection.",
        )
        .samples(84, 82),
        integer("image_gc_low_threshold_percent", "Disk use that ends it.").samples(60, 70),
        text(
            "image_minimum_gc_age",
            "How long an unused image is safe from collection.",
        )
        .samples("30s", "1m"),
        text("image_maximum_gc_age", "How long an unused image may stay.").samples("1h", "2h"),
        integer("max_parallel_image_pulls", "Images pulled at once.")
            .computed()
            .releases()
            .samples(3, 4),
        boolean(
            "single_process_oom_kill",
            "Kill only the process that ran out of memory.",
        ),
        integer(
            "eviction_max_pod_grace_period_seconds",
            "The longest grace for a soft eviction.",
        )
        .samples(60, 120),
        block(
            "eviction_soft",
            "Thresholds for soft eviction.",
            signals(["200Mi", "300Mi"], ["20%", "25%"]),
        ),
        block(
            "eviction_soft_grace_period",
            "How long each threshold must hold.",
            signals(["1m", "2m"], ["1m", "2m"]),
        ),
        block(
            "eviction_minimum_reclaim",
            "How much an eviction must free.",
            signals(["2%", "5%"], ["2%", "5%"]),
        ),
        block("memory_manager", "The memory manager.", memory_manager),
        block(
            "topology_manager",
            "The topology manager.",
            topology_manager,
        ),
    ];
    block("kubelet_config", "The kubelet's settings.", rows)
        .computed()
        .clears()
}

/// A boolean in the API, but a string in Terraform, so that it can be unset.
pub(crate) fn readonly_port() -> Row {
    text(
        "insecure_kubelet_readonly_port_enabled",
        "Whether the kubelet serves port 10255.",
    )
    .computed()
    .one_of(&["TRUE", "FALSE"])
    .absent("FALSE")
    .codec(Codec {
        encode: |text| (text == "TRUE").into(),
        decode: |flag| if flag == true { "TRUE" } else { "FALSE" }.into(),
    })
}

fn signals(memory_samples: [&str; 2], other_samples: [&str; 2]) -> [Row; 6] {
    let signal = |name, doc, [first, second]: [&str; 2]| text(name, doc).samples(first, second);
    [
        signal("memory_available", "For free memory.", memory_samples),
        signal(
            "nodefs_available",
            "For free space on the node's disk.",
            other_samples,
        ),
        signal(
            "nodefs_inodes_free",
            "For free inodes there.",
            other_samples,
        ),
        signal(
            "imagefs_available",
            "For free space on the images' disk.",
            other_samples,
        ),
        signal(
            "imagefs_inodes_free",
            "For free inodes there.",
            other_samples,
        ),
        signal("pid_available", "For free process ids.", other_samples),
    ]
}
