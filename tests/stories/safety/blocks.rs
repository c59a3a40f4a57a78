//! The smallest resource of each type, for a story to vary.

use std::collections::BTreeMap;
use std::fmt;

pub(super) const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }";
/// A delete that can never finish then fails its story soon.
pub(super) const SHORT_DELETE: &str = r#"timeouts { delete = "30s" }"#;

/// A resource whose `name` is its label. Values are expressions, as they are written.
#[derive(Clone)]
pub(super) struct Resource {
    head: String,
    attributes: BTreeMap<&'static str, String>,
    blocks: Vec<String>,
}

impl Resource {
    fn new(type_name: &str, label: &str) -> Self {
        let empty = Self {
            head: format!("resource \"{type_name}\" \"{label}\""),
            attributes: BTreeMap::new(),
            blocks: Vec::new(),
        };
        empty.text("name", label)
    }

    pub(super) fn set(mut self, name: &'static str, expression: impl ToString) -> Self {
        self.attributes.insert(name, expression.to_string());
        self
    }

    pub(super) fn text(self, name: &'static str, text: &str) -> Self {
        self.set(name, format!("\"{text}\""))
    }

    pub(super) fn with(mut self, block: &str) -> Self {
        self.blocks.push(block.to_owned());
        self
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {{", self.head)?;
        for (name, expression) in &self.attributes {
            writeln!(f, "  {name} = {expression}")?;
        }
        writeln!(f, "{}\n}}", self.blocks.join("\n"))
    }
}

/// The text of a file with these resources and other blocks.
macro_rules! files {
    ($($block:expr),* $(,)?) => {
        [$($block.to_string()),*].join("\n")
    };
}
pub(super) use files;

pub(super) fn gke_cluster() -> Resource {
    Resource::new("google_container_cluster", "c")
        .text("location", "us-central1-a")
        .set("deletion_protection", false)
        .set("initial_node_count", 1)
        .set("remove_default_node_pool", true)
}

pub(super) fn gke_pool(label: &str) -> Resource {
    Resource::new("google_container_node_pool", label)
        .set("cluster", "google_container_cluster.c.name")
        .set("location", "google_container_cluster.c.location")
        .set("node_count", 1)
}

pub(super) fn scaleway_network(label: &str) -> Resource {
    Resource::new("scaleway_vpc_private_network", label)
}

pub(super) fn scaleway_cluster(label: &str) -> Resource {
    Resource::new("scaleway_k8s_cluster", label)
        .text("version", "1.32")
        .text("cni", "cilium")
        .set("delete_additional_resources", false)
        .set("private_network_id", "scaleway_vpc_private_network.n.id")
}

/// The cluster `c` on the network `n`.
pub(super) fn scaleway() -> String {
    files![scaleway_network("n"), scaleway_cluster("c")]
}

pub(super) fn scaleway_pool(label: &str) -> Resource {
    Resource::new("scaleway_k8s_pool", label)
        .set("cluster_id", "scaleway_k8s_cluster.c.id")
        .text("node_type", "DEV1-M")
        .set("size", 1)
}

pub(super) fn scaleway_database() -> Resource {
    Resource::new("scaleway_rdb_instance", "db")
        .text("node_type", "DB-DEV-S")
        .text("engine", "PostgreSQL-16")
        .text("user_name", "admin")
}

pub(super) fn ovh_cluster() -> Resource {
    Resource::new("ovh_cloud_project_kube", "c").text("region", "GRA9")
}

pub(super) fn ovh_pool() -> Resource {
    Resource::new("ovh_cloud_project_kube_nodepool", "p")
        .set("kube_id", "ovh_cloud_project_kube.c.id")
        .text("flavor_name", "b3-8")
        .set("desired_nodes", 1)
}

/// A cluster with its pool. Another region replaces both, and the new ones come first.
pub(super) fn ovh_in(region: &str) -> String {
    files![
        ovh_cluster().text("region", region).with(CREATE_FIRST),
        ovh_pool().with(SHORT_DELETE)
    ]
}

/// The cluster `c` and the data centre `d`.
pub(super) fn ionos() -> String {
    files![
        Resource::new("ionoscloud_datacenter", "d").text("location", "de/fra"),
        Resource::new("ionoscloud_k8s_cluster", "c"),
    ]
}

pub(super) fn ionos_pool() -> Resource {
    Resource::new("ionoscloud_k8s_node_pool", "p")
        .set("k8s_cluster_id", "ionoscloud_k8s_cluster.c.id")
        .set("k8s_version", "ionoscloud_k8s_cluster.c.k8s_version")
        .set("datacenter_id", "ionoscloud_datacenter.d.id")
        .text("availability_zone", "AUTO")
        .set("node_count", 2)
        .set("cores_count", 2)
        .set("ram_size", 4096)
        .text("storage_type", "SSD")
        .set("storage_size", 40)
}
