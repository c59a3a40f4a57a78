//! Decoding a block's body against a schema.

use std::time::{Duration, SystemTime};

use trueup_config::{Evaluator, Phase};

use crate::harness::{Folder, check, fields};

#[test]
fn only_what_is_written_comes_out_in_the_schemas_kinds() {
    check(
        r#"resource "t_pool" "a" {
             name = 12
             size = "0"
             tags = []
             disk = null
             k8s_version = "1.30"
             lans = [1, { id = "2" }]
             node {
               spot = "false"
               labels = { a = true, gone = null }
             }
           }
           resource "t_pool" "b" {
             version = ""
             node = [{ taint = [{ key = "k", value = null }] }]
           }"#,
        r#"t_pool.a {lans = [{id = 1}, {id = 2}], name = "12", node = {labels = {a = "true"}, spot = false}, size = 0, tags = [], version = "1.30"}
           t_pool.b {node = {taint = [{key = "k"}]}}"#,
    );
}

#[test]
fn every_problem_of_a_block_is_reported_with_its_line() {
    check(
        r#"resource "t_pool" "a" {
             nmae = "a"
             size = 1.5
             disk = "ssd"
             id = "x"
             name = "a"
             prefix = "a"
             tags = "a"
             version = "1"
             k8s_version = "2"
             node {
               labels { a = "b" }
               taint { value = "v" }
             }
             node {}
             provisioner "local-exec" { command = self.id }
           }"#,
        r#"main.tf:2: t_pool has no attribute `nmae` (did you mean `name`?)
           main.tf:3: `size` of t_pool.a: a whole number of at most 18 digits is required, but this is 1.5
           main.tf:4: `disk` of t_pool.a: "ssd" is not one of "SSD", "HDD" (did you mean "SSD"?)
           main.tf:5: `id` of t_pool is set by the cloud, not in the files (remove it)
           main.tf:6: `name` of t_pool cannot be set together with `prefix` (remove one of them)
           main.tf:8: `tags` of t_pool.a: a list is required, but this is a string
           main.tf:10: `version` of t_pool is set twice, in two spellings
           main.tf:12: `node.labels` of t_pool.a: this is an argument, not a block (write labels = …)
           main.tf:13: `node.taint.key` of t_pool is required
           main.tf:15: `node` of t_pool.a: only one block is allowed, but there are 2
           main.tf:16: `provisioner` blocks are not supported (trueup runs no commands; run them as a step after apply)"#,
    );
}

#[test]
fn ranges_and_keys_are_checked() {
    check(
        r#"resource "t_pool" "a" {
             size = -1
             node { taint = [{ key = "k" }, { key = "k", value = "v" }] }
           }"#,
        r#"main.tf:2: `size` of t_pool.a: it must be at least 0, but is -1
           main.tf:3: `node.taint` of t_pool.a: two entries have key = "k""#,
    );
}

#[test]
fn a_name_that_is_not_a_field_only_matters_when_it_is_set() {
    check(
        r#"resource "t_pool" "quiet" {
             fleet = null
             from_the_future = null
             dynamic "whatever" {
               for_each = []
               content { a = 1 }
             }
           }
           resource "t_pool" "set" {
             fleet = "x"
             node {
               sandbox {}
             }
           }"#,
        "t_pool.quiet {}
         t_pool.set {node = {}}
         `fleet` of t_pool is not supported
         `node.sandbox` of t_pool is not supported",
    );
}

#[test]
fn dynamic_blocks_nest_and_pass_unknowns_on() {
    check(
        r#"resource "t_pool" "a" {
             dynamic "node" {
               for_each = [{ a = "1", b = "2" }]
               iterator = outer
               content {
                 taint { key = "first" }
                 dynamic "taint" {
                   for_each = outer.value
                   content {
                     key = taint.key
                     value = "${outer.key}/${taint.value}"
                   }
                 }
               }
             }
           }
           resource "t_pool" "b" {
             name = t_pool.a.node[0].taint[1].value
             dynamic "lans" {
               for_each = split(",", t_pool.a.id)
               content { id = lans.value }
             }
           }"#,
        r#"t_pool.a {node = {taint = [{key = "first"}, {key = "a", value = "0/1"}, {key = "b", value = "0/2"}]}}
           t_pool.b {lans = ?, name = "0/1"}"#,
    );
}

