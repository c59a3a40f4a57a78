//! A cluster with a pool called `web` at each vendor, and what must hold once it is replaced.

use std::ops::Deref;

use serde_json::Value;

use crate::harness::{Project, Run};

pub(crate) struct Vendor {
    pub pool: &'static str,
    files: &'static str,
    /// The start of its object keys, and the part before a pool's own segment.
    keys: (&'static str, &'static str),
    /// Where the stored pool has its machine, and how that reads when small and when big.
    machine: (&'static str, [&'static str; 2]),
    /// Where the stored pool says that its autoscaler is on.
    autoscaler: &'static str,
    /// The node label that holds the pool's name.
    pub name_label: &'static str,
    /// What makes a change of machine a replacement.
    flags: &'static str,
}

/// In every simulated kubeconfig.
pub(crate) const TOKEN: &str = "sim-kubernetes-token";

const VARIABLES: &str = r#"
variable "big" { default = false }
variable "autoscaled" { default = false }
variable "name" { default = "web" }
variable "size" { default = 2 }
variable "patience" { default = "10m" }
"#;

pub(crate) const GOOGLE: Vendor = Vendor {
    pool: "google_container_node_pool.web",
    files: r#"
resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
}
resource "google_container_node_pool" "web" {
  cluster            = google_container_cluster.main.id
  name               = var.name
  node_count         = var.autoscaled ? null : var.size
  initial_node_count = var.autoscaled ? var.size : null
  node_config { machine_type = var.big ? "e2-standard-4" : "e2-medium" }
  dynamic "autoscaling" {
    for_each = var.autoscaled ? [1] : []
    content {
      min_node_count = 1
      max_node_count = 5
    }
  }
  timeouts { delete = var.patience }
}"#,
    keys: ("google/", "/nodePools/"),
    machine: ("/config/machineType", ["e2-medium", "e2-standard-4"]),
    autoscaler: "/autoscaling/enabled",
    name_label: "cloud.google.com/gke-nodepool",
    flags: "-replace=google_container_node_pool.web",
};

pub(crate) const SCALEWAY: Vendor = Vendor {
    pool: "scaleway_k8s_pool.web",
    files: r#"
resource "scaleway_k8s_cluster" "main" {
  name    = "main"
  version = "1.32"
  cni     = "cilium"
}
resource "scaleway_k8s_pool" "web" {
  cluster_id  = scaleway_k8s_cluster.main.id
  name        = var.name
  node_type   = var.big ? "GP1-S" : "DEV1-M"
  size        = var.size
  autoscaling = var.autoscaled
  min_size    = 1
  max_size    = 5
  timeouts { delete = var.patience }
}"#,
    keys: ("scaleway/", "/pools/"),
    machine: ("/node_type", ["dev1_m", "gp1_s"]),
    autoscaler: "/autoscaling",
    name_label: "k8s.scaleway.com/pool-name",
    flags: "",
};

pub(crate) const OVH: Vendor = Vendor {
    pool: "ovh_cloud_project_kube_nodepool.web",
    files: r#"
resource "ovh_cloud_project_kube" "main" {
  name   = "main"
  region = "GRA9"
}
resource "ovh_cloud_project_kube_nodepool" "web" {
  kube_id       = ovh_cloud_project_kube.main.id
  name          = var.name
  flavor_name   = var.big ? "b3-8" : "d2-4"
  desired_nodes = var.size
  autoscale     = var.autoscaled
  min_nodes     = 1
  max_nodes     = 5
  timeouts { delete = var.patience }
}"#,
    keys: ("ovh/", "/nodepool/"),
    machine: ("/flavor", ["d2-4", "b3-8"]),
    autoscaler: "/autoscale",
    name_label: "nodepool",
    flags: "",
};

pub(crate) const IONOS: Vendor = Vendor {
    pool: "ionoscloud_k8s_node_pool.web",
    files: r#"
resource "ionoscloud_datacenter" "main" {
  name     = "main"
  location = "de/fra"
}
resource "ionoscloud_k8s_cluster" "main" {
  name        = "main"
  k8s_version = "1.31.3"
}
resource "ionoscloud_k8s_node_pool" "web" {
  name              = var.name
  k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
  k8s_version       = "1.31.3"
  datacenter_id     = ionoscloud_datacenter.main.id
  availability_zone = "AUTO"
  node_count        = var.size
  cores_count       = 2
  ram_size          = 2048
  storage_type      = var.big ? "SSD" : "HDD"
  storage_size      = 40
  allow_replace     = true
  dynamic "auto_scaling" {
    for_each = var.autoscaled ? [1] : []
    content {
      min_node_count = 1
      max_node_count = 5
    }
  }
  timeouts { delete = var.patience }
}"#,
    keys: ("ionos/k8s/", "/nodepools/"),
    machine: ("/properties/storageType", ["HDD", "SSD"]),
    autoscaler: "/properties/autoScaling/maxNodeCount",
    name_label: "cloud.ionos.com/nodepool-name",
    flags: "",
};

