use serde_json::Value;

use crate::harness::Project;

pub(super) const CLUSTER: &str = "ionoscloud_k8s_cluster.main";
pub(super) const POOL: &str = "ionoscloud_k8s_node_pool.web";

/// A data center `site`, a cluster `main` and its pool `web`, the last two with further lines.
pub(super) fn files(cluster: &str, pool: &str) -> String {
    format!(
        r#"
variable "cluster_version" {{ default = "1.24.6" }}
variable "pool_version" {{ default = "1.24.6" }}
variable "nodes" {{ default = 1 }}

resource "ionoscloud_datacenter" "site" {{
  name     = "site"
  location = "de/fra"
}}

resource "ionoscloud_k8s_cluster" "main" {{
  name        = "main"
  k8s_version = var.cluster_version
  {cluster}
}}

resource "ionoscloud_k8s_node_pool" "web" {{
  name              = "web"
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  datacenter_id     = ionoscloud_datacenter.site.id
  k8s_version       = var.pool_version
  node_count        = var.nodes
  availability_zone = "auto"
  cores_count       = 2
  ram_size          = 2048
  storage_type      = "SSD"
  storage_size      = 40
  {pool}
}}
"#
    )
}

/// A block `reserved` of three addresses.
pub(super) const BLOCK: &str = r#"
resource "ionoscloud_ipblock" "reserved" {
  name     = "reserved"
  location = "de/fra"
  size     = 3
}
"#;

/// A private LAN `backend`.
pub(super) const LAN: &str = r#"
resource "ionoscloud_lan" "backend" {
  name          = "backend"
  datacenter_id = ionoscloud_datacenter.site.id
}
"#;

pub(super) fn applied(files: &str) -> Project {
    let project = Project::new(files);
    project.apply_ok();
    project
}

pub(super) fn bounds(minimum: u32, maximum: u32) -> String {
    format!("auto_scaling {{\nmin_node_count = {minimum}\nmax_node_count = {maximum}\n}}")
}

/// The key of the one object with this name.
#[track_caller]
pub(super) fn key(project: &Project, name: &str) -> String {
    let mut found = project.sim.objects("ionos/");
    found.retain(|_, object| object["properties"]["name"] == name);
    assert_eq!(found.len(), 1, "objects named {name}: {found:?}");
    found.pop_first().unwrap().0
}

#[track_caller]
pub(super) fn id(project: &Project, name: &str) -> String {
    key(project, name).rsplit('/').next().unwrap().to_owned()
}

/// Its properties.
#[track_caller]
pub(super) fn stored(project: &Project, name: &str) -> Value {
    project.sim.object(&key(project, name)).unwrap()["properties"].take()
}

/// Sets one of its properties, as the console or the autoscaler would.
#[track_caller]
pub(super) fn set(project: &Project, name: &str, property: &str, value: impl Into<Value>) {
    project.sim.edit(&key(project, name), |object| {
        object["properties"][property] = value.into()
    });
}
