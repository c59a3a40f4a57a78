//! The plan step of `examples/ci`, with its policy pointed at the simulator.

use trueup_sim::budget;

use crate::beside::layouts::{WEB, cluster_and_pool};
use crate::harness::repository;

const PLAN: &str = "plan --format markdown --tfstate ../tf.json --audit-log ../audit.jsonl";
const POLICY: &str = "../trusted/ci/policy.toml";
const API_SERVER: &str = "https://gke-example.europe-west1.gke.goog";

#[test]
fn the_sample_policy_plans_a_pull_request_and_applies_nothing() {
    let project = cluster_and_pool();
    let cluster = "google/projects/sim-project/locations/us-central1-a/clusters/main";
    assert!(project.sim.apply_manifest(cluster, budget("web", 0)));
    let endpoints = r#""GOOGLE_CONTAINER_CUSTOM_ENDPOINT", "GOOGLE_COMPUTE_CUSTOM_ENDPOINT", "#;
    let policy = std::fs::read_to_string(repository().join("examples/ci/policy.toml"))
        .unwrap()
        .replace("https://container.googleapis.com", project.sim.url())
        .replace("https://compute.googleapis.com", project.sim.url())
        .replace(API_SERVER, project.sim.url())
        .replace("variables = [", &format!("variables = [{endpoints}"));
    for unused in [
        "REGION",
        "ZONE",
        "IAM_CREDENTIALS_CUSTOM_ENDPOINT",
        "STS_CUSTOM_ENDPOINT",
    ] {
        project.unset_env(&format!("GOOGLE_{unused}"));
    }
    project.write(POLICY, &policy).env("TRUEUP_POLICY", POLICY);
    project.env(
        "TF_DATA_DIR",
        project.path("../trusted/infra/.terraform").display(),
    );

    let files = project.read("main.tf");
    let plan = project.edit("main.tf", "blue", "asked-for").ok(PLAN);
    plan.wrote_nothing().shows("asked-for");
    project
        .refuses("apply -auto-approve")
        .shows("allows no writes");

    let plan = project.write("main.tf", files.replace(WEB, "")).ok(PLAN);
    (plan.wrote_nothing())
        .shows("google_container_node_pool.web Terraform will delete, removes 3 nodes")
        .shows("the disruption budget default/web");

    project.write(POLICY, format!("refuse = [\"delete\"]\n{policy}"));
    let comment = project.refuses(PLAN).stdout;
    assert!(
        comment.contains("pool.web: the policy refuses the effect \"delete\""),
        "{comment}"
    );
}
