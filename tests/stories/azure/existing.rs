//! Clusters that trueup did not make: import, Terraform's state, and `discover`.

use serde_json::json;

use super::fixture::*;

const LINES: Lines = Lines {
    cluster: r#"tags = { team = "a" }
                maintenance_window_auto_upgrade {; frequency = "Weekly"; interval = 2; duration = 4
                  day_of_week = "Friday"; start_time = "03:00"; }"#,
    system: "only_critical_addons_enabled = true; node_count = 2",
    web: r#"priority = "Spot"; node_labels = { team = "a" }"#,
};

/// Another folder on a cloud that already has the cluster.
fn newcomer() -> Aks {
    Aks(Aks::applied(LINES).neighbour())
}

fn write_terraform_state(aks: &Aks) {
    let resource = |kind: &str, name: &str, attributes| {
        json!({
            "mode": "managed", "type": kind, "name": name,
            "provider": "provider[\"registry.terraform.io/hashicorp/azurerm\"]",
            "instances": [{ "schema_version": 1, "attributes": attributes }],
        })
    };
    let cluster =
        json!({ "id": CLUSTER_ID, "name": "main", "default_node_pool": [{ "name": "system" }] });
    let pool = json!({ "id": format!("{CLUSTER_ID}/agentPools/web"), "name": "web" });
    let resources = [
        resource("azurerm_kubernetes_cluster", "main", cluster),
        resource("azurerm_kubernetes_cluster_node_pool", "web", pool),
    ];
    let state =
        json!({ "version": 4, "serial": 1, "lineage": "a", "outputs": {}, "resources": resources });
    aks.write("terraform.tfstate", state.to_string());
}

#[test]
fn an_import_in_any_case_gives_an_empty_plan_and_leaves_what_the_files_omit() {
    let aks = newcomer();
    aks.declare(LINES)
        .refuses("apply -auto-approve")
        .shows("already exists");
    aks.ok(&format!("import {MAIN} {}", CLUSTER_ID.to_lowercase()));
    aks.fails(&format!("import {WEB} main/web"))
        .shows("/agentPools/<pool>");
    aks.ok(&format!("import {WEB} {CLUSTER_ID}/agentPools/web"));
    aks.assert_empty_plan();

    let other = Aks(aks.neighbour());
    other
        .declare(Lines::default())
        .ok(&format!("import {MAIN} {CLUSTER_ID}"));
    other.ok(&format!("import {WEB} {CLUSTER_ID}/agentPools/web"));
    other
        .apply_ok()
        .wrote_nothing()
        .shows(r#"priority = "Spot""#);
}

#[test]
fn terraforms_cluster_is_verified_repaired_and_adopted() {
    let aks = newcomer();
    write_terraform_state(aks.declare(LINES));
    aks.ok("verify --tfstate terraform.tfstate");
    aks.edit_pool("system", |pool| pool["nodeTaints"] = json!([]));
    aks.run("verify --tfstate terraform.tfstate")
        .exits(2)
        .shows("default_node_pool");
    assert_eq!(
        writes(&aks.ok("apply -auto-approve --tfstate terraform.tfstate")),
        ["PUT system"]
    );

    aks.ok("adopt --tfstate terraform.tfstate").wrote_nothing();
    std::fs::remove_file(aks.path("terraform.tfstate")).unwrap();
    aks.assert_empty_plan();
}

#[test]
fn discover_writes_files_that_match_and_finds_every_page() {
    let made = Aks::applied(LINES);
    let more = r#"resource "azurerm_kubernetes_cluster" "more" {
                    count               = 3
                    name                = "more${count.index}"
                    resource_group_name = "Other.Group(1)"
                    location            = "eastus"
                    dns_prefix          = "more"
                    identity { type = "SystemAssigned" }
                    default_node_pool { name = "default" }
                  }"#;
    made.write("more.tf", more).apply_ok();
    let aks = Aks(made.neighbour());
    aks.ok("discover azurerm --out main.tf").wrote_nothing();
    aks.apply_ok().wrote_nothing();
    assert_eq!(aks.ok("state list").stdout.lines().count(), 9);
    aks.ok("verify");
}

#[test]
fn under_sim_a_folder_of_pools_gets_the_cluster_that_it_reads() {
    let aks = Aks::declared(Lines::default());
    aks.write(
        "main.tf",
        r#"data "azurerm_kubernetes_cluster" "main" {
             name                = "elsewhere"
             resource_group_name = "shop"
           }
           resource "azurerm_kubernetes_cluster_node_pool" "web" {
             name                  = "web"
             kubernetes_cluster_id = data.azurerm_kubernetes_cluster.main.id
             vm_size               = "Standard_Z99_v9"
           }"#,
    );
    aks.refuses("plan").shows("there is no cluster");
    aks.ok("apply --sim -auto-approve").shows("1 created");
    aks.ok("plan --sim -detailed-exitcode");
}

#[test]
fn a_rotated_default_pool_is_forecast_without_its_cluster() {
    let aks = newcomer();
    write_terraform_state(aks.declare(LINES));
    aks.var("system_size", LARGE);
    let plan = "plan --tfstate terraform.tfstate";
    (aks.ok(plan).shows("the provider does so in an update")).lacks("it goes with");
    (aks.refuses(&format!("{plan} --max-disruption none"))).shows("default_node_pool");

    aks.edit("main.tf", "\"system\"", "\"other\"");
    aks.ok(plan).shows(&format!("it goes with {MAIN}"));
}
