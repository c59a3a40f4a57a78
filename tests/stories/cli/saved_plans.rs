use serde_json::json;

use super::approval::TWO_ROUNDS;
use super::{NETWORK, applied, networks, tags};
use crate::harness::Project;

#[test]
fn a_saved_plan_is_shown_and_applied_once_without_a_question() {
    let project = applied();
    let planned = project.ok(r#"plan -out=saved -var=tags=["blue"]"#);
    assert_eq!(project.ok("show saved").stdout, planned.stdout);
    let shown = project.ok("show -json saved").json();
    assert_eq!(
        shown["resource_changes"][0]["change"]["after"]["tags"],
        json!(["blue"])
    );

    project.ok("apply -input=false saved");
    assert_eq!(tags(&project), json!(["blue"]));
    project
        .refuses("apply saved")
        .shows("the state has changed");
}

#[test]
fn a_stale_plan_is_refused_with_the_reason() {
    let project = applied();
    project.ok(r#"plan -out=saved -var=tags=["blue"]"#);
    let saved = project.read("saved");
    project.refuses("apply saved --sim").shows("without --sim");
    project
        .refuses(r#"apply -var=tags=["green"] saved"#)
        .shows("variable `tags`");
    project
        .refuses("apply -target=a_b.c saved")
        .shows("cannot be used with");
    project
        .env("TF_WORKSPACE", "prod")
        .refuses("apply saved")
        .shows("workspace");
    project.unset_env("TF_WORKSPACE");

    project.edit("saved", "\"scaleway\":\"sha256:", "\"scaleway\":\"sha256:0");
    project
        .refuses("apply saved")
        .shows("scaleway adapter has changed");
    project.write("saved", &saved[..saved.len() / 2]);
    project.refuses("apply saved").shows("not a whole plan");
    project.write(
        "saved",
        saved.replace("\"trueup_plan\":1", "\"trueup_plan\":99"),
    );
    project.refuses("apply saved").shows("newer trueup");
    project.write("saved", saved);

    project.edit("main.tf", "name = \"main\"", "name = \"other\"");
    project
        .refuses("apply saved")
        .shows("the files have changed");
    project.write("main.tf", NETWORK);

    for key in project.sim.objects("scaleway/").keys() {
        project
            .sim
            .edit(key, |network| network["name"] = "drifted".into());
    }
    project.refuses("apply saved").shows("stale").shows("name");
}

#[test]
fn secrets_are_not_saved_and_must_be_given_again() {
    let project = Project::new(
        r#"
        variable "access" {}
        variable "phrase" { sensitive = true }
        provider "scaleway" { secret_key = var.access }
        resource "scaleway_rdb_instance" "db" {
          name      = "db"
          node_type = "DB-DEV-S"
          engine    = "PostgreSQL-15"
          user_name = "admin"
          password  = var.phrase
        }"#,
    );
    let mut environment = project.sim.environment().into_iter();
    let (_, key) = environment
        .find(|(name, _)| name == "SCW_SECRET_KEY")
        .unwrap();
    project
        .var("access", &key)
        .ok("plan -out=saved -var phrase=Hush-1!");
    let saved = project.read("saved");
    assert!(!saved.contains("Hush") && !saved.contains(&key), "{saved}");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = project
            .path("saved")
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    project.refuses("apply saved").shows("`phrase`");
    project
        .refuses("apply -var phrase=other saved")
        .shows("`phrase`");
    project
        .ok("apply -var phrase=Hush-1! saved")
        .shows("1 created");
}

#[test]
fn a_saved_destroy_plan_destroys() {
    let project = applied();
    project.ok("plan -destroy -out saved");
    project.ok("apply saved");
    assert!(networks(&project).is_empty());
}

#[test]
fn deferred_work_is_left_and_named() {
    let project = Project::new(TWO_ROUNDS);
    project.ok("plan -out=saved");
    project
        .fails("apply saved")
        .shows("second[0] create")
        .shows("remains");
    assert_eq!(networks(&project).len(), 1);
}
