//! Local and downloaded modules, and the providers that they get.

use trueup_config::{Evaluator, Phase};

use crate::harness::{Folder, check, fields};

#[test]
fn modules_repeat_nest_and_pass_values_both_ways() {
    check(
        r#"module "env" {
             source = "./modules/env"
             for_each = { dev = 1, prod = 2 }
             spec = { name = each.key, copies = each.value }
           }
           output "one" { value = module.env["prod"].names }
           output "all" { value = [for env in module.env : env.folder] }
           --- modules/env/main.tf
           variable "spec" { type = object({ name = string, copies = number, size = optional(number, 3) }) }
           module "pool" {
             source = "../pool"
             count = var.spec.copies
             name = "${var.spec.name}-${count.index}-${terraform.workspace}"
             size = var.spec.size
           }
           output "names" { value = module.pool[*].name }
           output "folder" { value = trimspace(file("${path.module}/note.txt")) }
           --- modules/env/note.txt
           read
           --- modules/pool/main.tf
           variable "name" {}
           variable "size" {}
           resource "t_pool" "this" {
             name = var.name
             size = var.size
           }
           output "name" { value = t_pool.this.name }"#,
        r#"module.env["dev"].module.pool[0].t_pool.this {name = "dev-0-default", size = 3}
           module.env["prod"].module.pool[0].t_pool.this {name = "prod-0-default", size = 3}
           module.env["prod"].module.pool[1].t_pool.this {name = "prod-1-default", size = 3}
           all = ["read","read"]
           one = ["prod-0-default","prod-1-default"]"#,
    );
}

#[test]
fn a_module_with_an_unknown_count_defers_its_blocks() {
    check(
        r#"resource "t_pool" "a" {}
           module "m" {
             source = "./m"
             count = length(t_pool.a.id)
             size = count.index
           }
           output "o" { value = module.m[0].size }
           --- m/main.tf
           variable "size" {}
           resource "t_pool" "b" { size = var.size }
           output "size" { value = t_pool.b.size }"#,
        "t_pool.a {}
         module.m.t_pool.b deferred, as the `count` of module.m is not known until apply: {size = ?}
         o = (unknown)",
    );
}

#[test]
fn mistakes_in_calls_are_named() {
    check(
        r#"module "a" {
             source = "./m"
             sise = 1
           }
           module "b" { source = "./missing" }
           module "c" { source = "./" }
           module "d" { source = "acme/pool/t" }
           output "o" { value = module.a.nmae }
           --- m/main.tf
           variable "size" {}
           output "name" { value = 1 }"#,
        "main.tf:1: module `a` needs a value for `size`
         main.tf:3: module `a` has no variable `sise` (did you mean `size`?)
         main.tf:5: cannot read the folder missing: No such file or directory (os error 2)
         main.tf:6: module `c` calls itself
         main.tf:7: module `d` is not installed (run `terraform init` or `tofu init`, which download modules)
         main.tf:8: module `a` has no output `nmae` (did you mean `name`?)",
    );
}

#[test]
fn a_failed_validation_points_at_the_caller() {
    check(
        r#"module "m" {
             source = "./m"
             size = 7
           }
           --- m/main.tf
           variable "most" { default = 5 }
           variable "size" {
             validation {
               condition = var.size <= var.most
               error_message = "At most ${var.most}."
             }
           }
           resource "t_pool" "a" { size = var.size }"#,
        "main.tf:3: invalid value for variable `size` of module.m: At most 5. (the rule is at m/main.tf:4)",
    );
}

fn downloaded(call: &str) -> Folder {
    Folder::new(&format!(
        r#"module "gke" {{
             {call}
           }}
           --- .terraform/modules/modules.json
           {{"Modules": [{{"Key": "", "Source": "", "Dir": "."}},
             {{"Key": "gke", "Source": "registry.example.com/acme/gke/t//modules/private", "Version": "30.1.0", "Dir": ".terraform/modules/gke/modules/private"}}]}}
           --- .terraform/modules/gke/modules/private/main.tf
           module "inner" {{ source = "../inner" }}
           --- .terraform/modules/gke/modules/inner/main.tf
           resource "t_pool" "a" {{ name = path.module }}"#
    ))
}

