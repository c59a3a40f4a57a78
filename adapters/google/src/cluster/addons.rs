//! Add-ons, logging and monitoring.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Json, Row, Via};

use super::calls::{Desired, cluster_update};
use crate::rows::*;

/// An add-on that the request leaves out stays as it is.
static SET_ADDONS: Via = cluster_update("addons");
/// GKE takes the two services only together.
static SET_SERVICES: Via = cluster_update("services");

pub(super) fn rows() -> Vec<Row> {
    let service = |name, doc, on, key| {
        text(name, doc)
            .computed()
            .samples("none", on)
            .updated_at(key)
            .always()
            .via(&SET_SERVICES)
    };
    vec![
        addons_config(),
        service(
            "logging_service",
            "`logging.googleapis.com/kubernetes` or `none`.",
            "logging.googleapis.com/kubernetes",
            "desiredLoggingService",
        ),
        service(
            "monitoring_service",
            "`monitoring.googleapis.com/kubernetes` or `none`.",
            "monitoring.googleapis.com/kubernetes",
            "desiredMonitoringService",
        ),
        block(
            "logging_config",
            "What is logged.",
            [components().required()],
        )
        .computed()
        .desired("desiredLoggingConfig"),
        monitoring_config(),
    ]
}

fn addons_config() -> Row {
    let balancer = choice(
        "load_balancer_type",
        "Its load balancer.",
        "LOAD_BALANCER_TYPE_UNSPECIFIED",
        &["LOAD_BALANCER_TYPE_INTERNAL", "LOAD_BALANCER_TYPE_EXTERNAL"],
    );
    let lustre = [
        enabled(),
        boolean("enable_legacy_lustre_port", "Use port 6988."),
        boolean("disable_multi_nic", "Use only one network interface."),
    ];
    let ray = [
        enabled(),
        feature("ray_cluster_logging_config", "Logs of Ray clusters.").computed(),
        feature("ray_cluster_monitoring_config", "Metrics of Ray clusters.").computed(),
    ];
    let addons = [
        block(
            "http_load_balancing",
            "The Ingress controller.",
            [disabled()],
        ),
        block(
            "horizontal_pod_autoscaling",
            "Metrics for the pod autoscaler.",
            [disabled()],
        ),
        block(
            "network_policy_config",
            "The control plane's part of `network_policy`.",
            [disabled()],
        ),
        block(
            "cloudrun_config",
            "Cloud Run.",
            [disabled().absent(true), balancer],
        )
        .at("cloudRunConfig"),
        feature("config_connector_config", "Config Connector."),
        feature("dns_cache_config", "NodeLocal DNSCache.").rolls_nodes(),
        // On in every new cluster, whatever the request says.
        feature(
            "gce_persistent_disk_csi_driver_config",
            "The Persistent Disk driver.",
        )
        .after_create_if(|addon| !addon.flag("enabled")),
        feature("gcp_filestore_csi_driver_config", "The Filestore driver."),
        feature(
            "gcs_fuse_csi_driver_config",
            "The Cloud Storage FUSE driver.",
        ),
        feature("gke_backup_agent_config", "Backup for GKE."),
        block("lustre_csi_driver_config", "The Lustre driver.", lustre),
        feature(
            "parallelstore_csi_driver_config",
            "The Parallelstore driver.",
        ),
        feature("pod_snapshot_config", "Pod snapshots."),
        block("ray_operator_config", "The Ray operator.", ray),
        feature("slice_controller_config", "The TPU slice controller."),
        feature("stateful_ha_config", "The stateful HA operator."),
    ];
    let istio = [
        beta_switch("disabled", true),
        text("auth", "It has no effect while the add-on is off."),
    ];
    let beta_only = [
        block("istio_config", "Istio, which must be off.", istio),
        block(
            "kalm_config",
            "The application manager, which must be off.",
            [beta_switch("enabled", false)],
        ),
    ];
    let mut rows = Vec::from(addons.map(|addon| addon.computed().whole()));
    rows.extend(beta_only.map(Row::local));
    block("addons_config", "Add-ons.", rows)
        .computed()
        .updated_at("desiredAddonsConfig")
        .via(&SET_ADDONS)
}

fn components() -> Row {
    string_set(
        "enable_components",
        "The components, such as `SYSTEM_COMPONENTS`. Their order means nothing.",
    )
    .json_samples(
        r#"["SYSTEM_COMPONENTS", "APISERVER"]"#,
        r#"["SYSTEM_COMPONENTS", "SCHEDULER"]"#,
    )
    .at("componentConfig.enableComponents")
}

fn monitoring_config() -> Row {
    let scope = stated_choice(
        "scope",
        "Which workloads.",
        "SCOPE_UNSPECIFIED",
        &["ALL", "NONE"],
    )
    .absent("NONE");
    let prometheus = [
        enabled(),
        block(
            "auto_monitoring_config",
            "Automatic monitoring of known workloads.",
            [scope],
        )
        .computed(),
    ];
    let datapath = [
        boolean("enable_metrics", "Export flow metrics.").required(),
        boolean("enable_relay", "Run the Hubble relay.").required(),
    ];
    let rows = [
        components().computed(),
        block(
            "managed_prometheus",
            "Managed Service for Prometheus.",
            prometheus,
        )
        .computed()
        .at("managedPrometheusConfig"),
        block(
            "advanced_datapath_observability_config",
            "Dataplane V2 observability.",
            datapath,
        )
        .computed(),
    ];
    block("monitoring_config", "What is monitored.", rows)
        .computed()
        .desired("desiredMonitoringConfig")
}
