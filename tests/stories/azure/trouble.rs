//! Operations that fail or stall, other writers, and Azure's limits.

use serde_json::json;
use trueup_sim::{Fault, FaultKind, Moment};

use super::fixture::*;

const APPLY: &str = "apply -auto-approve";
const OLD: Lines = Lines {
    cluster: "",
    system: "",
    web: "orchestrator_version = \"1.32\"",
};
const NEW: Lines = Lines {
    cluster: "",
    system: "",
    web: "orchestrator_version = \"1.33\"",
};

#[test]
fn a_stalled_upgrade_shows_the_new_version_and_is_planned_again() {
    let aks = Aks::applied(OLD);
    let nodes = aks.nodes_of("web");
    aks.sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    aks.declare(NEW).apply_fails().shows("AllocationFailed");
    assert_eq!(aks.pool("web")["currentOrchestratorVersion"], "1.33.5");
    assert_eq!(aks.nodes_of("web"), nodes);

    aks.run("verify").exits(2).shows("provisioning_state");
    aks.plan()
        .shows("its last write did not finish")
        .shows("1 node rolled");
    aks.refuses("apply -auto-approve --max-disruption none");
    assert_eq!(writes(&aks.apply_ok()), ["PUT web"]);
    assert_ne!(aks.nodes_of("web"), nodes);
    aks.assert_empty_plan();
}

#[test]
fn nodes_that_still_roll_are_no_match_even_for_a_run_that_did_not_start_it() {
    let aks = Aks::applied(OLD);
    let (state, nodes) = (aks.read("trueup.state.json"), aks.nodes_of("web"));
    aks.sim.add_fault(FaultKind::HangOperation);
    aks.declare(NEW)
        .kill_at(APPLY, Moment::After, "PUT /agentPools/web");
    let other = Aks(aks.neighbour());
    other.declare(NEW).write("trueup.state.json", state);
    other.run("verify").exits(2).shows("Upgrading");

    let run = other.spawn(APPLY);
    run.wait_for(|run| run.has("waiting while it is Upgrading"));
    aks.sim.release();
    run.wait().exits(0).wrote_nothing();
    assert_ne!(aks.nodes_of("web"), nodes);
}

#[test]
fn a_cluster_that_failed_to_come_up_is_finished_by_the_next_apply() {
    let aks = Aks::declared(Lines::default());
    aks.sim
        .add_fault(Fault::new(FaultKind::FailOperation).times(1));
    aks.apply_fails().shows("not enough capacity");
    assert_eq!(aks.pool("system")["provisioningState"], "Failed");
    assert_eq!(writes(&aks.apply_ok()).len(), 3);
    assert!(aks.sim.nodes(CLUSTER).iter().all(|node| node.ready));
    aks.assert_empty_plan();
}