pub(crate) const AWS: Vendor = Vendor {
    pool: "aws_eks_node_group.web",
    files: r#"
resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/cluster"
  version  = "1.33"
  vpc_config { subnet_ids = ["subnet-0a", "subnet-0b"] }
}
resource "aws_eks_node_group" "web" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = var.name
  node_role_arn   = "arn:aws:iam::123456789012:role/nodes"
  subnet_ids      = ["subnet-0a", "subnet-0b"]
  instance_types  = [var.big ? "m6i.large" : "t3.medium"]
  scaling_config {
    desired_size = var.size
    min_size     = 1
    max_size     = 5
  }
  timeouts { delete = var.patience }
}"#,
    keys: ("aws/", "/node-groups/"),
    machine: ("/instanceTypes/0", ["t3.medium", "m6i.large"]),
    // Nothing in EKS says whether a group has one.
    autoscaler: "/none",
    name_label: "eks.amazonaws.com/nodegroup",
    flags: "",
};

/// One test for each vendor, from a function that takes one.
macro_rules! at_every_vendor {
    ($story:ident) => {
        mod $story {
            $crate::replace::scene::at_every_vendor!(
                $story: google GOOGLE, scaleway SCALEWAY, ovh OVH, ionos IONOS
            );
        }
    };
    ($story:ident: $($name:ident $vendor:ident),*) => {$(
        #[test]
        fn $name() {
            super::$story(&$crate::replace::scene::$vendor);
        }
    )*};
}
pub(crate) use at_every_vendor;

pub(crate) struct Scene {
    project: Project,
    vendor: &'static Vendor,
    /// The cluster's key in the simulator.
    pub cluster: String,
}

impl Vendor {
    /// Its files, not yet applied.
    pub(crate) fn project(&self) -> Project {
        let project = Project::new(self.files);
        project.write("variables.tf", VARIABLES);
        project
    }
}

impl Scene {
    pub(crate) fn new(vendor: &'static Vendor) -> Self {
        Self::of(vendor, vendor.project())
    }

    pub(crate) fn of(vendor: &'static Vendor, project: Project) -> Self {
        project.apply_ok();
        Self::around(vendor, project)
    }

    /// Starts the history of a cluster that exists, and asks for the big machine.
    pub(crate) fn around(vendor: &'static Vendor, project: Project) -> Self {
        let mut keys = project.sim.objects(vendor.keys.0).into_keys();
        let cluster = keys.find_map(|key| Some(key.split_once(vendor.keys.1)?.0.to_owned()));
        let cluster = cluster.unwrap();
        project.sim.lost_pods(&cluster);
        project.sim.reset_capacity_history();
        project.var("big", true);
        Self {
            project,
            vendor,
            cluster,
        }
    }

    /// The command that replaces the pool.
    pub(crate) fn replacing(&self, flags: &str) -> String {
        format!("apply -auto-approve {} {flags}", self.vendor.flags)
    }

    /// The stored pools with their keys.
    pub(crate) fn pools(&self) -> Vec<(String, Value)> {
        let prefix = format!("{}{}", self.cluster, self.vendor.keys.1);
        let all = self.sim.objects(&prefix).into_iter();
        all.filter(|(key, _)| !key[prefix.len()..].contains('/'))
            .collect()
    }

    /// Each pool as `NAME small` or `NAME big`, sorted.
    pub(crate) fn inventory(&self) -> Vec<String> {
        let (place, [small, big]) = self.vendor.machine;
        let describe = |(_, pool): (String, Value)| {
            let name = &pool.get("properties").unwrap_or(&pool)["name"];
            let name = pool.get("nodegroupName").unwrap_or(name).as_str().unwrap();
            match pool.pointer(place).and_then(Value::as_str).unwrap() {
                machine if machine == small => format!("{name} small"),
                machine if machine == big => format!("{name} big"),
                machine => format!("{name} {machine}"),
            }
        };
        let mut all: Vec<_> = self.pools().into_iter().map(describe).collect();
        all.sort();
        all
    }

