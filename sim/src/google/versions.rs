//! The Kubernetes versions on offer, and the rules for moving between them.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::catalogue::{DEFAULT_IMAGE_TYPE, IMAGE_TYPES, RETIRED_IMAGE_TYPES};
use super::error::{Error, Result, require};
use crate::cloud::Cloud;

/// Newest first.
#[rustfmt::skip]
const VERSIONS: [&str; 18] = [
    "1.35.1-gke.1396000", "1.35.0-gke.2232000", "1.34.3-gke.1245000", "1.34.1-gke.3971000",
    "1.33.5-gke.2118000", "1.33.4-gke.1350000", "1.32.9-gke.1675000", "1.32.4-gke.1415000",
    "1.31.13-gke.1040000", "1.31.6-gke.1064000", "1.30.14-gke.1349000", "1.30.3-gke.1639000",
    "1.29.15-gke.1756000", "1.29.7-gke.1104000", "1.28.15-gke.2564000", "1.28.3-gke.1203000",
    "1.27.16-gke.2810000", "1.27.3-gke.100",
];
const DEFAULT: &str = "1.32.4-gke.1415000";

/// Each channel's minor versions and default.
const CHANNELS: [(&str, RangeInclusive<u64>, &str); 4] = [
    ("RAPID", 30..=35, "1.34.1-gke.3971000"),
    ("REGULAR", 29..=34, DEFAULT),
    ("STABLE", 28..=33, "1.31.6-gke.1064000"),
    ("EXTENDED", 27..=34, DEFAULT),
];

/// How many minor versions nodes may be behind their control plane.
const SKEW: u64 = 2;

pub(super) fn components(version: &str) -> Vec<u64> {
    version
        .split(['.', '-'])
        .filter_map(|part| part.parse().ok())
        .collect()
}

pub(super) fn minor(version: &str) -> u64 {
    components(version).get(1).copied().unwrap_or_default()
}

/// Whether a channel has the version's minor. A cluster outside the channels may have any.
pub(super) fn is_in_channel(version: &str, channel: &str) -> bool {
    let found = CHANNELS.iter().find(|(name, ..)| *name == channel);
    found.is_none_or(|(_, minors, _)| minors.contains(&minor(version)))
}

/// Whether `version` is what `alias` asks for: `latest`, or its first components.
fn is_meant(alias: &str, version: &str) -> bool {
    let rest = version.strip_prefix(alias).filter(|_| alias.contains('.'));
    alias == "latest" || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
}

/// The versions and node images of one cloud.
pub(crate) struct Versions {
    /// Newest first.
    all: Vec<String>,
    /// The minor versions that the files ask for, in order. Every channel has all in their span.
    expected: Vec<u64>,
    images: Vec<&'static str>,
}

impl Versions {
    pub(super) fn of(cloud: &Cloud) -> Self {
        let expected = cloud.expected_versions("google");
        Self {
            all: cloud.versions("google", &VERSIONS, "-gke.1000"),
            expected: expected.into_iter().map(minor).collect(),
            images: IMAGE_TYPES
                .into_iter()
                .chain(
                    RETIRED_IMAGE_TYPES
                        .into_iter()
                        .filter(|_| cloud.options.lenient),
                )
                .collect(),
        }
    }

    pub(super) fn check_image(&self, image: &str) -> Result<()> {
        require(
            self.images.contains(&image),
            format!("Unsupported image type \"{image}\"."),
        )
    }

    fn offered(&self, channel: &str) -> Vec<&str> {
        let span = self.expected.first().zip(self.expected.last());
        let is_expected =
            |it: &str| span.is_some_and(|(low, high)| (*low..=*high).contains(&minor(it)));
        let all = self.all.iter().map(String::as_str);
        all.filter(|it| is_in_channel(it, channel) || is_expected(it))
            .collect()
    }

    pub(super) fn for_control_plane(&self, alias: &str, channel: &str) -> Result<&str> {
        if matches!(alias, "" | "-") {
            return Ok(CHANNELS
                .iter()
                .find(|(name, ..)| *name == channel)
                .map_or(DEFAULT, |(.., default)| default));
        }
        let found = self
            .offered(channel)
            .into_iter()
            .find(|version| is_meant(alias, version));
        found.ok_or_else(|| Error::Invalid(format!("Master version \"{alias}\" is unsupported.")))
    }

    /// A short version stands for its newest match that the control plane allows.
    pub(super) fn for_nodes(&self, alias: &str, control_plane: &str) -> Result<String> {
        if matches!(alias, "" | "-") {
            return Ok(control_plane.to_owned());
        }
        let mut matches = self
            .offered("")
            .into_iter()
            .filter(|version| is_meant(alias, version))
            .peekable();
        require(
            matches.peek().is_some(),
            format!("Node version \"{alias}\" is unsupported."),
        )?;
        let version = matches
        .find(|version| components(version) <= components(control_plane))
        .ok_or_else(|| {
            Error::Invalid(format!(
                "Node version \"{alias}\" cannot be newer than master version \"{control_plane}\"."
            ))
        })?;
        check_skew(version, control_plane)?;
        Ok(version.to_owned())
    }

    pub(super) fn server_config(&self) -> Value {
        let channels = CHANNELS.map(|(channel, _, default)| {
            json!({
                "channel": channel,
                "defaultVersion": default,
                "upgradeTargetVersion": default,
                "validVersions": self.offered(channel),
            })
        });
        json!({
            "defaultClusterVersion": DEFAULT,
            "validMasterVersions": self.all,
            "validNodeVersions": self.all,
            "defaultImageType": DEFAULT_IMAGE_TYPE,
            "validImageTypes": self.images,
            "channels": channels,
        })
    }
}

pub(super) fn check_skew(nodes: &str, control_plane: &str) -> Result<()> {
    require(
        minor(nodes) + SKEW >= minor(control_plane),
        format!(
            "Node version \"{nodes}\" must be within {SKEW} minor versions of master version \"{control_plane}\"."
        ),
    )
}

pub(super) fn check_upgrade(current: &str, wanted: &str) -> Result<()> {
    let refusal =
        |why| format!("Master cannot be upgraded to \"{wanted}\" from \"{current}\": {why}.");
    require(
        minor(wanted) >= minor(current),
        refusal("the minor version cannot go down"),
    )?;
    require(
        minor(wanted) <= minor(current) + 1,
        refusal("minor versions cannot be skipped"),
    )
}
