//! OAuth scopes, and gcloud's short names for them.

use trueup_adapter_sdk::row::string_set;
use trueup_adapter_sdk::{Row, Value};

const PREFIX: &str = "https://www.googleapis.com/auth/";

pub(crate) fn oauth_scopes() -> Row {
    string_set(
        "oauth_scopes",
        "The nodes' access scopes, as URLs or gcloud's short names.",
    )
    .computed()
    .spelled(expand)
    // GKE adds these when logging and monitoring are on.
    .vendor_entries(&[
        "https://www.googleapis.com/auth/logging.write",
        "https://www.googleapis.com/auth/monitoring",
        "https://www.googleapis.com/auth/monitoring.write",
    ])
}

/// What Terraform gives a pool with no `node_config`, without which it could not pull images.
pub(crate) fn default_scopes() -> Value {
    let names = [
        "storage-ro",
        "logging-write",
        "monitoring",
        "service-management",
        "service-control",
        "trace",
    ];
    names.map(expand).into()
}

fn expand(scope: &str) -> String {
    let suffix = match scope {
        "bigquery" | "cloud-platform" | "datastore" | "monitoring" | "pubsub" | "taskqueue" => {
            scope
        }
        "cloud-source-repos" => "source.full_control",
        "cloud-source-repos-ro" => "source.read_only",
        "compute-ro" => "compute.readonly",
        "compute-rw" => "compute",
        "logging-write" => "logging.write",
        "monitoring-read" => "monitoring.read",
        "monitoring-write" => "monitoring.write",
        "service-control" => "servicecontrol",
        "service-management" => "service.management.readonly",
        "sql" => "sqlservice",
        "sql-admin" => "sqlservice.admin",
        "storage-full" => "devstorage.full_control",
        "storage-ro" => "devstorage.read_only",
        "storage-rw" => "devstorage.read_write",
        "trace" => "trace.append",
        "useraccounts-ro" => "cloud.useraccounts.readonly",
        "useraccounts-rw" => "cloud.useraccounts",
        "userinfo-email" => "userinfo.email",
        _ => return scope.to_owned(),
    };
    [PREFIX, suffix].concat()
}
