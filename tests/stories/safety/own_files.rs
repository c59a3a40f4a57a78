//! The state's files keep a second run out, and hold no secret.

use std::fs;

use serde_json::json;
use trueup_sim::{FaultKind, Moment};

use super::blocks::*;
use super::cloud::*;
use crate::harness::{Project, Run};

const SECRET: &str = "planted7secret";
const VARIABLE: &str = r#"variable "secret" { sensitive = true }"#;

#[track_caller]
fn assert_hidden(project: &Project, run: Run) {
    run.lacks(SECRET);
    for entry in fs::read_dir(project.path("")).unwrap() {
        let path = entry.unwrap().path();
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        assert!(!text.contains(SECRET), "{}:\n{text}", path.display());
    }
}

#[cfg(unix)]
#[test]
fn deleting_the_lock_file_during_a_create_lets_no_second_apply_in() {
    let project = Project::new(&files![ovh_cluster()]);
    project.sim.add_fault(FaultKind::HangOperation);
    let first = project.spawn(APPLY);
    first.wait_for(|run| !run.writes.is_empty());
    fs::remove_file(project.path("trueup.state.json.lock")).unwrap();
    project.refuses(APPLY).shows("is locked");
    project.sim.release();
    first.wait().exits(0);
    assert_eq!(names(&project, CLUSTERS), ["c"]);
    project.assert_empty_plan();
}

#[test]
fn a_sensitive_key_of_a_map_is_set_and_removed_without_being_shown_or_stored() {
    let labelled = |labels: &str| {
        let pool = gke_pool("p").with(&format!("node_config {{ labels = {labels} }}"));
        files![VARIABLE, gke_cluster().set("resource_labels", labels), pool]
    };
    let project = Project::new(&labelled(r#"{ (var.secret) = "v" }"#));
    let has_the_key = || {
        let (cluster, pool) = (only(&project, CLUSTERS).1, only(&project, POOLS).1);
        [&cluster["resourceLabels"], &pool["config"]["labels"]].map(|it| it[SECRET] == "v")
    };
    project.var("secret", SECRET);
    assert_hidden(&project, project.ok("plan -out=saved"));
    assert_hidden(
        &project,
        project.kill_at(APPLY, Moment::After, "POST /nodePools"),
    );
    assert_hidden(&project, project.apply_ok());
    assert_hidden(&project, project.assert_empty_plan());
    assert_eq!(has_the_key(), [true; 2]);

    project.write("main.tf", labelled(r#"{ team = "web" }"#));
    assert_hidden(&project, project.ok("plan -json -out=saved"));
    assert_hidden(&project, project.apply_ok());
    assert_eq!(has_the_key(), [false; 2]);
}

#[test]
fn an_output_of_a_clusters_pools_hides_a_label_that_a_pool_has_as_sensitive() {
    let pool = gke_pool("p").with("node_config { labels = { token = var.secret } }");
    let outputs = r#"
        output "pools" { value = google_container_cluster.c.node_pool }
        output "name" { value = google_container_cluster.c.name }"#;
    let project = Project::new(&files![VARIABLE, gke_cluster(), pool, outputs]);
    project.var("secret", SECRET);
    for command in [
        APPLY,
        "plan",
        "plan -json",
        APPLY,
        "output",
        "show",
        "show -json",
    ] {
        project.ok(command).lacks(SECRET);
    }
    assert_eq!(only(&project, POOLS).1["config"]["labels"]["token"], SECRET);
    assert_eq!(
        project.state()["outputs"]["name"]["sensitive"],
        json!(false)
    );

    // The cloud still has the label when the files no longer do.
    project.edit("main.tf", "var.secret }", "\"public\" }");
    for command in ["plan", "plan -json", APPLY] {
        project.ok(command).lacks(SECRET);
    }
}
