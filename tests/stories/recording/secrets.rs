//! No credential, kubeconfig or sensitive value is in a recording.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::scene::{TAPE, recipient, record, replay, round_trip};
use crate::harness::Project;
use crate::replace::scene::{Scene, TOKEN, Vendor, at_every_vendor};

const APPLY: &str = "apply -auto-approve";
/// Every planted secret has this in it.
const PLANTED: &str = "planted";

const FILES: &str = r#"
variable "password" { sensitive = true }
variable "owner" { sensitive = true }
variable "labelled" { default = true }
resource "scaleway_rdb_instance" "main" {
  name      = "main"
  node_type = "DB-DEV-S"
  engine    = "PostgreSQL-17"
  user_name = "admin"
  password  = var.password
}
resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1
  resource_labels    = var.labelled ? { owner = lower(var.owner), team = "web" } : { team = "web" }
}
output "password" {
  value     = var.password
  sensitive = true
}
"#;

/// The recording's lines, with whatever is in base64 decoded beside them.
fn readable(project: &Project) -> String {
    let text = project.read(TAPE);
    let decoded = text
        .split('"')
        .filter_map(|it| BASE64_STANDARD.decode(it).ok());
    let decoded: Vec<_> = decoded
        .map(|it| String::from_utf8_lossy(&it).into_owned())
        .collect();
    format!("{text}{}", decoded.join("\n")).to_lowercase()
}

#[track_caller]
fn assert_clean(project: &Project) {
    let text = readable(project);
    let is_credential = |name: &str| {
        let words = [
            "TOKEN",
            "SECRET",
            "PASSWORD",
            "CONSUMER_KEY",
            "APPLICATION_KEY",
        ];
        words.iter().any(|word| name.contains(word)) && !name.ends_with("URL")
    };
    let mut secrets = project.sim.environment();
    secrets.retain(|(name, _)| is_credential(name));
    assert!(secrets.len() >= 4, "{secrets:?}");
    let secrets = secrets.iter().map(|(_, value)| value.as_str());
    for secret in secrets.chain([
        PLANTED,
        TOKEN,
        "authorization",
        "private key",
        "current-context",
    ]) {
        let line = text
            .lines()
            .find(|line| line.contains(&secret.to_lowercase()));
        assert_eq!(line, None, "{secret} is in the recording");
    }
}

#[test]
fn sensitive_values_stay_out_and_a_replay_brings_its_own() {
    let project = Project::new(FILES);
    project.var("owner", "Planted-Owner");
    for (password, stand_in, flags, ending) in [
        ("Planted-first-1", "Another-one-1", "", "3 created"),
        ("Planted-first-1", "Another-one-2", "", "nothing written"),
        ("Planted-second-2", "Another-one-3", "", "1 updated"),
        (
            "Planted-second-2",
            "Another-one-4",
            "-var labelled=false",
            "1 updated",
        ),
    ] {
        let command = format!("{APPLY} {flags}");
        let recorded = record(project.var("password", password), &command)
            .exits(0)
            .shows(ending);
        assert_clean(&project);
        let recipient = recipient(&project);
        recipient.var("password", stand_in).var("owner", "Somebody");
        let replayed = replay(&recipient, &command).exits(0).shows(ending);
        assert_eq!(
            replayed.has("output.password"),
            recorded.has("output.password"),
            "{replayed}"
        );
    }
}

#[test]
fn a_secret_that_only_the_cloud_still_has_stays_out() {
    let project = Project::new(FILES);
    project
        .var("owner", "planted-before")
        .var("password", "Planted-first-1")
        .apply_ok();
    let stored = json!(project.sim.objects("google/")).to_string();
    assert!(stored.contains("planted-before"));
    record(project.var("owner", "planted-after"), APPLY)
        .exits(0)
        .shows("1 updated");
    assert_clean(&project);
}

#[test]
fn the_keys_of_a_sensitive_map_stay_out_and_are_still_removed_in_a_replay() {
    let files = FILES.replace("variable \"owner\"", "variable \"labels\"");
    let line = files.lines().find(|line| line.contains("resource_labels"));
    let project = Project::new(&files.replace(line.unwrap(), "resource_labels = var.labels"));
    let labels = |project: &Project, entries: &str| {
        let values = format!("password = \"Planted-first-1\"\nlabels = {{ {entries} }}");
        project.write("terraform.tfvars", values);
    };
    labels(
        &project,
        r#"planted-goes = "planted-a", planted-stays = "planted-b""#,
    );
    project.apply_ok();
    labels(&project, r#"planted-stays = "planted-b""#);
    record(&project, APPLY).exits(0).shows("1 updated");
    assert_clean(&project);
    let recipient = recipient(&project);
    labels(&recipient, r#"some-key = "some-value""#);
    replay(&recipient, APPLY).exits(0).shows("1 updated");
}

at_every_vendor!(a_drain_records_no_kubeconfig_and_no_pods_environment);
fn a_drain_records_no_kubeconfig_and_no_pods_environment(vendor: &'static Vendor) {
    let scene = Scene::new(vendor);
    let container = json!({"name": "app", "env": [{"name": "KEY", "value": "planted-in-a-pod"}]});
    let labels = json!({"app": "vault"});
    scene.add(json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "vault", "namespace": "default", "annotations": {"note": "planted"}},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }));
    assert!(
        Value::from(scene.objects("Pod"))
            .to_string()
            .contains(PLANTED)
    );
    record(&scene, &scene.replacing("-var name=front")).exits(0);
    assert!(scene.read(TAPE).contains("vault"));
    assert_clean(&scene);
}

