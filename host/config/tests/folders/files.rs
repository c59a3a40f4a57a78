//! Which files count, and files as people save them.

use crate::harness::{Folder, check};

const CLEAN: &str = "# pool\nresource \"t_pool\" \"réseau\" { // first\n  name = <<-END\n    größe 東京\n    END\n  /* two */ size = 2\n}\n";

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let folder = Folder::new("");
    for text in [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("  ", "\t"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("size = 2", "size = \"2\""),
    ] {
        folder.write("main.tf", text);
        folder.check(r#"t_pool.réseau {name = "größe 東京\n", size = 2}"#);
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new("");
    let refusal = |bytes: &[u8]| {
        folder.write("main.tf", bytes);
        folder.walk().concat()
    };
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(refusal(&utf16).contains("UTF-16"));
    assert_eq!(
        refusal(b"# a\n# caf\xe9\n"),
        "main.tf:2: main.tf is not UTF-8 text (save it as UTF-8)"
    );
    assert!(refusal("locals {\n\u{a0}a = 1\n}".as_bytes()).contains("non-breaking"));
    for (text, cause) in [
        ("<<<<<<< HEAD\n", "merge conflict"),
        ("locals {\na = <<END \nEND\n}\n", "delete the spaces"),
        ("locals {\na = \"b\n}\n", "no closing quote"),
        ("locals {\na = 1\n", "the file ends"),
        ("locals {\na = 1,\nb = 2\n}\n", "a line of its own"),
        ("locals {\na = \"C:\\keys\"\n}\n", "backslash"),
    ] {
        let found = refusal(text.as_bytes());
        assert!(found.contains(cause), "{found}");
    }
    assert!(refusal(&vec![b' '; (16 << 20) + 1]).contains("limit of 16 MiB"));
    for (open, close) in [
        ("[", "]"),
        ("(", ")"),
        ("{a=", "}"),
        ("-", ""),
        ("\"${", "}\""),
    ] {
        let nested = format!(
            "locals {{ a = {}1{} }}",
            open.repeat(50_000),
            close.repeat(50_000)
        );
        assert!(
            refusal(nested.as_bytes()).starts_with("main.tf:1: "),
            "{open}"
        );
    }
    let splats = format!("output \"o\" {{ value = [1]{} }}", "[*]".repeat(50_000));
    assert!(refusal(splats.as_bytes()).contains("levels of nesting"));
    assert!(refusal("a {\n".repeat(50_000).as_bytes()).starts_with("main.tf:"));
}

#[test]
fn an_empty_folder_is_an_error_and_editors_leftovers_do_not_count() {
    let folder =
        Folder::new("--- .#main.tf\n{\n--- main.tf~\n{\n--- #main.tf#\n{\n--- sub.tf/main.tf\n{");
    assert!(
        folder
            .walk()
            .concat()
            .starts_with("there are no .tf files in ")
    );
}

#[test]
fn tofu_files_stand_in_for_their_namesakes() {
    check(
        r#"resource "t_pool" "a" { name = "tf" }
           --- main.tofu
           resource "t_pool" "a" { name = "tofu" }"#,
        r#"t_pool.a {name = "tofu"}"#,
    );
}

#[test]
fn override_files_replace_arguments_and_whole_kinds_of_block() {
    let folder = Folder::new(
        r#"locals { size = 1 }
           variable "name" {
             type = string
             default = "base"
           }
           resource "t_pool" "a" {
             name = var.name
             size = local.size
             node { spot = true }
             lifecycle { prevent_destroy = true }
           }
           --- a_override.tf
           locals { size = 2 }
           variable "name" { default = 7 }
           resource "t_pool" "a" {
             node { labels = {} }
             lifecycle { ignore_changes = [size] }
           }"#,
    );
    folder.check(r#"t_pool.a {name = "7", node = {labels = {}}, size = 2} ignore:size"#);
    assert!(folder.load().blocks()[0].prevent_destroy);
    folder.write("override.tf", "resource \"t_pool\" \"b\" {}");
    folder.check("override.tf:1: there is no resource t_pool.b to override (an override file only changes what the other files declare)");
}

#[test]
fn json_files_say_the_same_things() {
    check(
        r#"--- main.tf.json
           {"//": "generated",
            "terraform": {"backend": {"local": {}}, "required_providers": {"t": {"source": "acme/t"}}},
            "provider": {"t": [{"alias": "x"}]},
            "variable": {"keys": {"type": "list(string)", "default": ["${literal}"]}},
            "locals": {"size": 2, "dynamic": {"for_each": 1, "content": 2}},
            "resource": {"t_pool": {
              "a": {"count": "${local.size - 1}", "provider": "t.x", "size": 1e1, "lans": {"id": 1},
                    "node": [{"//": "note", "labels": {"${\"k\"}": "v"}}], "timeouts": {"create": "1m"},
                    "lifecycle": {"ignore_changes": ["node[0].spot"]}},
              "b": {"depends_on": ["t_pool.a"], "name": "n-${t_pool.a[0].size}",
                    "node": {"dynamic": {"taint": {"for_each": "${var.keys}", "iterator": "it", "content": {"key": "${it.value}"}}}}}}},
            "output": {"o": {"value": "${t_pool.a[*].size}"}}}"#,
        r#"t_pool.a[0] {lans = [{id = 1}], node = {labels = {k = "v"}}, size = 10} ignore:node.spot
           t_pool.b {name = "n-10", node = {taint = [{key = "${literal}"}]}}
           o = [10]"#,
    );
}

#[test]
fn errors_in_json_have_lines() {
    check(
        r#"--- a.tf.json
           {"locals": {
             "a": "${var.missing}"}}"#,
        "a.tf.json:2: `var.missing` is not declared",
    );
    check(
        "--- a.tf.json\n{\n\"locals\": {},\n}",
        "a.tf.json:3: invalid JSON: trailing comma at line 3 column 1",
    );
}

#[test]
fn the_digest_follows_modules_and_variable_files() {
    let folder = Folder::new(
        "variable \"a\" { default = 1 }\nmodule \"m\" { source = \"./m\" }\n--- m/main.tf",
    );
    let mut digests = vec![folder.load().digest()];
    folder.write("README.md", "not configuration");
    assert_eq!(folder.load().digest(), digests[0]);
    for (path, text) in [
        ("m/main.tf", "locals {}"),
        ("terraform.tfvars", "a = 2"),
        ("more.tf", ""),
    ] {
        folder.write(path, text);
        assert!(!digests.contains(&folder.load().digest()), "{path}");
        digests.push(folder.load().digest());
    }
}
