//! Node auto-provisioning.

use serde_json::{Value, json};

use crate::google::error::{Result, require};
use crate::google::{catalogue, pool, versions};
use crate::json::Fields;

const DEFAULTS: &str = "autoprovisioningNodePoolDefaults";

/// The defaults and the limits stay as they are when an update has none.
pub(super) fn update(cluster: &mut Value, wanted: &Value) -> Result<()> {
    let old = cluster.pull("autoscaling");
    require(
        !(cluster.flag("autopilot.enabled") && wanted.at(DEFAULTS) == old.at(DEFAULTS)),
        "Autopilot's own auto-provisioning defaults cannot be specified.",
    )?;
    let mut new = wanted.clone();
    new.or_set(DEFAULTS, old.at(DEFAULTS).clone());
    if new.list("resourceLimits").is_empty() {
        new.set("resourceLimits", old.at("resourceLimits").clone());
    }
    cluster.set("autoscaling", new);
    Ok(())
}

pub(super) fn settle(cluster: &mut Value) {
    let mut autoscaling = cluster.pull("autoscaling");
    if matches!(
        autoscaling.text("autoscalingProfile"),
        "" | "PROFILE_UNSPECIFIED"
    ) {
        autoscaling.set("autoscalingProfile", "BALANCED");
    }
    if autoscaling.flag("enableNodeAutoprovisioning")
        || autoscaling.has(DEFAULTS)
        || versions::minor(cluster.text("initialClusterVersion")) >= 34
    {
        let is_on = autoscaling.flag("enableNodeAutoprovisioning");
        let defaults = autoscaling.slot(DEFAULTS);
        if is_on && defaults.list("oauthScopes").is_empty() {
            let url = |scope| format!("https://www.googleapis.com/auth/{scope}");
            defaults.set(
                "oauthScopes",
                ["userinfo.email", "cloud-platform"].map(url).to_vec(),
            );
        }
        defaults.or_set("serviceAccount", "default");
        defaults.or_set("imageType", catalogue::DEFAULT_IMAGE_TYPE);
        defaults.or_set(
            "management",
            json!({ "autoRepair": true, "autoUpgrade": true }),
        );
        let scopes = pool::scopes(defaults.texts("oauthScopes"), cluster);
        defaults.set("oauthScopes", scopes);
        if defaults.has("upgradeSettings") {
            defaults.or_set("upgradeSettings.strategy", "SURGE");
        }
        if defaults.text("minCpuPlatform") == "automatic" {
            defaults.pull("minCpuPlatform");
        }
    }
    cluster.set("autoscaling", autoscaling);
}
