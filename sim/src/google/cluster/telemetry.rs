//! Logging and monitoring. Each has an older service name and a list of components, and GKE keeps
//! the two in step.

use serde_json::{Value, json};

use crate::google::error::{Result, require};
use crate::json::Fields;

struct Service {
    field: &'static str,
    /// The field's value while the service is on.
    on: &'static str,
    config: &'static str,
    usual_components: &'static [&'static str],
    /// What stays in the list when the service is set to `none`.
    components_when_off: &'static [&'static str],
}

const COMPONENTS: &str = "componentConfig.enableComponents";

#[rustfmt::skip]
const SERVICES: [Service; 2] = [
    Service {
        field: "loggingService",
        on: "logging.googleapis.com/kubernetes",
        config: "loggingConfig",
        usual_components: &["SYSTEM_COMPONENTS", "WORKLOADS"],
        components_when_off: &[],
    },
    Service {
        field: "monitoringService",
        on: "monitoring.googleapis.com/kubernetes",
        config: "monitoringConfig",
        usual_components: &[
            "SYSTEM_COMPONENTS", "STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT", "STATEFULSET",
            "CADVISOR", "KUBELET", "DCGM", "JOBSET",
        ],
        components_when_off: &["APISERVER", "SCHEDULER", "CONTROLLER_MANAGER"],
    },
];

impl Service {
    fn set_components(&self, cluster: &mut Value, components: &[&str]) {
        cluster.slot(self.config).set(COMPONENTS, components);
    }

    fn set_name(&self, cluster: &mut Value, name: &str) -> Result<()> {
        let Self { field, on, .. } = self;
        require(
            name == *on || name == "none",
            format!("{field} must be \"{on}\" or \"none\"."),
        )?;
        if cluster.text(field) != name {
            cluster.set(field, name);
            match name {
                "none" => self.set_components(cluster, self.components_when_off),
                _ => self.set_components(cluster, self.usual_components),
            }
        }
        Ok(())
    }

    fn follow_components(&self, cluster: &mut Value) {
        let is_off = cluster.at(self.config).list(COMPONENTS).is_empty();
        cluster.set(self.field, if is_off { "none" } else { self.on });
    }
}

pub(super) fn add_defaults(cluster: &mut Value) -> Result<()> {
    require(
        !(SERVICES.iter().any(|service| cluster.has(service.field))
            && SERVICES.iter().any(|service| cluster.has(service.config))),
        "Cannot specify logging_config or monitoring_config together with logging_service or \
         monitoring_service.",
    )?;
    for service in &SERVICES {
        if cluster.at(service.config).has("componentConfig") {
            service.follow_components(cluster);
        } else {
            cluster.or_set(service.field, service.on);
            let name = cluster.pull(service.field);
            service.set_name(cluster, name.as_str().unwrap_or_default())?;
        }
    }
    let monitoring = cluster.slot("monitoringConfig");
    monitoring.or_set("managedPrometheusConfig", json!({ "enabled": true }));
    monitoring.or_set("advancedDatapathObservabilityConfig", json!({}));
    Ok(())
}

/// Applies `desiredLoggingService`, `desiredMonitoringConfig` or the like.
pub(super) fn update(cluster: &mut Value, key: &str, value: &Value) -> Result<()> {
    let service = &SERVICES[usize::from(key.contains("Monitoring"))];
    if let Some(name) = value.as_str() {
        return service.set_name(cluster, name);
    }
    cluster.overlay(service.config, value);
    if value.has("componentConfig") {
        service.follow_components(cluster);
    }
    Ok(())
}

pub(super) fn settle(cluster: &mut Value) {
    for service in &SERVICES {
        cluster.slot(service.config).sort_set(COMPONENTS);
    }
}