#[test]
fn a_create_that_outlasts_its_timeout_is_picked_up_without_the_signature() {
    let aks = Aks::declared(web(r#"timeouts { create = "1s" }"#));
    aks.sim
        .add_fault(Fault::new(FaultKind::HangOperation).path("/agentPools/"));
    aks.env("TRUEUP_LOG", "trace");
    let run = aks.fails("apply -auto-approve --audit-log ../audit.log");
    let requests = aks.sim.requests();
    assert!(
        requests
            .iter()
            .any(|it| it.query.contains("&s=signed") && it.status == 200)
    );
    let kept = [
        run.stdout,
        run.stderr,
        aks.read("../audit.log"),
        aks.state().to_string(),
    ];
    assert!(
        kept.iter().all(|text| !text.contains("=signed")),
        "{kept:?}"
    );

    aks.sim.release();
    aks.declare(Lines::default()).apply_ok().wrote_nothing();
    assert_eq!(aks.pool_names(), ["system", "web"]);
}

#[test]
fn an_update_does_not_undo_a_write_that_its_read_missed() {
    let aks = Aks::applied(Lines::default());
    let theirs = Aks(aks.neighbour());
    theirs
        .declare(web("node_count = 3"))
        .write("trueup.state.json", aks.read("trueup.state.json"));
    aks.sim.add_fault(FaultKind::StaleRead);
    theirs.kill_on_cue(
        || theirs.spawn(APPLY),
        |kill| aks.sim.on_write(1, Moment::After, kill),
    );
    aks.sim.finish_operations();

    aks.sim.add_fault(FaultKind::StaleRead);
    let run = aks.declare(web(r#"tags = { a = "b" }"#)).spawn(APPLY);
    run.wait_for(|run| run.writes.iter().any(|it| it.status == 412));
    aks.sim.clear_faults();
    run.wait().exits(0);
    assert_eq!(
        [&aks.pool("web")["count"], &aks.pool("web")["tags"]],
        [&json!(3), &json!({ "a": "b" })]
    );
}

#[test]
fn a_create_does_not_overwrite_a_pool_that_its_read_missed() {
    let aks = Aks::declared(web("node_count = 3"));
    aks.ok(&format!("{APPLY} -target={MAIN}"));
    let theirs = Aks(aks.neighbour());
    theirs
        .declare(web("node_count = 2"))
        .write("trueup.state.json", aks.read("trueup.state.json"));
    aks.sim.add_fault(FaultKind::StaleRead);
    theirs.kill_at(APPLY, Moment::After, "PUT /agentPools/web");
    aks.sim.finish_operations();

    aks.sim.add_fault(FaultKind::StaleRead);
    let run = aks.spawn(APPLY);
    run.wait_for(|run| run.writes.iter().any(|it| it.status == 412));
    aks.sim.clear_faults();
    run.wait().exits(1).shows("already exists");
    assert_eq!(aks.pool("web")["count"], 2);
}

#[test]
fn a_plan_of_many_pools_makes_few_requests_and_meets_no_limit() {
    let aks = Aks::applied(Lines::default());
    let many = r#"resource "azurerm_kubernetes_cluster_node_pool" "many" {
                    count                 = 12
                    name                  = "p${count.index}"
                    kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
                  }"#;
    aks.write("many.tf", many).apply_ok();
    aks.sim.insert("azure/throttling", json!({}));
    aks.sim.clear_requests();
    aks.unset_env("TRUEUP_QUOTA_FACTOR").assert_empty_plan();
    let requests = aks.sim.requests();
    let reads = requests
        .iter()
        .filter(|it| it.path.starts_with("/subscriptions/"));
    assert_eq!(reads.map(|it| it.status).collect::<Vec<_>>(), [200, 200]);
}

#[test]
fn a_wrong_subscription_or_secret_is_an_error_and_forgets_nothing() {
    let aks = Aks::declared(Lines::default());
    aks.env(
        "ARM_SUBSCRIPTION_ID",
        "11111111-1111-4111-8111-111111111111",
    );
    aks.refuses(APPLY)
        .shows("11111111-1111-4111-8111-111111111111");
    aks.unset_env("ARM_SUBSCRIPTION_ID")
        .refuses(APPLY)
        .shows("set ARM_SUBSCRIPTION_ID");

    let aks = Aks::applied(Lines::default());
    aks.env("ARM_CLIENT_SECRET", "not-the-secret-at-all");
    aks.refuses("destroy -auto-approve")
        .lacks("not-the-secret-at-all");
    assert_eq!(aks.ok("state list").stdout.lines().count(), 3);
}

#[test]
fn a_new_secret_counts_only_once_its_operation_has_succeeded() {
    let aks = Aks::declared(cluster(
        r#"service_principal {; client_id = "app"; client_secret = "first-secret"; }"#,
    ));
    aks.edit("main.tf", r#"identity { type = "SystemAssigned" }"#, "")
        .apply_ok();
    aks.sim.add_fault(FaultKind::HangOperation);
    aks.sim.add_fault(FaultKind::FailOperation);
    let run = aks
        .edit("main.tf", "first-secret", "second-secret")
        .spawn(APPLY);
    run.wait_for(|run| run.writes.len() == 1);
    aks.sim.edit(CLUSTER, |it| {
        it["properties"]["provisioningState"] = "Succeeded".into()
    });
    let polled = aks.sim.request_count();
    run.wait_for(|_| aks.sim.request_count() > polled + 4);
    aks.sim.release();
    run.wait().exits(1).shows("AllocationFailed");

    aks.sim.clear_faults();
    assert_eq!(
        writes(&aks.apply_ok()).last().unwrap(),
        "POST resetServicePrincipalProfile"
    );
    aks.assert_empty_plan();
}

#[test]
fn the_simulator_takes_twenty_puts_to_a_pool_and_then_throttles_that_pool() {
    let aks = Aks::declared(Lines::default());
    aks.sim.insert("azure/throttling", json!({}));
    let client = reqwest::blocking::Client::builder()
        .no_proxy()
        .tls_certs_only([]);
    let client = client.build().unwrap();
    let token = token(&aks.sim, &client);
    let wait_after_put = |pool: &str| {
        let url = format!(
            "{}/azure{CLUSTER_ID}/agentPools/{pool}?api-version=2025-10-01",
            aks.sim.url()
        );
        let body = serde_json::json!({"properties": {"count": 1}});
        let reply = client
            .put(url)
            .bearer_auth(&token)
            .json(&body)
            .send()
            .unwrap();
        (reply.status() == 429).then(|| reply.headers()["retry-after"].clone())
    };
    assert!((0..20).all(|_| wait_after_put("web").is_none()));
    assert!((0..10).any(|_| wait_after_put("web").is_some()));
    assert_eq!(wait_after_put("system"), None);
}

#[test]
fn a_create_with_no_answer_is_not_looked_for_in_another_subscription() {
    let aks = Aks::declared(Lines::default());
    aks.kill_at(APPLY, Moment::After, "PUT /managedClusters/main");
    let [own, other] = [
        "00000000-0000-0000-0000-000000000000",
        "11111111-1111-4111-8111-111111111111",
    ];
    (aks.env("ARM_SUBSCRIPTION_ID", other).refuses(APPLY))
        .shows(&format!("subscription_id was \"{own}\""));
    aks.env("ARM_SUBSCRIPTION_ID", own).apply_ok();
    assert_eq!(aks.pool_names(), ["system", "web"]);
}
