use std::sync::mpsc;

use serde_json::{Value, json};
use trueup_sim::{Fault, FaultKind, Moment};

use crate::client::*;

fn label(value: &str) -> Value {
    json!({ "labels": { "labels": { "a": value } } })
}

fn stored_label(gke: &Gke) -> Value {
    gke.sim.object(POOL_KEY).unwrap()["config"]["labels"]["a"].clone()
}

fn is_dropped(gke: &Gke, body: &Value) -> bool {
    let dropped = gke
        .request("PUT", POOL)
        .bearer_auth(TOKEN)
        .json(body)
        .send()
        .is_err();
    gke.sim.finish_operations();
    dropped
}

#[test]
fn an_ignored_field_is_reported_as_written() {
    let gke = Gke::with_cluster();
    gke.write("PUT", POOL, label("old"));
    gke.sim.add_fault(Fault::ignore_field("labels"));
    assert!(gke.write("PUT", POOL, label("new")).get("error").is_none());
    assert_eq!(stored_label(&gke), "old");
    gke.add_pool("fresh", json!({ "labels": { "a": "b" }, "tags": ["kept"] }));
    let config = &gke.get("clusters/c/nodePools/fresh")["config"];
    assert_eq!(
        (&config["labels"], &config["tags"]),
        (&Value::Null, &json!(["kept"]))
    );
}

#[test]
fn stale_reads_hide_a_finished_write_a_set_number_of_times() {
    let gke = Gke::with_cluster();
    gke.write("PUT", POOL, label("old"));
    gke.sim.add_fault(Fault::new(FaultKind::StaleRead).times(2));
    assert_eq!(gke.write("PUT", POOL, label("new"))["status"], "DONE");
    let seen = [(); 3].map(|()| gke.get(CLUSTER)["nodePools"][0]["config"]["labels"]["a"].clone());
    assert_eq!(seen, ["old", "old", "new"]);
}

#[test]
fn refusals_can_be_switched_on_over_http() {
    let gke = Gke::with_cluster();
    let fault = json!({ "kind": "rate_limit", "retry_after": 7, "path": "nodePools", "after": 1, "times": 1 });
    assert_eq!(gke.send("POST", "/_sim/faults", fault).0, 204);
    gke.sim.clear_requests();
    let waits = [CLUSTER, POOL, POOL, POOL].map(|path| {
        let reply = gke.request("GET", path).bearer_auth(TOKEN).send().unwrap();
        reply
            .headers()
            .get("retry-after")
            .is_some_and(|seconds| seconds == "7")
    });
    assert_eq!(waits, [false, false, true, false]);
    let log: Vec<_> = gke
        .sim
        .requests()
        .iter()
        .map(|exchange| (exchange.status, exchange.faulted))
        .collect();
    assert_eq!(log, [(200, false), (200, false), (429, true), (200, false)]);
}

#[test]
fn a_reset_loses_the_write_and_a_lost_reply_does_not() {
    let gke = Gke::with_cluster();
    gke.sim.add_fault(Fault::new(FaultKind::LostReply).times(1));
    assert!(is_dropped(&gke, &label("arrived")));
    gke.sim.add_fault(Fault::new(FaultKind::Reset).times(1));
    assert!(is_dropped(&gke, &label("lost")));
    assert_eq!(stored_label(&gke), "arrived");
}

#[test]
fn a_hook_runs_before_or_after_the_chosen_write() {
    for (moment, left) in [(Moment::Before, "first"), (Moment::After, "second")] {
        let gke = Gke::with_cluster();
        let (report, ran) = mpsc::channel();
        gke.sim
            .on_write(2, moment, move || report.send(()).unwrap());
        gke.write("PUT", POOL, label("first"));
        assert!(ran.try_recv().is_err());
        assert!(is_dropped(&gke, &label("second")));
        assert!(ran.try_recv().is_ok());
        assert_eq!(stored_label(&gke), left);
    }
}

#[test]
fn a_stock_out_leaves_the_pool_in_error_without_ready_nodes() {
    let gke = Gke::with_cluster();
    gke.sim.add_fault(FaultKind::FailOperation);
    let operation = gke.write(
        "POST",
        "clusters/c/nodePools",
        json!({ "nodePool": { "name": "n", "initialNodeCount": 1 } }),
    );
    assert_eq!(operation["error"]["code"], 8);
    assert_eq!(gke.get("clusters/c/nodePools/n")["status"], "ERROR");
    assert_eq!(gke.sim.capacity_history(CLUSTER_KEY), [0, 2]);
}

#[test]
fn a_hanging_operation_finishes_once_released() {
    let gke = Gke::with_cluster();
    gke.sim.add_fault(FaultKind::HangOperation);
    assert_eq!(gke.write("PUT", POOL, label("late"))["status"], "RUNNING");
    gke.sim.release();
    assert_eq!(stored_label(&gke), "late");
}

#[test]
fn issued_tokens_expire() {
    let gke = Gke::with_cluster();
    let form = [
        ("grant_type", "refresh_token"),
        ("client_id", "a"),
        ("client_secret", "b"),
        ("refresh_token", "c"),
    ];
    let grant: Value = gke
        .request("POST", "/google/token")
        .form(&form)
        .send()
        .unwrap()
        .json()
        .unwrap();
    gke.sim
        .add_fault(Fault::new(FaultKind::ExpireTokens).after(1).times(1));
    let read = |()| {
        gke.request("GET", CLUSTER)
            .bearer_auth(grant["access_token"].as_str().unwrap())
            .send()
            .unwrap()
            .status()
    };
    assert_eq!([(); 2].map(read), [200, 401]);
}
