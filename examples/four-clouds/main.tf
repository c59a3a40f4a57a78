# The edit: -var nodes=2
variable "nodes" {
  type    = number
  default = 1
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "europe-west1-b"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.name
  location   = google_container_cluster.main.location
  node_count = var.nodes

  node_config {
    machine_type = "e2-standard-4"
  }
}

resource "scaleway_vpc_private_network" "main" {
  name = "main"
}

resource "scaleway_k8s_cluster" "main" {
  name                        = "main"
  version                     = "1.34.6"
  cni                         = "cilium"
  private_network_id          = scaleway_vpc_private_network.main.id
  delete_additional_resources = false
}

resource "scaleway_k8s_pool" "web" {
  name       = "web"
  cluster_id = scaleway_k8s_cluster.main.id
  node_type  = "DEV1-M"
  size       = var.nodes
}

resource "ovh_cloud_project_kube" "main" {
  name   = "main"
  region = "GRA9"
}

resource "ovh_cloud_project_kube_nodepool" "web" {
  name          = "web"
  kube_id       = ovh_cloud_project_kube.main.id
  flavor_name   = "b3-8"
  desired_nodes = var.nodes
}

resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/fra"
}

resource "ionoscloud_k8s_cluster" "main" {
  name = "main"
}

resource "ionoscloud_k8s_node_pool" "web" {
  name              = "web"
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
  datacenter_id     = ionoscloud_datacenter.main.id
  availability_zone = "AUTO"
  node_count        = var.nodes
  cores_count       = 2
  ram_size          = 4096
  storage_type      = "SSD"
  storage_size      = 40
}
