//! The plan shows what Terraform will create, replace and delete, and apply leaves that to it.

use serde_json::{Value, json};
use trueup_sim::{budget, deployment};

use super::layouts::{
    CLUSTER, WEB, cluster_and_pool, edit_state, made_by_terraform, on_gke, resource,
    scaleway_rules, stored,
};
use crate::harness::{Project, Run};

const CLUSTER_KEY: &str = "google/projects/sim-project/locations/us-central1-a/clusters/main";
pub(super) const WEB_KEY: &str =
    "google/projects/sim-project/locations/us-central1-a/clusters/main/nodePools/web";
pub(super) const PLAN: &str = "plan --tfstate ../tf.json";
pub(super) const APPLY: &str = "apply -auto-approve --tfstate ../tf.json";

fn changes(project: &Project) -> Vec<Value> {
    let plan = project.ok(&format!("{PLAN} -json")).json();
    plan["resource_changes"].as_array().unwrap().clone()
}

/// Terraform's work is exactly this, each as its address without `google_container_`, its actions
/// and the nodes that it removes. Returns the plan as text.
#[track_caller]
pub(super) fn assert_foreseen(project: &Project, expected: &[&str]) -> Run {
    let terraforms = changes(project).into_iter();
    let terraforms = terraforms.filter(|it| it["trueup"]["left_to_terraform"] == true);
    let found = terraforms.map(|change| {
        let actions = change["change"]["actions"].as_array().unwrap().iter();
        let actions: Vec<_> = actions.filter_map(Value::as_str).collect();
        let address = change["address"]
            .as_str()
            .unwrap()
            .replace("google_container_", "");
        let nodes = &change["trueup"]["disruption"]["nodes_removed"];
        format!("{address} {} {nodes}", actions.join(","))
    });
    assert_eq!(found.collect::<Vec<_>>(), expected);
    let plan = project.run(&format!("{PLAN} -detailed-exitcode"));
    plan.exits(if expected.is_empty() { 0 } else { 2 })
        .wrote_nothing()
}

#[track_caller]
pub(super) fn assert_guarded(project: &Project) {
    for command in [PLAN, APPLY] {
        (project.refuses(&format!("{command} --max-disruption roll")))
            .shows("Terraform's apply replaces or deletes a pool");
    }
}

#[test]
fn a_removed_block_is_shown_counted_and_never_deleted() {
    let project = cluster_and_pool();
    assert_foreseen(&project, &[])
        .shows("No changes.")
        .lacks("Passed over");
    project.write("main.tf", CLUSTER);
    assert_foreseen(&project, &["node_pool.web delete 3"])
        .shows("Plan: 0 to create, 0 to update, 0 to replace, 1 to delete.")
        .shows("3 nodes removed");
    assert_guarded(&project);
    project.ok(&format!(
        "{PLAN} -target=google_container_cluster.main -detailed-exitcode"
    ));
    (project.ok(&format!(
        "{PLAN} -target=google_container_node_pool.web -out=saved"
    )))
    .shows("Terraform will delete");
    (project.ok("show --format markdown saved"))
        .shows("- google_container_node_pool.web Terraform will delete, removes 3 nodes");

    for command in [APPLY, "apply saved"] {
        project
            .refuses(command)
            .shows("deleting it stays Terraform's");
    }
    assert!(project.sim.object(WEB_KEY).is_some());
    assert_eq!(project.ok("state list").stdout, "");
}

