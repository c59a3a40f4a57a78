use serde_json::json;
use trueup_sim::Fault;

use super::{MAIN, NETWORK, applied, networks, tags};
use crate::harness::Project;

/// The second block's `count` is unknown until the first exists.
pub(super) const TWO_ROUNDS: &str = r#"
resource "scaleway_vpc_private_network" "first" {
  name = "first"
}

resource "scaleway_vpc_private_network" "second" {
  count = length(scaleway_vpc_private_network.first.id) > 0 ? 1 : 0
  name  = "second"
}
"#;

#[test]
fn only_yes_approves() {
    let project = Project::new(NETWORK);
    for answer in ["", "\n", "y\n", "no\n", "yes please\n"] {
        let run = project.run_with_input("apply", answer);
        run.exits(1).wrote_nothing().shows("not approved");
    }
    let run = project.run_with_input("apply -input=false", "yes\n");
    run.exits(1).wrote_nothing().shows("-auto-approve");

    project.run_with_input("apply", "yes\r\n").exits(0);
    assert_eq!(tags(&project), json!(["red"]));
}

#[test]
fn an_apply_with_nothing_to_do_asks_nothing_and_keeps_the_serial() {
    let project = applied();
    let before = project.state();
    project
        .ok("apply -input=false")
        .wrote_nothing()
        .shows("No changes");
    assert_eq!(project.state(), before);
}

#[test]
fn destroy_asks_too() {
    let project = applied();
    project.refuses("destroy").shows("1 to delete");
    project.run_with_input("apply -destroy", "yes\n").exits(0);
    assert!(networks(&project).is_empty());
    assert_eq!(project.ok("state list").stdout, "");
}

#[test]
fn each_round_of_deferred_work_needs_its_own_answer() {
    let project = Project::new(TWO_ROUNDS);
    let run = project.run_with_input("apply", "yes\nno\n");
    run.exits(1).shows("further round").shows("not approved");
    assert_eq!(networks(&project).len(), 1);

    let project = Project::new(TWO_ROUNDS);
    project
        .run_with_input("apply", "yes\nyes\n")
        .exits(0)
        .shows("2 created");
    assert_eq!(networks(&project).len(), 2);
    project.assert_empty_plan();
}

#[test]
fn a_failed_apply_says_what_is_done_failed_and_skipped() {
    let project = applied();
    let others = r#"
        resource "scaleway_vpc_private_network" "free" {
          name = "free"
        }
        resource "scaleway_vpc_private_network" "dependent" {
          name       = "dependent"
          depends_on = [scaleway_vpc_private_network.main]
        }"#;
    project
        .write("others.tf", others)
        .var("tags", r#"["blue"]"#);
    project
        .sim
        .add_fault(Fault::ignore_field("tags").method("PATCH"));
    project
        .apply_fails()
        .shows("1 done, 1 failed, 1 skipped")
        .shows("done scaleway_vpc_private_network.free")
        .shows(&format!("failed {MAIN}"))
        .shows("skipped scaleway_vpc_private_network.dependent")
        .lacks("complete");
    assert_eq!(networks(&project).len(), 2);
}

#[test]
fn a_targeted_run_claims_only_what_it_looked_at() {
    let project = Project::new(TWO_ROUNDS);
    let first = "-target scaleway_vpc_private_network.first";
    for command in ["apply -auto-approve", "plan"] {
        let run = project.ok(&format!("{command} {first}"));
        run.shows("the rest was not looked at")
            .lacks("cloud matches");
    }
    assert_eq!(networks(&project).len(), 1);
}