#[test]
fn a_mistake_inside_an_unknown_dynamic_block_is_found_at_plan_time() {
    check(
        r#"resource "t_pool" "a" {
             dynamic "lans" {
               for_each = [timestamp()][*] == [] ? [] : [1]
               content { idd = 1 }
             }
           }"#,
        "main.tf:4: t_pool has no attribute `lans.idd` (did you mean `id`?)",
    );
}

#[test]
fn expressions_see_a_resource_as_its_terraform_provider_shapes_it() {
    check(
        r#"resource "t_pool" "a" {
             tags = ["b", "a", "b"]
             version = "1.30"
           }
           output "all" { value = [t_pool.a.node, t_pool.a.lans, t_pool.a.size, t_pool.a.tags, t_pool.a.k8s_version] }
           output "id" { value = t_pool.a.id }
           output "nothing" { value = t_pool.a.name }
           output "secret" { value = [t_pool.a.kubeconfig] }
           output "typo" { value = t_pool.a.sise }
           output "beyond" { value = try(t_pool.a.fleet, "fallback") }"#,
        r#"t_pool.a {tags = ["b", "a", "b"], version = "1.30"}
           all = [[],[],null,["a","b"],"1.30"]
           id = (unknown)
           secret = (sensitive)
           main.tf:9: this object has no attribute "sise" (did you mean "size"?)
           main.tf:10: output `beyond` is left out: `fleet` of t_pool.a is needed here, and is not supported"#,
    );
}

#[test]
fn sensitive_values_are_tracked_and_never_quoted() {
    check(
        r#"resource "t_pool" "a" {
             name = "open"
             node {
               labels = { k = sensitive("s") }
               taint { key = sensitive("t") }
             }
           }
           resource "t_pool" "b" { name = t_pool.a.node[0].labels.k }
           resource "t_pool" "c" {
             disk = sensitive("hunter2")
             size = sensitive(12345)
             node { taint = [{ key = sensitive("hunter2") }, { key = "hunter2" }] }
           }
           resource "t_pool" "d" { for_each = sensitive(toset(["hunter2"])) }"#,
        r#"t_pool.a {name = "open", node = {labels = {k = "s"}, taint = [{key = "t"}]}} sensitive:node.labels sensitive:node.taint
           t_pool.b {name = "s"} sensitive:name
           main.tf:10: `disk` of t_pool.c: (sensitive value) is not one of "SSD", "HDD"
           main.tf:11: `size` of t_pool.c: it must be at most 100, but is (sensitive value)
           main.tf:12: `node.taint` of t_pool.c: two entries have the same key
           main.tf:14: `for_each` cannot be sensitive, since its keys are shown in addresses"#,
    );
}

#[test]
fn ignore_changes_follows_the_schema() {
    check(
        r#"resource "t_pool" "a" {
             lifecycle {
               ignore_changes = [node[0].labels["x"], node.0.labels.y, "size", k8s_version, lans[1].id, fleet, node[0].sandbox[0].kind]
             }
           }
           resource "t_pool" "b" {
             lifecycle { ignore_changes = [node[0].lables] }
           }"#,
        r#"t_pool.a {} ignore:node.labels["x"] ignore:node.labels["y"] ignore:size ignore:version ignore:lans[1].id
           main.tf:7: t_pool has no attribute `node[0].lables` to ignore (did you mean `labels`?)"#,
    );
}

