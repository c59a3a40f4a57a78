//! The Scaleway, OVHcloud and IONOS reports: each bug with the plain tool, and then cured.

use serde_json::{Value, json};

use super::setup::{APPLY, PLAN, applied, with_both_tools};
use crate::harness::Project;
use crate::interop::providers::Provider;
use crate::interop::tofu::Tool;

/// The stored objects that have a value at this JSON pointer, as those values.
fn stored(project: &Project, vendor: &str, pointer: &str) -> Vec<Value> {
    let objects = project.sim.objects(vendor).into_values();
    objects
        .filter_map(|it| it.pointer(pointer).cloned())
        .collect()
}

with_both_tools!(a_resize_reaches_the_databases_rules);
fn a_resize_reaches_the_databases_rules(tool: Tool) {
    let project = Project::example("scaleway-stale-nodes");
    let tofu = applied(tool, &project, Provider::Test);
    let sorted = |list: &Value, field: &str| {
        let addresses = list.as_array().unwrap().iter().map(|it| &it[field]);
        let addresses = addresses.map(|it| it.as_str().unwrap().replace("/32", ""));
        let mut addresses: Vec<_> = addresses.collect();
        addresses.sort();
        addresses
    };
    let nodes = || sorted(&stored(&project, "scaleway/", "/nodes")[0], "public_ip_v4");
    // The cluster has rules too, and its key sorts first.
    let admitted = || sorted(&stored(&project, "scaleway/", "/rules")[1], "ip");
    assert_eq!(admitted(), nodes());

    project.var("pool_size", 2);
    tofu.plain(APPLY)
        .exits(1)
        .shows("Provider produced inconsistent");
    assert_eq!((nodes().len(), admitted().len()), (2, 1));
    tofu.plain(APPLY).exits(0);

    for size in [3, 1] {
        project.var("pool_size", size);
        tofu.through(APPLY).exits(0);
        assert_eq!(nodes().len(), size);
        assert_eq!(admitted(), nodes());
    }
    tofu.assert_empty_plan();
}

with_both_tools!(a_label_edit_reaches_both_pools);
fn a_label_edit_reaches_both_pools(tool: Tool) {
    let project = Project::example("ovh-labels-lost");
    let tofu = applied(tool, &project, Provider::Test);
    let canaries = |kind| {
        stored(
            &project,
            "ovh/",
            &format!("/template/metadata/{kind}/canary"),
        )
    };
    let taints = || stored(&project, "ovh/", "/template/spec/taints/0/key");

    project.var("canary", "enabled");
    tofu.plain(APPLY).exits(0).shows("2 changed");
    assert_eq!(canaries("labels"), ["disabled"; 2]);
    tofu.plain(PLAN).exits(2);

    tofu.through(APPLY).exits(0).shows("2 changed");
    assert_eq!(canaries("labels"), ["enabled"; 2]);
    assert_eq!(canaries("annotations"), ["enabled"; 2]);
    assert_eq!(taints(), ["dedicated"]);
    tofu.assert_empty_plan();
}

with_both_tools!(deleting_public_ips_releases_them);
fn deleting_public_ips_releases_them(tool: Tool) {
    let project = Project::example("ionos-public-ips");
    let tofu = applied(tool, &project, Provider::Test);
    let addresses = || stored(&project, "ionos/k8s/", "/properties/publicIps");
    let reserved = stored(&project, "ionos/ipblocks/", "/properties/ips");

    project.var("fixed_addresses", false);
    tofu.plain(APPLY).exits(0).shows("1 changed");
    assert_eq!(addresses(), reserved);
    tofu.plain(PLAN).exits(2);

    tofu.through(APPLY).exits(0).shows("1 changed");
    assert_eq!(json!(addresses()), json!([]));
    tofu.assert_empty_plan();
}
