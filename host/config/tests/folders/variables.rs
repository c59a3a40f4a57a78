//! Values for the root module's variables.

use trueup_config::{Config, VariableSource};

use crate::harness::{Folder, check};

fn assign(text: &str) -> VariableSource {
    VariableSource::Assignment(text.into())
}

#[test]
fn later_sources_win() {
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let set_from = |first: usize, value: &str| {
        names[first..]
            .iter()
            .map(|name| format!("{name} = \"{value}\"\n"))
            .collect::<String>()
    };
    let declared: String = names
        .iter()
        .map(|name| format!("variable \"{name}\" {{ default = \"default\" }}\n"))
        .collect();
    let mut folder = Folder::new(
        &(declared + "output \"o\" { value = [var.a, var.b, var.c, var.d, var.e, var.f, var.g] }"),
    );
    folder.options.environment = names[1..]
        .iter()
        .map(|name| (format!("TF_VAR_{name}"), "environment".into()))
        .collect();
    folder.write("terraform.tfvars", set_from(2, "tfvars"));
    folder.write("a.auto.tfvars", set_from(3, "auto"));
    folder.write(
        "b.auto.tfvars.json",
        r#"{"e": "${json}", "f": "json", "g": "json"}"#,
    );
    folder.write("given.tfvars", set_from(5, "file"));
    folder.options.variables = vec![
        assign("f=early"),
        VariableSource::File("given.tfvars".into()),
        assign("g=a=b"),
    ];
    folder.check(r#"o = ["default","environment","tfvars","auto","${json}","file","a=b"]"#);
}

#[test]
fn text_is_read_by_the_variables_type() {
    let mut folder = Folder::new(
        r#"variable "untyped" {}
           variable "number" { type = number }
           variable "list" { type = list(string) }
           variable "strict" {
             default = "kept"
             nullable = false
           }
           output "o" { value = [var.untyped, var.number, var.list, var.strict] }
           --- terraform.tfvars
           strict = null"#,
    );
    folder.options.variables = ["untyped=[1]", "number=3", "list=[1, \"b\"]"]
        .map(assign)
        .into();
    folder.check(r#"o = ["[1]",3,["1","b"],"kept"]"#);
    folder.options.variables = ["untyped=", "number=three", "list=[a,b]", "lsit=1", "bare"]
        .map(assign)
        .into();
    folder.check(
        r#"a value is given for `lsit`, but no such variable is declared (did you mean `list`?)
           -var takes NAME=VALUE, and one has no `=`
           main.tf:2: invalid value for variable `number` from -var: a number is required, but this is the string "three"
           main.tf:3: invalid value for variable `list` from -var: it is not written as a list of string (write it as in a file, such as '["a", "b"]', with quotes that keep the shell out)"#,
    );
}

#[test]
fn an_undeclared_name_in_a_file_only_warns() {
    check(
        "variable \"size\" { default = 1 }
         --- terraform.tfvars
         # shared with other folders
         sise = 2",
        "terraform.tfvars:2: a value is given for `sise`, but no such variable is declared (did you mean `size`?)",
    );
}

#[test]
fn validations_run_at_load_and_wait_for_unknown_values() {
    let mut folder = Folder::new(
        r#"variable "size" {
             type = number
             validation {
               condition = var.size > local.least
               error_message = "Too small."
             }
           }
           locals { least = 1 }
           output "o" { value = var.size }"#,
    );
    folder.options.unset_variables_unknown = true;
    folder.check("o = (unknown)");
    folder.options.variables = vec![assign("size=1")];
    folder.check("main.tf:4: invalid value for variable `size`: Too small.");
}

#[test]
fn no_problem_shows_a_secret_or_the_file_that_holds_it() {
    let folder = Folder::new("variable \"pin\" {\ntype = number\nsensitive = true\n}");
    for text in [
        "pin = \"hunter2\"",
        "pin = hunter2",
        "pin = \"hunter2",
        "pin = { hunter2 = 1 }",
    ] {
        folder.write("terraform.tfvars", text);
        let problems = Config::load(&folder.options).unwrap_err();
        assert!(
            problems.to_string().starts_with("terraform.tfvars:1: "),
            "{problems}"
        );
        assert!(!format!("{problems:?}").contains("hunter2"), "{problems:?}");
    }
    folder.write("terraform.tfvars", "pin = 1");
    assert!(folder.load().is_sensitive_variable("pin"));
}
