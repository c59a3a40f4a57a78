//! The collection of a `%{ for }` and the key of an object are expressions like any other.

use serde_json::{Value, json};

use super::{beside_a_cluster, pool, stored_pool};
use crate::harness::Project;

#[test]
fn a_template_loops_over_what_terraforms_state_has() {
    let network = "resource \"google_compute_network\" \"n\" {}\n";
    let labels = r#"
        name = "web"
        node_config {
          labels = {
            zones = "%{ for zone in google_compute_network.n.zones }${zone}%{ endfor }"
            names = "%{ for name, _ in google_compute_network.m }${name}%{ endfor }"
          }
        }"#;
    let project = beside_a_cluster(&pool("web", "name = \"web\""));
    project.apply_ok();
    let networks = format!("{network}{}", network.replace("\"n\"", "\"m\""));
    project.write("main.tf", pool("web", labels) + &networks);
    let resources = ["m", "n"].map(|name| {
        json!({
            "mode": "managed", "type": "google_compute_network", "name": name,
            "instances": [{"attributes": {"id": name, "zones": ["a", "b"]}}],
        })
    });
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": resources});
    project.write("tf.json", state.to_string());
    project.ok("apply -auto-approve --tfstate tf.json");
    assert_eq!(
        stored_pool(&project, "web").unwrap()["config"]["labels"],
        json!({"zones": "ab", "names": "idzones"})
    );
}

#[test]
fn a_template_loops_over_an_attribute_that_is_fetched_on_demand() {
    let project = Project::new(
        r#"resource "ovh_cloud_project_kube" "c" {
             name   = "c"
             region = "GRA9"
           }
           output "o" {
             sensitive = true
             value     = "%{ for it in ovh_cloud_project_kube.c.kubeconfig_attributes }${it.host}%{ endfor }"
           }"#,
    );
    project.apply_ok();
    project.ok("output -raw o").shows("127.0.0.1");
}

fn value_of(expression: &str) -> Value {
    let project = Project::new(&format!("output \"o\" {{ value = {expression} }}"));
    project.apply_ok();
    project.output("o")
}

#[test]
fn a_strip_marker_works_in_a_collection_and_in_a_key() {
    let looped = r#""%{ for it in ["a ${~ "b"}"] }${it}%{ endfor }""#;
    assert_eq!(value_of(looped), "ab");
    assert_eq!(
        value_of(r#"{ "a ${~ "b"}" = 1, c = 2 }"#),
        json!({"ab": 1, "c": 2})
    );
}

#[test]
fn a_long_object_stays_an_object_in_a_collection_and_in_a_key() {
    let members: Vec<_> = (0..600).map(|at| format!("\"k{at}\" = 1")).collect();
    let long = format!("({{ {} }})", members.join(", "));
    let looped = format!("length(\"%{{ for it in {long} }}x%{{ endfor }}\")");
    assert_eq!(value_of(&looped), 600);
    assert_eq!(
        value_of(&format!("{{ (length{long}) = 1 }}")),
        json!({"600": 1})
    );
}
