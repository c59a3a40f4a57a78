//! A new machine size by way of a successor and a drain.

use serde_json::json;
use trueup_sim::{Moment, budget};

use super::fixture::*;
use crate::harness::Run;

const APPLY: &str = "apply -auto-approve";
const ENTRA: &str = "local_account_disabled = true; azure_active_directory_role_based_access_control { azure_rbac_enabled = true }";

/// The pods are there before the change, so that losing one shows.
fn running(lines: Lines) -> Aks {
    let aks = Aks::applied(lines);
    assert_eq!(aks.sim.lost_pods(CLUSTER), [] as [String; 0]);
    aks.sim.reset_capacity_history();
    aks
}

#[track_caller]
fn assert_no_outage(aks: &Aks) {
    assert_eq!(aks.sim.lost_pods(CLUSTER), [] as [String; 0]);
    let history = aks.sim.capacity_history(CLUSTER);
    assert_eq!(history.iter().min(), history.first(), "{history:?}");
    aks.assert_empty_plan();
}

#[track_caller]
fn assert_two_hops(run: &Run, name: &str) {
    let sent = writes(run);
    let stopgap = sent[0].strip_prefix("PUT ").unwrap();
    let expected = [
        ("PUT", stopgap),
        ("DELETE", name),
        ("PUT", name),
        ("DELETE", stopgap),
    ];
    assert_eq!(
        sent,
        expected.map(|(method, pool)| format!("{method} {pool}"))
    );
    assert!(
        run.writes.iter().any(|it| it.path.ends_with("/eviction")),
        "{run}"
    );
}

#[test]
fn a_pool_changes_size_with_no_temporary_name_and_no_lost_pod() {
    let lines = Lines {
        system: "only_critical_addons_enabled = true",
        web: "node_count = 2",
        cluster: "",
    };
    let aks = running(lines);
    assert_two_hops(&aks.var("web_size", LARGE).apply_ok(), "web");
    assert_eq!(aks.pool("web")["vmSize"], LARGE);
    assert_no_outage(&aks);
}

#[test]
fn the_default_pool_changes_size_with_a_system_pool_there_throughout() {
    let aks = running(Lines {
        system: r#"node_count = 2; zones = ["1", "2"]"#,
        web: "node_count = 0",
        cluster: "",
    });
    let cluster = aks.cluster();
    let run = aks.var("system_size", LARGE).apply_ok();
    assert_two_hops(&run, "system");
    let mut creates = run.writes.iter().filter(|it| it.method == "PUT");
    assert!(creates.all(|it| it.request_body["properties"]["mode"] == "System"));
    assert_eq!(
        (aks.pool("system")["vmSize"].as_str(), aks.cluster()),
        (Some(LARGE), cluster)
    );
    assert_no_outage(&aks);
}

#[test]
fn a_renamed_default_pool_takes_one_hop_and_keeps_its_taint() {
    let aks = running(system("only_critical_addons_enabled = true"));
    aks.edit("main.tf", r#"= "system""#, r#"= "core""#);
    assert_eq!(writes(&aks.apply_ok()), ["PUT core", "DELETE system"]);
    assert_eq!(
        aks.pool("core")["nodeTaints"],
        json!(["CriticalAddonsOnly=true:NoSchedule"])
    );
    assert_no_outage(&aks);
}

#[test]
fn with_entra_id_the_drain_uses_a_token_for_the_cluster() {
    let aks = running(Lines {
        cluster: ENTRA,
        web: "node_count = 0",
        system: "",
    });
    assert_two_hops(&aks.var("system_size", LARGE).apply_ok(), "system");
    assert_no_outage(&aks);
}

#[test]
fn a_windows_pools_stopgap_fits_in_six_characters() {
    let aks = Aks::declared(web(r#"os_type = "Windows""#));
    aks.edit("main.tf", r#"= "web""#, r#"= "webwin""#)
        .apply_ok();
    aks.var("web_size", LARGE).apply_ok();
    assert_eq!(aks.pool_names(), ["system", "webwin"]);
    assert_eq!(aks.pool("webwin")["vmSize"], LARGE);
}

#[test]
fn a_blocked_drain_deletes_nothing_and_gives_the_autoscaler_its_bounds_back() {
    let scaled =
        r#"auto_scaling_enabled = true; min_count = 2; max_count = 4; timeouts { delete = "1s" }"#;
    let aks = running(Lines {
        system: "only_critical_addons_enabled = true",
        web: scaled,
        cluster: "",
    });
    aks.sim.apply_manifest(CLUSTER, budget("web", 0));
    let run = aks.var("web_size", LARGE).apply_fails();
    assert!(
        run.writes
            .iter()
            .any(|it| it.request_body["properties"]["enableAutoScaling"] == false)
    );
    let old = aks.pool("web");
    let kept = ["vmSize", "enableAutoScaling", "minCount", "maxCount"].map(|key| old[key].clone());
    assert_eq!(json!(kept), json!([SMALL, true, 2, 4]), "{run}");

    aks.sim.apply_manifest(CLUSTER, budget("web", 1));
    aks.edit("main.tf", "\"1s\"", "\"10m\"").apply_ok();
    assert_eq!(aks.pool_names(), ["system", "web"]);
    assert_no_outage(&aks);
}

#[test]
fn a_workload_that_selects_the_pools_name_stops_the_plan() {
    let aks = running(Lines::default());
    let mut pinned = trueup_sim::deployment("pinned", 1);
    pinned["spec"]["template"]["spec"]["nodeSelector"] = json!({ "agentpool": "web" });
    aks.sim.apply_manifest(CLUSTER, pinned);
    aks.var("web_size", LARGE).refuses(APPLY).shows("pinned");
}

#[test]
fn a_pool_can_gain_a_zone_under_a_workload_that_selects_its_old_one() {
    let aks = running(web(r#"zones = ["1"]"#));
    let mut zonal = trueup_sim::deployment("zonal", 1);
    zonal["spec"]["template"]["spec"]["nodeSelector"] =
        json!({ "topology.kubernetes.io/zone": "westeurope-1" });
    aks.sim.apply_manifest(CLUSTER, zonal);
    aks.declare(web(r#"zones = ["2"]"#))
        .refuses(APPLY)
        .shows("zonal");
    aks.change_to(web(r#"zones = ["1", "2"]"#));
    assert_no_outage(&aks);
}

#[test]
fn the_default_pools_replacement_survives_a_kill_at_every_write() {
    let aks = running(web("node_count = 0"));
    for (moment, size) in [(Moment::After, LARGE), (Moment::Before, SMALL)] {
        aks.var("system_size", size);
        // A run that is killed before its second write has made one, so each gets a step further.
        let nth = if moment == Moment::After { 1 } else { 2 };
        let mut kills = 0;
        while aks.kill_at_write(APPLY, nth, moment).code.is_none() {
            kills += 1;
            assert!(kills < 60, "it makes no progress");
            let is_system = |name: &String| {
                aks.sim
                    .object(&pool_key(name))
                    .is_some_and(|it| it["properties"]["mode"] == "System")
            };
            assert!(aks.pool_names().iter().any(is_system));
        }
        assert!(kills >= 6, "{kills}");
        assert_eq!(aks.pool_names(), ["system", "web"]);
        assert_eq!(aks.pool("system")["vmSize"], size);
        assert_no_outage(&aks);
    }
}