#[test]
fn the_users_kubeconfig_stays_out_and_a_replay_does_without_it() {
    let scene = Scene::new(&crate::replace::scene::SCALEWAY);
    scene.write("../home/config", scene.sim.kubeconfig(&scene.cluster));
    let command = "plan -var big=true --kubeconfig ../home/config";
    let recorded = record(&scene, command).exits(0);
    assert_clean(&scene);
    assert_eq!(
        replay(&recipient(&scene), command).exits(0).stdout,
        recorded.stdout
    );
}

/// A cluster with the pool `web`, and the pool `vault` with this metadata value.
fn two_pools(secret: &str) -> String {
    let pool = |name: &str, metadata: &str| {
        format!(
            r#"resource "google_container_node_pool" "{name}" {{
              name       = "{name}"
              cluster    = google_container_cluster.main.id
              node_count = 1
              node_config {{ metadata = {{ password = "none", entry = {metadata} }} }}
            }}
            "#
        )
    };
    let cluster = r#"resource "google_container_cluster" "main" {
      name               = "main"
      location           = "us-central1-a"
      initial_node_count = 1
    }
    "#;
    [cluster, &pool("web", "\"open\""), &pool("vault", secret)].concat()
}

#[test]
fn the_secrets_of_a_pool_outside_the_target_stay_out_of_its_clusters_reply() {
    let project = Project::new(&two_pools("base64encode(sensitive(\"x=planted-first\"))"));
    project.apply_ok();
    let command = format!("{APPLY} -target google_container_node_pool.web");
    for (from, to) in [
        ("\"open\"", "\"edited\""),
        ("planted-first", "planted-second"),
    ] {
        round_trip(project.edit("main.tf", from, to), &command)
            .0
            .exits(0);
        assert!(project.read(TAPE).contains("vault"));
        assert_clean(&project);
    }
}

#[test]
fn the_secrets_of_objects_that_are_in_no_state_stay_out() {
    let files = two_pools("sensitive(\"planted-first\")");
    let maker = Project::new(&files);
    maker.apply_ok();
    let project = maker.neighbour();
    project.write("main.tf", files);
    record(
        &project,
        "import google_container_cluster.main us-central1-a/main",
    )
    .exits(0);
    assert_clean(&project);

    project.edit("main.tf", "planted-first", "planted-second");
    record(
        &project,
        "import google_container_node_pool.vault us-central1-a/main/vault",
    )
    .exits(0);
    assert!(project.read(TAPE).contains("nodePools/vault"));
    assert_clean(&project);
}

#[test]
fn the_seed_of_a_made_up_password_stays_out() {
    let files = FILES.replace(
        "password  = var.password",
        "password  = \"Aa1-${uuid()}\"\nlifecycle { ignore_changes = [password] }",
    );
    let project = Project::new(&files);
    project.write(
        "terraform.tfvars",
        "owner = \"planted-owner\"\npassword = \"Planted-first-1\"",
    );
    let (recorded, replayed) = round_trip(&project, APPLY);
    recorded.exits(0);
    replayed.shows("3 created");
    let text = project.read(TAPE);
    assert!(
        !text.contains("Aa1-") && !text.contains("function_seed"),
        "{text}"
    );
}

#[test]
fn a_number_or_a_short_key_that_cannot_be_masked_is_named() {
    let project = Project::new(&two_pools("sensitive(\"planted-first\")"));
    record(&project, APPLY).exits(0).lacks("may show");
    let lines = "node_count = sensitive(2)\nnode_config {\nlabels = { (sensitive(\"zq7x\")) = \"on-and-on\" }\n}";
    let pool = format!(
        "resource \"google_container_node_pool\" \"more\" {{
        cluster = google_container_cluster.main.id\n{lines}\n}}"
    );
    (record(project.write("more.tf", pool), APPLY).exits(0))
        .shows("may show google_container_node_pool.more.node_count")
        .shows("may show google_container_node_pool.more.node_config.labels");
}

#[test]
fn a_private_key_in_an_output_that_is_not_marked_stays_out() {
    let project = Project::new(
        r#"output "key" { value = "-----BEGIN PRIVATE KEY-----\nplanted\n-----END PRIVATE KEY-----" }"#,
    );
    project.apply_ok();
    record(&project, "plan").exits(0);
    assert!(project.read(TAPE).contains("\"key\""));
    assert_clean(&project);
}

#[cfg(unix)]
#[test]
fn a_recording_is_private_although_its_file_was_there() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new("");
    let path = project.write(TAPE, "").path(TAPE);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
    record(&project, "plan");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn a_plan_that_a_signal_ends_leaves_what_it_had_recorded() {
    use trueup_sim::{Fault, FaultKind};

    let project = Project::new(&two_pools("sensitive(\"planted-first\")"));
    project.apply_ok();
    let (before, throttle) = (
        project.sim.request_count(),
        FaultKind::RateLimit { retry_after: 20 },
    );
    project.sim.add_fault(Fault::new(throttle).after(2));
    let running = project.spawn(&format!("plan --record {TAPE}"));
    running.wait_for(|_| project.sim.request_count() > before + 2);
    running.signal("INT");
    running.wait().exits(1).shows("Recorded in");
    assert!(project.read(TAPE).contains("\"status\":200"));
    assert_clean(&project);
}
