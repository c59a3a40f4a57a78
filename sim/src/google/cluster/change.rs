//! The ways to change a cluster.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::endpoints::{ENFORCEMENT, IP};
use super::{autoscaling, build, telemetry};
use crate::google::error::{Error, Result, require};
use crate::google::names::ClusterName;
use crate::google::{messages, versions};
use crate::json::Fields;

/// The only updates that may share a request.
const PAIRS: [[&str; 2]; 3] = [
    ["desiredLoggingService", "desiredMonitoringService"],
    ["desiredLoggingConfig", "desiredMonitoringConfig"],
    [
        "additionalPodRangesConfig",
        "removedAdditionalPodRangesConfig",
    ],
];

/// Updates that replace a field whose place cannot be told from their name.
const PLACES: [(&str, &str); 15] = [
    (
        "desiredAutopilotClusterPolicyConfig",
        "autopilot.clusterPolicyConfig",
    ),
    (
        "desiredPrivilegedAdmissionConfig",
        "autopilot.privilegedAdmissionConfig",
    ),
    ("desiredStackType", "ipAllocationPolicy.stackType"),
    ("desiredAutoIpamConfig", "ipAllocationPolicy.autoIpamConfig"),
    (
        "desiredNetworkTierConfig",
        "ipAllocationPolicy.networkTierConfig",
    ),
    (
        "desiredMasterAuthorizedNetworksConfig",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
    ),
    (
        "desiredAutopilotWorkloadPolicyConfig",
        "autopilot.workloadPolicyConfig",
    ),
    (
        "desiredGcfsConfig",
        "nodePoolDefaults.nodeConfigDefaults.gcfsConfig",
    ),
    (
        "desiredContainerdConfig",
        "nodePoolDefaults.nodeConfigDefaults.containerdConfig",
    ),
    (
        "desiredNodeKubeletConfig",
        "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig",
    ),
    (
        "desiredNodePoolLoggingConfig",
        "nodePoolDefaults.nodeConfigDefaults.loggingConfig",
    ),
    (
        "desiredNodePoolAutoConfigKubeletConfig",
        "nodePoolAutoConfig.nodeKubeletConfig",
    ),
    (
        "desiredNodePoolAutoConfigLinuxNodeConfig",
        "nodePoolAutoConfig.linuxNodeConfig",
    ),
    (
        "desiredNodePoolAutoConfigNetworkTags",
        "nodePoolAutoConfig.networkTags",
    ),
    (
        "desiredNodePoolAutoConfigResourceManagerTags",
        "nodePoolAutoConfig.resourceManagerTags",
    ),
];

#[derive(Serialize, Deserialize)]
pub(crate) enum Change {
    /// A `ClusterUpdate`.
    Update(Value),
    Labels {
        labels: Value,
        fingerprint: String,
    },
    MaintenancePolicy(Value),
    NetworkPolicy(Value),
    LegacyAbac(bool),
}

fn updates(update: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = update
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value));
    members.filter(|(key, value)| {
        !matches!(*key, "etag" | "desiredNodePoolId") && *value != "" && **value != json!([])
    })
}

pub(crate) fn check_single_update(update: &Value) -> Result<()> {
    let mut keys: Vec<_> = updates(update).map(|(key, _)| key).collect();
    keys.sort_unstable();
    require(!keys.is_empty(), "Must provide an update.")?;
    require(
        keys.len() == 1 || PAIRS.iter().any(|pair| keys == pair),
        format!(
            "Only one update can be applied to a cluster with each request, but got {}.",
            keys.join(", ")
        ),
    )?;
    require(
        update.has("desiredLoggingService") == update.has("desiredMonitoringService"),
        "The logging service and the monitoring service must be updated together.",
    )
}

