//! Whether a pod may run on a node, by the rules that no amount of free room changes.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{
    Node, NodeSelector, NodeSelectorRequirement, PodSpec, Taint, Toleration,
};
use kube::ResourceExt;

/// What a pod asks of its node.
pub(super) struct Needs<'p> {
    pub spec: &'p PodSpec,
    /// Each claim's name, with the nodes that its volume can be used from.
    pub volumes: Vec<(String, NodeSelector)>,
}

impl Needs<'_> {
    /// Why none of `candidates` will do for a pod that is now on `home`.
    pub(super) fn unmet(&self, home: &Node, candidates: &[Node]) -> Option<String> {
        if candidates.is_empty() {
            return Some("there is no other node".to_owned());
        }
        let mut fitting: Vec<_> = candidates.iter().filter(|it| self.selects(it)).collect();
        if fitting.is_empty() {
            return Some(format!(
                "it selects {}",
                self.decisive_labels(home, candidates)
            ));
        }
        for (claim, reach) in &self.volumes {
            fitting.retain(|node| allows(reach, node));
            if fitting.is_empty() {
                let places: BTreeSet<_> = requirements(reach).flat_map(values).collect();
                let places = Vec::from_iter(places).join(" or ");
                return Some(format!("its volume {claim} is in {places}"));
            }
        }
        let repellents = fitting.iter().map(|node| self.repellent(node));
        let taint = *repellents.collect::<Option<Vec<_>>>()?.first()?;
        Some(format!("it does not tolerate the taint {}", taint.key))
    }

    fn affinity(&self) -> Option<&NodeSelector> {
        let affinity = self.spec.affinity.as_ref()?.node_affinity.as_ref()?;
        affinity
            .required_during_scheduling_ignored_during_execution
            .as_ref()
    }

    fn selects(&self, node: &Node) -> bool {
        let mut pairs = self.spec.node_selector.iter().flatten();
        pairs.all(|(key, value)| node.labels().get(key) == Some(value))
            && self
                .affinity()
                .is_none_or(|required| allows(required, node))
    }

    /// The labels that it goes by and that differ on the candidates, as they are at `home`.
    fn decisive_labels(&self, home: &Node, candidates: &[Node]) -> String {
        let in_selector = self.spec.node_selector.iter().flat_map(|it| it.keys());
        let in_affinity = self.affinity().into_iter().flat_map(requirements);
        let keys: BTreeSet<_> = in_selector.chain(in_affinity.map(|it| &it.key)).collect();
        let labels = keys.into_iter().filter_map(|key| {
            let value = home.labels().get(key)?;
            let differs = candidates
                .iter()
                .any(|it| it.labels().get(key) != Some(value));
            differs.then(|| format!("{key}={value}"))
        });
        match labels.collect::<Vec<_>>().join(" and ") {
            labels if labels.is_empty() => "other nodes".to_owned(),
            labels => labels,
        }
    }

    fn repellent<'n>(&self, node: &'n Node) -> Option<&'n Taint> {
        let mut taints = node.spec.iter().flat_map(|spec| &spec.taints).flatten();
        taints.find(|taint| {
            let mut tolerations = self.spec.tolerations.iter().flatten();
            taint.effect != "PreferNoSchedule" && !tolerations.any(|it| tolerates(it, taint))
        })
    }
}

fn requirements(selector: &NodeSelector) -> impl Iterator<Item = &NodeSelectorRequirement> {
    let terms = selector.node_selector_terms.iter();
    terms.flat_map(|term| &term.match_expressions).flatten()
}

fn values(requirement: &NodeSelectorRequirement) -> impl Iterator<Item = &str> {
    requirement.values.iter().flatten().map(String::as_str)
}

/// Any one term will do, unless it is empty.
fn allows(selector: &NodeSelector, node: &Node) -> bool {
    selector.node_selector_terms.iter().any(|term| {
        let by_label = term.match_expressions.iter().flatten();
        let by_label = by_label.map(|it| holds(it, node.labels().get(&it.key)));
        // The node's name is the only field that a term can test.
        let by_name = term.match_fields.iter().flatten();
        let by_name = by_name.map(|it| holds(it, node.metadata.name.as_ref()));
        by_label.chain(by_name).reduce(|all, one| all && one) == Some(true)
    })
}

