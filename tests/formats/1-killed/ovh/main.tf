variable "big" {
  type    = bool
  default = true
}

resource "ovh_cloud_project_kube" "main" {
  name   = "main"
  region = var.big ? "SBG5" : "GRA9"

  lifecycle {
    create_before_destroy = true
  }
}

resource "ovh_cloud_project_kube_nodepool" "web" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = "web"
  flavor_name   = "b3-8"
  desired_nodes = 2
}
