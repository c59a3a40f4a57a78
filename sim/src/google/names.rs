//! Resource names, and the keys and links that follow from them.

use super::error::{Result, require};
use crate::cloud::Cloud;
use crate::json::short_hash;

#[derive(Clone, Debug)]
pub(super) struct ClusterName {
    pub project: String,
    pub location: String,
    pub name: String,
}

impl ClusterName {
    pub(super) fn new(project: &str, location: &str, name: &str) -> Self {
        Self {
            project: project.to_owned(),
            location: location.to_owned(),
            name: name.to_owned(),
        }
    }

    /// The cluster that a key belongs to, and the pool if it names one.
    pub(super) fn from_key(key: &str) -> Option<(Self, Option<&str>)> {
        match key.split('/').collect::<Vec<_>>()[..] {
            [
                "google",
                "projects",
                project,
                "locations",
                location,
                "clusters",
                name,
                ref rest @ ..,
            ] => Some((Self::new(project, location, name), rest.get(1).copied())),
            _ => None,
        }
    }

    pub(super) fn key(&self) -> String {
        format!(
            "{}/clusters/{}",
            location_key(&self.project, &self.location),
            self.name
        )
    }

    pub(super) fn pool_key(&self, pool: &str) -> String {
        format!("{}/nodePools/{pool}", self.key())
    }

    /// The key of one of its pools, or its own.
    pub(super) fn subject(&self, pool: Option<&str>) -> String {
        pool.map_or_else(|| self.key(), |pool| self.pool_key(pool))
    }

    pub(super) fn region(&self) -> &str {
        region_of(&self.location)
    }

    pub(super) fn is_zonal(&self) -> bool {
        self.region() != self.location
    }

    /// Links say `zones` for a zone, and `project` may be the project's number.
    pub(super) fn location_link(&self, project: &str) -> String {
        let kind = if self.is_zonal() {
            "zones"
        } else {
            "locations"
        };
        format!(
            "https://container.googleapis.com/v1/projects/{project}/{kind}/{}",
            self.location
        )
    }

    pub(super) fn link(&self, project: &str, pool: Option<&str>) -> String {
        let pool = pool
            .map(|pool| format!("/nodePools/{pool}"))
            .unwrap_or_default();
        format!(
            "{}/clusters/{}{pool}",
            self.location_link(project),
            self.name
        )
    }
}

pub(super) fn location_key(project: &str, location: &str) -> String {
    format!("google/projects/{project}/locations/{location}")
}

/// The resource name that a key stands for.
pub(super) fn resource(key: &str) -> String {
    key.trim_start_matches("google/").to_owned()
}

pub(super) fn region_of(location: &str) -> &str {
    location
        .rsplit_once('-')
        .filter(|(_, zone)| zone.len() == 1)
        .map_or(location, |(region, _)| region)
}

/// A project's number, which from now on names it as well as its id does.
pub(super) fn project_number(cloud: &mut Cloud, project: &str) -> String {
    let hash = u64::from_str_radix(&short_hash(project), 16).unwrap_or_default();
    let number = (100_000_000_000 + hash).to_string();
    if project_id(cloud, &number) != project {
        cloud.put(&format!("google/_projects/{number}"), project.into());
    }
    number
}

pub(super) fn project_id(cloud: &Cloud, id_or_number: &str) -> String {
    let id = cloud
        .get(&format!("google/_projects/{id_or_number}"))
        .and_then(|id| id.as_str());
    id.unwrap_or(id_or_number).to_owned()
}

/// The rule for the names of clusters, pools and network tags.
pub(super) fn check_name(what: &str, name: &str, longest: usize) -> Result<()> {
    let valid = name.len() <= longest
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && name
            .chars()
            .all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-'));
    require(
        valid,
        format!(
            "{what} \"{name}\" must be 1 to {longest} lowercase letters, digits and hyphens, \
             with a letter first and no hyphen last."
        ),
    )
}
