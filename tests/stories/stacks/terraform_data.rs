//! `terraform_data`, and the replacements that it triggers.

use serde_json::json;
use trueup_sim::Moment;

use super::{CLUSTER, cluster, state_with, stored_cluster};
use crate::beside::layouts::{on_gke, resource};
use crate::harness::{Project, Run};

const APPLY: &str = "apply -auto-approve";
const GENERATION: &str = "terraform_data.generation";

/// The pool `web` is triggered by `trigger`, and `lines` are those of `terraform_data.generation`.
fn files(lines: &str, trigger: &str) -> String {
    format!(
        "variable \"n\" {{ default = \"one\" }}
         resource \"terraform_data\" \"generation\" {{\n{lines}\n}}
         resource \"google_container_node_pool\" \"web\" {{
           name       = \"web\"
           cluster    = google_container_cluster.main.id
           node_count = 1
           lifecycle {{ replace_triggered_by = [{trigger}] }}
         }}
         {}",
        cluster("")
    )
}

fn applied(lines: &str, trigger: &str) -> Project {
    let project = Project::new(&files(lines, trigger));
    project.env("TRUEUP_SETTLE", "100ms");
    project.apply_ok();
    project.assert_empty_plan();
    project
}

const WEB: &str = "nodePools/web";
const TFSTATE: &str = "../tf.json";

/// Puts a mark on the stored pool that a new one does not have.
fn mark(project: &Project) {
    let key = format!("{CLUSTER}/{WEB}");
    project
        .sim
        .edit(&key, |pool| pool["statusMessage"] = "old".into());
}

#[track_caller]
fn is_new(project: &Project) -> bool {
    let pools = project.sim.objects(&format!("{CLUSTER}/nodePools/"));
    assert_eq!(pools.len(), 2, "{:?}", pools.keys());
    pools[&format!("{CLUSTER}/{WEB}")]["statusMessage"] != "old"
}

/// Whether an apply with these further arguments makes a new pool.
#[track_caller]
fn replaces(project: &Project, arguments: &str) -> bool {
    mark(project);
    project.ok(&format!("{APPLY} {arguments}"));
    is_new(project)
}

fn creates(run: &Run) -> usize {
    let creates = run.writes.iter().filter(|it| it.method == "POST");
    creates.filter(|it| it.path.ends_with("/nodePools")).count()
}

#[test]
fn a_pool_is_replaced_when_either_argument_changes_and_only_then() {
    for argument in ["input", "triggers_replace"] {
        let project = applied(&format!("{argument} = [var.n]"), GENERATION);
        project.ok("verify --strict");
        project.var("n", "two");
        project.run("verify").exits(2).shows(GENERATION);
        project
            .plan()
            .shows("replace_triggered_by names terraform_data.generation");
        assert!(replaces(&project, ""));
        assert!(!replaces(&project, ""));
        project.ok("verify --strict");
        project.destroy_ok();
        assert!(project.sim.object(CLUSTER).is_none());
    }
}

#[test]
fn no_kill_loses_a_trigger_or_fires_it_twice() {
    for (strategy, hops) in [("", 2), ("--replace-strategy delete-first", 1)] {
        let project = applied("input = var.n", GENERATION);
        let apply = format!("{APPLY} {strategy}");
        let moments = (1..).flat_map(|nth| [(nth, Moment::Before), (nth, Moment::After)]);
        for (nth, moment) in moments {
            project.var("n", format!("{nth}-{moment:?}"));
            mark(&project);
            let killed = project.kill_at_write(&apply, nth, moment);
            let resumed = project.ok(&apply);
            assert!(is_new(&project), "{killed}{resumed}");
            // A create that was killed before it arrived is sent again.
            let most = hops + usize::from(matches!(moment, Moment::Before));
            assert!(
                creates(&killed) + creates(&resumed) <= most,
                "{killed}{resumed}"
            );
            project.assert_empty_plan();
            if killed.code.is_some() {
                assert!(nth > 2 * hops);
                break;
            }
        }
    }
}

