use trueup_adapter_sdk::Row;
use trueup_adapter_sdk::row::*;

use crate::rows::{choice, int64};

pub(super) fn linux_node_config() -> Row {
    let hugepages = [
        integer("hugepage_size_2m", "How many pages of 2 MiB.").samples(64, 128),
        integer("hugepage_size_1g", "How many pages of 1 GiB.").samples(1, 2),
    ];
    let time = [boolean(
        "enable_ptp_kvm_time_sync",
        "Take the time from the host's clock.",
    )];
    let rows = [
        string_map("sysctls", "Kernel parameters.").json_samples(
            r#"{"net.core.somaxconn": "1024", "vm.max_map_count": "262144"}"#,
            r#"{"net.core.somaxconn": "2048"}"#,
        ),
        cgroup_mode().releases(),
        choice(
            "transparent_hugepage_enabled",
            "When memory gets transparent huge pages.",
            "TRANSPARENT_HUGEPAGE_ENABLED_UNSPECIFIED",
            &[
                "TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS",
                "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE",
                "TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
            ],
        )
        .computed()
        .releases(),
        choice(
            "transparent_hugepage_defrag",
            "When memory is compacted to make them.",
            "TRANSPARENT_HUGEPAGE_DEFRAG_UNSPECIFIED",
            &[
                "TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS",
                "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER",
                "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER_WITH_MADVISE",
                "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE",
                "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
            ],
        ),
        block(
            "hugepages_config",
            "Huge pages set aside at boot.",
            hugepages,
        )
        .at("hugepages"),
        block("accurate_time_config", "Time keeping.", time),
        kernel_module_loading(),
        swap_config(),
    ];
    block("linux_node_config", "The kernel's settings.", rows)
        .computed()
        .clears()
}

pub(crate) fn cgroup_mode() -> Row {
    choice(
        "cgroup_mode",
        "The version of cgroups.",
        "CGROUP_MODE_UNSPECIFIED",
        &["CGROUP_MODE_V1", "CGROUP_MODE_V2"],
    )
    .computed()
}

pub(crate) fn kernel_module_loading() -> Row {
    let policy = choice(
        "policy",
        "Whether modules must be signed.",
        "POLICY_UNSPECIFIED",
        &["ENFORCE_SIGNED_MODULES", "DO_NOT_ENFORCE_SIGNED_MODULES"],
    );
    block("node_kernel_module_loading", "Kernel modules.", [policy])
}

fn swap_config() -> Row {
    const WITH_SWAP: &str = r#"{"node_config.linux_node_config.swap_config.enabled": true}"#;
    let size = || {
        [
            int64("swap_size_gib", "Its size.")
                .conflicts(&["swap_size_percent"])
                .samples(4, 8)
                .sample_context(WITH_SWAP),
            integer("swap_size_percent", "Its share of the disk.")
                .samples(10, 20)
                .sample_context(WITH_SWAP),
        ]
    };
    let dedicated = [int64("disk_count", "How many.")
        .samples(1, 2)
        .sample_context(WITH_SWAP)];
    // The profiles are alternatives, so one that is deleted must go altogether.
    let rows = [
        boolean("enabled", "Whether the nodes swap."),
        block(
            "encryption_config",
            "Encryption of swap.",
            [boolean("disabled", "Turn it off.").sample_context(WITH_SWAP)],
        ),
        block("boot_disk_profile", "Swap on the boot disk.", size())
            .switch(|_| true)
            .conflicts(&["ephemeral_local_ssd_profile", "dedicated_local_ssd_profile"]),
        block(
            "ephemeral_local_ssd_profile",
            "Swap on the local SSDs that pods use.",
            size(),
        )
        .switch(|_| true)
        .conflicts(&["dedicated_local_ssd_profile"]),
        block(
            "dedicated_local_ssd_profile",
            "Swap on local SSDs of its own.",
            dedicated,
        )
        .switch(|_| true),
    ];
    block("swap_config", "Swap.", rows)
}
