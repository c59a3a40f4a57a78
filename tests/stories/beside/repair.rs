//! What trueup will not do, or cannot know, beside Terraform.

use serde_json::json;
use trueup_sim::{Fault, Moment};

use super::layouts::{gke_cluster, gke_pool, made_by_terraform, resource, state, stored};
use crate::harness::Project;

const APPLY: &str = "apply -auto-approve --tfstate terraform.tfstate";
const VERIFY: &str = "verify --tfstate terraform.tfstate";

fn beside() -> Project {
    let project = made_by_terraform("gke-tag-order");
    let recorded = json!({"tags": ["a", "b", "c"]});
    let resources = [
        resource(
            "google_container_cluster.main",
            gke_cluster("us-central1-a", "main", &recorded),
        ),
        resource(
            "google_container_node_pool.web",
            gke_pool("us-central1-a", "main", "web", &recorded),
        ),
    ];
    project.write("terraform.tfstate", state(&resources));
    project
}

fn add_to_pool(project: &Project, line: &str) {
    project.edit(
        "main.tf",
        "node_count = 1\n\n  node_config {",
        &format!("node_count = 1\n\n  node_config {{\n{line}"),
    );
}

#[test]
fn a_repair_is_read_back_and_survives_a_kill() {
    let project = beside();
    project
        .var("tags", "a,d")
        .sim
        .add_fault(Fault::ignore_field("tags"));
    project.fails(APPLY).shows("did not read back");
    project.sim.clear_faults();
    project.kill_at_write(APPLY, 1, Moment::After);
    project.ok(APPLY);
    assert!(
        stored(&project, "google", "nodePools")
            .iter()
            .all(|(_, pool)| pool["config"]["tags"] == json!(["a", "d"]))
    );
    assert_eq!(project.ok("state list").stdout, "");
}

#[test]
fn creating_replacing_and_deleting_stay_terraforms() {
    let project = beside();
    add_to_pool(&project, "spot = true");
    project.write("new.tf", "resource \"google_container_node_pool\" \"new\" {\ncluster = google_container_cluster.main.id\n}");
    let run = project.var("tags", "a,d").fails(APPLY);
    let run = run
        .shows("node_config.spot differs and needs a replacement")
        .shows("pool.new does not exist, and creating it stays Terraform's");
    assert!(
        run.writes.len() == 2 && run.writes.iter().all(|write| write.method == "PUT"),
        "{run}"
    );
    project
        .run("destroy -auto-approve --tfstate terraform.tfstate")
        .wrote_nothing();
    assert_eq!(stored(&project, "google", "nodePools").len(), 2);
}

#[test]
fn a_value_that_the_state_lacks_is_unknown() {
    let project = beside();
    project.write("other.tf", "resource \"random_pet\" \"team\" {}");
    add_to_pool(&project, "labels = { team = random_pet.team.id }");
    project
        .refuses("plan")
        .shows("other.tf:1")
        .shows("--tfstate");
    project
        .ok(VERIFY)
        .shows("node_config.labels not checked: its value is unknown")
        .shows("1 not checked");
    project.run(&format!("{VERIFY} --strict")).exits(2);
    project
        .refuses(APPLY)
        .shows("node_config.labels cannot be checked");
    project
        .ok(&format!("{APPLY} --ignore node_config.labels"))
        .wrote_nothing();
}

#[test]
fn a_value_that_the_state_lacks_replaces_nothing_that_was_adopted() {
    let project = beside();
    project.ok(&VERIFY.replace("verify", "adopt"));
    project.write("other.tf", "resource \"random_pet\" \"team\" {}");
    add_to_pool(&project, "service_account = random_pet.team.id");
    project
        .refuses(APPLY)
        .shows("node_config.service_account is unknown");
}

