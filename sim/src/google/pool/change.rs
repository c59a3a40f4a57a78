//! The ways to change a pool. A key that a request lacks is left alone; one that it has is
//! replaced whole.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{build, config};
use crate::google::error::{Error, Result, require};
use crate::google::names::ClusterName;
use crate::google::{messages, versions};
use crate::json::Fields;

/// The keys of an update request that only say which pool is meant, or how to go about it.
const NOT_CHANGES: [&str; 7] = [
    "name",
    "projectId",
    "zone",
    "clusterId",
    "nodePoolId",
    "etag",
    "nodeConfigUpdateMode",
];

#[derive(Serialize, Deserialize)]
pub(crate) enum Change {
    /// An `UpdateNodePoolRequest`.
    Update(Value),
    Size(i64),
    Autoscaling(Value),
    Management(Value),
}

impl Change {
    /// Reads a custom method's request; `body` parses it as the message with a given name.
    pub(crate) fn from_method(
        method: &str,
        body: impl Fn(&'static str) -> Result<Value>,
    ) -> Result<Option<Self>> {
        let part = |message, field| {
            let value = body(message)?.pull(field);
            require(!value.is_null(), format!("Must specify {field}.")).map(|()| value)
        };
        Ok(Some(match method {
            "setSize" => Self::Size(body("SetNodePoolSizeRequest")?.number("nodeCount")),
            "setAutoscaling" => {
                Self::Autoscaling(part("SetNodePoolAutoscalingRequest", "autoscaling")?)
            }
            "setManagement" => {
                Self::Management(part("SetNodePoolManagementRequest", "management")?)
            }
            _ => return Ok(None),
        }))
    }

    /// The change to a pool that a `ClusterUpdate` asks for, if any.
    pub(crate) fn from_cluster_update(update: &Value) -> Option<Self> {
        if update.has("desiredNodePoolAutoscaling") {
            Some(Self::Autoscaling(
                update.at("desiredNodePoolAutoscaling").clone(),
            ))
        } else if update.has("desiredNodeVersion") {
            Some(Self::Update(
                json!({ "nodeVersion": update.at("desiredNodeVersion") }),
            ))
        } else if update.has("desiredImageType") {
            Some(Self::Update(
                json!({ "imageType": update.at("desiredImageType") }),
            ))
        } else {
            None
        }
    }

    pub(crate) fn operation_type(&self) -> &'static str {
        match self {
            Self::Update(_) => "UPGRADE_NODES",
            Self::Size(_) => "SET_NODE_POOL_SIZE",
            Self::Autoscaling(_) => "UPDATE_CLUSTER",
            Self::Management(_) => "SET_NODE_POOL_MANAGEMENT",
        }
    }

    pub(crate) fn etag(&self) -> &str {
        if let Self::Update(request) = self {
            request.text("etag")
        } else {
            ""
        }
    }

    /// The count of nodes in each zone that it sets.
    pub(crate) fn size(&self) -> Option<i64> {
        if let Self::Size(size) = self {
            Some(*size)
        } else {
            None
        }
    }

    pub(crate) fn apply(
        &self,
        offer: &versions::Versions,
        name: &ClusterName,
        cluster: &Value,
        pool: &mut Value,
    ) -> Result<()> {
        match self {
            Self::Update(request) => update(offer, cluster, pool, request)?,
            // A resize can alter the initial count at Google, so here it always does.
            Self::Size(size) => pool.set("initialNodeCount", *size),
            Self::Autoscaling(autoscaling) => pool.set("autoscaling", autoscaling.clone()),
            Self::Management(management) => {
                build::check_management(cluster, management)?;
                pool.set("management", management.clone());
            }
        }
        build::settle(offer, name, pool)
    }
}

fn update(
    offer: &versions::Versions,
    cluster: &Value,
    pool: &mut Value,
    request: &Value,
) -> Result<()> {
    // On the wire an empty string, list or number is no different from an absent one.
    let is_change = |(key, value): &(&String, &Value)| {
        !NOT_CHANGES.contains(&key.as_str()) && ![json!(""), json!("0"), json!([])].contains(value)
    };
    let changes: Vec<_> = request
        .as_object()
        .into_iter()
        .flatten()
        .filter(is_change)
        .collect();
    require(
        !changes.is_empty(),
        "At least one of ['node_version', 'image_type', 'locations', 'workload_metadata_config', \
         'upgrade_settings', 'kubelet_config', 'linux_node_config', 'tags', 'taints', 'labels', \
         'machine_type', 'disk_type', 'disk_size_gb'] must be specified.",
    )?;
    for (key, value) in changes {
        match key.as_str() {
            "nodeVersion" => {
                pool.set(
                    "version",
                    offer.for_nodes(request.text(key), cluster.text("currentMasterVersion"))?,
                );
            }
            "diskType" | "diskSizeGb" | "bootDisk" => {
                config::set_disk(pool.slot("config"), request)?
            }
            "tags" | "taints" | "labels" => {
                config::check_reserved_entries(value)?;
                pool.slot("config").set(key, value.at(key).clone());
            }
            "resourceLabels" => pool.set("config.resourceLabels", value.at("labels").clone()),
            "nodeNetworkConfig" => {
                for field in ["enablePrivateNodes", "networkPerformanceConfig"] {
                    pool.slot("networkConfig")
                        .set(field, value.at(field).clone());
                }
            }
            _ if messages::field_type("NodeConfig", key).is_some() => {
                pool.slot("config").set(key, value.clone())
            }
            _ if messages::field_type("NodePool", key).is_some() => pool.set(key, value.clone()),
            _ => {
                return Err(Error::Invalid(format!(
                    "The simulator does not model updates of {key}."
                )));
            }
        }
    }
    Ok(())
}