#[test]
fn a_trigger_outlasts_an_apply_that_leaves_its_pool_out_or_only_updates_others() {
    let project = applied("input = var.n", GENERATION);
    project.var("n", "two");
    assert!(!replaces(&project, "-target terraform_data.generation"));
    assert!(!replaces(&project, "-target google_container_cluster.main"));
    assert!(replaces(&project, "-target google_container_node_pool.web"));
    project.assert_empty_plan();
    assert!(replaces(&project, "-replace terraform_data.generation"));
    project.assert_empty_plan();
}

#[test]
fn a_trigger_that_is_added_later_starts_from_the_value_that_it_finds() {
    let project = applied("input = var.n", "");
    project.var("n", "two");
    project.edit("main.tf", "= []", &format!("= [{GENERATION}]"));
    assert!(!replaces(&project, ""));
    project.var("n", "three");
    assert!(replaces(&project, ""));
}

#[test]
fn a_trigger_watches_only_the_instance_and_the_part_that_it_names() {
    let lines = "for_each = { a = \"same\", b = var.n }\ninput = { own = each.value, all = var.n }";
    for (part, fires) in [
        ("[\"a\"].input.own", false),
        ("[\"a\"].output[\"own\"]", false),
        ("[\"a\"].id", false),
        ("[\"b\"].input[\"own\"]", true),
        ("", true),
    ] {
        let project = applied(lines, &format!("{GENERATION}{part}"));
        project.var("n", "two");
        assert_eq!(replaces(&project, ""), fires, "{part}");
    }
}

#[test]
fn a_trigger_passes_through_another_terraform_data() {
    let lines = "lifecycle { replace_triggered_by = [terraform_data.first] }\n}
                 resource \"terraform_data\" \"first\" {\ninput = var.n";
    let project = applied(lines, GENERATION);
    project.var("n", "two");
    assert!(replaces(&project, ""));
    project.assert_empty_plan();
}

#[test]
fn a_value_that_only_the_apply_knows_fires_once() {
    let project = applied(
        "input = google_container_cluster.main.label_fingerprint",
        GENERATION,
    );
    let label = "resource_labels = { team = \"a\" }\ninitial_node_count";
    project.edit("main.tf", "initial_node_count", label);
    assert!(replaces(&project, ""));
    project.assert_empty_plan();

    project.edit(
        "main.tf",
        "google_container_cluster.main.label_fingerprint",
        "uuid()",
    );
    assert!(replaces(&project, "") && replaces(&project, ""));
}

#[test]
fn beside_terraform_our_own_pool_follows_the_files_whether_or_not_its_state_has_the_block() {
    let project = applied("input = var.n", GENERATION);
    let mut state: serde_json::Value = serde_json::from_str(&state_with(json!({}))).unwrap();
    for value in ["two", "three"] {
        project.write("tf.json", state.to_string());
        assert!(!replaces(&project, "--tfstate tf.json"));
        project.var("n", value);
        project.run("verify --tfstate tf.json").exits(2);
        assert!(replaces(&project, "--tfstate tf.json"));
        state["resources"] = json!([{
            "mode": "managed", "type": "terraform_data", "name": "generation",
            "instances": [{"attributes": {"id": "1", "input": {"value": "two", "type": "string"}}}],
        }]);
    }
}

/// Terraform made it all with `n = "one"`, and trueup adopts it with this value.
fn adopted(trigger: &str, n: &str, is_tainted: bool) -> (Project, Run) {
    let files = files("input = { n = var.n, fixed = 1 }", trigger);
    let owned = [
        ("google_container_cluster.main", "main", json!({})),
        (
            "google_container_node_pool.web",
            "main/nodePools/web",
            json!({}),
        ),
    ];
    let project = on_gke(&files, &owned);
    let input = json!({
        "value": { "n": "one", "fixed": 1 },
        "type": ["object", { "n": "string", "fixed": "number" }],
    });
    let mut data = resource(GENERATION, json!({ "id": "1", "input": input }));
    if is_tainted {
        data["instances"][0]["status"] = "tainted".into();
    }
    let mut state: serde_json::Value = serde_json::from_str(&project.read(TFSTATE)).unwrap();
    state["resources"].as_array_mut().unwrap().push(data);
    project.write(TFSTATE, state.to_string()).var("n", n);
    let run = project.ok(&format!("adopt --tfstate {TFSTATE}"));
    (project, run.wrote_nothing())
}

