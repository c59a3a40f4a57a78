//! What `trueup discover` lists, and what it leaves to OVHcloud.

use trueup_adapter_sdk::manifest::Discovery;
use trueup_adapter_sdk::{Context, Json, Listing, Result, Value, json, segment};

use crate::api;

/// Those of the environment's project, or else of every project of the account.
pub(crate) fn clusters(cx: &Context) -> Result<Listing> {
    let projects = match cx.setting("service_name") {
        Some(project) => vec![segment(project)],
        None => ids_at(cx, "cloud/project")?,
    };
    let mut listing = Listing::default();
    for project in projects {
        let own = ids_at(cx, &format!("cloud/project/{project}/kube"));
        let whole = own.map(|ids| ids.iter().map(|id| format!("{project}/{id}")).collect());
        listing.add(&format!("project {project}"), whole);
    }
    Ok(listing)
}

/// These lists are paged only on request.
fn ids_at(cx: &Context, path: &str) -> Result<Vec<String>> {
    let listed = cx.require(&api::get(path))?;
    let ids = listed.items("").iter().filter_map(Value::as_str);
    Ok(ids.map(segment).collect())
}

pub(crate) fn of_cluster() -> Discovery {
    Discovery::default()
        // The first is an older spelling, and the second follows from the plugins that are off.
        .deriving(&[
            "customization",
            "customization_apiserver.admissionplugins.enabled",
        ])
        .usually("ip_allocation_policy.pods_ipv4_cidr", "10.2.0.0/16")
        .usually("ip_allocation_policy.services_ipv4_cidr", "10.3.0.0/16")
        .usually("kube_proxy_mode", "iptables")
        .usually("plan", "free")
        .usually("update_policy", "ALWAYS_UPDATE")
}

pub(crate) fn of_pool() -> Discovery {
    in_cluster()
        .usually("autoscaling_scale_down_unneeded_time_seconds", 600)
        .usually("autoscaling_scale_down_unready_time_seconds", 1200)
        .usually("autoscaling_scale_down_utilization_threshold", json!(0.5))
        .usually("max_nodes", 100)
}

pub(crate) fn in_cluster() -> Discovery {
    Discovery::default()
        .referring("service_name", "service_name")
        .referring("kube_id", "id")
}
