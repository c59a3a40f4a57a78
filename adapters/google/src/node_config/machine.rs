//! The shape of the nodes' machines and disks.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Call, Codec, Json, Method, Result, Row, Update, Value, Via};

use crate::rows::{choice, duration, int64, stated_choice, text};

/// These share a request, so that the nodes are rebuilt once.
static RESHAPE: Via = Via::new("reshape", Method::Put, "").finish(spell_disk_once);

/// `bootDisk` repeats the disk's type and size, and the two spellings must agree.
fn spell_disk_once(_: &Update, call: &mut Call) -> Result<()> {
    let body = call.request.body.get_or_insert_default();
    // A number in a pool, but an int64 in this request.
    if let Some(size) = body.get_mut("diskSizeGb") {
        *size = (Codec::INT64.encode)(size);
    }
    for (plain, nested) in [
        ("diskType", "bootDisk.diskType"),
        ("diskSizeGb", "bootDisk.sizeGb"),
    ] {
        if !body.at("bootDisk").is_null() && !body.at(plain).is_null() {
            let value = body.pull(plain);
            body.put(nested, value);
        }
    }
    Ok(())
}

pub(super) fn resizable() -> Vec<Row> {
    const ON_HYPERDISK: &str = r#"{"node_config.machine_type": "n4-standard-2",
        "node_config.disk_type": "hyperdisk-balanced"}"#;
    let boot_disk = [
        text("disk_type", "The same as `node_config.disk_type`.")
            .samples("pd-ssd", "pd-standard")
            .affects(&["node_config.disk_type"]),
        int64("size_gb", "The same as `disk_size_gb`.")
            .samples(60, 70)
            .affects(&["node_config.disk_size_gb"]),
        int64("provisioned_iops", "For a Hyperdisk.")
            .samples(3000, 4000)
            .sample_context(ON_HYPERDISK),
        int64("provisioned_throughput", "For a Hyperdisk, in MiB/s.")
            .samples(140, 200)
            .sample_context(ON_HYPERDISK),
    ];
    [
        text("machine_type", "The Compute Engine machine type.")
            .computed()
            .samples("e2-standard-2", "e2-standard-4"),
        integer("disk_size_gb", "The boot disk's size.")
            .computed()
            .at_least(10)
            .samples(50, 80)
            .affects(&["node_config.boot_disk.size_gb"]),
        text("disk_type", "The boot disk's type.")
            .computed()
            .samples("pd-ssd", "pd-standard")
            .affects(&["node_config.boot_disk.disk_type"]),
        block("boot_disk", "The boot disk.", boot_disk.map(Row::computed))
            .computed()
            .whole(),
        string_set(
            "storage_pools",
            "Storage pools for the boot disks. It cannot be emptied.",
        )
        .one_way()
        .json_samples(
            r#"["projects/p/zones/us-central1-a/storagePools/a"]"#,
            r#"["projects/p/zones/us-central1-a/storagePools/b"]"#,
        )
        .sample_context(ON_HYPERDISK),
    ]
    .map(|row| row.rolls_nodes().via(&RESHAPE))
    .into()
}

/// What a pool keeps for life.
pub(super) fn fixed() -> impl Iterator<Item = Row> {
    let advanced = [
        int64(
            "threads_per_core",
            "1 turns simultaneous multithreading off.",
        )
        .required(),
        boolean(
            "enable_nested_virtualization",
            "Whether nodes can run virtual machines.",
        ),
        choice(
            "performance_monitoring_unit",
            "The performance counters on offer.",
            "PERFORMANCE_MONITORING_UNIT_UNSPECIFIED",
            &["ARCHITECTURAL", "STANDARD", "ENHANCED"],
        ),
    ];
    let sandbox = string("type", "The sandbox, such as `GVISOR`.")
        .required()
        .aliases(&["sandbox_type"])
        .spelled(str::to_ascii_uppercase);
    let rows = [
        text("min_cpu_platform", "The oldest CPU platform to accept.").computed(),
        boolean("preemptible", "Use preemptible VMs."),
        boolean("spot", "Use Spot VMs."),
        boolean("flex_start", "Use flex-start provisioning."),
        duration(
            "max_run_duration",
            "How long a node may live, such as `3600s`.",
        ),
        shielded_instance_config().computed(),
        block("advanced_machine_features", "CPU features.", advanced),
        block("sandbox_config", "GKE Sandbox.", [sandbox]),
        guest_accelerator(),
    ];
    rows.into_iter()
        .chain(disks())
        .chain(placement())
        .map(Row::replaces)
}

pub(crate) fn shielded_instance_config() -> Row {
    let rows = [
        boolean("enable_secure_boot", "Verify the boot components.").default(false),
        boolean(
            "enable_integrity_monitoring",
            "Monitor the boot measurements.",
        )
        .default(true),
    ];
    block("shielded_instance_config", "Shielded VM options.", rows)
}

