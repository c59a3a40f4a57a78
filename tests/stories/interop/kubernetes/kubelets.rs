//! Stands in for the kubelets of the simulator's machines. Nothing happens unless a test asks, so a
//! replacement can be held at any step.

use reqwest::Method;
use serde_json::{Value, json};

use super::control_plane::ControlPlane;
use crate::replace::scene::{Scene, is_serving, name};

pub(super) const NODES: &str = "/api/v1/nodes";
pub(super) const PODS: &str = "/api/v1/namespaces/default/pods";

pub(super) struct Kubelets<'k> {
    pub plane: &'k ControlPlane,
    pub scene: &'k Scene,
}

impl Kubelets<'_> {
    /// Registers each new machine, and removes each deleted one, which must have been drained.
    pub(super) fn tend_nodes(&self) {
        let (machines, nodes) = (
            self.scene.sim.nodes(&self.scene.cluster),
            self.plane.list(NODES),
        );
        for node in nodes
            .iter()
            .filter(|node| !machines.iter().any(|it| it.name == name(node)))
        {
            for pod in self
                .pods()
                .iter()
                .filter(|pod| pod["spec"]["nodeName"] == name(node))
            {
                assert_eq!(
                    pod["metadata"]["labels"]["app"],
                    "agent",
                    "{} was lost",
                    name(pod)
                );
                self.remove(pod);
            }
            self.plane.send(
                Method::DELETE,
                &format!("{NODES}/{}", name(node)),
                &Value::Null,
            );
        }
        for machine in machines {
            if machine.ready && !nodes.iter().any(|node| name(node) == machine.name) {
                let node = json!({
                    "metadata": { "name": machine.name, "labels": machine.labels },
                    "status": {
                        "capacity": { "cpu": "2", "memory": "4Gi", "pods": "110" },
                        "conditions": [{ "type": "Ready", "status": "True" }],
                    },
                });
                self.plane.send(Method::POST, NODES, &node);
            }
        }
    }

    pub(super) fn start_pods(&self) {
        for pod in self.pods() {
            if pod["spec"]["nodeName"].is_string() && !is_serving(&pod) && !is_leaving(&pod) {
                let conditions = json!([{ "type": "Ready", "status": "True" }]);
                let status = json!({ "status": { "phase": "Running", "conditions": conditions } });
                self.plane.send(
                    Method::PATCH,
                    &format!("{PODS}/{}/status", name(&pod)),
                    &status,
                );
            }
        }
    }

    pub(super) fn end_pods(&self) {
        for pod in self.pods().iter().filter(|pod| is_leaving(pod)) {
            if pod["metadata"]["labels"]["app"] != "agent" {
                assert_eq!(pod["metadata"]["deletionGracePeriodSeconds"], 30);
            }
            self.remove(pod);
        }
    }

    pub(super) fn tend(&self) {
        self.tend_nodes();
        self.start_pods();
        self.end_pods();
    }

    pub(super) fn serving(&self, app: &str) -> usize {
        let pods = self.pods().into_iter();
        pods.filter(|pod| pod["metadata"]["labels"]["app"] == app && is_serving(pod))
            .count()
    }

    pub(super) fn cordoned(&self) -> usize {
        let nodes = self.plane.list(NODES).into_iter();
        nodes
            .filter(|node| node["spec"]["unschedulable"] == true)
            .count()
    }

    fn pods(&self) -> Vec<Value> {
        self.plane.list(PODS)
    }

    fn remove(&self, pod: &Value) {
        let path = format!("{PODS}/{}", name(pod));
        self.plane
            .send(Method::DELETE, &path, &json!({ "gracePeriodSeconds": 0 }));
    }
}

fn is_leaving(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_string()
}
