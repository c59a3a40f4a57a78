//! An edit to a resource with no adapter can make Terraform replace, roll or delete a pool.

use serde_json::{Value, json};

use super::forecast::{APPLY, PLAN, assert_foreseen, assert_guarded};
use super::layouts::{CLUSTER, cluster_and_pool, edit_state, on_gke, resource};
use crate::harness::Project;

const REPLACED: &[&str] = &["node_pool.web delete,create 3"];

/// Adds a resource to `more.tf` and to Terraform's state.
fn add(project: &Project, address: &str, body: &str, attributes: Value) {
    let labels = address.replace('.', "\" \"");
    project.write("more.tf", format!("resource \"{labels}\" {{\n{body}\n}}"));
    edit_state(project, |it| it.push(resource(address, attributes)));
}

fn terraform_data(project: &Project, text: &str) {
    let typed = json!({"value": text, "type": "string"});
    let attributes = json!({"id": "1", "input": typed, "output": typed, "triggers_replace": null});
    add(
        project,
        "terraform_data.x",
        &format!("input = \"{text}\""),
        attributes,
    );
}

#[test]
fn an_edited_terraform_data_fires_its_trigger() {
    let project = cluster_and_pool();
    terraform_data(&project, "one");
    let trigger = "= 3\nlifecycle { replace_triggered_by = [terraform_data.x] }";
    assert_foreseen(project.edit("main.tf", "= 3", trigger), &[]);
    let more = project.read("more.tf");
    for edit in [
        "input = \"two\"",
        "",
        "input = null",
        "input = \"one\"\ntriggers_replace = [1]",
    ] {
        project.write("more.tf", more.replace("input = \"one\"", edit));
        assert_foreseen(&project, REPLACED).shows("replace_triggered_by names terraform_data.x");
    }
    assert_guarded(&project);
    project.run(APPLY).wrote_nothing();

    // A new input keeps the id.
    project.write("more.tf", more.replace("one", "two"));
    assert_foreseen(project.edit("main.tf", ".x]", ".x.id]"), &[]);
    assert_foreseen(project.edit("main.tf", ".x.id]", ".x.output]"), REPLACED);
    let ignoring = "\"two\"\nlifecycle { ignore_changes = [input] }";
    assert_foreseen(project.edit("more.tf", "\"two\"", ignoring), &[]);
    edit_state(&project, |it| {
        it[2]["instances"][0]["status"] = "tainted".into()
    });
    assert_foreseen(&project, REPLACED);
}

#[test]
fn new_keepers_give_a_pool_a_new_name() {
    let project = cluster_and_pool();
    let attributes = json!({"id": "web", "length": 1, "prefix": null, "keepers": {"disk": "50"}});
    add(
        &project,
        "random_pet.x",
        "length = 1\nkeepers = { disk = 50 }",
        attributes,
    );
    assert_foreseen(
        project.edit("main.tf", "= \"web\"", "= random_pet.x.id"),
        &[],
    );
    assert_foreseen(project.edit("more.tf", "50", "100"), REPLACED);
    assert_guarded(&project);
}

#[test]
fn an_edit_can_take_an_instance_away_or_shrink_it() {
    let project = cluster_and_pool();
    terraform_data(&project, "3");
    let files = project.read("main.tf");
    let count = "= 3\ncount = terraform_data.x.input == \"3\" ? 1 : 0";
    assert_foreseen(project.edit("main.tf", "= 3", count), &[]);
    assert_foreseen(
        project.edit("more.tf", "3", "2"),
        &["node_pool.web[0] delete 3"],
    );

    project.write("main.tf", files.replace("= 3", "= terraform_data.x.input"));
    assert_foreseen(&project, &["node_pool.web update 0"]);
    project.fails(&format!("{PLAN} --max-disruption none"));
}

#[test]
fn only_a_new_name_replaces_a_resource_whose_schema_is_not_known() {
    const EMAIL: &str = "nodes@sim-project.iam.gserviceaccount.com";
    let node_config = format!("node_config {{ service_account = \"{EMAIL}\" }}");
    let files = CLUSTER.replace("remove_default_node_pool = true", &node_config);
    let project = on_gke(
        &files,
        &[("google_container_cluster.main", "main", json!({}))],
    );
    let attributes = json!({
        "id": format!("projects/sim-project/serviceAccounts/{EMAIL}"),
        "account_id": "nodes", "display_name": "nodes", "email": EMAIL,
    });
    let body = "account_id = \"nodes\"\ndisplay_name = \"Our nodes\"";
    add(&project, "google_service_account.x", body, attributes);
    project.edit(
        "main.tf",
        &format!("\"{EMAIL}\""),
        "google_service_account.x.email",
    );
    assert_foreseen(&project, &[]);
    assert_foreseen(
        project.edit("more.tf", "\"nodes\"", "\"workers\""),
        &[
            "cluster.main delete,create 0",
            "cluster.main.node_pool[\"default-pool\"] delete,create 1",
        ],
    );
}
