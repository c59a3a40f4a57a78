//! trueup replaces a pool that OpenTofu owns, and OpenTofu then finds nothing to do.

use super::tofu::{Google, Tofu};
use crate::replace::scene::{GOOGLE, Scene};

fn replace_and_hand_back(autoscaled: bool) {
    let project = GOOGLE.project();
    project.edit("main.tf", "timeouts { delete = var.patience }", "");
    let variables = |big: bool| format!("big = {big}\nautoscaled = {autoscaled}\n");
    project.write("terraform.tfvars", variables(false));
    Tofu::init(&project, Google::V7).ok(&["apply", "-auto-approve"]);
    let scene = Scene::around(&GOOGLE, project);
    let tofu = Tofu::init(&scene, Google::V7);
    if autoscaled {
        scene.scale_to(3);
    }

    scene.write("terraform.tfvars", variables(true));
    tofu.exits(2, &["plan", "-detailed-exitcode"]);
    let run = scene.ok(&scene.replacing("--tfstate terraform.tfstate"));
    assert_eq!(scene.inventory(), ["web big"]);
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);

    let lines = run.stdout.lines().chain(run.stderr.lines());
    let commands: Vec<_> = lines
        .filter_map(|line| line.trim().strip_prefix("terraform "))
        .collect();
    assert_eq!(commands.len(), 2, "{run}");
    for command in commands {
        let words = command.split(' ').map(|word| word.trim_matches('\''));
        tofu.ok(&words.collect::<Vec<_>>());
    }
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs OpenTofu: cargo xtask interop"]
fn a_pool_of_fixed_size() {
    replace_and_hand_back(false);
}

#[test]
#[ignore = "needs OpenTofu: cargo xtask interop"]
fn a_pool_that_its_autoscaler_has_grown() {
    replace_and_hand_back(true);
}