fn guest_accelerator() -> Row {
    let driver = stated_choice(
        "gpu_driver_version",
        "The driver to install.",
        "GPU_DRIVER_VERSION_UNSPECIFIED",
        &["INSTALLATION_DISABLED", "DEFAULT", "LATEST"],
    );
    let sharing = [
        choice(
            "gpu_sharing_strategy",
            "How a GPU is shared.",
            "GPU_SHARING_STRATEGY_UNSPECIFIED",
            &["TIME_SHARING", "MPS"],
        ),
        int64(
            "max_shared_clients_per_gpu",
            "How many containers may share one.",
        )
        .required(),
    ];
    let rows = [
        string("type", "The accelerator type.")
            .required()
            .at("acceleratorType")
            .spelled(|link| link.rsplit('/').next().unwrap_or(link).to_owned()),
        int64(
            "count",
            "How many each node has. A block with 0 is dropped.",
        )
        .required()
        .at("acceleratorCount"),
        text(
            "gpu_partition_size",
            "The size of a multi-instance GPU's partitions.",
        ),
        block(
            "gpu_driver_installation_config",
            "Driver installation.",
            [driver],
        )
        .computed(),
        block("gpu_sharing_config", "GPU sharing.", sharing),
    ];
    blocks("guest_accelerator", "GPUs attached to each node.", rows)
        .computed()
        .unordered()
        .at("accelerators")
        .canonical(|mut accelerators| {
            if let Value::Array(list) = &mut accelerators {
                list.retain(|accelerator| accelerator["count"] != 0);
            }
            accelerators
        })
}

fn disks() -> [Row; 8] {
    let ssd_count = || integer("local_ssd_count", "How many local SSDs back it.").required();
    let ephemeral = [
        ssd_count(),
        integer(
            "data_cache_count",
            "How many local SSDs serve as a data cache.",
        ),
    ];
    let secondary = [
        string("disk_image", "The image to make the disk from.").required(),
        choice(
            "mode",
            "What the disk is for.",
            "MODE_UNSPECIFIED",
            &["CONTAINER_IMAGE_CACHE"],
        ),
    ];
    [
        text(
            "boot_disk_kms_key",
            "The Cloud KMS key that encrypts the boot disks.",
        ),
        boolean(
            "enable_confidential_storage",
            "Use confidential Hyperdisks.",
        ),
        integer("local_ssd_count", "SCSI local SSDs on each node.").computed(),
        choice(
            "local_ssd_encryption_mode",
            "How local SSDs are encrypted.",
            "LOCAL_SSD_ENCRYPTION_MODE_UNSPECIFIED",
            &["STANDARD_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION"],
        ),
        block(
            "ephemeral_storage_local_ssd_config",
            "Ephemeral storage on local SSDs.",
            ephemeral,
        )
        .conflicts(&["ephemeral_storage_config"])
        .computed_if(&["node_config.ephemeral_storage_config"]),
        // Google documents the two as equivalent. A recorded pool that was made through the beta
        // API shows neither in v1, though, and such a pool must not be replaced for that.
        block(
            "ephemeral_storage_config",
            "The beta API's name for `ephemeral_storage_local_ssd_config`.",
            [ssd_count().unreported()],
        )
        .omitted_is_unmanaged()
        .at("ephemeralStorageLocalSsdConfig"),
        block(
            "local_nvme_ssd_block_config",
            "Raw block storage on local NVMe SSDs.",
            [ssd_count()],
        ),
        blocks(
            "secondary_boot_disks",
            "Disks with preloaded data or images.",
            secondary,
        ),
    ]
}

fn placement() -> [Row; 3] {
    let reservation = [
        choice(
            "consume_reservation_type",
            "Which reservations to use.",
            "UNSPECIFIED",
            &[
                "NO_RESERVATION",
                "ANY_RESERVATION",
                "SPECIFIC_RESERVATION",
                "ANY_RESERVATION_THEN_FAIL",
            ],
        ),
        text("key", "The label key of a specific reservation."),
        string_set("values", "Its label values.").set_typed(),
    ];
    let affinity = [
        string("key", "A node affinity label.").required(),
        string("operator", "How it must relate to the values.")
            .required()
            .one_of(&["IN", "NOT_IN"]),
        string_set("values", "The label's values.").required(),
    ];
    let sole_tenant = [
        blocks("node_affinity", "The sole-tenant nodes to use.", affinity)
            .required()
            .unordered()
            .set_typed()
            .at("nodeAffinities"),
        integer("min_node_cpus", "The least virtual CPUs, for overcommit."),
    ];
    [
        text("node_group", "The sole-tenant node group to run on."),
        block(
            "reservation_affinity",
            "Compute Engine reservations.",
            reservation,
        ),
        block("sole_tenant_config", "Sole-tenant scheduling.", sole_tenant),
    ]
}