#[test]
fn shrunk_counts_and_removed_modules_are_deletes() {
    let pool = |label: &str, repetition: &str, name: &str| {
        format!(
            "resource \"google_container_node_pool\" \"{label}\" {{\n{repetition}\nname = {name}\n\
             cluster = google_container_cluster.main.id\nnode_count = 1\n}}\n"
        )
    };
    let counted = pool("n", "count = 2", "\"n${count.index}\"");
    let keyed = pool("k", "for_each = toset([\"a\", \"b\"])", "each.key");
    let at = |name: &str| format!("main/nodePools/{name}");
    let project = on_gke(
        &format!("{CLUSTER}{counted}{keyed}{WEB}"),
        &[
            ("google_container_cluster.main", "main", json!({})),
            ("google_container_node_pool.n[0]", &at("n0"), json!({})),
            ("google_container_node_pool.n[1]", &at("n1"), json!({})),
            ("google_container_node_pool.k[\"a\"]", &at("a"), json!({})),
            ("google_container_node_pool.k[\"b\"]", &at("b"), json!({})),
            (
                "module.old.google_container_node_pool.web",
                &at("web"),
                json!({}),
            ),
        ],
    );
    (project.edit("main.tf", WEB, ""))
        .edit("main.tf", "count = 2", "count = 1")
        .edit("main.tf", "\"b\"", "\"c\"");
    assert_foreseen(
        &project,
        &[
            "node_pool.k[\"b\"] delete 1",
            "node_pool.k[\"c\"] create 0",
            "node_pool.n[1] delete 1",
            "module.old.node_pool.web delete 3",
        ],
    )
    .shows("5 nodes removed");
    project.refuses(APPLY);
}

#[test]
fn moved_removed_and_import_blocks_are_honoured() {
    let project = cluster_and_pool();
    let (old, new) = (
        "google_container_node_pool.web",
        "google_container_node_pool.front",
    );
    project.edit("main.tf", "\"web\" {", "\"front\" {");
    assert_foreseen(
        &project,
        &["node_pool.front create 0", "node_pool.web delete 3"],
    );

    project.write("more.tf", format!("moved {{\nfrom = {old}\nto = {new}\n}}"));
    assert_foreseen(&project, &[]);

    let import = format!("import {{\nto = {new}\nid = \"us-central1-a/main/web\"\n}}\n");
    project.write("more.tf", &import);
    assert_foreseen(
        &project,
        &["node_pool.front no-op 0", "node_pool.web delete 3"],
    )
    .shows("front is the same object");

    let removed =
        |destroy| format!("removed {{\nfrom = {old}\nlifecycle {{ destroy = {destroy} }}\n}}");
    project.write("more.tf", import + &removed(false));
    assert_foreseen(
        &project,
        &["node_pool.front no-op 0", "node_pool.web forget 0"],
    )
    .shows("1 to import");
    project.ok(&format!("{PLAN} --max-disruption none"));

    // The import stays Terraform's, also when there is something to repair.
    project.edit("main.tf", "blue", "red").ok(APPLY);
    assert_eq!(
        project.sim.object(WEB_KEY).unwrap()["config"]["labels"]["team"],
        "red"
    );
    assert_eq!(project.ok("state list").stdout, "");
    project.edit("main.tf", "spot   = false", "spot = true");
    assert_foreseen(
        &project,
        &["node_pool.front delete,create 3", "node_pool.web forget 0"],
    );

    project
        .write("main.tf", CLUSTER)
        .write("more.tf", removed(true));
    assert_foreseen(&project, &["node_pool.web delete 3"]);
}

#[test]
fn each_cause_of_a_replacement_is_seen() {
    let project = cluster_and_pool();
    edit_state(&project, |it| {
        it[1]["instances"][0]["attributes"]["initial_node_count"] = 3.into()
    });
    let files = project.read("main.tf");
    for (from, to, cause) in [
        ("spot   = false", "spot = true", "node_config.spot"),
        ("= \"web\"", "= \"front\"", "another workspace's state"),
        (
            "node_count = 3",
            "initial_node_count = 4",
            "initial_node_count 3 → 4",
        ),
        (
            "name       = \"web\"",
            "name_prefix = \"web\"",
            "name_prefix",
        ),
        (
            "spot   = false",
            "service_account = data.google_service_account.new.email",
            "unless Terraform can tell",
        ),
    ] {
        project.write("main.tf", &files).edit("main.tf", from, to);
        project.write("data.tf", "data \"google_service_account\" \"new\" {}");
        assert_foreseen(&project, &["node_pool.web delete,create 3"]).shows(cause);
        project.fails(&format!("{PLAN} --max-disruption roll"));
        project.run(APPLY).wrote_nothing();
    }

    project
        .write("main.tf", &files)
        .edit("main.tf", "spot   = false", "");
    assert_foreseen(&project, &[]);
    (project.sim).edit(WEB_KEY, |pool| pool["config"]["spot"] = true.into());
    assert_foreseen(&project, &["node_pool.web delete,create 3"]);
    let ignoring = "node_count = 3\nlifecycle { ignore_changes = [node_config] }";
    assert_foreseen(project.edit("main.tf", "node_count = 3", ignoring), &[]);

    edit_state(&project, |it| {
        it[1]["instances"][0]["status"] = "tainted".into()
    });
    project.edit(
        "main.tf",
        "ignore_changes = [node_config]",
        "create_before_destroy = true",
    );
    assert_foreseen(&project, &["node_pool.web create,delete 3"]).shows("it is tainted");
    assert_guarded(&project);
    project.run(APPLY).wrote_nothing();
}

