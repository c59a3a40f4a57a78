//! The plan step of `examples/ci`, with its policy pointed at the simulator.

use serde_json::json;

use crate::harness::{Project, repository};

#[test]
fn the_sample_policy_plans_a_pull_request_and_applies_nothing() {
    let project = Project::new(
        "resource \"scaleway_vpc_private_network\" \"main\" {\n  name = \"main\"\n  tags = [\"before\"]\n}\noutput \"id\" { value = scaleway_vpc_private_network.main.id }\n",
    );
    project.apply_ok();
    let network = json!({
        "mode": "managed", "type": "scaleway_vpc_private_network", "name": "main",
        "provider": "provider[\"registry.terraform.io/scaleway/scaleway\"]",
        "instances": [{"attributes": {"id": project.output("id"), "name": "main"}}],
    });
    project.edit("main.tf", "before", "asked-for");
    let policy = std::fs::read_to_string(repository().join("examples/ci/policy.toml")).unwrap();
    let policy: Vec<_> = policy
        .lines()
        .filter(|line| !line.starts_with("state"))
        .collect();
    let policy = (policy
        .join("\n")
        .replace("https://api.scaleway.com", project.sim.url()))
    .replace("variables = [", "variables = [\"SCW_API_URL\", ");
    project
        .write("../trusted/ci/policy.toml", policy)
        .env("TRUEUP_POLICY", "../trusted/ci/policy.toml");
    project.write(
        "../terraform.tfstate",
        json!({"version": 4, "serial": 1, "lineage": "a", "resources": [network]}).to_string(),
    );
    project.unset_env("SCW_DEFAULT_ORGANIZATION_ID").env(
        "TF_DATA_DIR",
        project.path("../trusted/infra/.terraform").display(),
    );

    let plan = project
        .ok("plan --format markdown --tfstate ../terraform.tfstate --audit-log ../audit.jsonl");
    plan.wrote_nothing().shows("asked-for");
    project
        .refuses("apply -auto-approve")
        .shows("allows no writes");
}
