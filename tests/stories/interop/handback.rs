//! trueup replaces a pool that OpenTofu owns, and OpenTofu then finds nothing to do.

use super::providers::Provider;
use super::tofu::Tofu;
use crate::replace::scene::{GOOGLE, Scene};

/// `advice` is how many commands, and how many `lifecycle` blocks, trueup should print.
fn replace_and_hand_back(autoscaled: bool, naming: &str, advice: (usize, usize)) {
    let project = GOOGLE.project();
    project.edit("main.tf", "name               = var.name", naming);
    project.edit("main.tf", "timeouts { delete = var.patience }", "");
    project.write("terraform.tfvars", format!("autoscaled = {autoscaled}\n"));
    Tofu::init(&project, Provider::Google7).ok(&["apply", "-auto-approve"]);
    let scene = Scene::around(&GOOGLE, project);
    let tofu = Tofu::init(&scene, Provider::Google7);
    if autoscaled {
        scene.scale_to(3);
    }

    scene.write("big.auto.tfvars", "big = true\n");
    let run = scene.ok(&scene.replacing("--tfstate terraform.tfstate"));
    assert!(matches!(&scene.inventory()[..], [pool] if pool.ends_with(" big")));
    assert_eq!(scene.sim.lost_pods(&scene.cluster), [""; 0]);

    let lines = run.stdout.lines().chain(run.stderr.lines());
    let advised: Vec<_> = lines
        .clone()
        .filter_map(|line| line.trim().strip_prefix("terraform "))
        .collect();
    let lifecycles: Vec<_> = lines
        .filter(|line| line.trim().starts_with("lifecycle {"))
        .collect();
    assert_eq!((advised.len(), lifecycles.len()), advice, "{run}");
    for command in advised {
        let mut words: Vec<_> = command
            .split(' ')
            .map(|word| word.trim_matches('\''))
            .collect();
        words.extend((words[0] == "apply").then_some("-auto-approve"));
        tofu.ok(&words);
    }
    for lifecycle in lifecycles {
        scene.edit("main.tf", naming, &format!("{naming}\n{lifecycle}"));
    }
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs OpenTofu: cargo xtask interop"]
fn a_pool_that_keeps_its_id() {
    replace_and_hand_back(false, "name = \"web\"", (1, 0));
}

#[test]
#[ignore = "needs OpenTofu: cargo xtask interop"]
fn a_grown_pool_that_keeps_its_id() {
    replace_and_hand_back(true, "name = \"web\"", (1, 1));
}

#[test]
#[ignore = "needs OpenTofu: cargo xtask interop"]
fn a_pool_with_a_new_id() {
    replace_and_hand_back(false, "name_prefix = \"web-\"", (2, 1));
}
