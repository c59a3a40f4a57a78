//! Kubernetes versions on offer, the way from one to another, and their data source.

use std::collections::BTreeSet;

use trueup_adapter_sdk::row::{string, string_list};
use trueup_adapter_sdk::{Context, DataSource, Error, Json, Result, Table, Value};

use crate::api::{self, VERSIONS};
use crate::{ids, rows};

pub(crate) const DATA_SOURCE: DataSource = DataSource {
    name: "scaleway_k8s_version",
    doc: "A Kubernetes version that Scaleway offers.",
    aliases: &[],
    table,
    read,
};

fn table() -> Table {
    Table::snake_case([
        string("id", "`REGION/x.y.z`.").output().by_hand(),
        string("name", "`x.y.z`, `x.y` or `latest`. It reads as `x.y.z`.").required(),
        string("region", "By default the provider's.").computed(),
        string("major_minor_only", "The version as `x.y`.")
            .output()
            .by_hand(),
        string_list("available_cnis", "The network plugins that it can have.").output(),
        string_list(
            "available_container_runtimes",
            "The runtimes that it can have.",
        )
        .output(),
        string_list(
            "available_feature_gates",
            "The feature gates that it can have.",
        )
        .output(),
        rows::srn(),
    ])
}

fn read(cx: &Context, arguments: &Value) -> Result<Value> {
    let region = ids::region(cx, arguments);
    let catalogue = Catalogue::fetch(cx, region)?;
    let version = match (
        arguments.text("name").unwrap_or_default(),
        catalogue.0.first(),
    ) {
        ("latest", Some(newest)) => newest.clone(),
        (wanted, _) => match catalogue.find(wanted) {
            Some(version) => version.clone(),
            // Older patches leave the list and can still be read by name.
            None => (cx.get(&api::get(VERSIONS.one(&format!("{region}/{wanted}"))))?)
                .filter(|version| name(version) == wanted)
                .ok_or_else(|| catalogue.not_offered("name", wanted))?,
        },
    };
    let mut value = table().decode(&version);
    value.put("id", format!("{region}/{}", name(&version)));
    value.put(
        "major_minor_only",
        name(&version).rsplit_once('.').map(|(minor, _)| minor),
    );
    Ok(value)
}

pub(crate) fn name(version: &Value) -> &str {
    version.text("name").unwrap_or_default()
}

/// Whether `version` is `wanted`, which may leave out the patch.
pub(crate) fn satisfies(version: &str, wanted: &str) -> bool {
    let rest = version
        .strip_prefix(wanted)
        .filter(|_| wanted.contains('.'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn minor(version: &str) -> Option<(&str, u32)> {
    let mut parts = version.split('.');
    Some((parts.next()?, parts.next()?.parse().ok()?))
}

/// A region's versions, newest first.
pub(crate) struct Catalogue(Vec<Value>);

impl Catalogue {
    pub(crate) fn fetch(cx: &Context, region: &str) -> Result<Self> {
        let reply = cx.require(&api::get(VERSIONS.all(region)))?;
        Ok(Self(reply.items("versions").to_vec()))
    }

    /// Those that any version offers.
    pub(crate) fn container_runtimes(&self) -> Vec<&str> {
        let offers = (self.0.iter()).flat_map(|it| it.items("available_container_runtimes"));
        let names: BTreeSet<_> = offers.filter_map(Value::as_str).collect();
        names.into_iter().collect()
    }

    pub(crate) fn find(&self, wanted: &str) -> Option<&Value> {
        self.0
            .iter()
            .find(|version| satisfies(name(version), wanted))
    }

    /// The version for a resource's `version` field. The API may take only `x.y.z`.
    pub(crate) fn resolve(&self, wanted: &str) -> Result<&Value> {
        self.find(wanted)
            .ok_or_else(|| self.not_offered("version", wanted))
    }

    /// The upgrades that lead from `live` to `wanted`: Scaleway takes one minor at a time.
    pub(crate) fn hops(&self, live: &str, wanted: &str) -> Result<Vec<&str>> {
        let last = name(self.resolve(wanted)?);
        let mut hops = Vec::new();
        if let (Some((major, from)), Some((_, to))) = (minor(live), minor(last)) {
            for between in (from.saturating_add(1)..to).map(|minor| format!("{major}.{minor}")) {
                hops.push(name(self.find(&between).ok_or_else(|| {
                    let message = format!(
                        "the way from {live} to {last} leads through {between}, which Scaleway no \
                         longer offers"
                    );
                    Error::invalid("version", message)
                })?));
            }
        }
        hops.push(last);
        Ok(hops)
    }

    fn not_offered(&self, path: &str, wanted: &str) -> Error {
        let offered: Vec<_> = self.0.iter().map(name).collect();
        Error::invalid(
            path,
            format!(
                "Scaleway does not offer Kubernetes {wanted:?}; it offers {}",
                offered.join(", ")
            ),
        )
    }
}
