//! A pool's size. GKE does not report it: it is that of the pool's Compute instance groups.

use std::collections::BTreeMap;

use trueup_adapter_sdk::{Context, Json, Map, Request, Result, Value, group_by, segment};

use crate::catalogue::next_page;
use crate::ids::relative;
use crate::provider::COMPUTE;
use crate::versions::texts;

/// Past this many groups in one zone, a list is cheaper than a request for each.
const FEW: usize = 2;

/// The output that has each zone's own count, of which `node_count` is only the mean.
pub(super) const ZONE_COUNTS: &str = "node_count_by_zone";

/// A group's manager, as the collection that it is in and its name there. Links name Google's
/// own host, whichever endpoint is configured.
type Manager<'a> = (&'a str, &'a str);

/// The managers that have been read, by their collection and then by their name.
pub(crate) type Groups = BTreeMap<String, BTreeMap<String, Value>>;

fn managers(pool: &Value) -> impl Iterator<Item = Manager<'_>> {
    let links = texts(pool.items("instance_group_urls")).into_iter();
    // Autopilot's groups are Google's own, and cannot be read.
    (links.filter_map(|link| relative(link).rsplit_once('/')))
        .filter(|(_, name)| !name.starts_with("gk3-"))
}

/// Fills in each pool's `node_count` and `managed_instance_group_urls`. A pool with a group that
/// cannot be found gets neither, since its size is not known.
pub(crate) fn add_sizes(cx: &Context, pools: &mut [&mut Value], mut found: Groups) -> Result<()> {
    let wanted: Vec<_> = pools.iter().flat_map(|pool| managers(pool)).collect();
    fetch_missing(cx, wanted, &mut found)?;
    for pool in pools {
        let groups: Option<Vec<_>> =
            (managers(pool).map(|(zone, name)| found.get(zone)?.get(name))).collect();
        let Some(groups) = groups.filter(|_| !pool.items("instance_group_urls").is_empty()) else {
            continue;
        };
        let total: u64 = groups
            .iter()
            .filter_map(|one| one["targetSize"].as_u64())
            .sum();
        let links: Value = groups
            .iter()
            .map(|one| one["instanceGroup"].clone())
            .collect();
        if let Some(counts) = by_zone(pool, &groups) {
            pool.put(ZONE_COUNTS, counts);
        }
        pool.put(
            "node_count",
            total.checked_div(groups.len() as u64).unwrap_or(0),
        );
        pool.put("managed_instance_group_urls", links);
    }
    Ok(())
}

/// Nothing is said while a zone has two groups, as it does during a blue-green upgrade.
fn by_zone(pool: &Value, groups: &[&Value]) -> Option<Map<String, Value>> {
    let zones = managers(pool).filter_map(|(collection, _)| collection.rsplit('/').nth(1));
    let size = |group: &&Value| group["targetSize"].as_u64().unwrap_or(0).into();
    let counts: Map<_, _> = (zones.map(str::to_owned).zip(groups.iter().map(size))).collect();
    (counts.len() == managers(pool).count()).then_some(counts)
}

fn fetch_missing(cx: &Context, mut wanted: Vec<Manager>, found: &mut Groups) -> Result<()> {
    let has = |found: &Groups, (collection, name): &Manager| {
        (found.get(*collection)).is_some_and(|groups| groups.contains_key(*name))
    };
    wanted.retain(|manager| !has(found, manager));
    let mut lists = Vec::new();
    for (collection, positions) in group_by(&wanted, |(collection, _)| *collection) {
        let names: Vec<_> = positions.iter().map(|&index| wanted[index].1).collect();
        if names.len() > FEW {
            lists.push(list_named(collection, &names));
        }
    }
    let replies = cx.list_all(lists.clone(), "items", next_page);
    for (request, reply) in lists.into_iter().zip(replies) {
        let listed = by_name(reply?.into_iter().flatten());
        found.entry(request.path).or_default().extend(listed);
    }

    // What is left includes any that a list left out.
    wanted.retain(|manager| !has(found, manager));
    let request = |(collection, name): &Manager| {
        Request::get(COMPUTE, format!("{collection}/{}", segment(name)))
    };
    let replies = cx.get_all(&wanted.iter().map(request).collect::<Vec<_>>());
    for ((collection, name), reply) in wanted.into_iter().zip(replies) {
        let groups = found.entry(collection.into()).or_default();
        groups.extend(reply?.map(|group| (name.to_owned(), group)));
    }
    Ok(())
}

/// Lists the managers whose names begin as all of these do.
pub(super) fn list_named(collection: &str, names: &[&str]) -> Request {
    Request::get(COMPUTE, collection)
        .query("filter", format!("name eq {}.*", common_prefix(names)))
        .query(
            "fields",
            "items(name,targetSize,instanceGroup),nextPageToken",
        )
}

pub(super) fn by_name(listed: impl Iterator<Item = Value>) -> BTreeMap<String, Value> {
    (listed.filter(|group| group.text("instanceGroup").is_some()))
        .filter_map(|group| Some((group.text("name")?.to_owned(), group)))
        .collect()
}

fn common_prefix(names: &[&str]) -> String {
    let shared = |(index, letter): &(usize, u8)| {
        (letter.is_ascii_alphanumeric() || *letter == b'-')
            && names
                .iter()
                .all(|name| name.as_bytes().get(*index) == Some(letter))
    };
    let letters = names[0].bytes().enumerate().take_while(shared);
    letters.map(|(_, letter)| char::from(letter)).collect()
}
