//! What Terraform's JSON plan says that is not in a [`Plan`].

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use trueup_config::Config;
use trueup_core::plan::Plan;
use trueup_core::state::Output;

const DEFAULT_REGISTRY: &str = "registry.terraform.io";

/// Who publishes the providers that the bundled adapters follow, where that is not HashiCorp.
const PUBLISHERS: [(&str, &str); 4] = [
    ("ionoscloud", "ionos-cloud"),
    ("ovh", "ovh"),
    ("profitbricks", "ionos-cloud"),
    ("scaleway", "scaleway"),
];

/// It is saved with a plan, so that `show` needs neither the files nor the state.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JsonContext {
    /// Source addresses, by provider configuration.
    sources: BTreeMap<String, String>,
    /// The outputs that the plan leaves as they are. A sensitive one has no value.
    pub unchanged_outputs: BTreeMap<String, Output>,
}

impl JsonContext {
    pub(crate) fn new(config: &Config, plan: &Plan, mut outputs: BTreeMap<String, Output>) -> Self {
        for changed in &plan.outputs {
            outputs.remove(&changed.name);
        }
        for output in outputs.values_mut().filter(|output| output.sensitive) {
            output.value = serde_json::Value::Null;
        }
        let objects = plan.objects.iter().chain(&plan.forecast.objects);
        let providers: BTreeSet<_> = objects.map(|it| &it.provider).collect();
        let sources = providers.into_iter().map(|name| {
            let provider = config.provider_named(name);
            let source = config.provider_source(&provider).unwrap_or(provider.name());
            (name.clone(), full_address(source))
        });
        Self {
            sources: sources.collect(),
            unchanged_outputs: outputs,
        }
    }

    /// Such as `registry.terraform.io/ovh/ovh`. Without the files, it goes by the provider's name.
    pub(crate) fn source(&self, provider: &str) -> String {
        let known = self.sources.get(provider).cloned();
        known.unwrap_or_else(|| full_address(local_name(provider)))
    }
}

/// `ovh` for `ovh`, `ovh.canada` and `module.clusters.ovh.canada`.
fn local_name(mut provider: &str) -> &str {
    while let Some((_, rest)) = (provider.strip_prefix("module.")).and_then(|it| it.split_once('.'))
    {
        provider = rest;
    }
    provider.split('.').next().unwrap_or(provider)
}

fn full_address(source: &str) -> String {
    match source.split('/').count() {
        1 => {
            let known = PUBLISHERS.iter().find(|(name, _)| *name == source);
            let publisher = known.map_or("hashicorp", |(_, publisher)| publisher);
            format!("{DEFAULT_REGISTRY}/{publisher}/{source}")
        }
        2 => format!("{DEFAULT_REGISTRY}/{source}"),
        _ => source.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_found_behind_modules_and_aliases() {
        let source = |provider| JsonContext::default().source(provider);
        assert_eq!(
            source("module.a.module.b.ovh.canada"),
            "registry.terraform.io/ovh/ovh"
        );
        assert_eq!(
            source("google-beta"),
            "registry.terraform.io/hashicorp/google-beta"
        );
    }
}
