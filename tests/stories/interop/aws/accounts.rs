//! Two accounts that have a cluster and a group of the same names, in the same region. Terraform's
//! ids for them are then the same too.

use serde_json::json;
use trueup_sim::{Fault, FaultKind, Options, Simulator};

use crate::aws::fixture::{APPLY, GROUP};
use crate::harness::Project;
use crate::interop::providers::Provider;
use crate::interop::tofu::Tofu;

const ACCOUNT: &str = r#"
provider "aws" {
  alias = "ALIAS"
  endpoints {
    eks         = "URL/aws/eks"
    sts         = "URL/aws/sts"
    ec2         = "URL/aws/ec2"
    autoscaling = "URL/aws/autoscaling"
  }
}
resource "aws_eks_cluster" "ALIAS" {
  provider = aws.ALIAS
  name     = "main"
  role_arn = "arn:aws:iam::NUMBER:role/cluster"
  vpc_config { subnet_ids = ["subnet-0a", "subnet-0b"] }
}
resource "aws_eks_node_group" "ALIAS" {
  provider        = aws.ALIAS
  cluster_name    = aws_eks_cluster.ALIAS.name
  node_group_name = "web"
  node_role_arn   = "arn:aws:iam::NUMBER:role/nodes"
  subnet_ids      = ["subnet-0a", "subnet-0b"]
  instance_types  = ["t3.medium"]
  labels          = { team = "a" }
  scaling_config {
    desired_size = 1
    min_size     = 1
    max_size     = 2
  }
}
"#;

fn account(project: &Project, alias: &str, number: &str) -> Simulator {
    // Such a simulator takes its account from the ARNs that it is told to expect.
    let sim = Simulator::start(Options {
        lenient: true,
        ..Options::default()
    })
    .unwrap();
    let arn = format!("arn:aws:eks:eu-west-1:{number}:cluster/main");
    sim.expect("aws_eks_cluster", &json!({ "arn": arn }));
    let blocks = ACCOUNT.replace("ALIAS", alias).replace("NUMBER", number);
    project.write(&format!("{alias}.tf"), blocks.replace("URL", sim.url()));
    sim
}

fn two_accounts() -> (Project, Simulator, Simulator) {
    let project = Project::new("");
    let east = account(&project, "east", "111111111111");
    let west = account(&project, "west", "222222222222");
    (project, east, west)
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_replacement_in_one_account_leaves_the_namesake_in_the_other_alone() {
    let (project, east, west) = two_accounts();
    // This fixes the order in which the two groups are planned.
    let second = "depends_on = [aws_eks_node_group.east]\nscaling_config";
    project.edit("west.tf", "scaling_config", second);
    let tofu = Tofu::init(&project, Provider::Aws);
    tofu.plain(APPLY).exits(0);
    let group = |sim: &Simulator| sim.object(GROUP).unwrap();
    let methods = |sim: &Simulator| Vec::from_iter(sim.writes().into_iter().map(|it| it.method));

    project.edit("east.tf", "t3.medium", "m6i.large");
    west.clear_requests();
    let run = tofu.through_with("--no-drain", APPLY).exits(0);
    run.shows("0 to add, 1 to change, 0 to destroy");
    assert_eq!(group(&east)["instanceTypes"], json!(["m6i.large"]));
    assert_eq!(methods(&west), [""; 0]);

    project.edit("east.tf", "team = \"a\"", "team = \"b\"");
    project.edit("west.tf", "t3.medium", "m6i.large");
    east.clear_requests();
    let run = tofu.through_with("--no-drain", "plan -out saved").exits(0);
    run.shows("0 to add, 2 to change, 0 to destroy");
    tofu.through_with("--no-drain", "apply saved").exits(0);
    assert_eq!(group(&east)["labels"], json!({ "team": "b" }));
    assert_eq!(methods(&east), ["POST"]);
    assert_eq!(group(&west)["instanceTypes"], json!(["m6i.large"]));
    // A stopgap is made before the old group is deleted.
    assert_eq!(methods(&west), ["POST", "DELETE", "POST", "DELETE"]);
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn a_new_group_in_the_other_account_is_no_excuse_for_skipping_a_drain() {
    let (project, east, _west) = two_accounts();
    let both = project.read("east.tf");
    let tainted = both
        .replace("node_group\" \"east\"", "node_group\" \"spare\"")
        .replace("\"web\"", "\"spare\"")
        .replace(
            "scaling_config",
            "taint {\nkey = \"gpu\"\neffect = \"NO_SCHEDULE\"\n}\nscaling_config",
        );
    let web = &both[both.find("resource \"aws_eks_node_group").unwrap()..];
    project.write("east.tf", &tainted).write("web.tf", web);
    let tofu = Tofu::init(&project, Provider::Aws);
    tofu.plain(APPLY).exits(0);

    project.write("web.tf", "");
    east.clear_requests();
    let replacing = format!("{APPLY} -replace=aws_eks_node_group.west");
    let run = tofu.through_with("--drain-timeout 2s", &replacing).exits(1);
    run.shows("it was not deleted");
    assert_eq!(east.object(GROUP).unwrap()["status"], "ACTIVE");
    assert!(east.writes().iter().all(|it| it.method != "DELETE"));
}

#[test]
#[ignore = "run by cargo xtask interop"]
fn an_unfinished_replacement_is_remembered_whatever_the_other_account_plans() {
    let (project, east, _west) = two_accounts();
    let tofu = Tofu::init(&project, Provider::Aws);
    tofu.plain(APPLY).exits(0);
    project.edit("east.tf", "t3.medium", "m6i.large");
    let refused = Fault::new(FaultKind::ServerError { status: 403 });
    east.add_fault(refused.clone().method("DELETE"));
    tofu.through_with("--no-drain", APPLY).exits(1);
    assert_eq!(east.objects(&format!("{GROUP}-")).len(), 1);

    project.edit("east.tf", "m6i.large", "t3.medium");
    tofu.through("plan -target=aws_eks_node_group.west")
        .exits(0);
    east.add_fault(refused.path("/node-groups/web-"));
    tofu.through("plan")
        .exits(1)
        .shows("a run began to replace it");
}