#[test]
fn a_deleted_line_or_an_unknown_value_that_rolls_nodes_counts() {
    let project = cluster_and_pool();
    let unknown = "spot = false\nmachine_type = random_pet.new.id";
    project.write("pet.tf", "resource \"random_pet\" \"new\" {}");
    let files = project.read("main.tf");
    project.edit("main.tf", "spot   = false", unknown);
    assert_foreseen(&project, &["node_pool.web update 0"]).shows("3 nodes rolled");

    project.write("main.tf", files);
    (project.sim).edit(WEB_KEY, |pool| {
        pool["config"]["gvnic"] = json!({"enabled": true})
    });
    assert_foreseen(&project, &["node_pool.web update 0"]).shows("3 nodes rolled");
    project.fails(&format!("{PLAN} --max-disruption none"));
    project
        .ok(&format!("{APPLY} --max-disruption roll"))
        .wrote_nothing();
}

#[test]
fn a_repair_of_an_object_that_terraform_replaces_is_still_one_change() {
    let project = cluster_and_pool();
    project
        .edit("main.tf", "spot   = false", "spot = true")
        .edit("main.tf", "blue", "red");
    assert_foreseen(&project, &["node_pool.web delete,create 3"]).shows("update in place");
    let [_, pool] = &changes(&project)[..] else {
        panic!("one change for each address")
    };
    assert_eq!(
        pool["trueup"]["repair"]["changed_paths"],
        json!(["node_config.labels"])
    );
    assert_eq!(
        pool["change"]["replace_paths"],
        json!([["node_config", 0, "spot"]])
    );
}

#[test]
fn pools_go_with_their_cluster() {
    let project = cluster_and_pool();
    project.edit("main.tf", "= \"main\"", "= \"main\"\ndescription = \"new\"");
    assert_foreseen(
        &project,
        &[
            "cluster.main delete,create 0",
            "node_pool.web delete,create 3",
        ],
    );

    // The cluster's name stays the same, so Terraform plans nothing for the pool and loses it.
    project.edit(
        "main.tf",
        "main.id",
        "main.name\nlocation = \"us-central1-a\"",
    );
    assert_foreseen(
        &project,
        &["cluster.main delete,create 0", "node_pool.web delete 3"],
    )
    .shows("Terraform's plan does not show this");
    let trigger =
        "node_count = 3\nlifecycle { replace_triggered_by = [google_container_cluster.main] }";
    project.edit("main.tf", "node_count = 3", trigger);
    assert_foreseen(
        &project,
        &[
            "cluster.main delete,create 0",
            "node_pool.web delete,create 3",
        ],
    );

    project.write("main.tf", "locals {}");
    edit_state(&project, |resources| {
        resources.truncate(1);
        resources[0]["instances"][0]["attributes"]["deletion_protection"] = true.into();
    });
    assert_foreseen(
        &project,
        &[
            "cluster.main delete 0",
            "cluster.main.node_pool[\"web\"] delete 3",
        ],
    )
    .shows("deletion_protection = true");
    assert_guarded(&project);
    project.refuses(APPLY);
}

