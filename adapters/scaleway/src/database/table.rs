use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{block, boolean, integer, objects, string, string_map};
use trueup_adapter_sdk::{Codec, Method, Row, Table, Via};

use super::endpoints;
use crate::rows::{self, PATCH};

/// It takes exactly one field, and they go in the order of their rows.
static UPGRADE: Via = Via::new("upgrade", Method::Post, "/upgrade")
    .order(-1)
    .separately();

/// A restored instance gets its volume and its fixed settings from the snapshot.
pub(super) const RESTORED: &[&str] = &["snapshot_id"];

/// The settings that Scaleway tunes on PostgreSQL.
pub(super) const TUNED: &[&str] = &[
    "effective_cache_size",
    "maintenance_work_mem",
    "max_connections",
    "max_parallel_workers",
    "max_parallel_workers_per_gather",
    "work_mem",
];

pub(super) fn table() -> Table {
    let mut rows = vec![
        rows::id(),
        string("name", "One is made up if it is left out.")
            .computed()
            .unset_if("")
            .samples("first", "second")
            .via(&PATCH),
        rows::tags("Tags on the instance."),
        string(
            "engine",
            "Such as `PostgreSQL-17`. A change is refused, because Scaleway upgrades by making a \
             new instance.",
        )
        .computed()
        .unset_if("")
        .equality(Equality::IgnoreCase)
        .with(|field| field.samples = vec!["PostgreSQL-17".into()])
        .by_hand(),
        string(
            "snapshot_id",
            "In place of `engine`: a snapshot to start from.",
        )
        .unset_if("")
        .conflicts(&["engine", "init_settings"])
        .create_only()
        .by_hand(),
        string_map(
            "init_settings",
            "Engine settings that are fixed at creation.",
        )
        .codec(Codec::NAME_VALUE_PAIRS)
        .computed_if(RESTORED)
        .replaces(),
        string_map(
            "settings",
            "Engine settings. Those that Scaleway tunes stay unless they are declared.",
        )
        .computed()
        .clears()
        .vendor_entries(TUNED)
        .json_samples(r#"{"timezone": "UTC"}"#, r#"{"lock_timeout": "500"}"#)
        .by_hand(),
    ];
    rows.extend(hardware());
    rows.extend(backups());
    rows.extend(user());
    rows.extend(endpoints::rows());
    rows.extend([rows::region(), rows::project_id(), rows::organization_id()]);
    rows.extend(outputs());
    Table::snake_case(rows).omitted_is_default()
}

fn hardware() -> [Row; 5] {
    [
        string(
            "volume_type",
            "Local storage (`lssd`, the default) or block storage.",
        )
        .absent("lssd")
        .computed_if(RESTORED)
        .unset_if("")
        .one_of(&["lssd", "bssd", "sbs_5k", "sbs_15k"])
        .read_at("volume.type")
        .affects(&["volume_size_in_gb"])
        .samples("sbs_5k", "sbs_15k")
        .via(&UPGRADE),
        integer(
            "volume_size_in_gb",
            "For block storage: a multiple of 5, which can only grow.",
        )
        .computed()
        .unset_if(0)
        .at_least(5)
        .at("volume_size")
        .read_at("volume.size")
        .codec(Codec::GB_AS_BYTES)
        .samples(50, 55)
        .sample_context(r#"{"volume_type": "sbs_5k"}"#)
        .via(&UPGRADE),
        string(
            "node_type",
            "Such as `DB-DEV-S`. A change restarts the database.",
        )
        .required()
        .equality(Equality::IgnoreCase)
        .affects(&["volume_size_in_gb"])
        .samples("DB-DEV-M", "DB-DEV-L")
        .via(&UPGRADE),
        boolean(
            "is_ha_cluster",
            "Whether it has a standby. It cannot be turned off.",
        )
        .one_way()
        .updated_at("enable_ha")
        .samples(false, true)
        .via(&UPGRADE),
        boolean(
            "encryption_at_rest",
            "Whether the volume is encrypted. It cannot be turned off.",
        )
        .computed_if(RESTORED)
        .one_way()
        .at("encryption.enabled")
        .updated_at("enable_encryption")
        .samples(false, true)
        .via(&UPGRADE),
    ]
}

fn backups() -> [Row; 5] {
    let schedule = |name, place, doc| {
        integer(name, doc)
            .computed()
            .at_least(1)
            .read_at(place)
            .after_create()
    };
    let logs = [
        integer("max_age_retention", "For how many days.")
            .computed()
            .at_least(0)
            .samples(7, 14),
        integer("total_disk_retention", "Up to how many bytes.")
            .computed()
            .at_least(0)
            .samples(100_000_000, 200_000_000),
    ];
    [
        boolean("disable_backup", "Turns automatic backups off.")
            .clears()
            .read_at("backup_schedule.disabled")
            .updated_at("is_backup_schedule_disabled"),
        schedule(
            "backup_schedule_frequency",
            "backup_schedule.frequency",
            "Hours between backups.",
        )
        .samples(12, 48),
        schedule(
            "backup_schedule_retention",
            "backup_schedule.retention",
            "Days that a backup is kept.",
        )
        .samples(14, 30),
        boolean(
            "backup_same_region",
            "Whether backups stay in the instance's region.",
        )
        .computed(),
        block("logs_policy", "How long logs are kept.", logs)
            .computed()
            .after_create(),
    ]
    .map(|row| row.via(&PATCH))
}

/// The instance does not say which of its users came from the files, so none of this is read.
fn user() -> [Row; 4] {
    [
        string(
            "user_name",
            "An administrator to make. A new name adds another, and the earlier one stays.",
        )
        .unset_if("")
        .samples("first", "second")
        .sample_context(r#"{"password": "Sample-passw0rd"}"#),
        string("password", "That user's password.")
            .unset_if("")
            .sensitive()
            .conflicts(&["password_wo"])
            .samples("First-passw0rd", "Second-passw0rd"),
        string(
            "password_wo",
            "In place of `password`: one that is sent only when `password_wo_version` changes.",
        )
        .unset_if("")
        .sensitive()
        .create_only(),
        integer(
            "password_wo_version",
            "Change it to send `password_wo` again.",
        )
        .samples(1, 2)
        .sample_context(r#"{"password": null, "password_wo": "Sample-passw0rd"}"#),
    ]
    .map(|row| row.write_only().by_hand())
}

fn outputs() -> [Row; 4] {
    [
        string("certificate", "The server's certificate, in PEM.")
            .on_demand()
            .by_hand(),
        objects(
            "upgradable_versions",
            "The engine versions that Scaleway can upgrade it to.",
            [
                string("id", "The upgrade's id."),
                string("name", "The engine's name and version."),
                string("version", "Its major version."),
                string("minor_version", "Its minor version."),
            ],
        )
        .at("upgradable_version"),
        objects(
            "maintenances",
            "Maintenance that is planned or done.",
            [
                string("reason", "What it is for."),
                string("status", "Such as `pending` or `done`."),
                string("starts_at", "When its window opens."),
                string("stops_at", "When its window closes."),
                string("closed_at", "When it ended."),
                string("forced_at", "When it will be applied at the latest."),
                boolean("is_applicable", "Whether it can be applied now."),
            ],
        ),
        objects(
            "read_replicas",
            "Always empty, as in Scaleway's provider.",
            [
                string("ip", "A replica's address."),
                integer("port", "Its port."),
                string("name", "Its name."),
            ],
        )
        .by_hand(),
    ]
    .map(Row::output)
}
