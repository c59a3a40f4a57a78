//! Whatever the cloud calls things, it stays text.

use serde_json::{Map, Value};

use super::{assert_taken_over, discover};
use crate::harness::Project;

const TEXTS: [&str; 18] = [
    "${file(\"secret\")}",
    "%{ if true }x%{ endif }",
    "$${a} %%{b} $$${c} $%{d} %${e} $$ $",
    "\"\n}\nresource \"terraform_data\" \"planted\" {\n",
    "back\\slash \\n \\u0041 \\${x}",
    "# comment // comment /* comment",
    "\u{1b}[31m\r\t\u{7f}\u{2028}\u{202e}",
    "<<EOT",
    "for",
    "null",
    "true",
    "1st",
    "a.b",
    "a-b",
    "a_b",
    "A B",
    "größe",
    "日本語",
];

/// A GKE cluster that has each text in its description, and as a key and a value in its pool.
pub(crate) fn awkward_gke() -> Project {
    const CLUSTER: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";
    let maker = Project::example("gke");
    maker.apply_ok();
    let entries = TEXTS.map(|text| (text.to_owned(), Value::from(text)));
    let edit = |key: &str, change: &dyn Fn(&mut Value)| assert!(maker.sim.edit(key, change));
    edit(CLUSTER, &|it| it["description"] = TEXTS.join("").into());
    edit(&format!("{CLUSTER}/nodePools/web"), &|pool| {
        pool["config"]["metadata"] = Map::from_iter(entries.clone()).into();
    });
    maker.neighbour()
}

#[test]
fn values_and_keys_read_back_as_they_are() {
    let project = awkward_gke();
    discover(&project, "google");
    let text = project.read("google.tf");
    assert!(!text.contains(|it: char| it.is_control() && it != '\n'));
    project.write(
        "outputs.tf",
        "output \"metadata\" { value = google_container_node_pool.main_web.node_config[0].metadata }",
    );
    assert_taken_over(&project, &["google.tf"]);
    assert!(text.contains("description"), "{text}");
    for text in TEXTS {
        assert_eq!(project.output("metadata")[text], text);
    }
}

#[test]
fn any_name_gets_a_label_of_its_own() {
    let maker = Project::new(&format!(
        r#"
        resource "ovh_cloud_project_kube" "all" {{
          count  = {}
          name   = "c${{count.index}}"
          region = "GRA9"
        }}
        resource "ovh_cloud_project_kube_nodepool" "all" {{
          count       = length(ovh_cloud_project_kube.all)
          kube_id     = ovh_cloud_project_kube.all[count.index].id
          name        = "web"
          flavor_name = "b3-8"
        }}
        "#,
        TEXTS.len()
    ));
    maker.apply_ok();
    let keys = maker.sim.objects("ovh/").into_keys();
    for (key, name) in keys.filter(|key| key.split('/').count() == 4).zip(TEXTS) {
        maker
            .sim
            .edit(&key, |cluster| cluster["name"] = name.into());
    }
    let project = maker.neighbour();
    discover(&project, "ovh").shows(&format!("Wrote {} resources", 2 * TEXTS.len()));
    assert_taken_over(&project, &[]);
    let addresses = project.ok("state list").stdout;
    assert_eq!(addresses.lines().count(), 2 * TEXTS.len(), "{addresses}");
    for label in ["for", "null", "_1st", "a_b", "a_b_4", "unnamed"] {
        let address = format!("ovh_cloud_project_kube.{label}");
        assert!(addresses.lines().any(|it| it == address), "{addresses}");
    }
}
