//! What `trueup discover` lists, and what it leaves to Scaleway.

use std::collections::BTreeSet;

use trueup_adapter_sdk::manifest::Discovery;
use trueup_adapter_sdk::{Context, Error, Json, Listing, Result, Value};

use crate::api::{self, CLUSTERS};
use crate::ids;

/// The API has no list of its regions, so the provider's own is added to these.
const REGIONS: [&str; 3] = ["fr-par", "nl-ams", "pl-waw"];
/// Newer than the API's specification, so a refusal of the region itself means that it has none.
const NEWER_REGION: &str = "it-mil";

/// Those of every project that the key can read.
pub(crate) fn clusters(cx: &Context) -> Listing {
    let own = ids::region(cx, &Value::Null);
    let regions: BTreeSet<_> = REGIONS.into_iter().chain([NEWER_REGION, own]).collect();
    let mut listing = Listing::default();
    for region in regions {
        let request = api::get(CLUSTERS.all(region));
        let found = api::counted_list(cx, &request, "clusters").and_then(|clusters| {
            let missing = || Error::inconclusive(&request, 404, "there is no such list");
            Ok(clusters
                .ok_or_else(missing)?
                .iter()
                .filter_map(ids::of)
                .collect())
        });
        let is_unknown = matches!(
            &found,
            Err(Error::Vendor(it) | Error::Transient(it)) if matches!(it.status, Some(400 | 404 | 501))
        );
        if !(is_unknown && region == NEWER_REGION && region != own) {
            listing.add(region, found);
        }
    }
    listing
}

/// A cluster's access list, unless it admits everyone as that of a new cluster does.
pub(crate) fn access_list(cx: &Context, cluster: &str) -> Result<Vec<String>> {
    let rules = api::counted_list(cx, &api::get(CLUSTERS.under(cluster, "acls")), "rules")?;
    let is_open = |rule: &Value| rule["ip"] == "0.0.0.0/0";
    let is_untouched = |rules: &[Value]| {
        rules.iter().any(is_open)
            && (rules.iter()).all(|rule| is_open(rule) || rule.flag("scaleway_ranges"))
    };
    let written = rules.filter(|rules| !is_untouched(rules));
    Ok(written.map(|_| cluster.to_owned()).into_iter().collect())
}

pub(crate) fn of_cluster() -> Discovery {
    Discovery::default()
        .usually("auto_upgrade.maintenance_window_day", "any")
        .usually("autoscaler_config.log_level", 2)
        .usually("autoscaler_config.skip_nodes_with_local_storage", true)
        .usually("pod_cidr", "100.64.0.0/15")
        .usually("service_cidr", "10.32.0.0/20")
        .usually("service_dns_ip", "10.32.0.10")
        .usually("type", "kapsule")
}

pub(crate) fn of_pool() -> Discovery {
    Discovery::default()
        .referring("cluster_id", "id")
        .referring("region", "region")
        // Nothing in a pool tells the default security group from one that was chosen.
        .deriving(&["security_group_id"])
        .deriving_unless("autoscaling", &["min_size", "max_size"])
        .inheriting("version", &["version"])
        .usually("min_size", 1)
        .usually("root_volume_size_in_gb", 20)
        .usually("root_volume_type", "sbs_5k")
}

pub(crate) fn of_access_list() -> Discovery {
    Discovery::default()
        .referring("cluster_id", "id")
        .referring("region", "region")
}
