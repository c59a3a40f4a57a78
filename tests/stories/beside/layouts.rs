//! State files as each vendor's Terraform provider lays them out, for objects in the simulator.

use serde_json::{Value, json};

use crate::harness::Project;

pub(super) const GKE: &str = "projects/sim-project/locations";

/// One entry of `resources`, for an address with no module and no key.
pub(crate) fn resource(address: &str, attributes: Value) -> Value {
    let (type_name, name) = address.split_once('.').unwrap();
    json!({"mode": "managed", "type": type_name, "name": name, "instances": [{"schema_version": 0, "attributes": attributes}]})
}

pub(crate) fn state(resources: &[Value]) -> String {
    json!({"version": 4, "terraform_version": "1.9.5", "serial": 17, "lineage": "made-up", "outputs": {}, "resources": resources}).to_string()
}

/// Plays Terraform: makes an example's objects, and leaves a folder that has no state of trueup's.
pub(super) fn made_by_terraform(example: &str) -> Project {
    let maker = Project::example(example);
    maker.apply_ok();
    let project = maker.neighbour();
    project.write("main.tf", maker.read("main.tf"));
    project
}

/// The same for these files. Each of `owned` is an instance's address in Terraform's state, its
/// place under the zone's `clusters/`, and any more attributes.
pub(crate) fn on_gke(files: &str, owned: &[(&str, &str, Value)]) -> Project {
    let maker = Project::new(files);
    maker.apply_ok();
    let project = maker.neighbour();
    let resources = owned.iter().map(|(address, place, more)| {
        let mut attributes = more.clone();
        attributes["id"] = format!("{GKE}/us-central1-a/clusters/{place}").into();
        attributes["name"] = place.rsplit('/').next().into();
        let (address, key) = address.split_once('[').unwrap_or((address, "null]"));
        let (module, address) = address.split_at(address.find("google_").unwrap());
        let mut resource = resource(address, attributes);
        resource["module"] = module.strip_suffix('.').into();
        resource["instances"][0]["index_key"] = key.trim_end_matches(']').parse().unwrap();
        resource
    });
    project.write("main.tf", files);
    project.write("../tf.json", state(&resources.collect::<Vec<_>>()));
    project
}

/// Edits the resources in the state that [`on_gke`] wrote.
pub(super) fn edit_state(project: &Project, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut state: Value = project.read("../tf.json").parse().unwrap();
    edit(state["resources"].as_array_mut().unwrap());
    project.write("../tf.json", state.to_string());
}

pub(crate) const CLUSTER: &str = r#"
resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}
"#;

pub(crate) const WEB: &str = r#"
resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.id
  node_count = 3
  node_config {
    spot   = false
    labels = { team = "blue" }
  }
}
"#;

/// [`CLUSTER`] and [`WEB`], as Terraform's.
pub(crate) fn cluster_and_pool() -> Project {
    on_gke(
        &format!("{CLUSTER}{WEB}"),
        &[
            (
                "google_container_cluster.main",
                "main",
                json!({"remove_default_node_pool": true}),
            ),
            (
                "google_container_node_pool.web",
                "main/nodePools/web",
                json!({}),
            ),
        ],
    )
}

/// The ids of the stored objects in the collection of this name, each with the object.
pub(super) fn stored(project: &Project, vendor: &str, collection: &str) -> Vec<(String, Value)> {
    let objects = project
        .sim
        .objects(vendor)
        .into_iter()
        .filter_map(|(key, object)| {
            let mut segments = key.rsplit('/');
            let id = segments.next()?.to_owned();
            (segments.next()? == collection).then_some((id, object))
        });
    objects.collect()
}

pub(super) fn gke_cluster(location: &str, name: &str, node_config: &Value) -> Value {
    json!({
        "id": format!("{GKE}/{location}/clusters/{name}"),
        "name": name, "location": location, "project": "sim-project", "description": "",
        "node_config": [node_config],
        "node_pool": [{"name": "default-pool", "name_prefix": "", "node_config": [node_config]}],
    })
}

pub(super) fn gke_pool(location: &str, cluster: &str, name: &str, node_config: &Value) -> Value {
    let cluster = format!("{GKE}/{location}/clusters/{cluster}");
    json!({
        "id": format!("{cluster}/nodePools/{name}"),
        "name": name, "name_prefix": "", "cluster": cluster, "location": location, "project": "sim-project",
        "autoscaling": [], "node_config": [node_config],
    })
}

/// `canary` is the label that the provider recorded, whatever the cloud did with it.
pub(super) fn ovh_labels(project: &Project, canary: &str) -> String {
    let (kube, cluster) = stored(project, "ovh", "kube").remove(0);
    let service = project
        .sim
        .environment()
        .into_iter()
        .find(|(name, _)| name == "OVH_CLOUD_PROJECT_SERVICE")
        .unwrap()
        .1;
    let attributes = json!({"id": kube, "service_name": service, "name": cluster["name"], "region": "GRA9", "version": "1.24"});
    let mut resources = vec![resource("ovh_cloud_project_kube.main", attributes)];
    for (id, pool) in stored(project, "ovh", "nodepool") {
        let name = pool["name"].as_str().unwrap();
        let metadata = json!({"labels": {"canary": canary, "tier": name}, "annotations": {"canary": canary}, "finalizers": []});
        let template = json!([{"metadata": [metadata], "spec": []}]);
        let attributes = json!({"id": id, "service_name": service, "kube_id": kube, "name": name, "flavor_name": "d2-4", "template": template});
        resources.push(resource(
            &format!("ovh_cloud_project_kube_nodepool.{name}"),
            attributes,
        ));
    }
    state(&resources)
}

pub(super) fn scaleway_rules(project: &Project) -> String {
    let id = |collection| format!("fr-par/{}", stored(project, "scaleway", collection)[0].0);
    let (cluster, database) = (id("clusters"), id("instances"));
    state(&[
        resource(
            "scaleway_k8s_cluster.cluster",
            json!({"id": cluster, "name": "cluster", "region": "fr-par"}),
        ),
        resource(
            "scaleway_k8s_pool.pool",
            json!({"id": id("pools"), "cluster_id": cluster, "name": "pool", "size": 2, "nodes": [{"name": "stale"}]}),
        ),
        resource(
            "scaleway_rdb_instance.rdb",
            json!({"id": database, "name": "postgresql", "password": "admin"}),
        ),
        resource(
            "scaleway_rdb_acl.main",
            json!({"id": database, "instance_id": database, "acl_rules": [{"ip": "192.0.2.1/32", "description": "stale"}]}),
        ),
    ])
}

pub(super) fn ionos_addresses(project: &Project) -> String {
    let id = |collection| stored(project, "ionos", collection).remove(0).0;
    let pool = json!({"id": id("nodepools"), "k8s_cluster_id": id("k8s"), "datacenter_id": id("datacenters"), "name": "web", "public_ips": null, "lans": []});
    state(&[
        resource(
            "ionoscloud_datacenter.main",
            json!({"id": id("datacenters"), "name": "main", "location": "de/fra"}),
        ),
        resource(
            "ionoscloud_ipblock.nodes",
            json!({"id": id("ipblocks"), "name": "nodes", "location": "de/fra", "size": 3}),
        ),
        resource(
            "ionoscloud_k8s_cluster.main",
            json!({"id": id("k8s"), "name": "main"}),
        ),
        resource("ionoscloud_k8s_node_pool.web", pool),
    ])
}
