//! What ships beside the binary stays true: the examples, the demo and the reference pages.

use std::fs;

use crate::harness::{Project, repository};

#[test]
fn every_example_applies_under_sim() {
    let folders = fs::read_dir(repository().join("examples")).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path());
    let examples: Vec<_> = folders
        .filter(|path| path.join("main.tf").exists())
        // An adapter's example has to be built first, which the interop check for authors does.
        .filter(|path| !path.join("manifest.json").exists())
        .collect();
    assert!(examples.len() >= 5, "{examples:?}");
    for example in examples {
        println!("{}", example.display());
        let project = Project::empty();
        project.copy_from(&example);
        project.ok("apply --sim -auto-approve").shows("created");
        project.ok("plan --sim -detailed-exitcode");
        assert_eq!(project.sim.request_count(), 0);
    }
}

#[test]
fn the_demo_plays_the_reports_and_catches_an_ignored_write() {
    let project = Project::empty();
    let run = project.ok("demo").shows("Apply failed");
    assert_eq!(run.stdout.matches("Apply complete").count(), 7, "{run}");
    assert_eq!(project.sim.request_count(), 0);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn the_reference_pages_are_current() {
    let project = Project::empty();
    let rewrite = std::env::var_os("TRUEUP_UPDATE_DOCS").is_some();
    for manifest in project.ok("schema --json").json().as_array().unwrap() {
        let name = manifest["name"].as_str().unwrap();
        let page = project
            .ok(&format!("schema {name} --format markdown"))
            .stdout;
        let path = repository().join(format!("docs/reference/{name}.md"));
        if rewrite {
            fs::write(&path, &page).unwrap();
        }
        assert!(
            fs::read_to_string(path).is_ok_and(|stored| stored == page),
            "docs/reference/{name}.md is stale; run this test with TRUEUP_UPDATE_DOCS=1"
        );
    }
}
