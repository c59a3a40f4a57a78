//! The real `azurerm` provider on the simulator, plain and under `trueup tofu`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use trueup_sim::{Fault, Moment};

use super::providers::Provider;
use super::tofu::Tofu;
use super::tools::{exits, python};
use crate::azure::fixture::{Aks, CLUSTER, LARGE, Lines, writes};

const APPLY: &str = "apply -auto-approve";
const SURGE: &str = "upgrade_settings { max_surge = \"10%\" }";

/// HTTPS in front of a project's simulator, for the provider and trueup alike.
struct Front(Child);

impl Front {
    fn of(aks: &Aks) -> Self {
        let mut command = python("azure_front");
        command.arg(aks.sim.url()).arg(aks.path("../home"));
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        aks.env("ARM_METADATA_HOSTNAME", lines.next().unwrap().unwrap())
            .env("ARM_PROVIDER_ENHANCED_VALIDATION", false)
            .env("SSL_CERT_FILE", aks.path("../home/authority.pem").display());
        Self(child)
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}

/// Only `web` takes the pods.
fn declare(aks: &Aks, web: &str) {
    let system = format!("{SURGE}; node_count = 1; only_critical_addons_enabled = true");
    aks.declare(Lines {
        cluster: "",
        system: &system,
        web: &format!("{SURGE}; node_count = 2; {web}"),
    });
}

fn applied() -> (Aks, Tofu, Front) {
    let aks = Aks::declared(Lines::default());
    declare(&aks, "");
    let front = Front::of(&aks);
    let tofu = Tofu::init(&aks, Provider::Azurerm);
    tofu.through(APPLY)
        .exits(0)
        .shows("2 added")
        .lacks("trueup: ");
    assert_eq!(aks.sim.lost_pods(CLUSTER), [] as [String; 0]);
    aks.sim.reset_capacity_history();
    (aks, tofu, front)
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_pool_changes_size_with_no_temporary_name_and_resumes_after_a_kill() {
    let (aks, tofu, _front) = applied();
    aks.var("web_size", LARGE);
    tofu.plain(APPLY)
        .exits(1)
        .wrote_nothing()
        .shows("temporary_name_for_rotation");
    tofu.through("plan").shows("this update replaces the pool");
    let refused = tofu.through_with("--max-disruption roll", APPLY);
    refused.exits(1).wrote_nothing().shows("--max-disruption");

    let cue = |kill| {
        aks.sim
            .on_write_to("DELETE", "/agentPools/web", Moment::After, kill)
    };
    let killed = aks.kill_on_cue(|| tofu.start_through("", APPLY), cue);
    assert!(killed.code.is_none(), "{killed}");
    let run = tofu.through(APPLY).exits(0);
    assert_eq!(writes(&run).len(), 2, "{run}");

    assert_eq!(aks.pool_names(), ["system", "web"]);
    assert_eq!(aks.pool("web")["vmSize"], LARGE);
    assert_eq!(aks.sim.lost_pods(CLUSTER), [] as [String; 0]);
    assert_eq!(aks.sim.capacity_history(CLUSTER).into_iter().min(), Some(3));
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_rotation_for_the_default_pools_taint_meets_the_limit_on_disruption() {
    let (aks, tofu, _front) = applied();
    let rotation = "temporary_name_for_rotation = \"spare\"";
    for line in ["", "only_critical_addons_enabled = false"] {
        declare(&aks, "");
        let lines = format!("{line}\n{rotation}");
        aks.edit("main.tf", "only_critical_addons_enabled = true", &lines);
        (tofu.through("plan")).shows("replaces its default_node_pool");
        let refused = tofu.through_with("--max-disruption roll", APPLY);
        refused.exits(1).wrote_nothing().shows("--max-disruption");
    }
    let taints = json!(["CriticalAddonsOnly=true:NoSchedule"]);
    assert_eq!(aks.pool("system")["nodeTaints"], taints);

    let run = tofu.through(APPLY).exits(0);
    let mut deletes = run.writes.iter().filter(|it| it.method == "DELETE");
    assert!(
        deletes.any(|it| it.path.contains("/agentPools/system")),
        "{run}"
    );
    assert_ne!(aks.pool("system")["nodeTaints"], taints);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_new_size_keeps_what_the_files_leave_to_aks() {
    let (aks, tofu, _front) = applied();
    aks.edit_pool("web", |it| {
        it["osSKU"] = json!("AzureLinux");
        it["maxPods"] = json!(50);
        it["nodeLabels"] = json!({ "team": "shop" });
    });
    aks.var("web_size", LARGE);
    tofu.through(APPLY).exits(0);
    let pool = aks.pool("web");
    assert_eq!(
        json!(["vmSize", "osSKU", "maxPods", "nodeLabels"].map(|key| &pool[key])),
        json!([LARGE, "AzureLinux", 50, { "team": "shop" }])
    );
    tofu.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn a_dropped_write_fails_the_apply_and_trueups_own_writes_satisfy_the_provider() {
    let (aks, tofu, _front) = applied();
    aks.ok("verify --tfstate terraform.tfstate");
    aks.sim.add_fault(Fault::ignore_field("nodeLabels"));
    declare(&aks, r#"node_labels = { team = "a" }"#);
    tofu.through(APPLY).exits(1).shows("node_labels");
    aks.sim.clear_faults();

    aks.edit(
        "main.tf",
        "dns_prefix ",
        "azure_policy_enabled = true\ndns_prefix ",
    );
    aks.ok("apply -auto-approve --tfstate terraform.tfstate");
    assert_eq!(aks.pool("web")["nodeLabels"], json!({ "team": "a" }));
    tofu.assert_empty_plan();

    aks.ok("adopt --tfstate terraform.tfstate").wrote_nothing();
    std::fs::remove_file(aks.path("terraform.tfstate")).unwrap();
    aks.assert_empty_plan();
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn the_provider_imports_what_discover_writes_and_plans_no_change() {
    let made = Aks::applied(Lines {
        cluster: r#"azure_policy_enabled = true; kubernetes_version = "1.33.5""#,
        system: "only_critical_addons_enabled = true",
        web: r#"priority = "Spot"; node_taints = ["a=b:NoSchedule"]"#,
    });
    let aks = Aks(made.neighbour());
    aks.ok("discover azurerm --out main.tf");
    let _front = Front::of(&aks);
    let plan = Tofu::init(&aks, Provider::Azurerm).plain("plan").exits(0);
    plan.shows("2 to import, 0 to add, 0 to change, 0 to destroy");
}

/// Adds the paths in the provider's block that trueup's fields lack.
fn add_missing(block: &Value, fields: &Value, path: &str, missing: &mut Vec<String>) {
    let attributes = block["attributes"].as_object().into_iter().flatten();
    for (name, inner) in attributes.chain(block["block_types"].as_object().into_iter().flatten()) {
        let is_it = |it: &&Value| it["name"] == **name || it["aliases"][0] == **name;
        match fields.as_array().into_iter().flatten().find(is_it) {
            Some(field) => {
                let kind = field["kind"].pointer("/list/of").unwrap_or(&field["kind"]);
                let path = format!("{path}.{name}");
                add_missing(&inner["block"], &kind["object"]["fields"], &path, missing);
            }
            // The engine takes this block of every type.
            None if name == "timeouts" => {}
            None => missing.push(format!("{path}.{name}")),
        }
    }
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn trueup_has_every_attribute_that_the_provider_has() {
    let aks = Aks::declared(Lines::default());
    let schemas = Tofu::init(&aks, Provider::Azurerm).ok(&["providers", "schema", "-json"]);
    let schemas: Value = serde_json::from_str(&schemas).unwrap();
    let theirs = &schemas["provider_schemas"]["registry.terraform.io/hashicorp/azurerm"];
    let ours = aks.ok("schema azurerm --json").json()[0].take();
    let mut missing = Vec::new();
    for (kind, their_kind) in [
        ("resources", "resource_schemas"),
        ("data_sources", "data_source_schemas"),
    ] {
        for (name, schema) in ours[kind].as_object().unwrap() {
            let block = &theirs[their_kind][name]["block"];
            assert!(block.is_object(), "the provider has no {name}");
            add_missing(block, &schema["fields"]["fields"], name, &mut missing);
        }
    }
    let settings = ours["settings"].as_array().unwrap().iter();
    let settings = settings.map(|it| it["field"].clone()).collect();
    add_missing(
        &theirs["provider"]["block"],
        &settings,
        "provider",
        &mut missing,
    );
    assert_eq!(missing, [] as [String; 0]);
}

#[test]
#[ignore = "needs cargo xtask interop"]
fn verify_reports_an_omitted_attribute_wherever_the_provider_plans_a_change() {
    let tools = std::env::vars().filter(|(name, _)| name.starts_with("TRUEUP_INTEROP_"));
    let mut judge = python("judge");
    judge.args([env!("CARGO_BIN_EXE_trueup"), "--vendor", "azurerm"]);
    print!("{}", exits(0, judge.envs(tools)));
}
