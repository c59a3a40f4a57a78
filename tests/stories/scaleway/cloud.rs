//! Files that the stories share, and what the simulator stored.

use serde_json::Value;

use crate::harness::{Project, Run};

pub(super) const CLUSTER: &str = r#"
resource "scaleway_vpc_private_network" "main" {
  name = "backbone"
}
resource "scaleway_k8s_cluster" "main" {
  name               = "main"
  version            = "1.33"
  cni                = "cilium"
  private_network_id = scaleway_vpc_private_network.main.id
  # cluster
}
"#;

pub(super) const DATABASE: &str = r#"
resource "scaleway_rdb_instance" "main" {
  name      = "main"
  node_type = "DB-DEV-S"
  engine    = "PostgreSQL-16"
  user_name = "admin"
  password  = "First-passw0rd"
  # database
}
"#;

/// A pool of `CLUSTER` with these further lines, which must give its `size`.
pub(super) fn pool(name: &str, lines: &str) -> String {
    format!(
        r#"
resource "scaleway_k8s_pool" "{name}" {{
  cluster_id = scaleway_k8s_cluster.main.id
  name       = "{name}"
  node_type  = "DEV1-M"
  {lines}
}}
"#
    )
}

/// A project whose `main.tf` of these parts has been applied.
#[track_caller]
pub(super) fn applied(parts: &[&str]) -> Project {
    let project = Project::new(&parts.concat());
    project.apply_ok();
    project
}

/// The keys and objects in a collection such as `pools`, under any parent.
pub(super) fn all(project: &Project, collection: &str) -> Vec<(String, Value)> {
    let objects = project.sim.objects("scaleway/").into_iter();
    objects
        .filter(|(key, _)| key.rsplit('/').nth(1) == Some(collection))
        .collect()
}

#[track_caller]
fn only(project: &Project, collection: &str) -> (String, Value) {
    let mut found = all(project, collection);
    assert_eq!(found.len(), 1, "{collection}: {found:?}");
    found.remove(0)
}

/// The key of the only object in a collection.
#[track_caller]
pub(super) fn key(project: &Project, collection: &str) -> String {
    only(project, collection).0
}

/// The only object in a collection.
#[track_caller]
pub(super) fn stored(project: &Project, collection: &str) -> Value {
    only(project, collection).1
}

/// The rules of the only cluster or instance.
#[track_caller]
pub(super) fn rules(project: &Project, collection: &str) -> Vec<Value> {
    let list = project
        .sim
        .object(&format!("{}/acls", key(project, collection)));
    list.unwrap()["rules"].as_array().unwrap().clone()
}

pub(super) fn texts(objects: &[Value], member: &str) -> Vec<String> {
    let mut texts: Vec<_> = objects
        .iter()
        .filter_map(|object| Some(object[member].as_str()?.to_owned()))
        .collect();
    texts.sort();
    texts
}

/// Each accepted write as its method and the last part of its path that is no id.
pub(super) fn calls(run: &Run) -> Vec<String> {
    let accepted = run.writes.iter().filter(|write| write.status < 400);
    accepted
        .map(|write| {
            format!(
                "{} {}",
                write.method,
                write
                    .path
                    .rsplit('/')
                    .find(|part| part.len() != 36)
                    .unwrap()
            )
        })
        .collect()
}
