//! Folders that are large in one way each, at one size and at ten times that.

use std::fmt::Write;

use anyhow::Result;

use crate::Arguments;
use crate::fleet::Fleet;
use crate::measure::Cost;

struct Shape {
    name: &'static str,
    size: usize,
    /// Each file's name and text.
    files: fn(usize) -> Vec<(&'static str, String)>,
    command: &'static str,
    exit_code: i32,
}

const SHAPES: [Shape; 6] = [
    Shape {
        name: "Modules in a chain of `depends_on`",
        size: 400,
        files: chain,
        command: "plan",
        exit_code: 0,
    },
    Shape {
        name: "Unread resources in Terraform's state, 1 KiB each",
        size: 10_000,
        files: unread_state,
        command: "plan --tfstate tf.json",
        exit_code: 0,
    },
    Shape {
        name: "Moved addresses",
        size: 1000,
        files: moved,
        command: "plan --tfstate tf.json",
        exit_code: 0,
    },
    Shape {
        name: "Misspelt names",
        size: 500,
        files: misspelt,
        command: "validate",
        exit_code: 1,
    },
    Shape {
        name: "Module instances, each given a map of as many entries",
        size: 500,
        files: shared_map,
        command: "plan",
        exit_code: 0,
    },
    Shape {
        name: "Keys in one object literal",
        size: 5000,
        files: literal,
        command: "plan",
        exit_code: 0,
    },
];

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    println!("\n| What grows | Size | Wall | CPU | Memory | Requests |\n|---|--:|--:|--:|--:|--:|");
    for shape in SHAPES {
        let mut label = shape.name;
        for size in [shape.size, shape.size * 10] {
            let fleet = Fleet::new(arguments, 0, 0)?;
            for (name, text) in (shape.files)(size) {
                fleet.write(name, &text)?;
            }
            let run = |_| fleet.trueup_exiting(shape.command, shape.exit_code);
            // The first two runs fill the cache.
            Cost::median(2, run)?;
            let cost = Cost::median(arguments.runs, run)?;
            println!(
                "| {} | {size} | {} |",
                std::mem::take(&mut label),
                cost.cells()
            );
        }
    }
    Ok(())
}

/// `size` copies of a text, with `#` for the number of each and `@` for the one before.
fn repeated(size: usize, text: &str) -> String {
    (1..=size).fold(String::new(), |mut all, at| {
        let one = text.replace('#', &at.to_string());
        let _ = writeln!(all, "{}", one.replace('@', &(at - 1).to_string()));
        all
    })
}

fn state(instances: &str) -> String {
    let resource = r#""mode":"managed","type":"other_thing","name":"old""#;
    let instances = instances.trim_end().trim_end_matches(',');
    format!(r#"{{"version":4,"serial":1,"resources":[{{{resource},"instances":[{instances}]}}]}}"#)
}

fn chain(size: usize) -> Vec<(&'static str, String)> {
    let first = "module \"m0\" {\n source = \"./m\"\n name = \"p0\"\n}\n";
    let next = "module \"m#\" {\n source = \"./m\"\n name = \"p#\"\n depends_on = [module.m@]\n}";
    let module = r#"variable "name" {}
        resource "google_container_cluster" "c" {
          name               = var.name
          location           = "us-central1-a"
          initial_node_count = 1
        }"#;
    vec![
        ("main.tf", first.to_owned() + &repeated(size, next)),
        ("m/main.tf", module.to_owned()),
    ]
}

fn unread_state(size: usize) -> Vec<(&'static str, String)> {
    let list = [r#"{"a":1,"b":"xyz"}"#; 53].join(",");
    let instance = format!(r#"{{"index_key":#,"attributes":{{"list":[{list}]}}}},"#);
    vec![("tf.json", state(&repeated(size, &instance)))]
}

fn moved(size: usize) -> Vec<(&'static str, String)> {
    let moves = repeated(
        size,
        "moved {\n from = other_thing.old[#]\n to = other_thing.new#\n}\nresource \"other_thing\" \"new#\" {}",
    );
    let instances = repeated(size, r#"{"index_key":#,"attributes":{"id":"x"}},"#);
    vec![("main.tf", moves), ("tf.json", state(&instances))]
}

fn misspelt(size: usize) -> Vec<(&'static str, String)> {
    let pair = "variable \"variable_#\" { default = 1 }\noutput \"o#\" { value = var.variabel_# }";
    vec![("main.tf", repeated(size, pair))]
}

fn shared_map(size: usize) -> Vec<(&'static str, String)> {
    let main = format!(
        r#"locals {{
             all = {{ for key in split(",", "{}") : key => {{ size = 1 }} }}
           }}
           module "m" {{
             source   = "./m"
             for_each = local.all
             key      = each.key
             all      = local.all
           }}
           output "sum" {{ value = sum(values(module.m)[*].size) }}"#,
        repeated(size, "k#").trim_end().replace('\n', ",")
    );
    let module = r#"variable "key" {}
        variable "all" { type = map(object({ size = number, zone = optional(string) })) }
        output "size" { value = var.all[var.key].size }"#;
    vec![("main.tf", main), ("m/main.tf", module.to_owned())]
}

fn literal(size: usize) -> Vec<(&'static str, String)> {
    let members = repeated(size, "key_# = \"value #\"");
    let output = "output \"keys\" { value = length(local.all) }";
    vec![(
        "main.tf",
        format!("locals {{\n all = {{\n{members} }}\n}}\n{output}"),
    )]
}
