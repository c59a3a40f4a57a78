//! Another instance type, by way of a successor and a drain with the host's own cluster token.

use trueup_sim::Moment;

use super::fixture::{APPLY, GROUP, IGNORE_SIZE, applied, files, scale_to, stored};
use crate::replace::scene::{AWS, HOP, Scene, steps};

#[test]
fn a_group_keeps_its_name_and_its_pods() {
    let scene = Scene::new(&AWS);
    let run = scene.apply_ok();
    assert_eq!(steps(&run), [HOP, HOP].join(" "), "{run}");
    scene.assert_settled(&["web big"]);
}

#[test]
fn a_group_with_a_prefix_moves_once_at_the_autoscalers_size() {
    let project = AWS.project();
    project.edit(
        "main.tf",
        "node_group_name = var.name",
        "node_group_name_prefix = \"web-\"",
    );
    project.edit(
        "main.tf",
        "timeouts {",
        &format!("{IGNORE_SIZE}\ntimeouts {{"),
    );
    let scene = Scene::of(&AWS, project);
    scene.scale_to(4);
    assert_eq!(steps(&scene.apply_ok()), HOP);
    let [(_, group)] = &scene.pools()[..] else {
        panic!("{:?}", scene.inventory());
    };
    assert_eq!(group["scalingConfig"]["desiredSize"], 4);
    // Terraform's provider finds the prefix again by taking 26 hexadecimal digits off the name.
    let name = group["nodegroupName"].as_str().unwrap();
    let suffix = name.strip_prefix("web-").unwrap();
    assert!(
        suffix.len() == 26 && suffix.bytes().all(|c| c.is_ascii_hexdigit()),
        "{name}"
    );
    scene.assert_settled(&[&format!("{name} big")]);
}

#[test]
fn a_replacement_survives_a_kill_at_each_write() {
    let scene = Scene::new(&AWS);
    let mut kills = 0;
    for (moment, big) in [(Moment::Before, true), (Moment::After, false)] {
        scene.var("big", big);
        // Each run gets at least one write further than the one before.
        let nth = if moment == Moment::Before { 2 } else { 1 };
        while scene.kill_at_write(APPLY, nth, moment).code.is_none() {
            kills += 1;
            assert!(kills < 80);
        }
        scene.assert_settled(&[if big { "web big" } else { "web small" }]);
    }
    assert!(kills >= 16, "{kills}");
}

#[test]
fn a_caller_whom_the_cluster_does_not_admit_replaces_nothing() {
    let project = AWS.project();
    let access = "access_config { authentication_mode = \"API\" }\nvpc_config";
    project.edit("main.tf", "vpc_config", access);
    let scene = Scene::of(&AWS, project);
    scene.refuses(APPLY).shows("--no-drain");

    let entry = r#"
        data "aws_caller_identity" "me" {}
        resource "aws_eks_access_entry" "me" {
          cluster_name  = aws_eks_cluster.main.name
          principal_arn = data.aws_caller_identity.me.arn
        }"#;
    scene.write("access.tf", entry);
    scene.ok("apply -auto-approve -target=aws_eks_access_entry.me");
    scene.apply_ok();
    scene.assert_settled(&["web big"]);
}

#[test]
fn an_ignored_size_below_the_minimum_stops_no_replacement() {
    let project = applied(&files(&format!("{IGNORE_SIZE}\n# type")));
    project.edit("main.tf", "min_size = 1", "min_size = 3");
    project.apply_ok();
    scale_to(&project, GROUP, 4);
    project.edit("main.tf", "# type", "instance_types = [\"m6i.large\"]");
    project.apply_ok();
    let group = stored(&project, GROUP);
    assert_eq!(group["instanceTypes"][0], "m6i.large");
    assert_eq!(group["scalingConfig"]["desiredSize"], 4);

    project.sim.delete(GROUP);
    project.apply_ok();
    assert_eq!(stored(&project, GROUP)["scalingConfig"]["desiredSize"], 3);
}

#[test]
fn the_plan_says_that_a_successor_loses_a_setting_whose_line_is_deleted() {
    let project = applied(&files("capacity_type = \"SPOT\""));
    project.write("main.tf", files("instance_types = [\"m6i.large\"]"));
    let run = project.apply_ok().lacks("left as it is");
    run.shows("capacity_type is not in the files any more, so the new object gets");
    assert_eq!(stored(&project, GROUP)["capacityType"], "ON_DEMAND");
}
