//! A folder that worked before trueup had adapters for AWS and Azure still works.

use serde_json::{Value, json};
use trueup_adapter_sdk::manifest::Manifest;
use trueup_runtime::adapters::digest_of;

use super::scene::{component, without_credentials};
use crate::harness::Project;
use crate::sandbox::scene::{Bystander, impose};

const NETWORK: &str = r#"resource "scaleway_vpc_private_network" "main" { name = "shop" }"#;
const VERIFY: &str = "verify --tfstate ../terraform.tfstate";
const PLAN: &str = "plan -detailed-exitcode --tfstate ../terraform.tfstate";

/// Terraform has a network that trueup can check, and a cluster in each of the two clouds. The run
/// has credentials for neither of those.
fn beside_terraform() -> Project {
    let project = without_credentials();
    project.env("AWS_ENDPOINT_URL", project.sim.url());
    project.env("ARM_METADATA_HOSTNAME", project.sim.url());
    let (network, maker) = (format!("{NETWORK}\n"), project.neighbour());
    let output = "output \"id\" { value = scaleway_vpc_private_network.main.id }";
    maker
        .write("main.tf", format!("{network}{output}"))
        .apply_ok();
    project.write("network.tf", network);
    let files = r#"provider "aws" { profile = "production" }
provider "azurerm" {
  features {}
}
resource "aws_eks_cluster" "main" { name = "shop" }
resource "azurerm_kubernetes_cluster" "main" { name = "shop" }
output "endpoint" { value = aws_eks_cluster.main.endpoint }
"#;
    let stored = |type_name: &str, name: &str, id: Value| {
        let provider = type_name.split('_').next().unwrap();
        json!({
            "mode": "managed", "type": type_name, "name": name,
            "provider": format!("provider[\"registry.terraform.io/hashicorp/{provider}\"]"),
            "instances": [{"attributes": {"id": id, "name": "shop", "endpoint": "there"}}],
        })
    };
    let resources = [
        stored("scaleway_vpc_private_network", "main", maker.output("id")),
        stored("aws_eks_cluster", "main", "shop".into()),
        stored("aws_eks_node_group", "removed", "shop:a".into()),
        stored("azurerm_kubernetes_cluster", "main", "shop".into()),
    ];
    let state = json!({"version": 4, "serial": 1, "lineage": "a", "resources": resources});
    project.write("main.tf", files);
    project.write("../terraform.tfstate", state.to_string());
    project
}

#[test]
fn without_credentials_their_blocks_are_reported_as_not_checked() {
    let project = beside_terraform();
    (project.ok(VERIFY).shows("Passed over 2 blocks"))
        .shows("aws_ blocks are not checked")
        .shows("no Azure credentials were found");
    let guarded = project.ok(&format!("{PLAN} --max-disruption none"));
    guarded
        .shows("are not checked")
        .shows("aws_eks_node_group.removed");

    // They are trueup's own to make if Terraform's state is not given.
    project
        .refuses("plan")
        .shows("no Azure credentials were found");
}

#[test]
fn a_policy_that_lists_the_adapter_does_not_let_a_checkout_hide_behind_that() {
    let project = beside_terraform();
    let earlier = "[adapters.scaleway]\ndigest = 'bundled'\norigins = ['{sim}']\n\
                   variables = ['SCW_API_URL', 'SCW_DEFAULT_PROJECT_ID', 'SCW_DEFAULT_ORGANIZATION_ID']\n\
                   secrets.SCW_SECRET_KEY = ['{sim}']\n";
    impose(&project, earlier);
    project
        .ok(VERIFY)
        .shows("not checked")
        .shows("[adapters.aws]");
    let grants = "digest = 'bundled'\narguments = ['profile']\n\
                  variables = ['AWS_ENDPOINT_URL', 'AWS_EC2_METADATA_DISABLED']";
    impose(&project, &format!("{earlier}[adapters.aws]\n{grants}"));
    project
        .refuses(PLAN)
        .shows("\"production\", which does not exist");
}

#[test]
fn a_data_source_that_nothing_needs_asks_for_no_credentials() {
    let project = without_credentials();
    let files = "data \"aws_caller_identity\" \"me\" {}\n\
                 resource \"scaleway_vpc_private_network\" \"main\" { name = \"shop\" }";
    project.write("main.tf", files).apply_ok();
    project.edit(
        "main.tf",
        "\"shop\"",
        "data.aws_caller_identity.me.account_id",
    );
    project
        .refuses("plan")
        .shows("no AWS credentials were found");
}

#[test]
fn a_third_partys_adapter_keeps_its_name() {
    let (project, theirs) = (without_credentials(), component("aws", Manifest::default));
    let files = "data \"aws_relay\" \"all\" { requests = \"[]\" }\n\
                 output \"replies\" { value = data.aws_relay.all.replies }";
    project.write("main.tf", files).write("aws.wasm", &theirs);
    project.ok("adapter add aws.wasm -auto-approve");
    project.apply_ok();
    assert_eq!(project.output("replies"), "[]");

    // The bundled adapter does not take the place of one that a checkout has dropped.
    impose(
        &project,
        &format!("[adapters.aws]\ndigest = '{}'", digest_of(&theirs)),
    );
    project.ok("plan");
    std::fs::remove_file(project.path("trueup.lock")).unwrap();
    project.refuses("plan").shows("trueup.lock lacks it");
}

#[test]
fn the_simulator_takes_no_real_credentials() {
    let (project, bystander) = (without_credentials(), Bystander::new());
    let files = format!(
        r#"provider "aws" {{
  profile             = "production"
  allowed_account_ids = ["999"]
  assume_role {{ role_arn = "arn:aws:iam::999:role/admin" }}
  endpoints {{ sts = "{url}" }}
}}
provider "azurerm" {{
  features {{}}
  metadata_host           = "{url}"
  client_certificate_path = "missing.p12"
}}
data "aws_caller_identity" "me" {{}}
data "azurerm_kubernetes_service_versions" "all" {{ location = "westeurope" }}
output "account" {{ value = "<${{data.aws_caller_identity.me.account_id}}>" }}
output "version" {{ value = data.azurerm_kubernetes_service_versions.all.latest_version }}
"#,
        url = bystander.url()
    );
    project
        .write("main.tf", files)
        .env("AWS_ENDPOINT_URL", bystander.url());
    let run = project.ok("apply --sim -auto-approve --audit-log ../audit");
    run.shows("<123456789012>");
    assert!(
        project
            .read("../audit")
            .contains("Microsoft.ContainerService")
    );
    bystander.assert_undisturbed();
}