#[test]
fn an_attribute_from_a_newer_provider_leaves_the_rest_to_verify() {
    let project = beside();
    add_to_pool(&project, "quantum_cooling = true");
    project
        .ok(VERIFY)
        .shows("node_config.quantum_cooling not checked");
    project
        .ok("validate --coverage")
        .shows("1 unsupported attribute");
    for command in ["validate", APPLY] {
        project
            .refuses(command)
            .shows("has no attribute `node_config.quantum_cooling`");
    }
}

#[test]
fn another_workspaces_state_is_refused() {
    let project = beside();
    project.var("tags", "x").env("GOOGLE_PROJECT", "production");
    project
        .refuses(APPLY)
        .shows("production")
        .shows("another workspace");
    project.env("GOOGLE_PROJECT", "sim-project").edit(
        "main.tf",
        r#"name       = "web""#,
        r#"name = "web-prod""#,
    );
    project
        .refuses(VERIFY)
        .shows("web-prod")
        .shows("another workspace");
}

#[test]
fn a_state_that_is_not_one_names_the_cause() {
    let project = beside();
    for (content, cause) in [
        ("", "it is empty"),
        ("{\"version\": 4, \"ser", "EOF"),
        ("{\"version\": 3}", "version 3"),
        ("[]", "not a state file"),
    ] {
        project
            .write("terraform.tfstate", content)
            .refuses(VERIFY)
            .shows(cause);
    }
}

#[test]
fn verify_checks_trueups_own_state_in_several_folders_and_fails_on_nothing() {
    let project = Project::empty();
    for (folder, name) in [("a", "one"), ("b", "two")] {
        let files = format!(
            "resource \"scaleway_vpc_private_network\" \"main\" {{\nname = \"{name}\"\ntags = [\"x\"]\n}}"
        );
        project
            .write(&format!("{folder}/main.tf"), files)
            .ok(&format!("-chdir={folder} apply -auto-approve"));
    }
    project.ok("verify a b");
    project.edit("b/main.tf", "\"x\"", "\"y\"");
    let found = project
        .run("verify a b --json")
        .exits(2)
        .wrote_nothing()
        .json();
    assert_eq!(
        [
            &found["folders"][0]["result"],
            &found["folders"][1]["result"]
        ],
        ["match", "mismatch"]
    );

    project
        .write("c/main.tf", "resource \"random_pet\" \"only\" {}")
        .write("c/terraform.tfstate", state(&[]));
    project
        .fails("verify c --tfstate terraform.tfstate")
        .shows("nothing was checked");
}

#[test]
fn adopt_refuses_a_split_that_would_not_be_clean() {
    let project = beside();
    project.write("dns.tf", "resource \"google_dns_record_set\" \"api\" {\nrrdatas = [google_container_cluster.main.endpoint]\n}");
    let record = resource("google_dns_record_set.api", json!({"id": "api"})).to_string();
    project.edit(
        "terraform.tfstate",
        "\"resources\":[",
        &format!("\"resources\":[{record},"),
    );
    let run = project.refuses("adopt --tfstate terraform.tfstate");
    run.shows("google_dns_record_set.api stays with Terraform and refers to it")
        .shows("trueup verify");
    assert_eq!(project.ok("state list").stdout, "");

    let downloaded = beside();
    downloaded.write(".terraform/modules/gke/main.tf", downloaded.read("main.tf"));
    let modules = json!({"Modules": [{"Key": "gke", "Source": "registry.terraform.io/example/gke/google", "Version": "1.0.0", "Dir": ".terraform/modules/gke"}]});
    downloaded.write(".terraform/modules/modules.json", modules.to_string());
    downloaded.write(
        "main.tf",
        "module \"gke\" {\nsource = \"example/gke/google\"\nversion = \"1.0.0\"\n}",
    );
    downloaded.edit(
        "terraform.tfstate",
        "\"mode\"",
        "\"module\":\"module.gke\",\"mode\"",
    );
    downloaded.ok(VERIFY);
    downloaded
        .refuses("adopt --tfstate terraform.tfstate")
        .shows("downloaded module");
}
