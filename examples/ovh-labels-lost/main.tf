# The edit: -var canary=enabled
variable "canary" {
  default = "disabled"
}

resource "ovh_cloud_project_kube" "main" {
  name    = "main"
  region  = "GRA9"
  version = "1.24"
}

resource "ovh_cloud_project_kube_nodepool" "web" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = "web"
  flavor_name   = "d2-4"
  desired_nodes = 1

  template {
    metadata {
      labels      = { canary = var.canary, tier = "web" }
      annotations = { canary = var.canary }
    }
  }
}

resource "ovh_cloud_project_kube_nodepool" "batch" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = "batch"
  flavor_name   = "d2-4"
  desired_nodes = 1

  template {
    metadata {
      labels      = { canary = var.canary, tier = "batch" }
      annotations = { canary = var.canary }
    }
    spec {
      taints = [{ key = "dedicated", value = "batch", effect = "NoSchedule" }]
    }
  }
}
