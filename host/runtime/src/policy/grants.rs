//! What one adapter may reach and read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use trueup_core::schema::Manifest;

use crate::gateway::{auth, origin_of};

/// Nothing is granted that is not listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// Each as `scheme://host[:port]`. A `{name}` in the host stands for any one label.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub origins: BTreeSet<String>,
    /// Environment variables whose values the adapter gets to see.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub variables: BTreeSet<String>,
    /// The vendor's config files, spelt as in the manifest.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub files: BTreeSet<String>,
    /// Reads that return secrets, each as `service:path`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secret_reads: BTreeSet<String>,
    /// POSTs that may be sent while planning, each as `service:path`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub read_only_posts: BTreeSet<String>,
    /// Actions that may be asked for while planning, each as `service:Action`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub read_actions: BTreeSet<String>,
    /// Each variable or file that holds a credential, with the origins that it may go to.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, BTreeSet<String>>,
}

impl Grants {
    /// All that an adapter with this manifest can ask for.
    pub fn of(manifest: &Manifest) -> Self {
        let mut grants = Self {
            origins: built_in_urls(manifest).filter_map(origin_of).collect(),
            files: (manifest.config_file.iter())
                .flat_map(|file| file.paths.clone())
                .collect(),
            ..Self::default()
        };
        for (name, service) in &manifest.services {
            let qualified = |path| format!("{name}:{path}");
            (grants.secret_reads).extend(service.secret_reads.iter().map(qualified));
            (grants.read_only_posts).extend(service.read_only_posts.iter().map(qualified));
            let actions = service.actions.iter().flat_map(|actions| &actions.reads);
            grants.read_actions.extend(actions.map(qualified));
        }

        let mut sources = BTreeSet::new();
        for setting in &manifest.settings {
            if !auth::is_secret(manifest, setting) {
                grants.variables.extend(setting.env.clone());
                continue;
            }
            sources.extend(setting.env.clone());
            if !setting.file_keys.is_empty() {
                sources.extend(grants.files.clone());
            }
        }
        let ambient = manifest.schemes().flat_map(auth::ambient_sources);
        sources.extend(ambient.map(|source| source.to_string()));
        grants.secrets = (sources.into_iter())
            .map(|source| (source, grants.origins.clone()))
            .collect();
        grants
    }

    /// One phrase for each thing granted, such as `reach https://api.example.com`.
    pub fn lines(&self) -> Vec<String> {
        let each = |items: &BTreeSet<String>, verb: &str| -> Vec<String> {
            items.iter().map(|item| format!("{verb} {item}")).collect()
        };
        let mut lines = each(&self.origins, "reach");
        for (source, origins) in &self.secrets {
            lines.extend(each(origins, &format!("have the secret {source} sent to")));
        }
        lines.extend(each(&self.variables, "see the variable"));
        lines.extend(each(&self.files, "take settings from"));
        lines.extend(each(&self.secret_reads, "read secrets from"));
        lines.extend(each(&self.read_only_posts, "POST, while planning, to"));
        lines.extend(each(&self.read_actions, "ask, while planning, for"));
        lines
    }

    /// The [`lines`](Self::lines) that `granted` does not cover. Empty unless these are wider.
    pub fn beyond(&self, granted: &Self) -> Vec<String> {
        let granted = granted.lines();
        let mut lines = self.lines();
        lines.retain(|line| !granted.contains(line));
        lines
    }
}

/// Every URL that is used without the user naming it. A setting's default counts, or an adapter
/// could hide an origin there.
fn built_in_urls(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let services = (manifest.services.values())
        .flat_map(|service| service.named_urls.values().chain(service.urls()))
        .map(String::as_str);
    let defaults = (manifest.settings.iter())
        .filter(|setting| auth::is_endpoint(manifest, &setting.field.name))
        .filter_map(|setting| setting.field.default.as_ref()?.as_str());
    let token_urls = manifest.schemes().flat_map(auth::token_urls);
    services.chain(defaults).chain(token_urls)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn grants(url_default: &str, variable: &str) -> Grants {
        let manifest = json!({
            "settings": [
                {"field": {"name": "token"}, "env": ["ACME_TOKEN"]},
                {"field": {"name": "url", "default": url_default}, "env": [variable]},
            ],
            "services": {"api": {"base_url": "https://api.acme.test/v1", "url_setting": "url"}},
            "auth": {"schemes": [{"scheme": "bearer", "token": "token"}]},
        });
        Grants::of(&serde_json::from_value(manifest).unwrap())
    }

    #[test]
    fn a_new_origin_or_variable_is_wider() {
        let approved = grants("https://api.acme.test:443/v2", "ACME_URL");
        assert_eq!(approved.beyond(&approved), [""; 0]);
        assert_eq!(
            grants("https://other.test/", "DEPLOY_KEY").beyond(&approved),
            [
                "reach https://other.test",
                "have the secret ACME_TOKEN sent to https://other.test",
                "see the variable DEPLOY_KEY",
            ]
        );
    }
}
