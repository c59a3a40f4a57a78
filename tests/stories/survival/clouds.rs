//! One small cluster on each vendor, as files and as the simulator stores it. What is stored is read
//! from the vendor's own JSON, without any adapter.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use trueup_sim::{Options, Simulator};

use crate::harness::Project;

pub(crate) type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pool {
    pub size: usize,
    /// `None` leaves the attribute out of the files.
    pub labels: Option<Labels>,
    /// Picks between two machines, and so changing it replaces the pool.
    pub large: bool,
}

pub(crate) type Pools = BTreeMap<String, Pool>;

pub(crate) fn one_pool(size: usize, label: &str, large: bool) -> Pools {
    let labels = Some(Labels::from([("team".to_owned(), label.to_owned())]));
    Pools::from([(
        "web".to_owned(),
        Pool {
            size,
            labels,
            large,
        },
    )])
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cloud {
    Google,
    Scaleway,
    Ovh,
    Ionos,
    Aws,
    Azure,
}

pub(crate) const CLOUDS: [Cloud; 6] = [
    Cloud::Google,
    Cloud::Scaleway,
    Cloud::Ovh,
    Cloud::Ionos,
    Cloud::Aws,
    Cloud::Azure,
];

pub(crate) fn quick_project(seed: Option<u64>) -> Project {
    let project = Project::with_options(Options {
        operation_duration: Duration::from_millis(10),
        seed,
        ..Options::default()
    });
    project.env("TRUEUP_SETTLE", "300ms");
    project
}

impl Cloud {
    pub(crate) fn write(self, project: &Project, pools: &Pools) {
        let pools = pools.iter().map(|(name, pool)| {
            let labels = (pool.labels.as_ref()).map(|labels| format!("labels = {}", json!(labels)));
            let machine = self.machines()[usize::from(pool.large)].to_string();
            let body = self.pool_body(
                &pool.size.to_string(),
                &machine,
                &labels.unwrap_or_default(),
            );
            format!(
                "resource \"{}\" \"{name}\" {{\n{} = \"{name}\"\n{body}\n}}\n",
                self.pool_type(),
                self.name_attribute()
            )
        });
        project.write(
            "main.tf",
            self.cluster_blocks().to_owned() + &pools.collect::<String>(),
        );
    }

    /// One instance of `module.env` for each entry, with a cluster that is named after its key.
    pub(super) fn write_instances<'a>(
        self,
        project: &Project,
        instances: impl Iterator<Item = (&'a str, &'a Pools)>,
    ) {
        let describe = |pool: &Pool| {
            let machine = &self.machines()[usize::from(pool.large)];
            json!({ "size": pool.size, "machine": machine, "labels": pool.labels })
        };
        let instances = instances.map(|(key, pools)| {
            let pools = pools.iter().map(|(name, pool)| (name, describe(pool)));
            (key, pools.collect::<Value>())
        });
        let call = format!(
            "module \"env\" {{\nsource = \"./env\"\nfor_each = {}\nname = each.key\npools = each.value\n}}",
            instances.collect::<Value>()
        );
        let module = format!(
            "variable \"name\" {{}}\nvariable \"pools\" {{}}\n{}\nresource \"{}\" \"pool\" {{\nfor_each = var.pools\n{} = each.key\n{}\n}}",
            self.cluster_blocks().replace("= \"main\"", "= var.name"),
            self.pool_type(),
            self.name_attribute(),
            self.pool_body(
                "each.value.size",
                "each.value.machine",
                "labels = each.value.labels"
            ),
        );
        project.write("main.tf", call).write("env/main.tf", module);
    }

    fn name_attribute(self) -> &'static str {
        match self {
            Self::Aws => "node_group_name",
            _ => "name",
        }
    }

    fn cluster_blocks(self) -> &'static str {
        match self {
            Self::Aws => {
                r#"resource "aws_eks_cluster" "main" {
                     name     = "main"
                     role_arn = "arn:aws:iam::123456789012:role/cluster"
                     vpc_config { subnet_ids = ["subnet-0a", "subnet-0b"] }
                   }
                "#
            }
            Self::Google => {
                r#"resource "google_container_cluster" "main" {
                     name                     = "main"
                     location                 = "europe-west1-b"
                     initial_node_count       = 1
                     remove_default_node_pool = true
                     deletion_protection      = false
                   }
                "#
            }
            Self::Scaleway => {
                r#"resource "scaleway_vpc_private_network" "main" {}
                   resource "scaleway_k8s_cluster" "main" {
                     name                        = "main"
                     version                     = "1.34.6"
                     cni                         = "cilium"
                     private_network_id          = scaleway_vpc_private_network.main.id
                     delete_additional_resources = false
                   }
                "#
            }
            Self::Azure => {
                r#"resource "azurerm_kubernetes_cluster" "main" {
                     name                = "main"
                     resource_group_name = "shop"
                     location            = "westeurope"
                     dns_prefix          = "shop"
                     identity { type = "SystemAssigned" }
                     default_node_pool { name = "system" }
                   }
                "#
            }
            Self::Ovh => {
                r#"resource "ovh_cloud_project_kube" "main" {
                     name   = "main"
                     region = "GRA9"
                   }
                "#
            }
            Self::Ionos => {
                r#"resource "ionoscloud_datacenter" "main" {
                     name     = "main"
                     location = "de/fra"
                   }
                   resource "ionoscloud_k8s_cluster" "main" {
                     name = "main"
                   }
                "#
            }
        }
    }

    /// `size` and `machine` are expressions, and `labels` is a whole line.
    fn pool_body(self, size: &str, machine: &str, labels: &str) -> String {
        match self {
            Self::Aws => format!(
                r#"cluster_name   = aws_eks_cluster.main.name
                   node_role_arn  = "arn:aws:iam::123456789012:role/nodes"
                   subnet_ids     = ["subnet-0a", "subnet-0b"]
                   instance_types = [{machine}]
                   scaling_config {{
                     desired_size = {size}
                     min_size     = 1
                     max_size     = 5
                   }}
                   {labels}"#
            ),
            Self::Google => format!(
                "cluster = google_container_cluster.main.id\nnode_count = {size}\nnode_config {{\nservice_account = {machine}\n{labels}\n}}"
            ),
            Self::Scaleway => format!(
                "cluster_id = scaleway_k8s_cluster.main.id\nsize = {size}\nnode_type = {machine}\n{labels}"
            ),
            Self::Azure => format!(
                "kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id\nnode_count = {size}\nvm_size = {machine}\n{}",
                labels.replacen("labels", "node_labels", 1)
            ),
            Self::Ovh => format!(
                "kube_id = ovh_cloud_project_kube.main.id\ndesired_nodes = {size}\nflavor_name = {machine}\ntemplate {{\nmetadata {{\n{labels}\n}}\n}}"
            ),
            Self::Ionos => format!(
                r#"k8s_cluster_id    = ionoscloud_k8s_cluster.main.id
                   k8s_version       = ionoscloud_k8s_cluster.main.k8s_version
                   datacenter_id     = ionoscloud_datacenter.main.id
                   availability_zone = "AUTO"
                   cores_count       = 2
                   storage_type      = "SSD"
                   storage_size      = 40
                   allow_replace     = true
                   node_count        = {size}
                   ram_size          = {machine}
                   {labels}"#
            ),
        }
    }

    pub(crate) fn pool_type(self) -> &'static str {
        match self {
            Self::Aws => "aws_eks_node_group",
            Self::Google => "google_container_node_pool",
            Self::Scaleway => "scaleway_k8s_pool",
            Self::Azure => "azurerm_kubernetes_cluster_node_pool",
            Self::Ovh => "ovh_cloud_project_kube_nodepool",
            Self::Ionos => "ionoscloud_k8s_node_pool",
        }
    }

    /// GKE changes a machine type in place, so there the service account stands in for one.
    fn machines(self) -> [Value; 2] {
        match self {
            Self::Google => ["small", "large"]
                .map(|name| json!(format!("{name}@sim-project.iam.gserviceaccount.com"))),
            Self::Aws => [json!("t3.medium"), json!("m6i.large")],
            Self::Scaleway => [json!("dev1_m"), json!("dev1_l")],
            Self::Azure => [json!("Standard_D2s_v5"), json!("Standard_D4s_v5")],
            Self::Ovh => [json!("b3-8"), json!("b3-16")],
            Self::Ionos => [json!(4096), json!(8192)],
        }
    }

    /// JSON pointers to a stored pool's name, labels and machine.
    fn pointers(self) -> [&'static str; 3] {
        match self {
            Self::Google => ["/name", "/config/labels", "/config/serviceAccount"],
            Self::Aws => ["/nodegroupName", "/labels", "/instanceTypes/0"],
            Self::Scaleway => ["/name", "/labels", "/node_type"],
            Self::Azure => ["/name", "/properties/nodeLabels", "/properties/vmSize"],
            Self::Ovh => ["/name", "/template/metadata/labels", "/flavor"],
            Self::Ionos => [
                "/properties/name",
                "/properties/labels",
                "/properties/ramSize",
            ],
        }
    }

    /// The stored objects in a collection of this name.
    fn stored(self, sim: &Simulator, collections: &[&str]) -> BTreeMap<String, Value> {
        let mut objects = sim.objects(&format!("{self:?}/").to_lowercase());
        objects.retain(|key, _| {
            key.rsplit('/')
                .nth(1)
                .is_some_and(|collection| collections.contains(&collection))
        });
        objects
    }

    pub(crate) fn clusters(self, sim: &Simulator) -> Vec<String> {
        self.stored(sim, &["clusters", "managedClusters", "kube", "k8s"])
            .into_keys()
            .collect()
    }

    /// The key of the one cluster of this name, if there is any.
    #[track_caller]
    pub(super) fn cluster_named(self, sim: &Simulator, name: &str) -> Option<String> {
        let is_named = |key: &String| {
            sim.object(key)
                .is_some_and(|it| it.pointer(self.pointers()[0]).unwrap_or(&it["name"]) == name)
        };
        let mut keys: Vec<_> = self.clusters(sim).into_iter().filter(is_named).collect();
        assert!(keys.len() <= 1, "{keys:?}");
        keys.pop()
    }

    /// Each stored pool's key, with its name, apart from the default pool that AKS must have.
    pub(crate) fn pool_keys(self, sim: &Simulator) -> Vec<(String, String)> {
        let pools = self
            .stored(
                sim,
                &[
                    "nodePools",
                    "pools",
                    "nodepool",
                    "nodepools",
                    "node-groups",
                    "agentPools",
                ],
            )
            .into_iter()
            .filter(|(key, _)| !key.ends_with("/agentPools/system"));
        pools
            .map(|(key, pool)| {
                (
                    key,
                    pool.pointer(self.pointers()[0])
                        .unwrap()
                        .as_str()
                        .unwrap()
                        .to_owned(),
                )
            })
            .collect()
    }

    /// What the vendor's JSON calls a pool's labels.
    pub(crate) fn labels_key(self) -> &'static str {
        self.pointers()[1].rsplit('/').next().unwrap()
    }

    pub(crate) fn set_labels(self, sim: &Simulator, key: &str, labels: &Labels) {
        let (parent, member) = self.pointers()[1].rsplit_once('/').unwrap();
        sim.edit(key, |pool| {
            pool.pointer_mut(parent).unwrap()[member] = json!(labels)
        });
    }

    pub(crate) fn labels(self, sim: &Simulator, key: &str) -> Labels {
        let labels = sim
            .object(key)
            .unwrap()
            .pointer(self.pointers()[1])
            .cloned();
        labels
            .and_then(|labels| serde_json::from_value(labels).ok())
            .unwrap_or_default()
    }

    /// The simulator holds these pools in one cluster, and no orphan or duplicate of anything.
    #[track_caller]
    pub(crate) fn assert_holds(self, sim: &Simulator, pools: &Pools, context: &str) {
        self.assert_clusters(sim, 1, context);
        self.assert_pools(sim, &self.clusters(sim)[0], pools, context);
    }

    /// There are this many clusters, and as many of whatever each one needs beside it.
    #[track_caller]
    pub(super) fn assert_clusters(self, sim: &Simulator, count: usize, context: &str) {
        assert_eq!(self.clusters(sim).len(), count, "{context}");
        let others = self.stored(sim, &["private-networks", "datacenters"]).len();
        assert_eq!(
            others,
            count * usize::from(matches!(self, Self::Scaleway | Self::Ionos)),
            "{context}"
        );
    }

    #[track_caller]
    pub(super) fn assert_pools(self, sim: &Simulator, cluster: &str, pools: &Pools, context: &str) {
        let mut stored = self.pool_keys(sim);
        stored.retain(|(key, _)| key.starts_with(cluster));
        stored.sort_by(|left, right| left.1.cmp(&right.1));
        assert_eq!(
            stored.iter().map(|(_, name)| name).collect::<Vec<_>>(),
            pools.keys().collect::<Vec<_>>(),
            "{context}"
        );
        for ((key, name), pool) in stored.iter().zip(pools.values()) {
            let machine = sim
                .object(key)
                .unwrap()
                .pointer(self.pointers()[2])
                .cloned();
            assert_eq!(
                machine.as_ref(),
                Some(&self.machines()[usize::from(pool.large)]),
                "{name}: {context}"
            );
            if let Some(labels) = &pool.labels {
                assert_eq!(&self.labels(sim, key), labels, "{name}: {context}");
            }
        }
        let ready = sim.nodes(cluster).iter().filter(|node| node.ready).count();
        assert_eq!(
            ready,
            pools.values().map(|pool| pool.size).sum::<usize>() + usize::from(self == Self::Azure),
            "{context}"
        );
    }

    #[track_caller]
    pub(crate) fn assert_empty(self, sim: &Simulator, context: &str) {
        let left = self.stored(
            sim,
            &[
                "clusters",
                "managedClusters",
                "kube",
                "k8s",
                "private-networks",
                "datacenters",
            ],
        );
        assert_eq!(
            left.keys().collect::<Vec<_>>(),
            [] as [&String; 0],
            "{context}"
        );
    }
}
