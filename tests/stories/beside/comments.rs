//! There is always a comment to post.

use super::forecast::WEB_KEY;
use super::layouts::cluster_and_pool;

const PLAN: &str = "plan --format markdown --tfstate ../tf.json";
const VERIFY: &str = "verify --format markdown --tfstate ../tf.json";

#[test]
fn a_failed_plan_prints_its_errors_as_a_comment() {
    let project = cluster_and_pool();
    let files = project.read("main.tf");
    for (edited, flags, cause) in [
        (files.replace("node_count = 3", "nmae = 3"), "", "nmae"),
        (
            files.replace("node_count = 3", "node_count = ```"),
            "",
            "main.tf",
        ),
        (
            files.clone(),
            "--policy ../none.toml",
            "cannot read the policy",
        ),
        (files.clone(), "-chdir=gone", "cannot switch to gone"),
        (
            files.replace("spot   = false", "spot = true"),
            "--max-disruption none",
            "pool.web",
        ),
    ] {
        let run = project
            .write("main.tf", &edited)
            .fails(&format!("{PLAN} {flags}"));
        let (summary, rest) = run.stdout.split_once("text\n").unwrap();
        assert!(
            summary.starts_with("### trueup plan\n\n**`trueup plan` failed.**"),
            "{run}"
        );
        assert!(rest.contains(cause) && run.stderr.contains(cause), "{run}");
        let fence = summary.lines().last().unwrap();
        assert_eq!(
            rest.find(fence),
            Some(rest.len() - fence.len() - 1),
            "{run}"
        );
    }
    assert_eq!(project.fails("plan -chdir=gone").stdout, "");
}

#[test]
fn verify_prints_a_comment_for_a_match_a_mismatch_and_an_error() {
    let project = cluster_and_pool();
    let comment = |code| project.run(VERIFY).exits(code).stdout;
    assert!(comment(0).starts_with("### trueup verify\n\n**All that was checked matches"));

    (project.sim).edit(WEB_KEY, |pool| {
        pool["config"]["labels"]["team"] = "red".into()
    });
    let mismatch = comment(2);
    let (summary, details) = mismatch.split_once("```diff\n").unwrap();
    assert!(
        summary.contains("**The cloud does not match the files.**"),
        "{mismatch}"
    );
    assert!(details.contains("! google_container_node_pool.web") && details.contains("\"red\""));

    project.write("../tf.json", "");
    let failure = comment(1);
    assert!(
        failure.contains("**The check failed") && failure.contains("it is empty"),
        "{failure}"
    );
}

#[test]
fn a_long_fence_does_not_make_a_comment_too_long_to_post() {
    let project = cluster_and_pool();
    let key = format!("= 3\nfor_each = toset([\"{}\"])", "`".repeat(25_000));
    project.edit("main.tf", "= 3", &key);
    let comment = project.ok("plan --tfstate ../tf.json --format markdown");
    assert!(comment.stdout.len() < 65_536);
    comment
        .shows("Terraform will delete")
        .shows("too long for a comment");
}
