//! SIGKILL for trueup, the tool and the providers at once, as when a CI job is cancelled.

use std::fs;

use trueup_sim::{Fault, FaultKind, Moment};

use super::outcome::{Plan, assert_no_trace, assert_settled};
use super::setup::{APPLY, PLAN, WEB, add_spare_pool, remove_pool, scaleway, stored_pool};
use crate::harness::Project;
use crate::interop::tofu::Tofu;
use crate::replace::scene::Scene;

/// A write that starts a step of a replacement, as its method and a part of its path.
pub(super) struct Step(&'static str, &'static str);

// Both `/pools` and `/nodePools` end in these letters.
pub(super) const CREATE: Step = Step("POST", "ools");
const EVICT: Step = Step("POST", "/eviction");
pub(super) const DELETE: Step = Step("DELETE", "ools/");
pub(super) const STEPS: [Step; 3] = [CREATE, EVICT, DELETE];

/// Kills an apply while it waits for a step, after letting `earlier` such steps through.
#[track_caller]
pub(super) fn kill_during(scene: &Scene, tofu: &Tofu, Step(method, path): &Step, earlier: u32) {
    let hang = Fault::new(FaultKind::HangOperation).method(method);
    scene.sim.add_fault(hang.path(path).after(earlier));
    let running = tofu.start_through("", APPLY);
    running.wait_for(|run| run.writes.iter().any(|it| it.faulted && it.status < 300));
    running.killer()();
    running.wait();
    scene.sim.clear_faults();
    scene.sim.release();
}

/// Leaves what a fresh checkout has after `init`, with the state in a backend.
pub(super) fn forget_the_journal(project: &Project) {
    let journal = project.path(".terraform/trueup");
    if journal.exists() {
        fs::remove_dir_all(journal).unwrap();
    }
}

#[track_caller]
fn assert_state_has_the_pool(scene: &Scene, tofu: &Tofu) {
    let id = format!("fr-par/{}", stored_pool(scene)["id"].as_str().unwrap());
    assert_eq!(tofu.recorded(WEB)["attributes"]["id"], id);
}

/// Each round changes the machine back, so one cluster serves them all.
fn survives_a_kill_at_every_write(moment: Moment, in_between: fn(&Project)) {
    let (scene, tofu) = scaleway("");
    scene.env("TRUEUP_SETTLE", "100ms");
    for nth in 1.. {
        println!("killed {moment:?} write {nth}");
        let big = nth % 2 == 1;
        scene.var("big", big);
        let killed = scene.kill_on_cue(
            || tofu.start_through("", APPLY),
            |kill| scene.sim.on_write(nth, moment, kill),
        );
        if killed.code.is_some() {
            assert!(killed.exits(0).writes.len() >= 10);
            return;
        }
        in_between(&scene);
        let was_saved = killed.stdout.contains("Apply complete");
        tofu.through(APPLY).exits(0);
        let pools = [if big { "web big" } else { "web small" }];
        if was_saved {
            // Only the note on the new nodes was still to be removed, and no later run looks for it.
            scene.assert_undisturbed(&pools);
            tofu.assert_empty_plan();
        } else {
            assert_settled(&scene, &tofu, &pools);
        }
        assert_state_has_the_pool(&scene, &tofu);
    }
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_replacement_resumes_after_a_kill_before_any_write() {
    survives_a_kill_at_every_write(Moment::Before, |_| ());
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_replacement_resumes_from_a_fresh_checkout_after_a_kill_after_any_write() {
    survives_a_kill_at_every_write(Moment::After, forget_the_journal);
}

/// The plain tool may lose pods, or fail on a name that is taken. It knows nothing of a successor.
fn finishes_after_a_plain_apply(step: &Step, earlier: u32) {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    kill_during(&scene, &tofu, step, earlier);
    forget_the_journal(&scene);
    tofu.plain(APPLY);
    assert_eq!(scene.pools().len(), 2);
    let lost = scene.sim.lost_pods(&scene.cluster);

    assert!(Plan::through(&tofu, "").actions.contains_key(WEB));
    tofu.through(APPLY).exits(0);
    assert_eq!(scene.inventory(), ["web big"]);
    assert_eq!(scene.sim.lost_pods(&scene.cluster), lost);
    assert_eq!((scene.serving("web"), scene.cordoned().len()), (2, 0));
    assert_state_has_the_pool(&scene, &tofu);
    assert_no_trace(&scene);
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_successor_is_removed_after_a_plain_apply_replaced_the_old_pool() {
    finishes_after_a_plain_apply(&CREATE, 0);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_successor_is_removed_after_a_plain_apply_found_the_old_pool_gone() {
    finishes_after_a_plain_apply(&DELETE, 0);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_final_pool_is_recorded_after_a_plain_apply_found_its_name_taken() {
    finishes_after_a_plain_apply(&CREATE, 1);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn putting_the_files_back_after_a_kill_removes_the_successor() {
    let (scene, tofu) = scaleway("");
    let old = stored_pool(&scene)["id"].take();
    scene.var("big", true);
    kill_during(&scene, &tofu, &EVICT, 0);

    scene.var("big", false);
    tofu.assert_empty_plan();
    Plan::through(&tofu, "").does("update", WEB);
    tofu.through(APPLY).exits(0);
    assert_settled(&scene, &tofu, &["web small"]);
    assert_eq!(stored_pool(&scene)["id"], old);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_pool_whose_delete_was_killed_and_taken_back_is_uncordoned() {
    let (scene, tofu) = scaleway("");
    add_spare_pool(&scene, &tofu);
    let files = scene.read("main.tf");
    remove_pool(&scene);
    kill_during(&scene, &tofu, &EVICT, 0);
    assert_eq!(scene.cordoned().len(), 2);

    scene.write("main.tf", files);
    tofu.through(APPLY).exits(0).shows("began to drain");
    assert_settled(&scene, &tofu, &["spare small", "web small"]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn removing_the_block_deletes_the_stopgap_but_not_a_pool_that_was_imported() {
    let (scene, tofu) = scaleway("");
    scene.var("big", true);
    kill_during(&scene, &tofu, &CREATE, 1);
    let mut pools = scene.pools().into_iter().map(|(_, pool)| pool);
    let new = pools.find(|it| it["name"] == "web").unwrap();

    scene.edit(
        "main.tf",
        "\"scaleway_k8s_pool\" \"web\"",
        "\"scaleway_k8s_pool\" \"other\"",
    );
    let id = format!("fr-par/{}", new["id"].as_str().unwrap());
    let import = format!("import {{\nto = scaleway_k8s_pool.other\nid = {id:?}\n}}");
    scene.write("import.tf", import);
    tofu.through(APPLY).exits(0);
    assert_eq!(stored_pool(&scene)["id"], new["id"]);
    scene.assert_undisturbed(&["web big"]);
    // An import records the vendor's spelling of the machine, which only trueup takes for the same.
    tofu.through(PLAN).exits(0);
}
