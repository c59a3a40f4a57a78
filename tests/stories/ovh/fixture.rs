use serde_json::Value;

use crate::harness::Project;

pub(super) const CLUSTER: &str = "ovh_cloud_project_kube.main";
pub(super) const POOL: &str = "ovh_cloud_project_kube_nodepool.web";

/// A cluster `main` and its pool `web`, each with these further lines.
pub(super) fn files(cluster: &str, pool: &str) -> String {
    format!(
        r#"
resource "ovh_cloud_project_kube" "main" {{
  name   = "main"
  region = "GRA9"
  {cluster}
}}

resource "ovh_cloud_project_kube_nodepool" "web" {{
  kube_id     = ovh_cloud_project_kube.main.id
  name        = "web"
  flavor_name = "b3-8"
  {pool}
}}
"#
    )
}

pub(super) fn applied(cluster: &str, pool: &str) -> Project {
    let project = Project::new(&files(cluster, pool));
    project.apply_ok();
    project
}

/// The key and the stored form of the one cluster or pool with this name.
#[track_caller]
pub(super) fn named(project: &Project, name: &str) -> (String, Value) {
    let mut found = project.sim.objects("ovh/");
    found.retain(|_, object| object["name"] == name);
    assert_eq!(found.len(), 1, "objects named {name}: {found:?}");
    found.pop_first().unwrap()
}

#[track_caller]
pub(super) fn stored(project: &Project, name: &str) -> Value {
    named(project, name).1
}
