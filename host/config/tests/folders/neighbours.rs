//! Blocks that trueup cannot manage, beside those that it can.

use serde_json::json;
use trueup_config::{Evaluator, ForeignInstance, Phase};

use crate::harness::{Folder, check, outputs};

#[test]
fn they_are_no_obstacle_until_something_supported_needs_them() {
    check(
        r#"terraform {
             required_version = ">= 99"
             backend "gcs" { bucket = "b" }
             provider_meta "t" { module_name = "m" }
           }
           provider "helm" {
             kubernetes { token = ephemeral.vault_secret.token.value }
           }
           ephemeral "vault_secret" "token" {}
           check "health" {
             data "http" "ping" {}
           }
           resource "helm_release" "app" {
             values = [provider::helm::merge(t_pool.fine.id)]
             provisioner "local-exec" { command = self.id }
             lifecycle { action_trigger = 1 }
           }
           resource "other_account" "none" { count = 0 }
           resource "other_account" "one" {}
           resource "t_pool" "fine" {
             name = concat(other_account.none[*].email, ["default"])[0]
             version = false ? other_account.one.id : "1"
             depends_on = [other_account.one]
           }
           resource "t_pool" "needs" { name = try(other_account.one.email, "") }
           resource "t_pool" "secret" { name = ephemeral.vault_secret.token.value }
           output "app" { value = helm_release.app.id }
           output "function" { value = provider::helm::merge(1) }"#,
        r#"t_pool.fine {name = "default", version = "1"}
           no adapter for other_account.one
           main.tf:26: `ephemeral.vault_secret.token` is needed here, and ephemeral resources are not supported (pass the value in as a sensitive variable)
           main.tf:27: output `app` is left out: no adapter for helm_release.app
           main.tf:28: output `function` is left out: the function `provider::helm::merge` is not supported"#,
    );
}

#[test]
fn a_modules_other_outputs_are_no_obstacle_either() {
    check(
        r#"module "m" {
             source = "./m"
             count = 1
           }
           resource "t_pool" "a" { tags = module.m[*].name }
           --- m/main.tf
           resource "other_account" "one" {}
           output "name" { value = "n" }
           output "account" { value = other_account.one.email }"#,
        r#"t_pool.a {tags = ["n"]}"#,
    );
}

#[test]
fn terraforms_state_supplies_their_values_and_what_it_lacks_is_unknown() {
    let config = Folder::new(
        r#"resource "other_net" "a" {
             count = 2
             name = nonsense()
           }
           resource "other_net" "absent" {}
           output "a_known" { value = other_net.a[0].zones[1] }
           output "b_attribute" { value = try(other_net.a[0].newer, "fallback") }
           output "c_instance" { value = other_net.a[1].zones }
           output "d_block" { value = other_net.absent.id }
           output "e_secret" { value = other_net.a[0].key }"#,
    )
    .load();
    let evaluator = Evaluator::new(&config, Phase::Plan);
    let instance = ForeignInstance {
        is_tainted: false,
        address: "other_net.a[0]".parse().unwrap(),
        attributes: json!({"zones": ["a", "b"], "key": "hunter2"}),
        sensitive: vec!["key".into()],
    };
    evaluator.publish_foreign(&config.blocks()[0], vec![instance]);
    evaluator.publish_foreign(&config.blocks()[1], Vec::new());
    let expected = [
        "a_known = \"b\"",
        "b_attribute = (unknown)",
        "c_instance = (unknown)",
        "d_block = (unknown)",
        "e_secret = (sensitive)",
    ];
    assert_eq!(outputs(&evaluator), expected);
}
