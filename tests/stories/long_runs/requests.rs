//! How much of a request a plan shows.

use serde_json::Value;

use super::on_a_terminal;
use crate::harness::Project;

const HINT: &str = "--full-requests shows them whole";

/// Its create has a long body, with characters that take two columns each.
fn cluster() -> Project {
    Project::new(&format!(
        r#"
resource "google_container_cluster" "main" {{
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1
  description        = "{}"
}}"#,
        "雲".repeat(300)
    ))
}

#[track_caller]
fn body(output: &str) -> &str {
    let line = output.lines().find(|it| it.contains(r#"{"cluster""#));
    line.unwrap_or_else(|| panic!("no body in {output}"))
        .trim_end()
}

#[track_caller]
fn whole_body(output: &str) -> Value {
    let line = body(output);
    serde_json::from_str(&line[line.find('{').unwrap()..]).unwrap()
}

#[test]
fn a_body_fits_the_terminal() {
    let project = cluster();
    for columns in [40, 80, 160] {
        let run = on_a_terminal(&project, columns, "plan -no-color").wait();
        let run = run.exits(0).shows(HINT);
        let line = body(&run.stdout);
        let width = console::measure_text_width(line);
        assert!((columns - 1..=columns).contains(&width), "{width}: {line}");
        assert!(line.ends_with(" bytes)"), "{line}");
    }
    let run = on_a_terminal(&project, 2000, "plan -no-color").wait();
    assert!(whole_body(&run.lacks(HINT).stdout).is_object());
}

#[test]
fn the_flag_the_json_and_a_saved_plan_have_the_body_that_is_sent() {
    let project = cluster();
    project.env("COLUMNS", 80);
    project.ok("plan -out saved").shows(HINT);
    let whole = [
        "plan --full-requests",
        "plan --full-requests --format markdown",
        "show --full-requests saved",
    ];
    let mut bodies = Vec::from(whole.map(|it| whole_body(&project.ok(it).lacks(HINT).stdout)));
    for command in ["plan -json", "show -json saved"] {
        let plan = project.ok(command).json();
        let body = &plan["resource_changes"][0]["trueup"]["calls"][0]["body"];
        bodies.push(body.as_str().map_or_else(|| body.clone(), whole_body));
    }
    let run = project.ok("apply --full-requests saved");
    let run = run.shows("POST projects/sim-project/locations/us-central1-a/clusters {");
    bodies.push(whole_body(&run.stdout));
    assert_eq!(bodies, vec![run.writes[0].request_body.clone(); 6]);
}

#[test]
fn the_flag_does_not_show_a_secret() {
    let project = cluster();
    project.edit("main.tf", "\"雲", "\"${sensitive(\"hunter2\")}雲");
    let run = project.ok("plan --full-requests");
    run.shows("body withheld").lacks("hunter2");
}
