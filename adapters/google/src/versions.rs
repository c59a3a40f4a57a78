//! The Kubernetes versions that a location offers.

use trueup_adapter_sdk::{Context, Json, Request, Result, Value};

use crate::ids::Location;
use crate::provider::CONTAINER;

/// What GKE takes for the newest version, and for the default one.
pub(crate) const LATEST: &str = "latest";
pub(crate) const DEFAULT: &str = "-";

/// From the slowest to get a version to the fastest.
const CHANNELS: [&str; 4] = ["EXTENDED", "STABLE", "REGULAR", "RAPID"];

pub(crate) struct ServerConfig(pub(crate) Value);

impl ServerConfig {
    pub(crate) fn fetch(cx: &Context, location: Location) -> Result<Self> {
        let request = Request::get(CONTAINER, format!("{location}/serverConfig"));
        cx.require(&request).map(Self)
    }

    fn channel(&self, name: Option<&str>) -> Option<&Value> {
        let mut channels = self.0.items("channels").iter();
        channels.find(|channel| name.is_some() && channel.text("channel") == name)
    }

    /// Newest first. A release channel has a list of its own.
    pub(crate) fn for_control_plane(&self, channel: Option<&str>) -> Vec<&str> {
        match self.channel(channel) {
            Some(channel) => texts(channel.items("validVersions")),
            None => texts(self.0.items("validMasterVersions")),
        }
    }

    /// The same, with the patches of those minor versions that only a faster channel has yet. GKE
    /// gives them to a cluster that asks.
    pub(crate) fn allowed_for_control_plane(&self, channel: Option<&str>) -> Vec<&str> {
        let mut versions = self.for_control_plane(channel);
        let minors: Vec<_> = versions.iter().map(|version| minor(version)).collect();
        let faster = CHANNELS.iter().skip_while(|name| Some(**name) != channel);
        for other in faster.filter_map(|name| self.channel(Some(name))) {
            let offered = texts(other.items("validVersions")).into_iter();
            versions.extend(offered.filter(|version| minors.contains(&minor(version))));
        }
        newest_first(versions)
    }

    pub(crate) fn default_for_control_plane(&self, channel: Option<&str>) -> Option<&str> {
        match self.channel(channel) {
            Some(channel) => channel.text("defaultVersion"),
            None => self.0.text("defaultClusterVersion"),
        }
    }

    /// Newest first, with those that only some channel has.
    pub(crate) fn for_nodes(&self) -> Vec<&str> {
        let mut versions = texts(self.0.items("validNodeVersions"));
        for channel in self.0.items("channels") {
            versions.extend(texts(channel.items("validVersions")));
        }
        newest_first(versions)
    }
}

fn newest_first(mut versions: Vec<&str>) -> Vec<&str> {
    versions.sort_by_cached_key(|version| std::cmp::Reverse(components(version)));
    versions.dedup();
    versions
}

pub(crate) fn texts(values: &[Value]) -> Vec<&str> {
    values.iter().filter_map(Value::as_str).collect()
}

/// `1.30.5-gke.100` is `[1, 30, 5, 100]`.
pub(crate) fn components(version: &str) -> Vec<u64> {
    (version
        .split(['.', '-'])
        .filter_map(|part| part.parse().ok()))
    .collect()
}

pub(crate) fn minor(version: &str) -> Option<u64> {
    components(version).get(1).copied()
}

/// Why `wanted` cannot be had, if it cannot. `1.30` stands for `1.30.5-gke.1`, but `1.3` does not.
pub(crate) fn objection(wanted: &str, offered: &[&str]) -> Option<String> {
    let is_meant = |version: &&str| {
        (version.strip_prefix(wanted))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
    };
    if [LATEST, DEFAULT].contains(&wanted) || wanted.contains('.') && offered.iter().any(is_meant) {
        return None;
    }
    let mut nearest = offered.to_vec();
    nearest.retain(|version| minor(version) == minor(wanted));
    if nearest.is_empty() {
        nearest = offered.to_vec();
        nearest.dedup_by_key(|version| minor(version));
    }
    Some(format!(
        "version {wanted:?} is not offered here; these are: {}",
        nearest.join(", ")
    ))
}
