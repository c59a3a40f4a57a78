//! The two tools on a fleet of EKS node groups.

use std::time::Duration;

use anyhow::Result;

use crate::Arguments;
use crate::fleet::Fleet;
use crate::measure::Cost;
use crate::side_by_side::{HEADING, LATENCIES, PLAN, print_rows};

const FILES: &str = r#"
terraform {
  required_providers {
    aws = {
      source = "registry.terraform.io/hashicorp/aws"
    }
  }
}

locals {
  subnets = ["subnet-0a", "subnet-0b"]
  groups  = { for g in range(100) : "g${g}" => "c${floor(g / 10)}" }
}

resource "aws_eks_cluster" "clusters" {
  for_each = toset(values(local.groups))
  name     = each.key
  role_arn = "arn:aws:iam::123456789012:role/cluster"

  vpc_config {
    subnet_ids = local.subnets
  }
}

resource "aws_eks_node_group" "groups" {
  for_each        = local.groups
  node_group_name = each.key
  cluster_name    = each.value
  node_role_arn   = "arn:aws:iam::123456789012:role/nodes"
  subnet_ids      = local.subnets
  instance_types  = ["m6i.large"]
  labels          = { group = each.key }
  tags            = { fleet = "bench" }

  # A reference to one cluster would make OpenTofu evaluate all of them for each group.
  depends_on = [aws_eks_cluster.clusters]

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 3
  }
}
"#;

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let arguments = Arguments {
        peer: arguments.aws_peer.clone(),
        ..arguments.clone()
    };
    let fleet = Fleet::new(&arguments, 0, 0)?;
    fleet.write("main.tf", FILES)?;
    fleet.create_for_both()?;
    println!("{HEADING}");
    for latency in LATENCIES {
        fleet.sim.set_latency(Duration::from_millis(latency));
        let tofu = Cost::median(arguments.runs, |_| fleet.tofu(PLAN))?;
        let trueup = Cost::median(arguments.runs, |_| fleet.trueup(PLAN))?;
        print_rows("No-change plan, 100 EKS groups", latency, tofu, trueup);
    }
    Ok(())
}