impl Change {
    /// Reads a custom method's request; `body` parses it as the message with a given name.
    pub(crate) fn from_method(
        method: &str,
        body: impl Fn(&'static str) -> Result<Value>,
    ) -> Result<Option<Self>> {
        let update = |message, field, desired: &str| {
            let update = json!({ desired: body(message)?.pull(field) });
            require(update.has(desired), format!("Must specify {field}."))
                .map(|()| Self::Update(update))
        };
        Ok(Some(match method {
            "setAddons" => update(
                "SetAddonsConfigRequest",
                "addonsConfig",
                "desiredAddonsConfig",
            )?,
            "setLocations" => update("SetLocationsRequest", "locations", "desiredLocations")?,
            "setLogging" => update(
                "SetLoggingServiceRequest",
                "loggingService",
                "desiredLoggingService",
            )?,
            "setMonitoring" => update(
                "SetMonitoringServiceRequest",
                "monitoringService",
                "desiredMonitoringService",
            )?,
            "updateMaster" => update(
                "UpdateMasterRequest",
                "masterVersion",
                "desiredMasterVersion",
            )?,
            "setLegacyAbac" => Self::LegacyAbac(body("SetLegacyAbacRequest")?.flag("enabled")),
            "setNetworkPolicy" => {
                Self::NetworkPolicy(body("SetNetworkPolicyRequest")?.pull("networkPolicy"))
            }
            "setMaintenancePolicy" => Self::MaintenancePolicy(
                body("SetMaintenancePolicyRequest")?.pull("maintenancePolicy"),
            ),
            "setResourceLabels" => {
                let mut request = body("SetLabelsRequest")?;
                Self::Labels {
                    labels: request.pull("resourceLabels"),
                    fingerprint: request.text("labelFingerprint").into(),
                }
            }
            _ => return Ok(None),
        }))
    }

    pub(crate) fn operation_type(&self) -> &'static str {
        match self {
            Self::Update(update) if update.has("desiredMasterVersion") => "UPGRADE_MASTER",
            _ => "UPDATE_CLUSTER",
        }
    }

    pub(crate) fn apply(
        &self,
        offer: &versions::Versions,
        name: &ClusterName,
        cluster: &mut Value,
        pools: &[Value],
    ) -> Result<()> {
        let enforcement = cluster.at(IP).at(ENFORCEMENT).clone();
        match self {
            Self::Update(update) => updates(update)
                .try_for_each(|(key, value)| apply_update(offer, cluster, pools, key, value))?,
            Self::Labels {
                labels,
                fingerprint,
            } => {
                if fingerprint != cluster.text("labelFingerprint") {
                    return Err(Error::Precondition(
                        "Labels could not be set due to fingerprint mismatch.".into(),
                    ));
                }
                cluster.set("resourceLabels", labels.clone());
            }
            Self::MaintenancePolicy(policy) => {
                if policy.text("resourceVersion")
                    != cluster.text("maintenancePolicy.resourceVersion")
                {
                    return Err(Error::Precondition(
                        "The maintenance policy's resource version is not current.".into(),
                    ));
                }
                cluster.set("maintenancePolicy", policy.clone());
            }
            Self::NetworkPolicy(policy) => {
                require(!policy.is_null(), "Must specify networkPolicy.")?;
                cluster.set("networkPolicy", policy.clone());
            }
            Self::LegacyAbac(enabled) => cluster.set("legacyAbac.enabled", *enabled),
        }
        cluster.slot(IP).or_set(ENFORCEMENT, enforcement);
        build::settle(name, cluster)
    }
}