#[test]
fn a_change_of_inline_pools_replaces_their_cluster() {
    let pool = |name: &str| format!("node_pool {{\nname = \"{name}\"\nnode_count = 2\n}}\n");
    let cluster = |pools: String| {
        format!(
            "resource \"google_container_cluster\" \"main\" {{\nname = \"main\"\nlocation = \"us-central1-a\"\n{pools}}}"
        )
    };
    let recorded = json!({"node_pool": [{"name": "a"}, {"name": "b"}]});
    let project = on_gke(
        &cluster(pool("a") + &pool("b")),
        &[("google_container_cluster.main", "main", recorded)],
    );
    assert_foreseen(&project, &[]);
    let (main, a) = (
        "cluster.main delete,create 0",
        "cluster.main.node_pool[\"a\"] delete,create 2",
    );
    project.write("main.tf", cluster(pool("a")));
    assert_foreseen(
        &project,
        &[main, a, "cluster.main.node_pool[\"b\"] delete 2"],
    );
    assert_guarded(&project);

    let spot = pool("b").replace('}', "node_config { spot = true }\n}");
    project.write("main.tf", cluster(pool("a") + &spot));
    assert_foreseen(
        &project,
        &[main, a, "cluster.main.node_pool[\"b\"] delete,create 2"],
    );
    project.refuses(APPLY);
}

#[test]
fn removing_the_default_pool_is_a_delete() {
    let project = on_gke(
        &CLUSTER.replace("= true", "= false"),
        &[(
            "google_container_cluster.main",
            "main",
            json!({"remove_default_node_pool": false}),
        )],
    );
    assert_foreseen(&project, &[]);
    project.write("main.tf", CLUSTER);
    assert_foreseen(
        &project,
        &["cluster.main.node_pool[\"default-pool\"] delete 1"],
    );
    project.run(APPLY).wrote_nothing();
}

#[test]
fn a_deposed_object_is_deleted_and_one_that_is_gone_or_adopted_is_not() {
    let project = cluster_and_pool();
    project.ok("adopt --tfstate ../tf.json");
    project.write("main.tf", CLUSTER);
    project
        .ok(PLAN)
        .shows("1 to delete")
        .lacks("Terraform will");
    project.ok("state rm google_container_node_pool.web");

    edit_state(&project, |it| {
        it[1]["instances"][0]["deposed"] = "00000001".into()
    });
    assert_foreseen(&project, &["node_pool.web delete 3"]).shows("unfinished replacement");
    project.edit("../tf.json", "nodePools/web", "nodePools/gone");
    assert_foreseen(&project, &[]);
}

#[test]
fn a_delete_counts_even_if_the_object_cannot_be_read() {
    let project = cluster_and_pool();
    project.write("main.tf", "provider \"google\" { misspelt = true }");
    assert_foreseen(
        &project,
        &["cluster.main delete 0", "node_pool.web delete 0"],
    )
    .shows("it could not be read")
    .shows("cannot be counted yet");
    assert_guarded(&project);
}

#[test]
fn a_guard_refuses_a_block_whose_instances_are_unknown() {
    let project = cluster_and_pool();
    project.write("data.tf", "data \"external\" \"wanted\" {}");
    project.edit(
        "main.tf",
        "node_count = 3",
        "count = data.external.wanted.result.count",
    );
    project.edit(
        "main.tf",
        "= \"main\"",
        "= \"main\"\nresource_labels = { a = \"b\" }",
    );
    project
        .ok(PLAN)
        .shows("1 deferred")
        .lacks("Terraform will delete");
    (project.fails(&format!("{PLAN} --max-disruption roll")))
        .shows("google_container_node_pool.web cannot be planned");
}