#[test]
fn adopt_keeps_a_trigger_that_terraform_has_yet_to_act_on() {
    for (part, n, is_tainted, is_due) in [
        ("", "one", false, false),
        ("", "two", false, true),
        ("", "one", true, true),
        (".input.n", "two", false, true),
        (".input.fixed", "two", true, false),
    ] {
        let (project, run) = adopted(&format!("{GENERATION}{part}"), n, is_tainted);
        assert_eq!(run.has("the next apply replaces it"), is_due, "{run}");
        assert_eq!(replaces(&project, ""), is_due, "{part} {n} {is_tainted}");
        project.assert_empty_plan();
    }
}

#[test]
fn an_adopted_trigger_is_called_off_by_putting_the_value_back() {
    let (project, _) = adopted(GENERATION, "two", false);
    assert!(!replaces(project.var("n", "one"), ""));
}

#[test]
fn the_output_is_the_input_and_a_secret_in_it_stays_one() {
    let label =
        "resource_labels = { team = terraform_data.generation.output.team }\ninitial_node_count";
    let files = files("input = { team = sensitive(\"hush-hush\") }", GENERATION);
    let project = Project::new(&files.replace("initial_node_count", label));
    project.apply_ok().lacks("hush-hush");
    assert_eq!(
        stored_cluster(&project)["resourceLabels"]["team"],
        "hush-hush"
    );
    assert!(!project.read("trueup.state.json").contains("hush-hush"));

    project.ok("plan --record run.json");
    let state = project.state();
    let hashes = &state["objects"]["google_container_node_pool.web"]["triggers"];
    let hash = hashes["terraform_data.generation.input"].as_str().unwrap();
    assert!(!project.read("run.json").contains(hash));
}

#[test]
fn what_only_terraform_can_do_is_refused_before_any_write() {
    for (lines, why) in [
        (
            "provisioner \"local-exec\" { command = \"true\" }",
            "provisioner",
        ),
        ("lifecycle { ignore_changes = [input] }", "ignore_changes"),
        ("inptu = 1", "inptu"),
        (
            "lifecycle {\nprecondition {\ncondition = var.n == \"\"\nerror_message = \"too soon\"\n}\n}",
            "too soon",
        ),
    ] {
        let project = Project::new(&files(lines, GENERATION));
        project.refuses(APPLY).shows(why);
        project.run("verify").exits(1);
    }
    let described = "description = terraform_data.generation.id\ninitial_node_count";
    let project = Project::new(&files("", "").replace("initial_node_count", described));
    project
        .refuses(APPLY)
        .shows("`id` of terraform_data.generation");
}

#[test]
fn a_trigger_follows_its_terraform_data_when_that_moves_or_is_spelt_differently() {
    let lines = "input = { image = var.n }";
    let project = applied(lines, &format!("{GENERATION}.input.image"));
    project.var("n", "two");
    project.edit("main.tf", ".input.image", ".input[\"image\"]");
    assert!(replaces(&project, ""));

    project.var("n", "three");
    project.edit("main.tf", lines, &format!("count = 1\n{lines}"));
    project.edit("main.tf", "generation.input", "generation[0].input");
    assert!(replaces(&project, ""));

    let moved = |from: &str, to: &str| {
        format!("moved {{\nfrom = terraform_data.{from}\nto = terraform_data.{to}\n}}\n")
    };
    project.var("n", "four");
    project.edit("main.tf", "\"generation\"", "\"images\"");
    project.edit("main.tf", "generation[0]", "images[\"web\"]");
    let counted = format!("count = 1\n{lines}");
    project.edit(
        "main.tf",
        &counted,
        &format!("for_each = toset([\"web\"])\n{lines}"),
    );
    let moves = moved("generation", "image") + &moved("image[0]", "images[\"web\"]");
    project.write("moved.tf", moves);
    project.run("verify").exits(2);
    assert!(replaces(&project, ""));

    // A move alone replaces nothing, and the hash outlasts the `moved` block.
    project.edit("main.tf", "\"images\"", "\"disks\"");
    project.edit("main.tf", "images[", "disks[");
    project.write("moved.tf", moved("images", "disks"));
    assert!(!replaces(&project, ""));
    project.write("moved.tf", "");
    project.var("n", "five");
    assert!(replaces(&project, ""));
}