fn apply_update(
    offer: &versions::Versions,
    cluster: &mut Value,
    pools: &[Value],
    key: &str,
    value: &Value,
) -> Result<()> {
    const POD_RANGES: &str = "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames";
    match key {
        "desiredMasterVersion" => {
            upgrade(offer, cluster, pools, value.as_str().unwrap_or_default())?
        }
        "desiredLocations" => {
            let (old, new) = (
                cluster.list("locations"),
                value.as_array().map_or(&[][..], Vec::as_slice),
            );
            require(
                old.iter().all(|zone| new.contains(zone))
                    || new.iter().all(|zone| old.contains(zone)),
                "Cannot both add and remove locations in one request.",
            )?;
            cluster.set("locations", value.clone());
        }
        "desiredAddonsConfig" => cluster.overlay("addonsConfig", value),
        "desiredLoggingService"
        | "desiredLoggingConfig"
        | "desiredMonitoringService"
        | "desiredMonitoringConfig" => telemetry::update(cluster, key, value)?,
        "desiredClusterAutoscaling" => autoscaling::update(cluster, value)?,
        "desiredK8sBetaApis" => {
            const APIS: &str = "enableK8sBetaApis.enabledApis";
            let (on, added) = (cluster.list(APIS), value.list("enabledApis"));
            require(
                !added.iter().any(|api| on.contains(api)),
                "A beta API in the request is already enabled.",
            )?;
            cluster.set(APIS, [on, added].concat());
        }
        "desiredControlPlaneEndpointsConfig" => {
            let subnetwork = cluster.slot(IP).pull("privateEndpointSubnetwork");
            cluster.set("controlPlaneEndpointsConfig", value.clone());
            cluster
                .slot(IP)
                .set("privateEndpointSubnetwork", subnetwork);
        }
        "desiredEnablePrivateEndpoint" => {
            cluster.slot(IP).set("enablePublicEndpoint", value == false)
        }
        "desiredPrivateClusterConfig" => cluster.slot(IP).set(
            "globalAccess",
            value.flag("masterGlobalAccessConfig.enabled"),
        ),
        "desiredIntraNodeVisibilityConfig" => cluster.set(
            "networkConfig.enableIntraNodeVisibility",
            value.flag("enabled"),
        ),
        "desiredL4ilbSubsettingConfig" => switch_on(
            cluster,
            "networkConfig.enableL4ilbSubsetting",
            value.flag("enabled"),
        )?,
        "desiredEnableFqdnNetworkPolicy" => switch_on(
            cluster,
            "networkConfig.enableFqdnNetworkPolicy",
            value == true,
        )?,
        "desiredAdditionalIpRangesConfig" => cluster.set(
            "ipAllocationPolicy.additionalIpRangesConfigs",
            value.list("additionalIpRangesConfigs").to_vec(),
        ),
        "desiredEnterpriseConfig" => {
            cluster.set("enterpriseConfig.desiredTier", value.text("desiredTier"));
            cluster.set("enterpriseConfig.clusterTier", value.text("desiredTier"));
        }
        "additionalPodRangesConfig" => {
            cluster.set(
                POD_RANGES,
                [cluster.list(POD_RANGES), value.list("podRangeNames")].concat(),
            );
            cluster.sort_set(POD_RANGES);
        }
        "removedAdditionalPodRangesConfig" => {
            let mut kept = cluster.list(POD_RANGES).to_vec();
            kept.retain(|range| !value.list("podRangeNames").contains(range));
            cluster.set(POD_RANGES, kept);
        }
        _ => {
            let place = place(key)
                .ok_or_else(|| Error::Invalid(format!("The simulator does not model {key}.")))?;
            cluster.set(&place, value.clone());
        }
    }
    Ok(())
}

/// Most updates are named `desired` plus a field of the cluster or of its network configuration.
fn place(key: &str) -> Option<String> {
    if let Some((_, place)) = PLACES.iter().find(|(update, _)| *update == key) {
        return Some((*place).to_owned());
    }
    let (first, rest) = key.trim_start_matches("desired").split_at_checked(1)?;
    let field = first.to_lowercase() + rest;
    let kind = messages::field_type("ClusterUpdate", key);
    let homes = [("Cluster", ""), ("NetworkConfig", "networkConfig.")];
    let (_, parent) = homes
        .iter()
        .find(|(message, _)| messages::field_type(message, &field) == kind)?;
    Some(format!("{parent}{field}"))
}

fn switch_on(cluster: &mut Value, path: &str, on: bool) -> Result<()> {
    require(
        on || !cluster.flag(path),
        format!("{path} cannot be disabled once it is enabled."),
    )?;
    cluster.set(path, on);
    Ok(())
}

fn upgrade(
    offer: &versions::Versions,
    cluster: &mut Value,
    pools: &[Value],
    alias: &str,
) -> Result<()> {
    let version = offer.for_control_plane(alias, cluster.text("releaseChannel.channel"))?;
    versions::check_upgrade(cluster.text("currentMasterVersion"), version)?;
    if !cluster.flag("autopilot.enabled") {
        pools
            .iter()
            .try_for_each(|pool| versions::check_skew(pool.text("version"), version))?;
    }
    cluster.set("currentMasterVersion", version);
    Ok(())
}
