//! The provider's `default_tags` and `ignore_tags`, and AWS's own tags.

use serde_json::json;

use super::fixture::*;

const PROVIDER: &str = r#"
provider "aws" {
  default_tags {
    tags = { owner = "platform", stage = "dev" }
  }
  ignore_tags {
    keys         = ["scanned"]
    key_prefixes = ["cost/"]
  }
}
output "all" { value = aws_eks_node_group.web.tags_all }
"#;

#[test]
fn default_tags_reach_every_type_and_a_resources_own_win() {
    let files = everything().replace("labels =", "tags = { stage = \"prod\" }\nlabels =");
    let project = applied(&(files + PROVIDER));
    let tags = || {
        let objects = project.sim.objects("aws/").into_values();
        objects
            .filter_map(|it| it.get("tags").cloned())
            .collect::<Vec<_>>()
    };
    let [dev, prod] = ["dev", "prod"].map(|stage| json!({ "owner": "platform", "stage": stage }));
    assert_eq!(json!(tags()), json!([dev, dev, dev, prod]));
    assert_eq!(project.output("all"), prod);
    project.assert_empty_plan();

    project.edit("main.tf", "owner = \"platform\", stage = \"dev\"", "");
    project.apply_ok().shows("do not reach its instances");
    assert_eq!(json!(tags()), json!([{}, {}, {}, { "stage": "prod" }]));
    assert_eq!(project.output("all"), json!({ "stage": "prod" }));
}

#[test]
fn ignored_tags_and_awss_own_are_no_diff_and_survive() {
    let project = applied(&(files("tags = { a = \"1\", \"b c/d\" = \"2\" }") + PROVIDER));
    let foreign = ["scanned", "cost/centre", "aws:cloudformation:stack-name"];
    project.sim.edit(GROUP, |group| {
        foreign
            .iter()
            .for_each(|key| group["tags"][key] = "x".into());
    });
    project.assert_empty_plan();

    project
        .sim
        .edit(GROUP, |group| group["tags"]["stray"] = "x".into());
    project.edit(
        "main.tf",
        "a = \"1\", \"b c/d\" = \"2\"",
        "a = \"3\", scanned = \"mine\"",
    );
    project.apply_ok();
    let mut expected = json!({ "a": "3", "owner": "platform", "stage": "dev" });
    foreign.iter().for_each(|key| expected[key] = "x".into());
    assert_eq!(stored(&project, GROUP)["tags"], expected);
}