    pub(crate) fn is_autoscaled(&self, key: &str) -> bool {
        let pool = self.sim.object(key).unwrap();
        let setting = pool.pointer(self.vendor.autoscaler);
        setting.is_some_and(|setting| *setting == true || setting.as_u64() > Some(0))
    }

    /// Plays the autoscaler, and starts the history of capacity anew.
    pub(crate) fn scale_to(&self, size: usize) {
        let counts = [
            "/targetSize",
            "/size",
            "/desiredNodes",
            "/scalingConfig/desiredSize",
            "/properties/nodeCount",
        ];
        for (key, object) in self.sim.objects(self.vendor.keys.0) {
            if let Some(count) = counts.iter().find(|count| object.pointer(count).is_some()) {
                self.sim.edit(&key, |object| {
                    *object.pointer_mut(count).unwrap() = size.into()
                });
            }
        }
        assert_eq!(self.sim.nodes(&self.cluster).len(), size);
        self.sim.reset_capacity_history();
    }

    pub(crate) fn add(&self, manifest: Value) {
        assert!(self.sim.apply_manifest(&self.cluster, manifest));
    }

    pub(crate) fn objects(&self, kind: &str) -> Vec<Value> {
        self.sim.kubernetes_objects(&self.cluster, kind)
    }

    pub(crate) fn cordoned(&self) -> Vec<String> {
        let nodes = self.objects("Node").into_iter();
        let cordoned = nodes.filter(|node| node["spec"]["unschedulable"] == true);
        cordoned.map(|node| name(&node).to_owned()).collect()
    }

    /// How many pods of a Deployment are Ready and staying.
    pub(crate) fn serving(&self, app: &str) -> usize {
        let pods = self.objects("Pod").into_iter();
        pods.filter(|pod| pod["metadata"]["labels"]["app"] == app && is_serving(pod))
            .count()
    }

    /// These are the pools, nothing was lost on the way, and nothing is left to do.
    #[track_caller]
    pub(crate) fn assert_settled(&self, pools: &[&str]) {
        self.assert_undisturbed(pools);
        self.assert_empty_plan();
    }

    /// These are the pools, and nothing was lost on the way.
    #[track_caller]
    pub(crate) fn assert_undisturbed(&self, pools: &[&str]) {
        assert_eq!(self.inventory(), pools);
        let history = self.sim.capacity_history(&self.cluster);
        assert!(
            history.iter().all(|ready| *ready >= history[0]),
            "{history:?}"
        );
        assert_eq!(self.sim.lost_pods(&self.cluster), [""; 0]);
        assert_eq!(self.cordoned(), [""; 0]);
        assert_eq!(self.serving("web"), 2);
    }
}

impl Deref for Scene {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

pub(crate) fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub(crate) fn is_serving(pod: &Value) -> bool {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    pod["metadata"]["deletionTimestamp"].is_null()
        && conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
}

/// What a run's accepted writes did, with repeats folded: `create cordon evict delete`.
pub(crate) fn steps(run: &Run) -> String {
    let accepted = run.writes.iter().filter(|write| write.status < 300);
    let only_annotates = |body: &Value| {
        body["metadata"]["annotations"]
            .get("trueup/reserved")
            .is_some()
    };
    let accepted = accepted.filter(|write| !only_annotates(&write.request_body));
    let steps = accepted.map(|write| match (write.vendor, &*write.method) {
        ("kubernetes", "POST") => "evict",
        ("kubernetes", _) if write.request_body["spec"]["unschedulable"] == true => "cordon",
        ("kubernetes", _) => "uncordon",
        _ if write.path.contains("/acls") => "admit",
        _ if write.path.starts_with("/autoscaling") => "terminate",
        (_, "POST") if write.path.ends_with("/node-groups") => "create",
        (_, "POST")
            if write
                .path
                .to_lowercase()
                .trim_end_matches('s')
                .ends_with("pool") =>
        {
            "create"
        }
        (_, "DELETE") => "delete",
        _ => "update",
    });
    let mut steps: Vec<_> = steps.collect();
    steps.dedup();
    steps.join(" ")
}

pub(crate) const HOP: &str = "create cordon evict delete";
