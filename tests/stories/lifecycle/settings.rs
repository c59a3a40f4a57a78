//! Guards, targets and sensitive values.

use super::files::{applied, cluster, pool, pools};

#[test]
fn a_guard_that_is_turned_on_is_a_change_until_it_is_applied() {
    let project = applied(&[&cluster("main", "")]);
    project.edit("main.tf", "protection = false", "protection = true");
    project.plan().shows("deletion_protection false → true");
    project.apply_ok().wrote_nothing();
    project.assert_empty_plan();
    project.refuses("destroy -auto-approve");
    assert_eq!(pools(&project), ["main/default-pool"]);
}

#[test]
fn a_target_that_is_switched_off_is_no_mistake() {
    let project = applied(&[&cluster("main", ""), &pool("web", "count = 0")]);
    project.ok("plan -detailed-exitcode -target=google_container_node_pool.web");
    project.refuses("plan -target=google_container_node_pool.wbe");
}

#[test]
fn a_secret_is_not_repeated_by_an_output_field_or_by_the_cluster() {
    let project = applied(&[
        "variable \"secret\" {\nsensitive = true\ndefault = \"hush-hush\"\n}\n",
        &cluster("main", "resource_labels = { a = var.secret }"),
        &pool("web", "node_config { labels = { a = var.secret } }"),
        "output \"first\" { value = google_container_cluster.main.node_pool[0].name }\n",
    ]);
    let stored = serde_json::to_string(&project.sim.objects("google/")).unwrap();
    assert!(stored.contains("hush-hush"));
    project.edit("main.tf", "labels = { a", "labels = { b");
    project.ok("plan --format json").lacks("hush-hush");
    project.apply_ok().lacks("hush-hush");
    project.ok("state pull").lacks("hush-hush");
}

#[test]
fn prevent_destroy_holds_for_a_pool_outside_the_target() {
    let project = applied(&[
        &cluster("main", ""),
        &pool("web", "lifecycle { prevent_destroy = true }"),
    ]);
    let main = "google_container_cluster.main";
    project
        .refuses(&format!(
            "apply -auto-approve -target={main} -replace={main}"
        ))
        .shows("prevent_destroy");
    assert_eq!(pools(&project), ["main/default-pool", "main/web"]);
}

#[test]
fn a_pool_that_is_to_stay_is_not_destroyed_with_its_cluster() {
    let project = applied(&[&cluster("main", ""), &pool("web", "")]);
    project.write(
        "main.tf",
        "removed {\nfrom = google_container_node_pool.web\nlifecycle { destroy = false }\n}\n",
    );
    project
        .refuses("apply -auto-approve")
        .shows("says to keep it");
    assert_eq!(pools(&project), ["main/default-pool", "main/web"]);
}

#[test]
fn a_targeted_destroy_can_be_repeated_but_not_mistyped() {
    let project = applied(&[&cluster("main", ""), &pool("web", "count = 1")]);
    let destroy = "destroy -auto-approve -target=google_container_node_pool";
    project.ok(&format!("{destroy}.web"));
    assert_eq!(pools(&project), ["main/default-pool"]);
    project.ok(&format!("{destroy}.web")).wrote_nothing();
    project.ok(&format!("{destroy}.web[0]")).wrote_nothing();
    project.refuses(&format!("{destroy}.web[1]"));
    project.refuses(&format!("{destroy}.wbe"));
}

#[test]
fn another_default_project_moves_nothing_and_says_so() {
    let provider = "provider \"google\" { project = \"sim-project\" }\n";
    let project = applied(&[provider, &cluster("main", ""), &pool("web", "")]);
    assert!(!project.ok("plan").stdout.contains("default is"));
    project.edit("main.tf", "sim-project", "other-project");
    let run = project.apply_ok().wrote_nothing().shows(
        r#"its project stays "sim-project", though the provider's default is "other-project""#,
    );
    assert_eq!(run.stdout.matches("default is").count(), 1, "{run}");
}
