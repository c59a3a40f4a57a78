//! Faults that people have reported of other tools on AKS.

use serde_json::json;
use trueup_sim::{Fault, FaultKind};

use super::fixture::*;
use crate::harness::wait_until;

const SPOT_LABEL: &str = "kubernetes.azure.com/scalesetpriority";
const SPOT_TAINT: &str = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule";

#[test]
fn the_surge_and_the_subnet_that_aks_fills_in_are_no_change() {
    let aks = Aks::applied(system(r#"vnet_subnet_id = "/subnets/nodes""#));
    let pool = aks.pool("web");
    assert_eq!(pool["upgradeSettings"]["maxSurge"], "10%");
    assert_eq!(pool["vnetSubnetID"], "/subnets/nodes");
    aks.assert_empty_plan();
    aks.ok("verify");
}

#[test]
fn a_drain_timeout_that_leaves_the_files_stays_in_the_cloud() {
    let settings = "upgrade_settings {; max_surge = \"33%\"; drain_timeout_in_minutes = 45; }";
    let aks = Aks::applied(system(settings));
    aks.change_to(system("upgrade_settings { max_surge = \"33%\" }"))
        .wrote_nothing();
    aks.change_to(Lines::default()).wrote_nothing();
    assert_eq!(
        aks.pool("system")["upgradeSettings"]["drainTimeoutInMinutes"],
        45
    );
}

#[test]
fn a_cluster_id_in_another_case_is_the_same_cluster() {
    let aks = Aks::applied(Lines::default());
    let id = CLUSTER_ID.replace("resourceGroups/shop", "resourcegroups/SHOP");
    aks.edit(
        "main.tf",
        "azurerm_kubernetes_cluster.main.id",
        &format!("{id:?}"),
    );
    aks.assert_empty_plan();
    aks.ok("verify");
    aks.destroy_ok();
    assert_eq!(aks.sim.object(CLUSTER), None);
}

#[test]
fn a_spot_pool_keeps_its_own_label_and_taint_and_is_sent_no_surge() {
    let spot = r#"priority = "Spot"; upgrade_settings { max_surge = "10%" }"#;
    let aks = Aks::applied(web(&format!(r#"{spot}; node_labels = {{ team = "a" }}"#)));
    assert_eq!(aks.pool("web")["upgradeSettings"], json!({}));
    aks.assert_empty_plan();

    let edited =
        format!(r#"{spot}; node_labels = {{ team = "b" }}; node_taints = ["a=b:NoSchedule"]"#);
    let run = aks.change_to(web(&edited));
    let sent = &run.writes[0].request_body["properties"];
    assert_eq!(
        sent["nodeLabels"],
        json!({ "team": "b", SPOT_LABEL: "spot" })
    );
    assert_eq!(sent["nodeTaints"], json!(["a=b:NoSchedule", SPOT_TAINT]));

    aks.change_to(web(&format!("{spot}; node_taints = [{SPOT_TAINT:?}]")));
    assert_eq!(aks.pool("web")["nodeTaints"], json!([SPOT_TAINT]));
    assert_eq!(aks.pool("web")["nodeLabels"], json!({ SPOT_LABEL: "spot" }));
}

#[test]
fn a_higher_minimum_raises_the_default_pool_to_it() {
    let scaled = |least| format!("auto_scaling_enabled = true; min_count = {least}; max_count = 5");
    let aks = Aks::applied(Lines {
        system: &scaled(2),
        web: &scaled(2),
        cluster: "",
    });
    aks.edit_pool("web", |pool| pool["count"] = 4.into());
    aks.change_to(Lines {
        system: &scaled(3),
        web: &scaled(3),
        cluster: "",
    });
    assert_eq!(
        [aks.nodes_of("system").len(), aks.nodes_of("web").len()],
        [3, 4]
    );
}

#[test]
fn an_upgrade_waits_for_somebody_elses_pool() {
    let aks = Aks::applied(cluster("kubernetes_version = \"1.33\""));
    let theirs = Aks(aks.neighbour());
    theirs.write(
        "main.tf",
        format!(
            "resource \"azurerm_kubernetes_cluster_node_pool\" \"batch\" {{\nname = \"batch\"\nkubernetes_cluster_id = {CLUSTER_ID:?}\n}}"
        ),
    );
    aks.sim
        .add_fault(Fault::new(FaultKind::HangOperation).path("/batch"));
    let other = theirs.spawn("apply -auto-approve");
    wait_until("their pool", || {
        aks.sim.object(&pool_key("batch")).is_some()
    });

    let ours = aks
        .declare(cluster("kubernetes_version = \"1.34\""))
        .spawn("apply -auto-approve");
    ours.wait_for(|run| {
        run.writes
            .iter()
            .any(|it| it.response_body["code"] == "EtagMismatch")
    });
    aks.sim.release();
    ours.wait().exits(0);
    other.wait().exits(0);
    assert_eq!(
        aks.cluster()["properties"]["currentKubernetesVersion"],
        "1.34.1"
    );
}

#[test]
fn an_operation_that_outlasts_its_pool_does_not_hold_the_run() {
    let aks = Aks::applied(Lines::default());
    aks.sim.add_fault(FaultKind::HangOperation);
    let run = aks
        .declare(web("node_count = 2"))
        .spawn("apply -auto-approve");
    run.wait_for(|run| run.writes.len() == 1);
    aks.edit_pool("web", |pool| pool["provisioningState"] = "Succeeded".into());
    run.wait().exits(0);
    assert_eq!(
        (aks.sim.pending_operations(), aks.nodes_of("web").len()),
        (1, 2)
    );
}

#[test]
fn a_taint_changes_in_place_and_a_temporary_name_changes_nothing() {
    let aks = Aks::applied(web(r#"temporary_name_for_rotation = "one""#));
    let nodes = aks.sim.node_names();
    aks.change_to(web(r#"temporary_name_for_rotation = "two""#))
        .wrote_nothing();
    let run = aks.change_to(web(r#"node_taints = ["tier=web:NoSchedule"]"#));
    assert_eq!(writes(&run), ["PUT web"]);
    assert_eq!(
        aks.pool("web")["nodeTaints"],
        json!(["tier=web:NoSchedule"])
    );
    assert_eq!(aks.sim.node_names(), nodes);
}