#[test]
fn downloaded_modules_load_while_they_match_the_files() {
    let source = "source = \"acme/gke/t//modules/private\"";
    for version in ["30.1.0", "~> 30.0", ">= 29, < 31", "~> 30.1.0"] {
        let folder = downloaded(&format!("{source}\nversion = \"{version}\""));
        folder.check(
            r#"module.gke.module.inner.t_pool.a {name = ".terraform/modules/gke/modules/inner"}"#,
        );
        assert!(folder.load().blocks()[0].downloaded);
    }
    for version in ["30.0.0", "~> 31.0", "~> 30.0.1", "!= 30.1"] {
        let found = downloaded(&format!("{source}\nversion = \"{version}\"")).walk();
        assert!(
            found[0].contains("is installed at version \"30.1.0\""),
            "{version}: {found:?}"
        );
    }
    let found = downloaded("source = \"acme/gke/t\"").walk();
    assert!(
        found[0].contains("installed from another source"),
        "{found:?}"
    );
}

#[test]
fn modules_can_come_from_another_checkout() {
    let call = "source = \"acme/gke/t//modules/private\"";
    let trusted = downloaded(call);
    let mut folder = downloaded(call);
    folder.write(
        ".terraform/modules/gke/modules/inner/main.tf",
        "resource \"t_pool\" \"planted\" {}",
    );
    folder.options.untrusted = true;
    folder.options.modules = Some(trusted.options.root.join(".terraform/modules"));
    assert_eq!(folder.load().blocks()[0].address.name, "a");
}

#[test]
fn modules_that_multiply_without_end_are_refused() {
    let calls = |level: usize| {
        format!(
            "module \"a\" {{ source = \"../{level}\" }}\nmodule \"b\" {{ source = \"../{level}\" }}\n"
        )
    };
    let nested = |depth: usize| {
        let levels: String = (0..depth)
            .map(|level| format!("--- {level}/main.tf\n{}", calls(level + 1)))
            .collect();
        Folder::new(&format!(
            "module \"top\" {{ source = \"./0\" }}\n{levels}--- {depth}/main.tf"
        ))
        .walk()
        .concat()
    };
    assert!(nested(25).contains("past the limit of 10000 module calls"));
    assert!(nested(40).contains("nested past the limit of 32 levels"));
}

#[test]
fn providers_are_inherited_passed_and_renamed() {
    let config = Folder::new(
        r#"terraform {
             required_providers {
               beta = { source = "acme/t-beta" }
             }
           }
           provider "t" { name = "default" }
           provider "t" {
             alias = "west"
             name = "west"
           }
           provider "lone" {
             alias = "only"
             name = "only"
           }
           resource "lone_x" "a" {}
           resource "t_pool" "beta" { provider = beta }
           module "inherits" { source = "./m" }
           module "passed" {
             source = "./m"
             providers = { t = t.west }
           }
           module "own" { source = "./own" }
           --- m/main.tf
           provider "t" {}
           resource "t_pool" "a" {}
           --- own/main.tf
           provider "t" { name = path.module }
           resource "t_pool" "a" {}"#,
    )
    .load();
    let evaluator = Evaluator::new(&config, Phase::Plan);
    let served = |address: &str| {
        let provider = &config.block(&address.parse().unwrap()).unwrap().provider;
        assert_eq!(config.provider_named(&provider.to_string()), *provider);
        format!(
            "{provider} {} {}",
            provider.name(),
            evaluator.provider(provider, &fields()).unwrap().value
        )
    };
    assert_eq!(served("lone_x.a"), "lone lone {}");
    assert_eq!(served("t_pool.beta"), "beta t-beta {}");
    assert_eq!(
        served("module.inherits.t_pool.a"),
        r#"t t {name = "default"}"#
    );
    assert_eq!(
        served("module.passed.t_pool.a"),
        r#"t.west t {name = "west"}"#
    );
    assert_eq!(
        served("module.own.t_pool.a"),
        r#"module.own.t t {name = "own"}"#
    );
}
