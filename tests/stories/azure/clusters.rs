//! A cluster's own settings, its maintenance windows and the data sources.

use serde_json::{Value, json};

use super::fixture::*;

const APPLY: &str = "apply -auto-approve";

#[test]
fn settings_then_the_version_go_in_puts_that_leave_the_pools_alone() {
    let aks = Aks::applied(cluster(r#"kubernetes_version = "1.32""#));
    let pools = aks.sim.objects(&pool_key(""));
    aks.declare(cluster(r#"kubernetes_version = "1.34""#))
        .refuses(APPLY)
        .shows("apply 1.33 first");
    aks.declare(cluster(r#"kubernetes_version = "1.31""#))
        .refuses(APPLY);

    let run = aks.change_to(cluster(
        r#"kubernetes_version = "1.33"; sku_tier = "Standard""#,
    ));
    let sent = run.writes.iter().map(|it| {
        let body = &it.request_body;
        json!([body["sku"]["tier"], body["properties"]["kubernetesVersion"]])
    });
    assert_eq!(
        sent.collect::<Value>(),
        json!([["Standard", "1.32"], ["Standard", "1.33"]])
    );
    assert_eq!(aks.sim.objects(&pool_key("")), pools);
}

#[test]
fn a_version_that_a_channel_has_raised_is_left() {
    let aks = Aks::applied(cluster(
        r#"kubernetes_version = "1.32.7"; automatic_upgrade_channel = "stable""#,
    ));
    aks.sim.edit(CLUSTER, |it| {
        it["properties"]["currentKubernetesVersion"] = "1.33.5".into()
    });
    aks.assert_empty_plan();
}

#[test]
fn a_change_that_goes_one_way_is_in_place_and_its_reverse_replaces() {
    let network = |lines: &str| format!("network_profile {{; {lines}; }}");
    let kubenet = network(r#"network_plugin = "kubenet""#);
    let aks = Aks::applied(cluster(&kubenet));
    let overlay = network(r#"network_plugin = "azure"; network_plugin_mode = "overlay""#);
    let run = aks.change_to(cluster(&format!("{overlay}; oidc_issuer_enabled = true")));
    assert_eq!(writes(&run), ["PUT main"]);
    assert_eq!(
        aks.cluster()["properties"]["networkProfile"]["networkPluginMode"],
        "overlay"
    );

    for back in [format!("{overlay}; oidc_issuer_enabled = false"), kubenet] {
        assert_eq!(
            aks.declare(cluster(&back)).planned_actions()[MAIN],
            "delete,create"
        );
        aks.plan().shows("2 pools replaced");
    }
    aks.declare(cluster(&overlay)).assert_empty_plan();
}

#[test]
fn an_emptied_allow_list_is_cleared_with_a_warning() {
    let ranges = r#"api_server_access_profile { authorized_ip_ranges = ["203.0.113.0/24", "192.0.2.0/24"] }"#;
    let aks = Aks::applied(cluster(ranges));
    let stored =
        || aks.cluster()["properties"]["apiServerAccessProfile"]["authorizedIPRanges"].take();
    aks.sim.edit(CLUSTER, |it| {
        it["properties"]["apiServerAccessProfile"] = json!({})
    });
    aks.apply_ok();
    assert_eq!(stored(), json!(["192.0.2.0/24", "203.0.113.0/24"]));
    aks.change_to(Lines::default())
        .shows("every address can reach the API server");
    assert_eq!(stored(), Value::Null);
}

#[test]
fn maintenance_windows_are_objects_of_their_own() {
    let window = |frequency: &str| {
        format!(
            r#"maintenance_window {{; allowed {{; day = "Sunday"; hours = [2, 1]; }}; }}
               maintenance_window_node_os {{; frequency = "{frequency}"; interval = 1; duration = 4
                 day_of_week = "Friday"; day_of_month = 0; start_time = "03:00"; }}"#
        )
    };
    let aks = Aks::applied(cluster(&window("Weekly")));
    let key = format!("{CLUSTER}/maintenanceConfigurations/aksmanagednodeosupgradeschedule");
    let schedule =
        || aks.sim.object(&key).unwrap()["properties"]["maintenanceWindow"]["schedule"].take();
    assert_eq!(
        schedule(),
        json!({ "weekly": { "intervalWeeks": 1, "dayOfWeek": "Friday" } })
    );

    let run = aks.change_to(cluster(&window("Daily")));
    assert_eq!(writes(&run), ["PUT aksManagedNodeOSUpgradeSchedule"]);
    assert_eq!(schedule(), json!({ "daily": { "intervalDays": 1 } }));
    aks.declare(cluster(&window("AbsoluteMonthly")))
        .refuses(APPLY)
        .shows("needs day_of_month");

    let run = aks.change_to(Lines::default());
    assert_eq!(
        writes(&run),
        ["DELETE default", "DELETE aksManagedNodeOSUpgradeSchedule"]
    );
}

#[test]
fn an_add_on_in_another_case_is_the_same_add_on() {
    let aks = Aks::applied(cluster("azure_policy_enabled = true"));
    aks.sim.edit(CLUSTER, |it| {
        it["properties"]["addonProfiles"] = json!({ "azurePolicy": { "enabled": true } })
    });
    aks.assert_empty_plan();
    aks.change_to(Lines::default());
    assert_eq!(
        aks.cluster()["properties"]["addonProfiles"],
        json!({ "azurepolicy": { "enabled": false } })
    );
}

#[test]
fn an_output_that_a_change_makes_reaches_its_dependent_in_the_same_apply() {
    let aks = Aks::applied(Lines::default());
    let issuer = "tags = { issuer = azurerm_kubernetes_cluster.main.oidc_issuer_url }";
    aks.change_to(Lines {
        cluster: "oidc_issuer_enabled = true",
        web: issuer,
        system: "",
    });
    let url = aks.cluster()["properties"]["oidcIssuerProfile"]["issuerURL"].take();
    assert!(url.is_string());
    assert_eq!(aks.pool("web")["tags"]["issuer"], url);
}

#[test]
fn kubeconfigs_and_passwords_are_masked_and_read_only_when_used() {
    let windows = r#"windows_profile {; admin_username = "operator"; admin_password = "Hidden-Passw0rd-1"; }"#;
    let aks = Aks::declared(cluster(windows));
    aks.apply_ok().lacks("Hidden-Passw0rd-1");
    assert!(
        !aks.sim
            .requests()
            .iter()
            .any(|it| it.path.ends_with("Credential"))
    );
    assert!(!aks.read("trueup.state.json").contains("Hidden-Passw0rd-1"));

    let output = "output \"token\" {\nvalue = azurerm_kubernetes_cluster.main.kube_config[0].password\nsensitive = true\n}";
    aks.write("outputs.tf", output)
        .apply_ok()
        .wrote_nothing()
        .lacks("sim-kubernetes-token");
    assert_eq!(aks.output("token"), "sim-kubernetes-token");
}

#[test]
fn the_data_sources_give_a_cluster_and_the_versions() {
    let aks = Aks::applied(web("node_count = 2"));
    let reader = aks.neighbour();
    reader.write(
        "main.tf",
        r#"data "azurerm_kubernetes_cluster" "main" {
             name                = "main"
             resource_group_name = "Shop"
           }
           data "azurerm_kubernetes_service_versions" "stable" {
             location        = data.azurerm_kubernetes_cluster.main.location
             include_preview = false
           }
           locals {
             cluster  = data.azurerm_kubernetes_cluster.main
             versions = data.azurerm_kubernetes_service_versions.stable
           }
           output "seen" {
             value = nonsensitive([
               local.cluster.id, local.cluster.agent_pool_profile[*].count, local.cluster.kube_config[0].username,
               local.versions.default_version, local.versions.latest_version,
             ])
           }"#,
    );
    reader.apply_ok().wrote_nothing();
    assert_eq!(
        reader.output("seen"),
        json!([CLUSTER_ID, [1, 2], "admin", "1.33.5", "1.34.1"])
    );
}

#[test]
fn what_aks_would_refuse_of_a_cluster_fails_the_plan() {
    let aks = Aks::declared(Lines::default());
    for (lines, message) in [
        (
            "workload_identity_enabled = true",
            "needs oidc_issuer_enabled",
        ),
        (
            "local_account_disabled = true",
            "needs azure_active_directory",
        ),
        ("cost_analysis_enabled = true", "Standard or Premium"),
        (
            r#"dns_prefix_private_cluster = "shop""#,
            "either dns_prefix or",
        ),
        (
            r#"service_principal {; client_id = "a"; client_secret = "b"; }"#,
            "either an identity or",
        ),
    ] {
        aks.declare(cluster(lines)).refuses(APPLY).shows(message);
    }
    aks.declare(Lines::default())
        .var("system_size", "Standard_D2");
    aks.refuses(APPLY).shows("has no machine size Standard_D2");
}

#[test]
fn a_replacement_that_would_move_a_cluster_to_another_subscription_says_so() {
    const OTHER: &str = "11111111-1111-4111-8111-111111111111";
    const WARNING: &str = "any new cluster is made in the provider's";
    let aks = Aks(crate::harness::Project::with_options(trueup_sim::Options {
        lenient: true,
        ..Default::default()
    }));
    aks.declare(Lines::default()).apply_ok();
    let replace = format!("plan -replace {MAIN}");
    aks.ok(&replace).lacks(WARNING);
    aks.env("ARM_SUBSCRIPTION_ID", OTHER);
    aks.ok(&replace).shows(&format!("{WARNING}, {OTHER}"));
}
