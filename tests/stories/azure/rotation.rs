//! What a pool keeps when it is made again for a change that the provider plans as an update.

use serde_json::{Value, json};
use trueup_sim::Moment;

use super::fixture::*;

const APPLY: &str = "apply -auto-approve";
const KEEPS: &str = "the new pool keeps what the files omit or ignore";

/// Settings that no line of the files has ever had.
fn set_in_the_portal(aks: &Aks, pool: &str) {
    aks.edit_pool(pool, |it| {
        it["osSKU"] = json!("AzureLinux");
        it["maxPods"] = json!(50);
        it["nodeLabels"]["team"] = json!("shop");
        it["upgradeSettings"]["drainTimeoutInMinutes"] = json!(90);
        it["orchestratorVersion"] = json!("1.32.9");
        it["currentOrchestratorVersion"] = json!("1.32.9");
    });
}

fn settings(aks: &Aks, pool: &str) -> [Value; 5] {
    let pool = aks.pool(pool);
    let keys = [
        "osSKU",
        "maxPods",
        "nodeLabels",
        "upgradeSettings",
        "currentOrchestratorVersion",
    ];
    keys.map(|key| pool[key].clone())
}

#[test]
fn a_new_size_keeps_what_the_files_leave_to_aks() {
    let spot = web(r#"priority = "Spot""#);
    for (lines, name) in [(spot, "web"), (Lines::default(), "system")] {
        let aks = Aks::applied(lines);
        set_in_the_portal(&aks, name);
        let before = settings(&aks, name);
        let run = aks.var(&format!("{name}_size"), LARGE).apply_ok();
        run.shows(KEEPS).shows("The cloud matches the files");
        assert_eq!(aks.pool(name)["vmSize"], LARGE);
        assert_eq!(settings(&aks, name), before);
        aks.assert_empty_plan();
    }
}

#[test]
fn they_survive_a_kill_once_the_old_pool_is_deleted() {
    for flags in ["", " --replace-strategy delete-first"] {
        let aks = Aks::applied(Lines::default());
        set_in_the_portal(&aks, "web");
        let before = settings(&aks, "web");
        aks.var("web_size", LARGE);
        let apply = format!("{APPLY}{flags}");
        aks.kill_at(&apply, Moment::After, "DELETE /agentPools/web");
        aks.ok(&apply);
        assert_eq!(aks.pool_names(), ["system", "web"]);
        assert_eq!(settings(&aks, "web"), before, "{flags}");
        aks.assert_empty_plan();
    }
}

#[test]
fn an_ignored_version_is_not_put_back() {
    let aks = Aks::applied(web(
        r#"orchestrator_version = "1.31"; lifecycle { ignore_changes = [orchestrator_version] }"#,
    ));
    set_in_the_portal(&aks, "web");
    aks.var("web_size", LARGE).apply_ok();
    assert_eq!(aks.pool("web")["currentOrchestratorVersion"], "1.32.9");
    aks.assert_empty_plan();
}

#[test]
fn labels_whose_line_is_deleted_in_the_same_edit_are_not_kept() {
    let aks = Aks::applied(web(r#"node_labels = { team = "shop" }"#));
    aks.var("web_size", LARGE);
    aks.change_to(Lines::default());
    assert_eq!(aks.pool("web")["nodeLabels"], Value::Null);
}

#[test]
fn a_pool_that_the_provider_would_replace_starts_afresh() {
    let aks = Aks::applied(Lines::default());
    set_in_the_portal(&aks, "web");
    aks.var("web_size", LARGE);
    aks.change_to(web(r#"priority = "Spot""#)).lacks(KEEPS);
    assert_eq!(aks.pool("web")["osSKU"], "Ubuntu");

    set_in_the_portal(&aks, "web");
    aks.ok(&format!("{APPLY} -replace {WEB}")).lacks(KEEPS);
    assert_eq!(aks.pool("web")["osSKU"], "Ubuntu");
}
