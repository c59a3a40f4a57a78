//! Markers planted in credentials and secrets turn up in no output, log or stored file.

use std::fs;

use trueup_sim::{Fault, FaultKind, Moment};

use super::scene::sim_variable;
use crate::harness::{Project, Run};

const PASSWORD: &str = "Planted-database-passw0rd!";
pub(super) const DATABASE: &str = r#"variable "password" { sensitive = true }

resource "scaleway_rdb_instance" "planted" {
  name      = "planted"
  engine    = "PostgreSQL-15"
  node_type = "DB-DEV-S"
  user_name = "admin"
  password  = var.password
}
"#;

/// Looks in what the runs printed, and in every file that is now in the project's folder.
#[track_caller]
pub(super) fn assert_hidden(project: &Project, runs: &[Run], secrets: &[&str]) {
    let mut texts: Vec<_> = (runs.iter())
        .map(|run| ("a run".to_owned(), format!("{}{}", run.stdout, run.stderr)))
        .collect();
    for entry in fs::read_dir(project.path("")).unwrap() {
        let path = entry.unwrap().path();
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        texts.push((path.display().to_string(), text));
    }
    for (place, text) in texts {
        for secret in secrets {
            assert!(!text.contains(secret), "{secret} is in {place}:\n{text}");
        }
    }
}

fn traced(project: Project) -> Project {
    project.write("database.tf", DATABASE);
    project.var("password", PASSWORD).env("TRUEUP_LOG", "trace");
    project
}

const CREDENTIALS: [&str; 6] = [
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "SCW_SECRET_KEY",
    "OVH_APPLICATION_KEY",
    "OVH_APPLICATION_SECRET",
    "OVH_CONSUMER_KEY",
    "IONOS_TOKEN",
];

#[test]
fn a_whole_life_on_four_clouds_leaks_nothing() {
    let project = traced(Project::example("four-clouds"));
    let credentials = CREDENTIALS.map(|name| sim_variable(&project, name));
    let mut secrets: Vec<_> = credentials.iter().map(String::as_str).collect();
    secrets.push(PASSWORD);
    for command in [
        "plan --format markdown",
        "plan -out saved.plan",
        "show saved.plan",
        "show -json saved.plan",
        "apply saved.plan",
        "show",
        "show -json",
        "state pull",
        "verify",
        "destroy -auto-approve",
    ] {
        let run = project.ok(&format!("--audit-log audit.jsonl {command}"));
        assert_hidden(&project, &[run], &secrets);
    }
    let writes = project.sim.writes();
    let sent = |write: &trueup_sim::Exchange| write.request_body["password"] == PASSWORD;
    assert!(writes.iter().any(sent));
}

#[test]
fn rejected_credentials_are_not_repeated_in_the_error() {
    let project = traced(Project::example("four-clouds"));
    for name in CREDENTIALS {
        project.env(name, format!("planted-in-{name}"));
    }
    let run = project.apply_fails();
    assert!(project.sim.request_count() > 0);
    assert_hidden(&project, &[run], &["planted-in-", PASSWORD]);
}

#[test]
fn a_failed_or_killed_write_leaves_no_secret_in_the_journal() {
    let project = traced(Project::empty());
    let key = sim_variable(&project, "SCW_SECRET_KEY");
    let killed = project.kill_at_write("apply -auto-approve", 1, Moment::After);
    assert_eq!(project.state()["intents"].as_object().unwrap().len(), 1);
    assert_hidden(&project, &[killed], &[&key, PASSWORD]);

    project.apply_ok();
    project.var("password", format!("{PASSWORD}2"));
    let refusal = Fault::new(FaultKind::ServerError { status: 500 });
    project.sim.add_fault(refusal.method("PATCH").times(1));
    let run = project.run("apply -auto-approve");
    assert!(run.writes.iter().any(|write| write.status == 500), "{run}");
    assert_hidden(&project, &[run], &[&key, PASSWORD]);
}

#[test]
fn a_kubeconfig_is_fetched_only_when_referred_to_and_never_shown() {
    let project = Project::example("ovh-labels-lost");
    let fetched = || {
        let mut requests = project.sim.requests().into_iter();
        requests.find(|request| request.path.ends_with("/kubeconfig"))
    };
    project.env("TRUEUP_LOG", "trace").apply_ok();
    assert!(fetched().is_none());

    let output = "value = ovh_cloud_project_kube.main.kubeconfig\nsensitive = true";
    project.write("output.tf", format!("output \"it\" {{\n{output}\n}}"));
    let runs = [
        "plan",
        "plan --format json",
        "apply -auto-approve",
        "show",
        "output",
    ];
    let runs = runs.map(|command| project.ok(command));
    let kubeconfig = fetched().unwrap().response_body["content"].take();
    let token = kubeconfig.as_str().unwrap().split("token").nth(1).unwrap();
    let mut words = token.split([':', '"', ' ', '\n']);
    let token = words.find(|word| !word.is_empty()).unwrap();
    for run in runs {
        run.lacks(token);
    }
    project.ok("output -raw it").shows(token);
}
