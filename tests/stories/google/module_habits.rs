//! A module that is written the way the widely used ones are.

use serde_json::json;

use super::fixtures::*;
use crate::harness::{Project, repository};

const KEY: &str = "google/projects/sim-project/locations/us-central1/clusters/shop";

fn project() -> Project {
    let project = Project::empty();
    project.copy_from(&repository().join("tests/stories/google/module"));
    converge(&project);
    project
}

fn pools(project: &Project) -> Vec<String> {
    let prefix = format!("{KEY}/nodePools/");
    let keys = project.sim.objects(&prefix).into_keys();
    keys.map(|key| key[prefix.len()..].to_owned()).collect()
}

#[test]
fn empty_strings_are_unset_and_the_default_pool_is_only_for_creation() {
    let project = project();
    assert_eq!(pools(&project), ["api", "jobs"]);
    let api = project.sim.object(&format!("{KEY}/nodePools/api")).unwrap();
    assert_eq!(
        api["version"],
        project.sim.object(KEY).unwrap()["currentMasterVersion"]
    );
    for write in project.sim.writes() {
        let body = write.request_body.to_string();
        assert!(
            !body.contains("minCpuPlatform") && !body.contains(r#""version""#),
            "{body}"
        );
    }
    assert_eq!(project.output("groups").as_array().unwrap().len(), 4);
}

#[test]
fn a_tag_that_moves_between_the_modules_lists_is_no_change() {
    let project = project();
    project.edit(
        "main.tf",
        r#"common_tags = ["ssh", "web"]"#,
        r#"common_tags = ["web"]"#,
    );
    change(&project, "tags = [", "tags = [\"ssh\", ").wrote_nothing();
}

#[test]
fn ignored_parts_stay_as_they_are_through_a_write() {
    let project = project();
    project.sim.edit(KEY, |cluster| {
        cluster["resourceLabels"]["mesh"] = "theirs".into()
    });
    project.assert_empty_plan();

    // The machine type also feeds the inline pool, whose changes are ignored.
    project.edit("main.tf", "e2-standard-2", "e2-standard-4");
    let run = change(&project, "\"dev\"", "\"prod\"");
    assert_eq!(
        writes(&run),
        ["POST /shop:setResourceLabels", "PUT /shop/nodePools/api"]
    );
    assert_eq!(
        project.sim.object(KEY).unwrap()["resourceLabels"],
        json!({"env": "prod", "mesh": "theirs"})
    );
    assert_eq!(pools(&project), ["api", "jobs"]);
}

#[test]
fn a_pool_that_takes_an_unset_min_master_version_is_not_upgraded_with_the_control_plane() {
    let project = applied(&with_web(
        "version = google_container_cluster.main.min_master_version",
    ));
    project.sim.edit(CLUSTER, |cluster| {
        cluster["currentMasterVersion"] = "1.33.4-gke.1350000".into()
    });
    project.assert_empty_plan();
}
