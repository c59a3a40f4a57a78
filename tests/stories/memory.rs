//! Values that are each within their own limits, and too large together.

use crate::harness::Project;

/// `one` is repeated with `#` for its number, and put where `frame` has `@`.
fn refused(frame: &str, one: &str, copies: usize, message: &str) {
    let copies = (0..copies).map(|at| one.replace('#', &at.to_string()));
    let project = Project::new(&frame.replace('@', &copies.collect::<String>()));
    project.write("big.txt", "x".repeat(15_000_000));
    project.write("big.tf", "locals { big = file(\"big.txt\") }");
    project.write("m/main.tf", "output \"o\" { value = 1 }");
    project.fails("plan").shows(message);
}

const TOGETHER: &str = "for all the values in the files together";

#[test]
fn many_locals() {
    let one = "locals { l# = \"#${local.big}\" }\noutput \"o#\" { value = local.l# == \"\" }\n";
    refused("@", one, 80, TOGETHER);
}

#[test]
fn the_values_of_many_for_each() {
    let one = r"module m# {
                  source   = `./m`
                  for_each = { a = `#${local.big}` }
                }
                output o# { value = length(module.m#) }
                ";
    refused("@", &one.replace('`', "\""), 80, TOGETHER);
}

#[test]
fn the_arguments_of_one_call() {
    let frame = "output \"o\" { value = length(concat(@[])) }";
    refused(frame, "[\"#${local.big}\"], ", 80, "items or arguments");
}
