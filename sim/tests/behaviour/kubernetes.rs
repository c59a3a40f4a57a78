//! Through the `kube` crate, which also checks that the objects have Kubernetes' shapes.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet};
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{EvictParams, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, ResourceExt};
use serde_json::{Value, json};
use trueup_sim::deployment;

use crate::client::*;

fn with_client(gke: &Gke, test: impl AsyncFnOnce(Client)) {
    let kubeconfig = Kubeconfig::from_yaml(&gke.sim.kubeconfig(CLUSTER_KEY)).unwrap();
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(async {
            let mut config =
                Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
                    .await
                    .unwrap();
            config.proxy_url = None;
            config.default_retry = false;
            test(Client::try_from(config).unwrap()).await;
        });
}

fn pods_of(gke: &Gke, app: &str) -> Vec<Value> {
    let mut pods = gke.sim.kubernetes_objects(CLUSTER_KEY, "Pod");
    pods.retain(|pod| pod["metadata"]["labels"]["app"] == app);
    pods
}

fn node_of(pod: &Value) -> &str {
    pod["spec"]["nodeName"].as_str().unwrap_or_default()
}

#[test]
fn a_drain_within_the_budget_moves_pods_and_loses_none() {
    let gke = Gke::with_cluster();
    assert_eq!(pods_of(&gke, "web").len(), 2);
    gke.add_pool("next", json!({}));
    with_client(&gke, async |client| {
        let all = ListParams::default();
        assert_eq!(client.apiserver_version().await.unwrap().minor, "32");
        assert_eq!(
            Api::<DaemonSet>::all(client.clone())
                .list(&all)
                .await
                .unwrap()
                .items
                .len(),
            1
        );
        assert_eq!(
            Api::<ReplicaSet>::all(client.clone())
                .list(&all)
                .await
                .unwrap()
                .items
                .len(),
            1
        );
        let nodes = Api::<Node>::all(client.clone());
        for node in nodes
            .list(
                &all.clone()
                    .labels("cloud.google.com/gke-nodepool in (default-pool,x)"),
            )
            .await
            .unwrap()
        {
            assert_eq!(
                nodes
                    .cordon(&node.name_any())
                    .await
                    .unwrap()
                    .spec
                    .unwrap()
                    .unschedulable,
                Some(true)
            );
            let on_node = all
                .clone()
                .fields(&format!("spec.nodeName={}", node.name_any()));
            assert_eq!(
                Api::<Pod>::all(client.clone())
                    .list(&on_node)
                    .await
                    .unwrap()
                    .items
                    .len(),
                3
            );
        }

        let pods = Api::<Pod>::default_namespaced(client.clone());
        let web = pods
            .list(&all.clone().labels("app=web"))
            .await
            .unwrap()
            .items;
        let evict = async |index: usize| {
            pods.evict(&web[index].name_any(), &EvictParams::default())
                .await
        };
        evict(0).await.unwrap();
        assert!(matches!(evict(1).await, Err(kube::Error::Api(status)) if status.code == 429));
        let budget = Api::<PodDisruptionBudget>::default_namespaced(client.clone())
            .get("web")
            .await
            .unwrap();
        assert_eq!(json!(budget.status)["disruptionsAllowed"], 0);
        gke.sim.finish_operations();
        evict(1).await.unwrap();
        gke.sim.finish_operations();
        let web = Api::<Deployment>::default_namespaced(client)
            .get("web")
            .await
            .unwrap();
        assert_eq!(web.status.unwrap().ready_replicas, Some(2));
    });
    gke.write("DELETE", POOL, json!({}));
    assert!(
        pods_of(&gke, "web")
            .iter()
            .all(|pod| node_of(pod).contains("next"))
    );
    assert!(gke.sim.lost_pods(CLUSTER_KEY).is_empty());
}

#[test]
fn deleting_a_pool_without_a_drain_loses_its_pods() {
    let gke = Gke::with_cluster();
    assert!(gke.sim.lost_pods(CLUSTER_KEY).is_empty());
    gke.write("DELETE", POOL, json!({}));
    assert_eq!(gke.sim.lost_pods(CLUSTER_KEY).len(), 2);
}

#[test]
fn a_pod_waits_for_a_node_that_suits_its_selector_and_tolerations() {
    let gke = Gke::with_cluster();
    let mut picky = deployment("picky", 1);
    picky["spec"]["template"]["spec"]["nodeSelector"] = json!({ "disk": "fast" });
    assert!(gke.sim.apply_manifest(CLUSTER_KEY, picky));
    gke.add_pool("tainted", json!({ "labels": { "disk": "fast" }, "taints": [{ "key": "k", "effect": "NO_SCHEDULE" }] }));
    assert_eq!(pods_of(&gke, "picky")[0]["status"]["phase"], "Pending");
    gke.add_pool("open", json!({ "labels": { "disk": "fast" } }));
    assert!(node_of(&pods_of(&gke, "picky")[0]).contains("open"));
}

#[test]
fn a_gke_cluster_s_endpoint_takes_the_google_token_only() {
    let gke = Gke::with_cluster();
    let url = format!(
        "{}/api/v1/nodes",
        gke.get(CLUSTER)["endpoint"].as_str().unwrap()
    );
    let status = |token| {
        gke.http
            .get(&url)
            .bearer_auth(token)
            .send()
            .unwrap()
            .status()
    };
    assert_eq!([TOKEN, "wrong"].map(status), [200, 401]);
}