#[test]
fn conditions_run_once_their_values_are_known() {
    check(
        r#"resource "t_pool" "a" {
             count = 2
             size = count.index
             lifecycle {
               postcondition {
                 condition = self.id == "unknown so far"
                 error_message = "not yet"
               }
               postcondition {
                 condition = self.size < 1
                 error_message = "size is ${self.size}"
               }
             }
           }
           resource "t_pool" "b" {
             lifecycle {
               precondition {
                 condition = false
                 error_message = "it is ${sensitive("hunter2")}"
               }
             }
           }"#,
        "t_pool.a[0] {size = 0}
         t_pool.a[1] {size = 1}
         main.tf:10: a postcondition of t_pool.a[1] failed: size is 1
         main.tf:18: a precondition of t_pool.b failed: its message is not shown, as it holds a sensitive value",
    );
}

#[test]
fn timeouts_triggers_and_lines_are_declared() {
    let config = Folder::new(
        r#"resource "t_pool" "a" { count = 2 }
           resource "t_pool" "b" {
             count = 2
             node {
               spot = true
             }
             timeouts {
               create = "1h30m"
               delete = "0.5h"
             }
             lifecycle { replace_triggered_by = [t_pool.a[count.index], t_pool.a[0].node[0].spot] }
           }"#,
    )
    .load();
    let declaration = Evaluator::new(&config, Phase::Plan)
        .declare(&"t_pool.b[1]".parse().unwrap(), &fields())
        .unwrap();
    let timeouts = declaration.timeouts;
    let minutes = |count| Some(Duration::from_mins(count));
    assert_eq!(
        [timeouts.create, timeouts.update, timeouts.delete],
        [minutes(90), None, minutes(30)]
    );
    assert_eq!(declaration.value.to_string(), "{node = {spot = true}}");
    assert_eq!(
        declaration.replace_triggered_by,
        ["t_pool.a[1]".parse().unwrap()]
    );
    assert_eq!(
        declaration.replace_triggered_by_fields,
        [("t_pool.a[0]".parse().unwrap(), "node.spot".into())]
    );
    let lines = ["node.spot", "node.labels", "size"].map(|path| declaration.location(path).line());
    assert_eq!(lines, [5, 4, 2]);
}

#[test]
fn one_apply_repeats_its_uuids_and_its_time() {
    let config = Folder::new(
        r#"resource "t_pool" "a" {
             count = 2
             tags = [uuid(), uuid(), timestamp()]
           }"#,
    )
    .load();
    let tags = |seed, instance: &str| {
        let evaluator = Evaluator::new(
            &config,
            Phase::Apply {
                seed,
                now: SystemTime::UNIX_EPOCH,
            },
        );
        let value = evaluator
            .declare(&instance.parse().unwrap(), &fields())
            .unwrap()
            .value;
        value.at("tags").unwrap().as_list().unwrap().to_vec()
    };
    let first = tags(1, "t_pool.a[0]");
    assert_eq!(first, tags(1, "t_pool.a[0]"));
    assert_eq!(first[2], "1970-01-01T00:00:00Z".into());
    for other in [
        &first[1],
        &tags(1, "t_pool.a[1]")[0],
        &tags(2, "t_pool.a[0]")[0],
    ] {
        assert_ne!(&first[0], other);
    }
}

#[test]
fn a_block_that_may_not_exist_need_not_suit_the_defaults() {
    let mut folder = Folder::new(
        r#"variable "enabled" { type = bool }
           variable "settings" { default = null }
           resource "t_pool" "a" {
             count = var.enabled ? 1 : 0
             name = var.settings.name
           }
           resource "t_pool" "b" {
             dynamic "node" {
               for_each = var.enabled ? [1] : []
               content { spot = var.settings.spot }
             }
           }"#,
    );
    folder.options.unset_variables_unknown = true;
    folder.check(
        "t_pool.a deferred, as its `count` is not known until apply: {name = ?}
         t_pool.b {node = ?}",
    );
}