#[test]
fn budgets_and_workloads_in_the_way_are_named() {
    let spare = WEB.replace("web", "spare").replace("blue", "red");
    let project = on_gke(
        &format!("{CLUSTER}{WEB}{spare}"),
        &[
            ("google_container_cluster.main", "main", json!({})),
            (
                "google_container_node_pool.web",
                "main/nodePools/web",
                json!({}),
            ),
            (
                "google_container_node_pool.spare",
                "main/nodePools/spare",
                json!({}),
            ),
        ],
    );
    let mut picky = deployment("picky", 1);
    picky["spec"]["template"]["spec"]["nodeSelector"] = json!({"team": "blue"});
    for manifest in [picky, budget("picky", 0)] {
        assert!(project.sim.apply_manifest(CLUSTER_KEY, manifest));
    }
    project.write("main.tf", format!("{CLUSTER}{spare}"));
    assert_foreseen(&project, &["node_pool.web delete 3"])
        .shows("the disruption budget default/picky allows no eviction")
        .shows("no node that stays can run Deployment default/picky")
        .lacks("Deployment default/web");
    project.ok(&format!("{PLAN} --no-drain")).lacks("picky");
    (project.write("main.tf", CLUSTER).ok(PLAN))
        .shows("no node that stays can run Deployment default/web");

    let spot = WEB.replace("spot   = false", "spot = true");
    project.write("main.tf", format!("{CLUSTER}{spot}{spare}"));
    (project
        .ok(PLAN)
        .shows("default/picky until the new pool is Ready"))
    .lacks("could not run on the new pool");
    (project.edit("main.tf", "blue", "green").ok(PLAN))
        .shows("Deployment default/picky could not run on the new pool");
}

#[test]
fn what_terraforms_state_marks_as_sensitive_stays_hidden() {
    let project = cluster_and_pool();
    project
        .write("main.tf", CLUSTER)
        .ok(&format!("{PLAN} -json"))
        .shows("blue");
    let step = |kind: &str, value: Value| json!({"type": kind, "value": value});
    let path = [
        step("get_attr", "node_config".into()),
        step("index", json!({"value": 0, "type": "number"})),
        step("get_attr", "labels".into()),
        step("index", json!({"value": "team", "type": "string"})),
    ];
    edit_state(&project, |it| {
        it[1]["instances"][0]["sensitive_attributes"] = json!([path])
    });
    project
        .ok(&format!("{PLAN} -json"))
        .shows("machine_type")
        .lacks("blue");

    // The request may take the mark away, or read the value from the pool.
    let copy = WEB.replace("web", "copy").replace(
        "{ team = \"blue\" }",
        "google_container_node_pool.web.node_config[0].labels",
    );
    let edited = WEB.replace("blue", "red");
    let replaced = edited.replace("false", "true");
    for pools in [format!("{WEB}{copy}"), replaced, edited] {
        project.write("main.tf", format!("{CLUSTER}{pools}"));
        for format in ["markdown", "json"] {
            (project.ok(&format!("{PLAN} --format {format}")))
                .shows("labels")
                .lacks("blue");
        }
    }
    let verify = project.run("verify --tfstate ../tf.json --format markdown");
    verify.exits(2).lacks("blue");

    // A pool that goes with its cluster is shown from the cluster's own marks.
    edit_state(&project, |resources| {
        resources.truncate(1);
        let marks = json!([[step("get_attr", "node_pool".into())]]);
        resources[0]["instances"][0]["sensitive_attributes"] = marks;
    });
    let plan = project
        .write("main.tf", "locals {}")
        .ok(&format!("{PLAN} -json"));
    plan.shows("nodePools/web").lacks("blue");
}

#[test]
fn blocks_with_no_adapter_are_counted_and_their_removal_is_named() {
    let project = cluster_and_pool();
    project.write("more.tf", "resource \"helm_release\" \"app\" {}");
    edit_state(&project, |it| {
        it.push(resource("helm_release.app", json!({"id": "app"})))
    });
    assert_foreseen(&project, &[]).shows("Passed over 1 block with no adapter");
    let plan = project.ok(&format!("{PLAN} -json")).json();
    assert_eq!(plan["trueup"]["passed_over"], json!(["helm_release.app"]));

    assert_foreseen(project.write("more.tf", ""), &[])
        .shows("helm_release.app Terraform will delete")
        .lacks("The cloud matches the files");
}

