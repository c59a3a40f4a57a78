//! A cluster's fields. Their places are in the shape that [`open`](super::open) gives.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Row, Table};

use super::{access, addons, maintenance, network, scaling};
use crate::rows::*;
use crate::{kubeconfig, pool, provisioning};

pub(super) const VERSION: &str = "kubernetes_version";

pub(super) fn table() -> Table {
    let mut rows = vec![
        string("name", "Its name.")
            .equality(Equality::IgnoreCase)
            .required()
            .replaces()
            .in_path(),
        string("resource_group_name", "Its resource group.")
            .equality(Equality::IgnoreCase)
            .required()
            .replaces()
            .in_path(),
        pool::default_pool_row(),
        provisioning::row(),
    ];
    rows.extend(settings().into_iter().map(|row| row.via(&PUT)));
    rows.extend(maintenance::rows());
    Table::camel_case(rows).omitted_is_default()
}

/// What the resource and the data source both have.
pub(crate) fn settings() -> Vec<Row> {
    let groups = [
        basics(),
        upgrades(),
        network::rows(),
        access::rows(),
        scaling::rows(),
        addons::rows(),
        kubeconfig::rows(),
    ];
    groups.into_iter().flatten().collect()
}

fn basics() -> Vec<Row> {
    const PAID: &str = r#"{"sku_tier": "Premium"}"#;
    vec![
        output("id", "Its resource id.").by_hand(),
        string("location", "Its region, as `westeurope` or `West Europe`.")
            .required()
            .replaces()
            .spelled(region),
        caseless("edge_zone", "Its edge zone.")
            .replaces()
            .at("extendedLocation.name"),
        caseless(
            "node_resource_group",
            "The resource group that AKS makes for its machines.",
        )
        .computed()
        .replaces(),
        output("node_resource_group_id", "That group's resource id.").by_hand(),
        tags(),
        usually_first(
            "sku_tier",
            "The control plane's tier.",
            &["Free", "Standard", "Premium"],
        )
        .at("sku.tier"),
        usually_first(
            "support_plan",
            "How long its version is supported.",
            &["KubernetesOfficial", "AKSLongTermSupport"],
        )
        .sample_context(PAID),
        boolean("cost_analysis_enabled", "Show costs by namespace.")
            .sample_context(PAID)
            .at("metricsProfile.costAnalysis.enabled"),
        caseless("disk_encryption_set_id", "The keys that encrypt its disks.")
            .replaces()
            .at("diskEncryptionSetID"),
    ]
}

fn upgrades() -> Vec<Row> {
    let force = [
        boolean(
            "force_upgrade_enabled",
            "Upgrade although deprecated APIs are in use.",
        )
        .required()
        .at("forceUpgrade"),
        text("effective_until", "When that ends, in RFC 3339.")
            .omitted_is_unmanaged()
            .spelled(instant)
            .samples("2040-01-01T00:00:00Z", "2041-06-01T12:00:00Z")
            .at("until"),
    ];
    let os_channels = ["NodeImage", "None", "SecurityPatch", "Unmanaged"];
    vec![
        text(
            VERSION,
            "The control plane's version, with or without the patch. Pools keep their own.",
        )
        .computed()
        .equality(Equality::Version)
        .affects(&["current_kubernetes_version"])
        .samples("1.33.3", "1.34.1")
        .read_at("currentKubernetesVersion"),
        output("current_kubernetes_version", "The version that it runs."),
        choice(
            "automatic_upgrade_channel",
            "The upgrades that AKS makes by itself.",
            &["patch", "stable", "rapid", "node-image", "none"],
        )
        .absent("none")
        .at("autoUpgradeProfile.upgradeChannel"),
        usually_first(
            "node_os_upgrade_channel",
            "How its nodes' systems are kept up to date.",
            &os_channels,
        )
        .at("autoUpgradeProfile.nodeOSUpgradeChannel"),
        block(
            "upgrade_override",
            "Overrides the checks before an upgrade. AKS cannot unset it.",
            force,
        )
        .omitted_is_unmanaged()
        .at("upgradeSettings.overrideSettings"),
    ]
}
