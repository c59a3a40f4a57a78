//! Where objects go when the files leave the region to the provider, and that changes.

use serde_json::json;

use super::fixture::*;
use crate::harness::Project;

const FAR_CLUSTER: &str = "aws/us-east-2/clusters/main";
const CONFIG: &str = "../home/.aws/config";

/// These files are applied in one region, and then the default is another, which has a namesake of
/// their cluster.
fn change_default(project: &Project, files: &str) {
    let namesake = cluster("region = \"us-east-2\"").replace("\"main\" {", "\"far\" {");
    project.write("far.tf", namesake).write("main.tf", files);
    project.apply_ok();
    project.env("AWS_REGION", "us-east-2");
}

fn assert_namesake_is_empty(project: &Project) {
    let keys: Vec<_> = project
        .sim
        .objects("aws/us-east-2/clusters")
        .into_keys()
        .collect();
    assert_eq!(keys, [FAR_CLUSTER]);
}

#[test]
fn a_successor_is_made_in_its_own_cluster() {
    let project = Project::empty();
    change_default(&project, &(files("# type") + &group("other", "")));
    project.edit("main.tf", "# type", "instance_types = [\"m6i.large\"]");
    project.apply_ok().shows("region = \"eu-west-1\"");
    assert_eq!(
        stored(&project, GROUP)["instanceTypes"],
        json!(["m6i.large"])
    );
    assert_namesake_is_empty(&project);
    project.assert_empty_plan();
}

#[test]
fn a_new_group_does_not_join_a_namesake_of_its_cluster() {
    let project = Project::empty();
    change_default(&project, &cluster(""));
    project.write("main.tf", files(""));
    project.refuses(APPLY).shows("aws_eks_cluster.main is in");
    project.write("main.tf", files("region = aws_eks_cluster.main.region"));
    project.apply_ok();
    assert_eq!(stored(&project, GROUP)["status"], "ACTIVE");
    assert_namesake_is_empty(&project);
}

#[test]
fn a_cluster_is_not_moved_without_its_groups() {
    let project = applied(&files(""));
    project.write(
        "main.tf",
        cluster("region = \"us-east-2\"") + &group("web", ""),
    );
    project.refuses(APPLY).shows("aws_eks_cluster.main is in");
}

#[test]
fn the_plan_says_that_a_replaced_cluster_goes_to_the_new_default() {
    let project = applied(&files(""));
    project.env("AWS_REGION", "us-east-2");
    project.edit("main.tf", "role/cluster", "role/other");
    project
        .apply_ok()
        .shows("the new object gets the provider's default");
    let group = stored(&project, &format!("{FAR_CLUSTER}/node-groups/web"));
    assert_eq!(group["status"], "ACTIVE");
}

#[test]
fn latest_is_that_of_the_groups_own_region() {
    let project = Project::empty();
    put_template(&project, 1, json!([{}, {}]));
    let far = json!({ "name": "nodes", "defaultVersion": 1, "versions": [{}] });
    project
        .sim
        .insert("aws/us-east-2/launch-templates/lt-0bbb", far);
    let block = "launch_template {\nname = \"nodes\"\nversion = \"$Latest\"\n}";
    change_default(&project, &files(block));
    project.assert_empty_plan();
    put_template(&project, 1, json!([{}, {}, {}]));
    project.apply_ok();
    assert_eq!(stored(&project, GROUP)["launchTemplate"]["version"], "3");
}

#[test]
fn a_profile_may_have_comments_and_settings_for_other_services() {
    let project = Project::new(&cluster(""));
    let nested = "s3 =\n  region = us-west-2\n  endpoint_url = http://127.0.0.1:9\n";
    let keys = "aws_access_key_id = AKIASIMULATED0000000 ; old\n\
                aws_secret_access_key = simulated-secret-access-key\n";
    project.write(
        CONFIG,
        format!("[default] # mine\nregion = eu-west-1 # near\n{nested}{keys}"),
    );
    for name in ["AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
        project.unset_env(name);
    }
    project.apply_ok();
    assert_eq!(stored(&project, CLUSTER)["status"], "ACTIVE");
}
