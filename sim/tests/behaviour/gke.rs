use serde_json::json;

use crate::client::*;

#[test]
fn a_write_takes_effect_when_its_operation_completes() {
    let gke = Gke::with_cluster();
    let (_, operation) = gke.send("PUT", POOL, json!({ "tags": { "tags": ["c", "a", "b"] } }));
    let poll = operation["selfLink"]
        .as_str()
        .unwrap()
        .replace("https://container.googleapis.com", "/google/container");
    assert_eq!(gke.get(&poll)["status"], "RUNNING");
    assert_eq!(gke.get(POOL)["status"], "RECONCILING");
    assert!(gke.get(POOL)["config"].get("tags").is_none());

    gke.sim.finish_operations();
    assert_eq!(gke.get(&poll)["status"], "DONE");
    assert_eq!(
        gke.get(CLUSTER)["nodePools"][0]["config"]["tags"],
        json!(["a", "b", "c"])
    );
}

#[test]
fn replies_drop_defaults_and_spell_int64_as_text() {
    let gke = Gke::with_cluster();
    let kubelet = json!({ "cpuManagerPolicy": "none", "cpuCfsQuota": false, "podPidsLimit": 2048, "singleProcessOomKill": false });
    gke.write(
        "PUT",
        POOL,
        json!({ "kubeletConfig": kubelet, "gvnic": { "enabled": false }, "labels": {} }),
    );
    let config = &gke.get(POOL)["config"];
    assert_eq!(
        config["kubeletConfig"],
        json!({ "cpuCfsQuota": false, "cpuManagerPolicy": "none", "podPidsLimit": "2048" })
    );
    assert_eq!(config["gvnic"], json!({}));
    assert!(config.get("labels").is_none());
    assert_eq!(config["metadata"]["disable-legacy-endpoints"], "true");
}

#[test]
fn wrong_requests_are_refused_and_change_nothing() {
    let gke = Gke::with_cluster();
    let before = gke.sim.objects("");
    let two = json!({ "desiredShieldedNodes": {}, "desiredReleaseChannel": {} });
    gke.assert_refused(
        "PUT",
        POOL,
        json!({ "tagz": {} }),
        400,
        "Unknown name \"tagz\"",
    );
    gke.assert_refused(
        "PUT",
        POOL,
        json!({ "tags": ["a"] }),
        400,
        "Invalid value at 'tags'",
    );
    gke.assert_refused("PUT", POOL, json!({}), 400, "At least one of");
    gke.assert_refused(
        "PUT",
        POOL,
        json!({ "nodeVersion": "1.33" }),
        400,
        "newer than master",
    );
    gke.assert_refused(
        "PUT",
        POOL,
        json!({ "nodeVersion": "1.3" }),
        400,
        "unsupported",
    );
    gke.assert_refused(
        "PUT",
        POOL,
        json!({ "imageType": "cos_containerd", "etag": "old" }),
        409,
        "etag",
    );
    gke.assert_refused(
        "PUT",
        CLUSTER,
        json!({ "update": two }),
        400,
        "Only one update",
    );
    gke.assert_refused(
        "PUT",
        CLUSTER,
        json!({ "update": { "desiredMasterVersion": "1.34" } }),
        400,
        "skipped",
    );
    gke.assert_refused(
        "POST",
        "clusters/c:setResourceLabels",
        json!({ "labelFingerprint": "old" }),
        400,
        "fingerprint",
    );
    assert_eq!(gke.request("GET", CLUSTER).send().unwrap().status(), 401);
    assert_eq!(gke.sim.objects(""), before);
}

#[test]
fn five_pool_operations_run_at_once_and_exclude_the_cluster_s() {
    let gke = Gke::with_cluster();
    let pool = |index| json!({ "nodePool": { "name": format!("p{index}") } });
    for index in 0..5 {
        assert_eq!(gke.send("POST", "clusters/c/nodePools", pool(index)).0, 200);
    }
    gke.assert_refused(
        "POST",
        "clusters/c/nodePools",
        pool(5),
        429,
        "Too many operations",
    );
    gke.assert_refused(
        "DELETE",
        "clusters/c/nodePools/p0",
        json!({}),
        400,
        "incompatible operation",
    );
    gke.assert_refused(
        "POST",
        "clusters/c:setLegacyAbac",
        json!({}),
        400,
        "incompatible operation",
    );
}

#[test]
fn sizes_live_in_instance_groups_that_are_listed_by_page() {
    let gke = Gke::with_cluster();
    gke.add_pool("other", json!({}));
    gke.sim.reset_capacity_history();
    gke.write(
        "POST",
        &format!("{POOL}:setSize"),
        json!({ "nodeCount": 4 }),
    );

    let groups = "/google/compute/v1/projects/p/zones/us-central1-a/instanceGroupManagers";
    let first = gke.get(&format!("{groups}?maxResults=1"));
    assert_eq!(first["items"][0]["targetSize"], 4);
    let second = gke.get(&format!(
        "{groups}?pageToken={}",
        first["nextPageToken"].as_str().unwrap()
    ));
    assert_eq!(
        second,
        gke.get(&format!("{groups}?filter=name eq gke-c-other-.*"))
    );
    assert_eq!(second["items"][0]["targetSize"], 1);

    let key = format!(
        "google/projects/p/zones/us-central1-a/instanceGroupManagers/{}",
        second["items"][0]["name"].as_str().unwrap()
    );
    assert!(gke.sim.edit(&key, |group| group["targetSize"] = 3.into()));
    assert!(gke.sim.delete(POOL_KEY));
    assert_eq!(gke.sim.capacity_history(CLUSTER_KEY), [3, 5, 7, 3]);
    gke.write("DELETE", CLUSTER, json!({}));
    assert!(gke.sim.objects("").is_empty());
}

#[test]
fn a_cluster_s_zones_move_its_pools() {
    let gke = Gke::with_cluster();
    gke.write(
        "PUT",
        CLUSTER,
        json!({ "update": { "desiredLocations": ["us-central1-b", "us-central1-a"] } }),
    );
    assert_eq!(gke.get(CLUSTER)["currentNodeCount"], 4);
    let swap = json!({ "update": { "desiredLocations": ["us-central1-a", "us-central1-c"] } });
    gke.assert_refused("PUT", CLUSTER, swap, 400, "both add and remove");
}

#[test]
fn updates_land_in_the_cluster_or_its_network_configuration() {
    let gke = Gke::with_cluster();
    gke.write(
        "PUT",
        CLUSTER,
        json!({ "update": { "desiredCostManagementConfig": { "enabled": true } } }),
    );
    gke.write(
        "PUT",
        CLUSTER,
        json!({ "update": { "desiredDefaultEnablePrivateNodes": true } }),
    );
    let cluster = &gke.get("/google/container/v1/projects/p/locations/-/clusters")["clusters"][0];
    assert_eq!(cluster["costManagementConfig"]["enabled"], true);
    assert_eq!(cluster["networkConfig"]["defaultEnablePrivateNodes"], true);
    assert_eq!(cluster["privateClusterConfig"]["enablePrivateNodes"], true);
}
