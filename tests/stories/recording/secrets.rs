//! No credential, kubeconfig or sensitive value is in a recording.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::scene::{TAPE, recipient, record, replay};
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
