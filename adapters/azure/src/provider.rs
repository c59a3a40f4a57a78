//! The `provider` block, and what the resource manager can take.

use trueup_adapter_sdk::manifest::{Limits, Manifest, Setting};
use trueup_adapter_sdk::row::{block, boolean, string, string_list};
use trueup_adapter_sdk::schemes::azure;

use crate::kubeconfig::{ADMIN, USER};

pub(crate) fn manifest() -> Manifest {
    let mut manifest = Manifest {
        name: "azurerm".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        limits: Limits {
            calls_per_lock: 4,
            // A subscription may poll operations twice a second. It may make one other request a
            // second besides reading clusters, and a refresh makes one of those for each cluster.
            reads_per_minute: Some(120),
            writes_per_minute: Some(30),
            least_poll_millis: 2000,
            ..Limits::default()
        },
        ..azure::manifest()
    };
    manifest.settings.extend(unused());
    if let Some(arm) = manifest.services.get_mut(azure::ARM) {
        let cluster = "subscriptions/*/resourceGroups/*/providers/Microsoft.ContainerService/managedClusters/*";
        let credentials = [USER, ADMIN].map(|action| format!("{cluster}/{action}"));
        arm.read_only_posts.extend(credentials.clone());
        arm.secret_reads.extend(credentials);
    }
    manifest
}

/// Arguments that a `provider` block shared with Terraform may hold.
fn unused() -> Vec<Setting> {
    const DOC: &str = "Accepted for Terraform's sake; trueup has no use for it.";
    let features = include_str!("features.txt").lines().map(|line| {
        let mut names = line.split(' ');
        let service = names.next().unwrap_or_default();
        block(
            service,
            "",
            names.map(|name| boolean(name, "")).collect::<Vec<_>>(),
        )
    });
    let validation = [boolean("locations", ""), boolean("resource_providers", "")];
    let rows = [
        block("features", DOC, features.collect::<Vec<_>>()),
        block("enhanced_validation", DOC, validation),
        string_list("auxiliary_tenant_ids", DOC),
        string("partner_id", DOC),
        string("resource_provider_registrations", DOC),
        string_list("resource_providers_to_register", DOC),
        boolean("disable_correlation_request_id", DOC),
        boolean("disable_terraform_partner_id", DOC),
        boolean("skip_provider_registration", DOC),
        boolean("storage_use_azuread", DOC),
    ];
    rows.map(|row| row.into_setting(&[])).into()
}
