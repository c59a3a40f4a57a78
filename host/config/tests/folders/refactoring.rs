//! `moved`, `removed` and `import` blocks.

use trueup_config::{Config, Evaluator, Phase};

use crate::harness::{Folder, check};

fn block(kind: &str, arguments: &[&str]) -> String {
    format!("{kind} {{\n{}\n}}\n", arguments.join("\n"))
}

fn moves(pairs: &[(&str, &str)]) -> String {
    pairs
        .iter()
        .map(|(from, to)| block("moved", &[&format!("from = {from}"), &format!("to = {to}")]))
        .collect()
}

fn destination(config: &Config, address: &str) -> String {
    config
        .moved_object(&address.parse().unwrap())
        .map_or("stays".into(), |to| to.to_string())
}

#[test]
fn moves_chain_through_keys_and_modules() {
    let root = moves(&[
        ("t_pool.b", "t_pool.c"),
        ("t_pool.a", "t_pool.b"),
        ("t_pool.single", "t_pool.c[\"s\"]"),
        ("t_pool.loose", "module.new[0].t_pool.old"),
        ("module.old", "module.new"),
        ("module.solo", "module.new[3]"),
    ]);
    let inner = moves(&[("t_pool.old", "t_pool.new")]);
    let call = block("module \"new\"", &["source = \"./m\"", "count = 4"]);
    let config = Folder::new(&format!("{root}{call}--- m/main.tf\n{inner}")).load();
    for (from, to) in [
        ("t_pool.a[\"k\"]", "t_pool.c[\"k\"]"),
        ("t_pool.single", "t_pool.c[\"s\"]"),
        ("t_pool.single[1]", "stays"),
        ("t_pool.loose", "module.new[0].t_pool.new"),
        ("module.old[1].t_pool.old[2]", "module.new[1].t_pool.new[2]"),
        (
            "module.solo.module.x.t_pool.y",
            "module.new[3].module.x.t_pool.y",
        ),
        ("t_pool.old", "stays"),
    ] {
        assert_eq!(destination(&config, from), to, "{from}");
    }
}

#[test]
fn adding_or_removing_count_keeps_the_object_unless_the_files_say_otherwise() {
    let blocks = "resource \"t_pool\" \"gained\" { count = 2 }
                  resource \"t_pool\" \"lost\" {}
                  resource \"t_pool\" \"told\" { count = 2 }\n";
    let config =
        Folder::new(&(blocks.to_owned() + &moves(&[("t_pool.told", "t_pool.told[1]")]))).load();
    let found = [
        "t_pool.gained",
        "t_pool.lost[0]",
        "t_pool.lost[1]",
        "t_pool.told",
    ]
    .map(|from| destination(&config, from));
    assert_eq!(
        found,
        ["t_pool.gained[0]", "t_pool.lost", "stays", "t_pool.told[1]"]
    );
}