fn holds(requirement: &NodeSelectorRequirement, actual: Option<&String>) -> bool {
    let is_listed = actual.is_some_and(|actual| values(requirement).any(|it| it == actual));
    let order = || {
        let bound: i64 = values(requirement).next()?.parse().ok()?;
        Some(actual?.parse::<i64>().ok()?.cmp(&bound))
    };
    match requirement.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => actual.is_some(),
        "DoesNotExist" => actual.is_none(),
        "Gt" => order().is_some_and(|order| order.is_gt()),
        "Lt" => order().is_some_and(|order| order.is_lt()),
        _ => false,
    }
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    fn text(field: &Option<String>) -> &str {
        field.as_deref().unwrap_or_default()
    }
    ["", &taint.key].contains(&text(&toleration.key))
        && ["", &taint.effect].contains(&text(&toleration.effect))
        && (text(&toleration.operator) == "Exists" || text(&toleration.value) == text(&taint.value))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn unmet(mut spec: Value, taints: Value) -> Option<String> {
        let node = |pool: &str, taints: Value| -> Node {
            let labels = json!({ "pool": pool, "cores": "8" });
            let metadata = json!({ "name": format!("{pool}-1"), "labels": labels });
            from_value(json!({ "metadata": metadata, "spec": { "taints": taints } })).unwrap()
        };
        spec["containers"] = json!([]);
        let needs = Needs {
            spec: &from_value(spec).unwrap(),
            volumes: Vec::new(),
        };
        needs.unmet(&node("old", json!([])), &[node("new", taints)])
    }

    #[test]
    fn required_affinity_follows_each_operator() {
        let term = |key: &str, operator: &str, values: &[&str]| {
            let list = if key == "metadata.name" {
                "matchFields"
            } else {
                "matchExpressions"
            };
            json!({ list: [{ "key": key, "operator": operator, "values": values }] })
        };
        for (terms, fits) in [
            (vec![term("pool", "In", &["old"])], false),
            (vec![term("pool", "In", &["old", "new"])], true),
            (
                vec![term("pool", "In", &["old"]), term("cores", "Gt", &["4"])],
                true,
            ),
            (vec![term("pool", "NotIn", &["new"])], false),
            (vec![term("absent", "NotIn", &["x"])], true),
            (vec![term("pool", "Exists", &[])], true),
            (vec![term("pool", "DoesNotExist", &[])], false),
            (vec![term("cores", "Lt", &["8"])], false),
            (vec![term("metadata.name", "In", &["old-1"])], false),
            (vec![json!({})], false),
        ] {
            let required = json!({ "nodeSelectorTerms": terms });
            let affinity = json!({ "requiredDuringSchedulingIgnoredDuringExecution": required });
            let spec = json!({ "affinity": { "nodeAffinity": affinity } });
            assert_eq!(unmet(spec, json!([])).is_none(), fits, "{required}");
        }
    }

    #[test]
    fn only_the_label_at_fault_is_named() {
        let spec = json!({ "nodeSelector": { "pool": "old", "cores": "8" } });
        assert_eq!(unmet(spec, json!([])).unwrap(), "it selects pool=old");
    }

    #[test]
    fn a_taint_repels_unless_it_is_soft_or_tolerated() {
        for (effect, toleration, fits) in [
            ("NoSchedule", json!({ "key": "gpu", "value": "no" }), false),
            ("NoSchedule", json!({ "key": "gpu", "value": "yes" }), true),
            (
                "NoExecute",
                json!({ "operator": "Exists", "effect": "NoSchedule" }),
                false,
            ),
            ("NoExecute", json!({ "operator": "Exists" }), true),
            ("PreferNoSchedule", json!({ "key": "other" }), true),
        ] {
            let taints = json!([{ "key": "gpu", "value": "yes", "effect": effect }]);
            let spec = json!({ "tolerations": [toleration] });
            assert_eq!(unmet(spec, taints).is_none(), fits, "{effect} {toleration}");
        }
    }
}
