# The edit: -var instance_type=m6i.large
variable "instance_type" {
  type    = string
  default = "t3.medium"
}

provider "aws" {
  region = "eu-west-1"

  default_tags {
    tags = { team = "platform" }
  }
}

data "aws_caller_identity" "current" {}

locals {
  roles   = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role"
  subnets = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
}

resource "aws_eks_cluster" "main" {
  name     = "main"
  version  = "1.34"
  role_arn = "${local.roles}/eks-cluster"

  vpc_config {
    subnet_ids = local.subnets
  }
}

resource "aws_eks_node_group" "web" {
  cluster_name           = aws_eks_cluster.main.name
  node_group_name_prefix = "web-"
  node_role_arn          = "${local.roles}/eks-nodes"
  subnet_ids             = local.subnets
  instance_types         = [var.instance_type]

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 5
  }

  # The cluster autoscaler owns the size.
  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
}
