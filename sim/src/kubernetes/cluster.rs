//! One cluster's Kubernetes objects.

use serde_json::{Value, json};

use super::{access, controllers, nodes, workloads};
use crate::cloud::Cloud;
use crate::json::Fields;

/// Each kind of object that is served: its name, its plural and its API version.
pub(super) const KINDS: [(&str, &str, &str); 9] = [
    ("Node", "nodes", "v1"),
    ("Pod", "pods", "v1"),
    ("PersistentVolume", "persistentvolumes", "v1"),
    ("PersistentVolumeClaim", "persistentvolumeclaims", "v1"),
    ("PodDisruptionBudget", "poddisruptionbudgets", "policy/v1"),
    ("Deployment", "deployments", "apps/v1"),
    ("ReplicaSet", "replicasets", "apps/v1"),
    ("StatefulSet", "statefulsets", "apps/v1"),
    ("DaemonSet", "daemonsets", "apps/v1"),
];

pub(crate) struct Cluster<'a> {
    pub(super) cloud: &'a mut Cloud,
    pub(super) key: &'a str,
}

pub(super) fn name(object: &Value) -> &str {
    object.text("metadata.name")
}

pub(super) fn namespace(object: &Value) -> &str {
    object.text("metadata.namespace")
}

impl<'a> Cluster<'a> {
    /// The cluster with this key, with its pods brought into line with its nodes.
    pub(crate) fn open(cloud: &'a mut Cloud, key: &'a str) -> Option<Self> {
        cloud.get(&access::root(key))?;
        let mut cluster = Self { cloud, key };
        if cluster.note("started").is_null() {
            cluster.set_note("started", true.into());
            workloads::initial()
                .into_iter()
                .for_each(|manifest| cluster.put(manifest));
        }
        controllers::reconcile(&mut cluster, controllers::Start::AtOnce);
        Some(cluster)
    }

    /// Every object of a kind, such as `Pod`.
    pub(crate) fn list(&self, kind: &str) -> Vec<Value> {
        if kind == "Node" {
            return nodes::list(self);
        }
        let stored = self
            .cloud
            .under(&format!("{}/{kind}/", access::root(self.key)));
        stored.map(|(_, object)| object.clone()).collect()
    }

    /// Creates or replaces an object, and says whether it is of a kind that can be.
    pub(crate) fn apply(&mut self, manifest: Value) -> bool {
        let known = KINDS
            .iter()
            .any(|(kind, ..)| *kind != "Node" && *kind == manifest.text("kind"));
        let valid = known && !name(&manifest).is_empty();
        if valid {
            self.put(manifest);
            controllers::reconcile(self, controllers::Start::AtOnce);
        }
        valid
    }

    /// Removes an object, and says whether it existed. What it owned goes at the next look.
    pub(crate) fn remove(&mut self, kind: &str, namespace: &str, name: &str) -> bool {
        self.cloud
            .remove(&self.object_key(kind, namespace, name))
            .is_some()
    }

    /// As `namespace/name`, the workload pods whose node went away while they ran on it.
    pub(crate) fn lost_pods(&self) -> Vec<String> {
        self.note("lost").texts("pods")
    }

    pub(super) fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        if kind == "Node" {
            return nodes::list(self)
                .into_iter()
                .find(|node| self::name(node) == name);
        }
        self.cloud
            .get(&self.object_key(kind, namespace, name))
            .cloned()
    }

    /// Stores an object, with the metadata that a server adds.
    pub(super) fn put(&mut self, mut object: Value) {
        let kind = object.text("kind").to_owned();
        if kind != "PersistentVolume" {
            object.or_set("metadata.namespace", "default");
        }
        let key = self.object_key(&kind, namespace(&object), name(&object));
        let old = self.cloud.get(&key).cloned().unwrap_or_default();
        if old == object {
            return;
        }
        if let Some((.., version)) = KINDS.iter().find(|(name, ..)| *name == kind) {
            object.set("apiVersion", *version);
        }
        let uid = if old.is_null() {
            self.cloud.uuid()
        } else {
            old.text("metadata.uid").to_owned()
        };
        object.set("metadata.uid", uid);
        object.set("metadata.resourceVersion", self.cloud.serial().to_string());
        object.or_set("metadata.generation", 1);
        object.or_set("metadata.creationTimestamp", self.timestamp());
        self.cloud.put(&key, object);
    }

    pub(super) fn timestamp(&self) -> String {
        format!("{:.0}", self.cloud.now())
    }

    pub(super) fn version(&self) -> String {
        let root = self.cloud.get(&access::root(self.key));
        format!("v{}", root.map_or("", |root| root.text("version")))
    }

    /// Bookkeeping that is no Kubernetes object.
    pub(super) fn note(&self, topic: &str) -> &Value {
        self.cloud
            .get(&self.object_key("note", "", topic))
            .unwrap_or(&Value::Null)
    }

    pub(super) fn set_note(&mut self, topic: &str, value: Value) {
        if *self.note(topic) != value {
            self.cloud.put(&self.object_key("note", "", topic), value);
        }
    }

    /// Has `controllers::complete` take a pod to its next phase after one operation's duration.
    pub(super) fn later(&mut self, pod: &Value, step: &str) {
        let action = json!({ "cluster": self.key, "namespace": namespace(pod), "name": name(pod), "step": step });
        self.cloud
            .schedule(&format!("kubernetes/{}", self.key), action);
    }

    fn object_key(&self, kind: &str, namespace: &str, name: &str) -> String {
        format!("{}/{kind}/{namespace}/{name}", access::root(self.key))
    }
}
