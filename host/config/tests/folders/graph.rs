//! References: their errors, the order that they give, and instances.

use trueup_config::{Evaluator, Lookback, Phase};
use trueup_core::{BlockAddr, Value};

use crate::harness::{Folder, check, fields, outputs};

#[test]
fn all_problems_of_a_folder_come_in_one_run() {
    check(
        r#"variable "size" {}
           locals { a = local.b }
           locals { b = local.a }
           resource "t_pool" "a" {
             size = var.sise
             name = count.index
             disk = SSD
             tags = [t_pool.b.id, locals.a]
           }
           resource "t_pool" "a" {}
           resource "t_pool" "c" { provider = t.nowhere }"#,
        r#"main.tf:1: variable `size` has no value (give it one with -var size=…, a .tfvars file or TF_VAR_size)
           main.tf:2: reference cycle: local.a → local.b → local.a (remove one of these references)
           main.tf:5: `var.sise` is not declared (did you mean `size`?)
           main.tf:6: `count` can only be used in the arguments of a block that has `count`
           main.tf:7: `SSD` is not a whole reference (if this is text, write "SSD")
           main.tf:8: `t_pool.b` is not declared (did you mean `t_pool.a`?)
           main.tf:8: `locals.a` is not declared (did you mean `local.a`?)
           main.tf:10: resource t_pool.a is declared twice (the first is at main.tf:4)
           main.tf:11: provider `t.nowhere` is not configured (add a `provider` block with that alias, or pass one in the module's `providers`)"#,
    );
}

#[test]
fn what_a_broken_file_may_declare_is_not_reported_missing() {
    check(
        r#"resource "t_pool" "a" { size = var.size }
           resorce "t_pool" "b" {}
           resource "t_pool" {}
           --- variables.tf
           variable "size" { default = “1” }"#,
        r#"main.tf:2: `resorce` is not a kind of block (did you mean `resource`?)
           main.tf:3: this `resource` block has the wrong number of labels (write resource "TYPE" "NAME" {)
           variables.tf:1: syntax error: invalid expression; expected `"`, `[`, `{`, `-`, `!`, `(`, `_`, `<`, letter or digit (this line has curly quotes; type straight ones ("))"#,
    );
}

#[test]
fn an_error_in_a_local_points_at_the_local_and_only_counts_where_it_is_needed() {
    check(
        r#"resource "t_pool" "a" { name = true ? "fine" : local.broken }
           resource "t_pool" "b" { name = try(local.broken, "no") }
           resource "t_pool" "c" { name = t_pool.b.name }
           --- locals.tf
           locals {
             broken = [][0]
           }"#,
        r#"t_pool.a {name = "fine"}
           locals.tf:2: there is no element 0: the length is 0
           t_pool.c {name = ?}"#,
    );
}

#[test]
fn instances_come_from_count_for_each_and_enabled() {
    check(
        r#"resource "t_pool" "each" {
             for_each = { for pool in t_pool.counted : pool.name => pool.id }
             name = each.key
             version = each.value
           }
           resource "t_pool" "counted" {
             count = "2"
             name = "n${count.index}"
           }
           resource "t_pool" "off" {
             lifecycle { enabled = false }
           }
           output "off" { value = t_pool.off == null }"#,
        r#"t_pool.counted[0] {name = "n0"}
           t_pool.counted[1] {name = "n1"}
           t_pool.each["n0"] {name = "n0", version = ?}
           t_pool.each["n1"] {name = "n1", version = ?}
           off = true"#,
    );
}

#[test]
fn unknown_instances_are_deferred_and_read_as_unknown() {
    check(
        r#"resource "t_pool" "a" {}
           resource "t_pool" "b" {
             for_each = toset([t_pool.a.id])
             name = each.key
             size = 1
           }
           resource "t_pool" "c" { size = length(t_pool.b) }"#,
        "t_pool.a {}
         t_pool.b deferred, as its `for_each` is not known until apply: {name = ?, size = 1}
         t_pool.c {size = ?}",
    );
}

#[test]
fn unsuitable_repetitions_are_refused() {
    check(
        r#"resource "t_pool" "a" { count = -1 }
           resource "t_pool" "b" { count = 1e30 }
           resource "t_pool" "c" { count = null }
           resource "t_pool" "d" { for_each = ["x"] }
           resource "t_pool" "e" { for_each = toset([1]) }"#,
        "main.tf:1: `count` must be a whole number, zero or more, but is -1
         main.tf:2: past the limit of 100000 instances
         main.tf:3: a number is required, but this is null
         main.tf:4: `for_each` takes a map or a set of strings, but this is a tuple (convert a list of strings with toset())
         main.tf:5: each element of a `for_each` set must be a string",
    );
}

#[test]
fn dependencies_are_the_nearest_blocks_through_each_output_and_variable() {
    let config = Folder::new(
        r#"provider "t" { token = data.other_token.main.value }
           data "other_token" "main" {}
           resource "other_x" "in" {}
           resource "other_x" "first" {}
           module "m" {
             source = "./m"
             used = other_x.in.id
             unused = t_pool.reader.id
           }
           module "late" {
             source = "./m"
             depends_on = [other_x.first]
           }
           resource "t_pool" "reader" { name = module.m.one }
           resource "other_x" "waiter" { depends_on = [module.late] }
           --- m/main.tf
           variable "used" { default = "" }
           variable "unused" { default = "" }
           resource "other_x" "one" { name = var.used }
           resource "other_x" "two" { name = var.unused }
           output "one" { value = other_x.one.id }"#,
    )
    .load();
    let needs = |address: &str| {
        let block = config.block(&address.parse().unwrap()).unwrap();
        let names = block.dependencies.iter().map(|other| {
            format!(
                "{}{other}",
                if block.ordered_after.contains(other) {
                    "after "
                } else {
                    ""
                }
            )
        });
        names.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        needs("t_pool.reader"),
        "data.other_token.main, module.m.other_x.one"
    );
    assert_eq!(needs("module.m.other_x.one"), "other_x.in");
    assert_eq!(needs("module.m.other_x.two"), "t_pool.reader");
    assert_eq!(needs("module.late.other_x.two"), "after other_x.first");
    assert_eq!(
        needs("other_x.waiter"),
        "after module.late.other_x.one, after module.late.other_x.two"
    );
    let waiter = config.block(&"other_x.waiter".parse().unwrap()).unwrap();
    let waits_for = |name: &str| Lookback::default().find(&config, waiter, |it| it.name == name);
    assert!(waits_for("first").is_some() && waits_for("in").is_none());
    for (position, block) in config.blocks().iter().enumerate() {
        let is_earlier = |address: &BlockAddr| {
            config.blocks()[..position]
                .iter()
                .any(|earlier| earlier.address == *address)
        };
        assert!(
            block.dependencies.iter().all(is_earlier),
            "{}",
            block.address
        );
    }
    let is_referenced = |address: &str| config.block(&address.parse().unwrap()).unwrap().referenced;
    assert!(is_referenced("other_x.in") && !is_referenced("other_x.first"));
}

#[test]
fn an_attribute_is_needed_only_if_an_expression_may_read_it() {
    let needs_kubeconfig = |rest: &str| {
        let folder = Folder::new(&format!(
            "resource \"t_pool\" \"a\" {{ for_each = {{}} }}\n{rest}"
        ));
        folder
            .load()
            .refers_to(&"t_pool.a".parse().unwrap(), "kubeconfig")
    };
    let output = |value: &str| format!("output \"o\" {{ value = {value} }}");
    for value in [
        "t_pool.a[upper(\"k\")].kubeconfig",
        "values(t_pool.a)[*].kubeconfig",
        "[for p in t_pool.a : p]",
        "t_pool.a",
    ] {
        assert!(needs_kubeconfig(&output(value)), "{value}");
    }
    for value in [
        "t_pool.a[\"kubeconfig\"].id",
        "values(t_pool.a)[*].id",
        "[for p in t_pool.a : p.id]",
        "length(t_pool.a)",
    ] {
        assert!(!needs_kubeconfig(&output(value)), "{value}");
    }
    assert!(!needs_kubeconfig("locals { all = t_pool.a }"));
    assert!(needs_kubeconfig(
        "locals { all = t_pool.a }\nlocals { one = lookup(local.all.k, \"kubeconfig\") }"
    ));
}

#[test]
fn a_value_read_early_or_published_again_is_worked_out_afresh() {
    let config = Folder::new(
        r#"resource "t_pool" "a" {}
           locals { name = t_pool.a.name }
           output "name" { value = local.name }"#,
    )
    .load();
    let evaluator = Evaluator::new(&config, Phase::Plan);
    assert_eq!(outputs(&evaluator), ["name = (unknown)"]);
    for name in ["first", "second"] {
        let value = Value::Object([("name".into(), name.into())].into_iter().collect());
        evaluator
            .publish(&"t_pool.a".parse().unwrap(), &fields(), &value, &[])
            .unwrap();
        assert_eq!(outputs(&evaluator), [format!("name = {name:?}")]);
    }
}

#[test]
fn a_very_long_chain_of_locals_is_refused_without_a_crash() {
    let chain: String = (1..6000)
        .map(|n| format!("l{n} = local.l{}\n", n - 1))
        .collect();
    let found = Folder::new(&format!(
        "locals {{\nl0 = 1\n{chain}}}\noutput \"o\" {{ value = local.l5999 }}"
    ))
    .walk();
    assert!(
        matches!(&found[..], [only] if only.contains("past the limit of 4096")),
        "{found:?}"
    );
}
