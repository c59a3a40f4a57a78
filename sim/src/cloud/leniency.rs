//! What a lenient cloud has besides its catalogue.
//!
//! A client looks a version or a machine type up in a list before it asks for one, so accepting
//! anything is not enough. The cloud is told what the files ask for, and then lists that too.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Cloud;

/// Under each provider's name, the texts that its blocks give each field.
const EXPECTED: &str = "_expected";
/// The ids that were given out on request. One whose object is gone has been deleted.
const GIVEN: &str = "_given";

/// Fields that pick from a catalogue or name another object, besides those for versions.
const FIELDS: [&str; 18] = [
    "admission_plugins",
    "arn",
    "cluster",
    "cluster_id",
    "cluster_name",
    "cni",
    "container_runtime",
    "cpu_family",
    "datacenter_id",
    "feature_gates",
    "flavor_name",
    "k8s_cluster_id",
    "kube_id",
    "kubelet_args",
    "kubernetes_cluster_id",
    "node_type",
    "private_network_id",
    "region",
];

impl Cloud {
    /// Takes note of a block's arguments. Its name is kept under its type, which for a data
    /// source starts with `data.`.
    pub(crate) fn expect(&mut self, type_name: &str, arguments: &Value) {
        let provider = type_name
            .trim_start_matches("data.")
            .split('_')
            .next()
            .unwrap_or_default();
        let mut found = Vec::new();
        collect("", arguments, &mut found);
        if let Some(name) = arguments["name"].as_str() {
            let is_version = type_name.ends_with("_version");
            found.push((if is_version { "version" } else { type_name }, name));
        }
        let mut has_new_version = false;
        for (field, text) in found.into_iter().filter(|(_, text)| !text.is_empty()) {
            let key = format!("{EXPECTED}/{provider}/{field}/{text}");
            if self.get(&key).is_none() {
                self.put(&key, text.into());
                has_new_version |= field == "version";
            }
        }
        for vendor in crate::VENDORS.iter().filter(|_| has_new_version) {
            vendor.versions_changed(self);
        }
    }

    /// What the files give this field. A strict cloud expects nothing.
    pub(crate) fn expected(&self, provider: &str, field: &str) -> Vec<&str> {
        let all = self.under(&format!("{EXPECTED}/{provider}/{field}/"));
        let all = all.filter(|_| self.options.lenient);
        all.filter_map(|(_, text)| text.as_str()).collect()
    }

    /// A catalogue, and then what the files ask for beyond it.
    pub(crate) fn offered<'a>(
        &'a self,
        (provider, field): (&str, &str),
        catalogue: &[&'a str],
    ) -> Vec<&'a str> {
        let more = self.expected(provider, field).into_iter();
        let more = more.filter(|it| !catalogue.contains(it));
        catalogue.iter().copied().chain(more).collect()
    }

    /// The well-formed Kubernetes versions that the files ask for, oldest first.
    pub(crate) fn expected_versions(&self, provider: &str) -> Vec<&str> {
        let all = self.expected(provider, "version").into_iter();
        let mut all: Vec<_> = (all.map(|it| it.trim_end_matches('.')))
            .filter(|it| is_version(it))
            .collect();
        all.sort_by_key(|it| numbers(it));
        all
    }

    /// A catalogue of versions with those that the files ask for, and one of each minor between,
    /// newest first. `build` is what follows the patch in a whole version.
    pub(crate) fn versions(&self, provider: &str, catalogue: &[&str], build: &str) -> Vec<String> {
        let mut all: Vec<_> = catalogue.iter().map(|it| (*it).to_owned()).collect();
        let wanted = self.expected_versions(provider);
        let known = wanted.iter().chain(catalogue);
        let minors: BTreeSet<_> = known.filter_map(|it| numbers(it).get(1).copied()).collect();
        let between = (minors.first().zip(minors.last())).filter(|_| !wanted.is_empty());
        let between = between.into_iter().flat_map(|(low, high)| *low..=*high);
        // Newest first puts `1.30.2` before `1.30`, which then needs no version of its own.
        let wanted = wanted.iter().rev().map(|it| (*it).to_owned());
        for alias in wanted.chain(between.map(|minor| format!("1.{minor}"))) {
            let parts = numbers(&alias);
            if !all.iter().any(|it| numbers(it).starts_with(&parts)) {
                all.push(match parts.len() {
                    2 => format!("{alias}.0{build}"),
                    3 => format!("{alias}{build}"),
                    _ => alias,
                });
            }
        }
        all.sort_by_cached_key(|it| std::cmp::Reverse(numbers(it)));
        all
    }

    /// The id that was asked for the next new object, if a write is being served.
    pub(super) fn take_next_id(&mut self) -> Option<String> {
        let is_write = self.cause.request != 0;
        let id = self.next_id.take_if(|_| is_write)?;
        self.put(&format!("{GIVEN}/{id}"), true.into());
        Some(id)
    }

    /// Has `create` make the object with this id at once, if the files give the id to this field
    /// and the cloud never had the object.
    pub(crate) fn supply<T>(
        &mut self,
        (provider, field): (&str, &str),
        key: &str,
        create: impl FnOnce(&mut Self) -> T,
    ) {
        let id = key.rsplit('/').next().unwrap_or(key);
        let is_named = |text: &&str| text.rsplit('/').next() == Some(id);
        if self.get(key).is_some()
            || !self.expected(provider, field).iter().any(is_named)
            || self.get(&format!("{GIVEN}/{id}")).is_some()
        {
            return;
        }
        let (waiting, cause) = (self.next_id.replace(id.to_owned()), self.cause.clone());
        self.cause.request = self.serial();
        create(self);
        self.finish_tasks();
        (self.next_id, self.cause) = (waiting, cause);
    }
}

fn collect<'a>(field: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) if field.contains("version") => found.push(("version", text)),
        Value::String(text) if FIELDS.contains(&field) => found.push((field, text)),
        Value::Array(items) => items.iter().for_each(|it| collect(field, it, found)),
        Value::Object(members) if FIELDS.contains(&field) => {
            found.extend(members.keys().map(|key| (field, key.as_str())));
        }
        Value::Object(members) => (members.iter()).for_each(|(key, it)| collect(key, it, found)),
        _ => {}
    }
}

fn numbers(version: &str) -> Vec<u64> {
    let parts = version.split(['.', '-']);
    parts.filter_map(|part| part.parse().ok()).collect()
}

/// Such as `1.30`, `1.30.5` or `1.30.5-gke.100`.
fn is_version(text: &str) -> bool {
    let (release, build) = text.split_once("-gke.").unzip();
    let parts: Vec<_> = release.unwrap_or(text).split('.').collect();
    let is_small = |part: &str| part.parse::<u8>().is_ok();
    match (&parts[..], build) {
        (["1", minor], None) => is_small(minor),
        (["1", minor, patch], build) => {
            is_small(minor) && is_small(patch) && build.is_none_or(|it| it.parse::<u32>().is_ok())
        }
        _ => false,
    }
}
