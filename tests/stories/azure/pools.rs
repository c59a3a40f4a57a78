//! Changes to pools in place.

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind};

use super::fixture::*;

#[test]
fn labels_of_both_pools_arrive_and_can_be_cleared_while_taints_survive() {
    let lines = |labels: &str| format!("node_labels = {labels}; tags = {labels}");
    let tainted =
        |labels: &str| format!(r#"{labels}; node_taints = ["a=1:NoSchedule", "b=2:NoSchedule"]"#);
    let (first, second) = (
        lines(r#"{ team = "a", old = "x" }"#),
        lines(r#"{ team = "b" }"#),
    );
    let aks = Aks::applied(Lines {
        system: &first,
        web: &tainted(&first),
        cluster: "",
    });
    aks.change_to(Lines {
        system: &second,
        web: &tainted(&second),
        cluster: "",
    });
    for name in ["system", "web"] {
        assert_eq!(aks.pool(name)["nodeLabels"], json!({ "team": "b" }));
        assert_eq!(aks.pool(name)["tags"], json!({ "team": "b" }));
    }
    aks.change_to(Lines {
        system: &lines("{}"),
        web: &tainted(""),
        cluster: "",
    });
    for name in ["system", "web"] {
        assert_eq!(
            [&aks.pool(name)["nodeLabels"], &aks.pool(name)["tags"]],
            [&Value::Null; 2]
        );
    }
    assert_eq!(
        aks.pool("web")["nodeTaints"],
        json!(["a=1:NoSchedule", "b=2:NoSchedule"])
    );
}

#[test]
fn order_and_spelling_are_no_change() {
    let aks = Aks::applied(web(
        r#"zones = ["2", "1"]; node_taints = ["a=1:NoSchedule", "b=2:NoSchedule"]; orchestrator_version = "1.33""#,
    ));
    aks.var("web_size", SMALL.to_lowercase());
    let same = r#"zones = ["1", "2"]; node_taints = ["b=2:NoSchedule", "a=1:NoSchedule"]; orchestrator_version = "1.33.5"; os_sku = ""; pod_subnet_id = """#;
    aks.declare(web(same))
        .edit("main.tf", "West Europe", "westeurope");
    aks.assert_empty_plan();
}

#[test]
fn zero_is_sent_and_unset_bounds_are_not() {
    let aks = Aks::applied(web("node_count = 0"));
    let pool = aks.pool("web");
    assert_eq!(
        [&pool["count"], &pool["minCount"]],
        [&json!(0), &Value::Null]
    );
    aks.change_to(web(
        "auto_scaling_enabled = true; min_count = 0; max_count = 3",
    ));
    assert_eq!(
        [&aks.pool("web")["minCount"], &aks.pool("web")["count"]],
        [0, 0]
    );
    aks.change_to(web("node_count = 1"));
    assert_eq!(aks.pool("web")["maxCount"], Value::Null);
}

#[test]
fn an_upgrade_keeps_the_autoscalers_count_and_follows_the_control_plane() {
    let at = |version: &str| {
        (
            format!("kubernetes_version = {version:?}"),
            format!(
                "orchestrator_version = {version:?}; auto_scaling_enabled = true; node_count = 3; min_count = 1; max_count = 8"
            ),
        )
    };
    let (control_plane, pool) = at("1.32");
    let aks = Aks::applied(Lines {
        cluster: &control_plane,
        web: &pool,
        system: "",
    });
    aks.edit_pool("web", |pool| pool["count"] = 8.into());
    aks.assert_empty_plan();

    aks.declare(Lines {
        cluster: &control_plane,
        web: &at("1.33").1,
        system: "",
    });
    aks.refuses("plan")
        .shows("raise the cluster's kubernetes_version");
    let (control_plane, pool) = at("1.33");
    let run = aks.change_to(Lines {
        cluster: &control_plane,
        web: &pool,
        system: "",
    });
    assert_eq!(writes(&run), ["PUT main", "PUT web"]);
    run.shows("8 nodes rolled");
    assert_eq!(aks.nodes_of("web").len(), 8);
    assert_eq!(aks.pool("web")["currentOrchestratorVersion"], "1.33.5");
    assert_eq!(aks.pool("system")["currentOrchestratorVersion"], "1.32.9");
}

#[test]
fn a_put_carries_over_what_trueup_does_not_know() {
    let aks = Aks::applied(Lines::default());
    aks.edit_pool("web", |pool| {
        pool["messageOfTheDay"] = "aGVsbG8=".into();
        pool["securityProfile"]["enableSecureBoot"] = true.into();
    });
    aks.sim.edit(CLUSTER, |cluster| {
        cluster["properties"]["nodeResourceGroupProfile"] =
            json!({ "restrictionLevel": "ReadOnly" });
    });
    aks.change_to(Lines {
        cluster: r#"tags = { a = "b" }"#,
        web: "node_count = 2",
        system: "",
    });
    assert_eq!(aks.pool("web")["messageOfTheDay"], "aGVsbG8=");
    assert_eq!(aks.pool("web")["securityProfile"]["enableSecureBoot"], true);
    assert_eq!(
        aks.cluster()["properties"]["nodeResourceGroupProfile"]["restrictionLevel"],
        "ReadOnly"
    );
}

#[test]
fn console_changes_are_found_and_put_right() {
    let aks = Aks::applied(web(r#"node_labels = { team = "a" }"#));
    aks.edit_pool("web", |pool| {
        pool["nodeLabels"]["team"] = "b".into();
        pool["nodeTaints"] = json!(["by=hand:NoSchedule"]);
    });
    aks.run("verify")
        .exits(2)
        .shows("node_labels")
        .shows("node_taints");
    aks.apply_ok();
    assert_eq!(aks.pool("web")["nodeLabels"]["team"], "a");
    assert_eq!(aks.pool("web")["nodeTaints"], Value::Null);

    aks.sim.delete(&pool_key("web"));
    assert_eq!(writes(&aks.apply_ok()), ["PUT web"]);
    assert_eq!(aks.pool_names(), ["system", "web"]);
}

#[test]
fn a_write_that_aks_drops_fails_the_apply() {
    let aks = Aks::applied(Lines::default());
    aks.sim.add_fault(Fault::ignore_field("nodeLabels"));
    aks.declare(system(r#"node_labels = { team = "a" }"#));
    aks.apply_fails().shows("node_labels did not read back");
    aks.plan();
}

#[test]
fn deleting_the_machine_size_keeps_the_pool() {
    let aks = Aks::applied(web("max_pods = 50; os_disk_size_gb = 64"));
    aks.declare(Lines::default())
        .edit("main.tf", "vm_size               = var.web_size", "");
    aks.apply_ok().wrote_nothing();
    assert_eq!(aks.pool("web")["maxPods"], 50);
}

#[test]
fn a_stopped_pool_is_never_taken_for_a_match() {
    let aks = Aks::applied(web("node_count = 2"));
    aks.edit_pool("web", |pool| {
        pool["powerState"]["code"] = "Stopped".into();
        pool["count"] = 0.into();
    });
    aks.run("verify").exits(2).shows("node_count");
    aks.refuses("apply -auto-approve")
        .shows("the pool is stopped");
    aks.change_to(web(
        r#"node_count = 2; tags = { a = "b" }; lifecycle { ignore_changes = [node_count] }"#,
    ));
    assert_eq!(aks.pool("web")["powerState"]["code"], "Stopped");
}

#[test]
fn what_aks_would_refuse_fails_the_plan_at_its_line() {
    let aks = Aks::applied(Lines::default());
    let cases = [
        (
            web(r#"node_taints = ["web"]"#),
            "must have the form key=value:NoSchedule",
        ),
        (
            web(r#"node_labels = { "kubernetes.azure.com/mode" = "x" }"#),
            "AKS's own to set",
        ),
        (
            web("auto_scaling_enabled = true; min_count = 3; max_count = 2"),
            "is above max_count",
        ),
        (
            web(r#"eviction_policy = "Deallocate""#),
            "only for a pool whose priority is Spot",
        ),
        (
            web(r#"priority = "Spot"; mode = "System""#),
            "must run Linux on Regular machines",
        ),
        (
            web(r#"upgrade_settings {; max_surge = "1"; max_unavailable = "1"; }"#),
            "only one of",
        ),
        (system("node_count = 0"), "needs at least one node"),
    ];
    for (lines, message) in cases {
        aks.declare(lines)
            .refuses("apply -auto-approve")
            .shows(message)
            .shows("main.tf:");
    }
    aks.declare(Lines::default())
        .var("web_size", "Standard_D4s_v55");
    aks.refuses("apply -auto-approve")
        .shows("westeurope has no machine size Standard_D4s_v55");

    let fresh = Aks::declared(Lines::default());
    fresh.edit("main.tf", r#"= "system""#, r#"= "system-pool""#);
    fresh
        .refuses("apply -auto-approve")
        .shows("at most 12 lower-case letters and digits");
}

#[test]
fn two_pools_wait_out_a_busy_cluster_and_a_rate_limit() {
    let aks = Aks::applied(Lines::default());
    aks.sim.add_fault(Fault::new(FaultKind::Busy).times(3));
    aks.sim.add_fault(
        Fault::new(FaultKind::RateLimit { retry_after: 0 })
            .method("PUT")
            .times(2),
    );
    let run = aks.change_to(Lines {
        system: "node_count = 2",
        web: "node_count = 3",
        cluster: "",
    });
    assert_eq!(run.writes.iter().filter(|it| it.status >= 400).count(), 5);
    assert_eq!(aks.sim.nodes(CLUSTER).len(), 5);
}

#[test]
fn the_spot_taint_goes_with_its_line_unless_the_pool_is_spot() {
    const TAINT: &str = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";
    for (priority, left) in [("Regular", json!(null)), ("Spot", json!([TAINT]))] {
        let priority = format!(r#"priority = "{priority}""#);
        let aks = Aks::applied(web(&format!(r#"{priority}; node_taints = ["{TAINT}"]"#)));
        assert_eq!(aks.pool("web")["nodeTaints"], json!([TAINT]));
        aks.change_to(web(&priority));
        assert_eq!(aks.pool("web")["nodeTaints"], left);
    }
}
