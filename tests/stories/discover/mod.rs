//! `trueup discover`, on clouds that another folder has made.

mod examples;
mod folders;
mod listing;
pub(crate) mod text;

use crate::harness::{Project, Run};

/// Discovers into `VENDOR.tf`, which must write nothing to the cloud.
#[track_caller]
pub(crate) fn discover(project: &Project, vendor: &str) -> Run {
    (project.ok(&format!("discover {vendor} --out {vendor}.tf"))).wrote_nothing()
}

/// The files are true to the cloud, also in the fields that they put under `ignore_changes`.
#[track_caller]
pub(crate) fn assert_taken_over(project: &Project, files: &[&str]) {
    let applied = project.apply_ok().wrote_nothing();
    applied.shows("matches the files").lacks("Warning");
    project.ok("verify --strict");
    for file in files {
        project.write(file, without_ignore_changes(&project.read(file)));
    }
    project.ok("verify --strict");
    project.assert_empty_plan();
}

fn without_ignore_changes(text: &str) -> String {
    let mut parts = text.split("\n  lifecycle {\n");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |kept, part| {
        kept + part.split_once("\n  }\n").unwrap().1
    })
}
