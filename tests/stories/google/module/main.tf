module "gke" {
  source = "./gke"

  name        = "shop"
  labels      = { env = "dev", mesh = "ours" }
  common_tags = ["ssh", "web"]
  pools = [
    { name = "api", machine_type = "e2-standard-2", tags = ["api"] },
    { name = "jobs", autoscaling = false, gpus = 1, tags = ["jobs"] },
  ]
}

output "groups" {
  value = module.gke.groups
}
