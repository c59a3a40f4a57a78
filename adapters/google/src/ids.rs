//! The names of clusters and pools. An object's id is also its path in the API.

use std::fmt;

use trueup_adapter_sdk::{Context, Document, Error, IdSource, Json, Request, Result, Value};

use crate::provider::CONTAINER;

/// A project's zone or region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location<'a> {
    pub(crate) project: &'a str,
    pub(crate) name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClusterId<'a> {
    pub(crate) location: Location<'a>,
    pub(crate) name: &'a str,
}

#[derive(Clone, Copy)]
pub(crate) struct PoolId<'a> {
    pub(crate) cluster: ClusterId<'a>,
    pub(crate) name: &'a str,
}

impl<'a> Location<'a> {
    fn new(project: &'a str, name: &'a str) -> Result<Self> {
        Ok(Self {
            project: part("project", project)?,
            name: part("location", name)?,
        })
    }

    /// From a value's `project` and `location`, or else the provider's.
    pub(crate) fn of(cx: &'a Context, value: &'a Value) -> Result<Self> {
        let name = (value
            .text("location")
            .or(cx.setting("region"))
            .or(cx.setting("zone")))
        .ok_or_else(|| {
            Error::invalid(
                "location",
                "set `location`, or the provider's `region` or `zone`",
            )
        })?;
        Self::new(project(cx, value)?, name)
    }

    /// `us-central1-a` is a zone, and `us-central1` is a region.
    pub(crate) fn is_zone(&self) -> bool {
        self.name.matches('-').count() > 1
    }

    pub(crate) fn region(&self) -> &'a str {
        let split = self.name.rsplit_once('-').filter(|_| self.is_zone());
        split.map_or(self.name, |(region, _)| region)
    }
}

pub(crate) fn project<'a>(cx: &'a Context, value: &'a Value) -> Result<&'a str> {
    let project = value
        .text("project")
        .or(cx.setting("project"))
        .ok_or_else(|| {
            Error::invalid(
                "project",
                "set `project` here or in the provider block, or GOOGLE_PROJECT",
            )
        })?;
    part("project", project)
}

impl<'a> ClusterId<'a> {
    /// An id or a link; links say `zones` for a zonal cluster.
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        match *relative(text).split('/').collect::<Vec<_>>() {
            [
                "projects",
                project,
                "locations" | "zones",
                location,
                "clusters",
                name,
            ] => Ok(Self {
                location: Location::new(project, location)?,
                name: part("name", name)?,
            }),
            _ => Err(Error::invalid(
                "cluster",
                format!("{text:?} is not projects/PROJECT/locations/LOCATION/clusters/NAME"),
            )),
        }
    }

    /// From a cluster's own fields.
    pub(crate) fn of(cx: &'a Context, value: &'a Value) -> Result<Self> {
        Self::named(cx, value, "name")
    }

    /// From a pool's fields. A whole id in `cluster` overrides `project` and `location`.
    pub(crate) fn of_pool(cx: &'a Context, pool: &'a Value) -> Result<Self> {
        match pool.text("cluster") {
            Some(id) if id.contains('/') => Self::parse(id),
            _ => Self::named(cx, pool, "cluster"),
        }
    }

    /// The same, or `None` while that waits for apply.
    pub(crate) fn of_planned_pool(cx: &'a Context, pool: &'a Document) -> Result<Option<Self>> {
        let is_whole = pool
            .value
            .text("cluster")
            .is_some_and(|id| id.contains('/'));
        let is_known = is_whole
            || ["cluster", "project", "location"]
                .iter()
                .all(|path| pool.is_known(path));
        is_known.then(|| Self::of_pool(cx, &pool.value)).transpose()
    }

    fn named(cx: &'a Context, value: &'a Value, field: &str) -> Result<Self> {
        Ok(Self {
            location: Location::of(cx, value)?,
            name: part(field, value.text(field).unwrap_or_default())?,
        })
    }

    /// An id, `PROJECT/LOCATION/NAME` or `LOCATION/NAME`.
    fn imported(cx: &'a Context, text: &'a str) -> Result<Self> {
        let (project, location, name) = match *text.split('/').collect::<Vec<_>>() {
            [project, location, name] => (project, location, name),
            [location, name] => (project(cx, &Value::Null)?, location, name),
            _ => return Self::parse(text),
        };
        Ok(Self {
            location: Location::new(project, location)?,
            name: part("name", name)?,
        })
    }

    pub(crate) fn from_source(cx: &'a Context, source: &'a IdSource) -> Result<Self> {
        let id = source_text(source);
        Self::imported(cx, id).map_err(|_| bad_import(id, "clusters/CLUSTER", "CLUSTER"))
    }

    pub(crate) fn pool(self, name: &'a str) -> Result<PoolId<'a>> {
        Ok(PoolId {
            cluster: self,
            name: part("name", name)?,
        })
    }

    pub(crate) fn get(&self) -> Request {
        Request::get(CONTAINER, self.to_string())
    }
}

impl<'a> PoolId<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let (cluster, name) = (text.rsplit_once("/nodePools/"))
            .ok_or_else(|| Error::internal(format!("{text:?} is not a node pool's id")))?;
        ClusterId::parse(cluster)?.pool(name)
    }

    pub(crate) fn from_source(cx: &'a Context, source: &'a IdSource) -> Result<Self> {
        let id = source_text(source);
        let (cluster, name) = id.rsplit_once('/').unwrap_or_default();
        ClusterId::imported(cx, cluster.strip_suffix("/nodePools").unwrap_or(cluster))
            .and_then(|cluster| cluster.pool(name))
            .map_err(|_| bad_import(id, "clusters/CLUSTER/nodePools/POOL", "CLUSTER/POOL"))
    }

    pub(crate) fn get(&self) -> Request {
        Request::get(CONTAINER, self.to_string())
    }
}

fn source_text(source: &IdSource) -> &str {
    match source {
        IdSource::Import(id) => id.trim(),
        IdSource::Terraform(attributes) => attributes.text("id").unwrap_or_default(),
    }
}

fn bad_import(id: &str, long: &str, short: &str) -> Error {
    let forms = format!(
        "projects/PROJECT/locations/LOCATION/{long}, PROJECT/LOCATION/{short}, or with a default project LOCATION/{short}"
    );
    Error::invalid("", format!("{id:?} is not one of {forms}"))
}

/// A link without its scheme, host and version: `projects/…`. Anything else is left as it is.
pub(crate) fn relative(link: &str) -> &str {
    let start = link.find("/projects/").filter(|_| link.contains("://"));
    start.map_or(link, |start| &link[start + 1..])
}

/// Google's names need no encoding in a URL, so one that would is refused. A project may be
/// `example.com:name`, and the host writes `{name}` for a name that it has yet to invent.
pub(crate) fn part<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    let extra = if field == "project" { "-_.:" } else { "-_{}" };
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || extra.contains(letter);
    if text.is_empty() || text.starts_with(['.', '-']) || !text.chars().all(is_plain) {
        return Err(Error::invalid(
            field,
            format!("{text:?} is not a valid {field}"),
        ));
    }
    Ok(text)
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "projects/{}/locations/{}", self.project, self.name)
    }
}

impl fmt::Display for ClusterId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/clusters/{}", self.location, self.name)
    }
}

impl fmt::Display for PoolId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/nodePools/{}", self.cluster, self.name)
    }
}