#[test]
fn another_vendors_pool_and_access_list_are_foreseen_too() {
    let project = made_by_terraform("scaleway-stale-nodes");
    project.write("../tf.json", scaleway_rules(&project));
    project.write("main.tf", "locals {}");
    let deleted = [
        "scaleway_k8s_cluster.cluster delete 0",
        "scaleway_k8s_pool.pool delete 1",
        "scaleway_rdb_acl.main delete 0",
        "scaleway_rdb_instance.rdb delete 0",
    ];
    assert_foreseen(&project, &deleted);
    project.refuses(APPLY);
    assert_eq!(stored(&project, "scaleway", "pools").len(), 1);
}

fn written_by_opentofu(project: &Project) {
    let provider = "provider[\"registry.opentofu.org/hashicorp/google\"]";
    edit_state(project, |it| it[0]["provider"] = provider.into());
}

#[test]
fn a_removed_block_that_leaves_out_destroy_deletes_except_in_opentofu() {
    let project = cluster_and_pool();
    let removed = "removed {\nfrom = google_container_node_pool.web\n}";
    project.write("main.tf", format!("{CLUSTER}{removed}"));
    assert_foreseen(&project, &["node_pool.web delete 3"]).shows("lacks destroy = false");
    assert_guarded(&project);
    written_by_opentofu(&project);
    assert_foreseen(&project, &["node_pool.web forget 0"]);
}

#[test]
fn a_tofu_file_cannot_hide_a_delete_from_terraforms_plan() {
    let project = cluster_and_pool();
    (project.write("main.tofu", project.read("main.tf"))).write("main.tf", CLUSTER);
    project.ok(PLAN).shows("does not read main.tofu");
    let guarded = format!("{PLAN} --max-disruption roll");
    project.fails(&guarded).shows("does not read main.tofu");
    written_by_opentofu(&project);
    project.ok(&guarded).lacks("main.tofu");
}

#[test]
fn a_move_to_a_type_with_no_adapter_hides_no_delete() {
    let project = cluster_and_pool();
    let moved = "moved {\nfrom = google_container_node_pool.web\nto = other_thing.web\n}";
    project.write("main.tf", format!("{CLUSTER}{moved}"));
    assert_foreseen(&project, &["node_pool.web delete 3"]);
}

#[test]
fn deleting_a_clusters_initial_node_count_replaces_it() {
    let project = cluster_and_pool();
    edit_state(&project, |resources| {
        for resource in resources {
            resource["instances"][0]["attributes"]["initial_node_count"] = 1.into();
        }
    });
    assert_foreseen(&project, &[]);
    project.edit("main.tf", "initial_node_count       = 1", "");
    assert_foreseen(
        &project,
        &[
            "cluster.main delete,create 0",
            "node_pool.web delete,create 3",
        ],
    );
}

#[test]
fn an_unknown_size_may_remove_nodes() {
    let project = cluster_and_pool();
    project.write("size.tf", "resource \"random_integer\" \"new\" {}");
    project.edit("main.tf", "= 3", "= random_integer.new.result");
    assert_foreseen(&project, &["node_pool.web update 0"])
        .shows("0 nodes rolled")
        .shows("cannot be counted");
    (project.fails(&format!("{PLAN} --max-disruption none"))).shows("rolls or removes nodes");
}

#[test]
fn a_trigger_that_a_repair_fires_is_terraforms_to_act_on() {
    let project = cluster_and_pool();
    let trigger = "= 3\nlifecycle { replace_triggered_by = [google_container_cluster.main] }";
    assert_foreseen(project.edit("main.tf", "= 3", trigger), &[]);
    project.edit(
        "main.tf",
        "= \"main\"",
        "= \"main\"\nresource_labels = { env = \"prod\" }",
    );
    assert_foreseen(&project, &["node_pool.web delete,create 3"]).shows("replace_triggered_by");
    assert_guarded(&project);

    let pool = project.sim.object(WEB_KEY);
    project.ok(APPLY).lacks("nodePools");
    assert_eq!(
        project.sim.object(CLUSTER_KEY).unwrap()["resourceLabels"]["env"],
        "prod"
    );
    assert_eq!(project.sim.object(WEB_KEY), pool);
}