#[test]
fn inline_children_move_by_themselves_or_with_their_parents() {
    let root = moves(&[
        ("t_c.old", "t_c.new"),
        (r#"t_c.old.pool["early"]"#, "t_pool.early"),
        (r#"t_c.new.pool["late"]"#, r#"t_pool.late["k"]"#),
        ("t_pool.inward", r#"t_c.old.pool["in"]"#),
        (r#"t_c.new.pool["a"]"#, r#"t_c.new.pool["b"]"#),
        (r#"t_c.counted[0].pool["p"]"#, "t_pool.p"),
    ]);
    let inner = moves(&[(r#"t_c.c.pool["p"]"#, "t_pool.p")]);
    let blocks = "resource \"t_c\" \"new\" {}
                  resource \"t_c\" \"counted\" { count = 1 }\n";
    let call = block("module \"m\"", &["source = \"./m\"", "count = 2"]);
    let config = Folder::new(&format!("{root}{blocks}{call}--- m/main.tf\n{inner}")).load();
    for (from, to) in [
        (r#"t_c.old.pool["other"]"#, r#"t_c.new.pool["other"]"#),
        (r#"t_c.old.pool["early"]"#, "t_pool.early"),
        (r#"t_c.old.pool["late"]"#, r#"t_pool.late["k"]"#),
        ("t_pool.inward", r#"t_c.new.pool["in"]"#),
        ("t_pool.inward[1]", "stays"),
        (r#"t_c.new.pool["a"]"#, r#"t_c.new.pool["b"]"#),
        ("t_c.new", "stays"),
        (r#"t_c.counted.pool["p"]"#, "t_pool.p"),
        (r#"t_c.counted.pool["q"]"#, r#"t_c.counted[0].pool["q"]"#),
        (r#"module.m[1].t_c.c.pool["p"]"#, "module.m[1].t_pool.p"),
    ] {
        assert_eq!(destination(&config, from), to, "{from}");
    }
    assert_eq!(config.moved(&"t_pool.inward".parse().unwrap()), None);
    let may_be_declared = |child: &str| config.check_not_moved(&child.parse().unwrap()).is_ok();
    assert!(!may_be_declared(r#"t_c.new.pool["a"]"#) && may_be_declared(r#"t_c.new.pool["b"]"#));
}

#[test]
fn a_child_is_named_by_one_field_and_one_name() {
    for from in [
        "t_c.c.pool",
        "t_c.c.pool[0]",
        r#"t_c.c.a.b["p"]"#,
        r#"t_c.c.a["p"]["q"]"#,
    ] {
        let found = Folder::new(&moves(&[(from, "t_pool.p")])).walk();
        assert!(
            found[0].contains("an inline child is required"),
            "{from}: {found:?}"
        );
    }
    let (inline, separate) = (r#"t_c.c.pool["p"]"#, "t_pool.p");
    check(
        &moves(&[(inline, separate), (separate, inline)]),
        r#"main.tf:1: the `moved` blocks that start at t_c.c.pool["p"] go in a circle"#,
    );
}

#[test]
fn an_instance_that_is_moved_and_still_declared_is_refused_at_load() {
    let files = r#"resource "t_pool" "one" {}
        resource "t_pool" "counted" { count = 2 }
        resource "t_pool" "keyed" { for_each = toset(["a"]) }
        module "m" {
          source = "./m"
          for_each = toset(["a"])
        }
        --- m/main.tf
        resource "t_pool" "p" {}"#;
    let load = |from, to| Config::load(&Folder::new(&(moves(&[(from, to)]) + files)).options);
    let in_module = r#"module.m["a"].t_pool.p"#;
    for (from, to, declared) in [
        ("t_pool.one", "t_pool.x[0]", "t_pool.one"),
        ("t_pool.one", r#"t_c.c.pool["p"]"#, "t_pool.one"),
        ("t_pool.counted[1]", "t_pool.x", "t_pool.counted[1]"),
        (r#"t_pool.keyed["a"]"#, "t_pool.x", r#"t_pool.keyed["a"]"#),
        (r#"module.m["a"]"#, "module.x", in_module),
        (in_module, "t_pool.x", in_module),
    ] {
        let problems = load(from, to).unwrap_err().to_string();
        let expected = format!("main.tf:1: {declared} is moved, but is still declared");
        assert!(problems.contains(&expected), "{problems}");
    }
    for (from, to) in [
        ("t_pool.counted", "t_pool.counted[1]"),
        ("t_pool.counted[2]", "t_pool.x"),
        ("t_pool.keyed[0]", r#"t_pool.keyed["a"]"#),
        ("module.m", r#"module.m["a"]"#),
        (r#"module.m["b"]"#, r#"module.m["a"]"#),
    ] {
        assert!(load(from, to).is_ok(), "{from}");
    }
}

#[test]
fn a_moved_instance_whose_key_comes_from_another_block_is_refused_once_that_is_known() {
    let files = "resource \"t_pool\" \"a\" { size = 1 }
                 resource \"t_pool\" \"b\" { count = t_pool.a.size }";
    check(
        &(moves(&[("t_pool.b[0]", "t_pool.c")]) + files),
        "t_pool.a {size = 1}
         main.tf:1: t_pool.b[0] is moved, but is still declared (stop declaring it, or delete this `moved` block)",
    );
}

#[test]
fn contradictory_moves_are_refused() {
    let pairs = [
        ("t_pool.a", "t_pool.b"),
        ("t_pool.c", "module.m"),
        ("t_pool.d", "t_pool.e"),
        ("t_pool.d", "t_pool.f"),
        ("t_pool.e", "t_pool.d"),
    ];
    check(
        &(moves(&pairs) + "resource \"t_pool\" \"a\" {}"),
        "main.tf:1: t_pool.a is moved, but is still declared
         main.tf:5: `from` and `to` must both be resources, or both be modules
         main.tf:9: the `moved` blocks that start at t_pool.d go in a circle
         main.tf:13: t_pool.d is moved both to t_pool.e and to t_pool.f",
    );
}

#[test]
fn removed_forgets_unless_it_says_to_destroy() {
    let text = [
        block(
            "removed",
            &["from = t_pool.kept", "lifecycle { destroy = false }"],
        ),
        block(
            "removed",
            &["from = t_pool.gone", "lifecycle { destroy = true }"],
        ),
        block("removed", &["from = module.unsaid"]),
    ];
    let config = Folder::new(&text.concat()).load();
    let forgotten = [
        "t_pool.kept[3]",
        "t_pool.gone",
        "module.unsaid[0].t_pool.a",
        "t_pool.other",
    ];
    assert_eq!(
        forgotten.map(|address| config.forgets(&address.parse().unwrap())),
        [true, false, true, false]
    );
    assert!(
        config
            .warnings()
            .to_string()
            .contains("module.unsaid will be forgotten, not destroyed")
    );
    check(
        &(text[0].clone() + "resource \"t_pool\" \"kept\" {}"),
        "main.tf:1: t_pool.kept is removed, but is still declared (delete its block)",
    );
}

fn imports(blocks: &[&[&str]]) -> Vec<String> {
    let blocks: String = blocks
        .iter()
        .map(|arguments| block("import", arguments))
        .collect();
    let config = Folder::new(&format!("{blocks}resource \"t_pool\" \"a\" {{ for_each = local.ids }}\nlocals {{ ids = {{ x = 1, y = 2 }} }}")).load();
    match Evaluator::new(&config, Phase::Plan).imports_of(|type_name| type_name == "t_pool") {
        Ok(imports) => imports
            .iter()
            .map(|import| format!("{} {}", import.to, import.id))
            .collect(),
        Err(problems) => problems
            .0
            .into_iter()
            .map(|problem| problem.message)
            .collect(),
    }
}

#[test]
fn imports_expand_and_other_types_are_left_alone() {
    let found = imports(&[
        &[
            "for_each = local.ids",
            "to = t_pool.a[each.key]",
            "id = \"id-${each.value}\"",
        ],
        &["to = other_net.a", "identity = { a = 1 }"],
    ]);
    assert_eq!(found, ["t_pool.a[\"x\"] id-1", "t_pool.a[\"y\"] id-2"]);
}

#[test]
fn imports_that_cannot_work_are_refused() {
    let found = imports(&[
        &["to = t_pool.b", "id = \"1\""],
        &["to = t_pool.a", "id = \"1\""],
        &["to = t_pool.a[\"x\"]", "id = t_pool.a[\"y\"].id"],
        &[
            "for_each = [1, 2]",
            "to = t_pool.a[\"y\"]",
            "id = each.value",
        ],
    ]);
    let expected = [
        "t_pool.b is not declared in the files",
        "t_pool.a is not an instance of t_pool.a",
        "this import id is not known before planning",
        "t_pool.a[\"y\"] is imported twice",
    ];
    assert_eq!(found, expected);
}
