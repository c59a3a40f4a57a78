//! A pool's size. GKE does not report it: it is that of the pool's Compute instance groups.

use std::collections::BTreeMap;

use trueup_adapter_sdk::{Context, Json, Request, Result, Value, group_by, segment};

use crate::catalogue::next_page;
use crate::ids::relative;
use crate::provider::COMPUTE;
use crate::versions::texts;

/// Past this many groups in one zone, a list is cheaper than a request for each.
const FEW: usize = 2;

/// A group's manager, as the collection that it is in and its name there. Links name Google's
/// own host, whichever endpoint is configured.
type Manager<'a> = (&'a str, &'a str);

fn managers(pool: &Value) -> impl Iterator<Item = Manager<'_>> {
    let links = texts(pool.items("instance_group_urls")).into_iter();
    // Autopilot's groups are Google's own, and cannot be read.
    (links.filter_map(|link| relative(link).rsplit_once('/')))
        .filter(|(_, name)| !name.starts_with("gk3-"))
}

/// Fills in each pool's `node_count` and `managed_instance_group_urls`.
pub(crate) fn add_sizes(cx: &Context, pools: &mut [&mut Value]) -> Result<()> {
    let wanted: Vec<_> = pools.iter().flat_map(|pool| managers(pool)).collect();
    let found = fetch(cx, &wanted)?;
    for pool in pools {
        // A group that has vanished is passed over.
        let groups: Vec<_> =
            (managers(pool).filter_map(|(zone, name)| found.get(zone)?.get(name))).collect();
        let total: u64 = groups
            .iter()
            .filter_map(|one| one["targetSize"].as_u64())
            .sum();
        let links: Value = groups
            .iter()
            .map(|one| one["instanceGroup"].clone())
            .collect();
        pool.put(
            "node_count",
            total.checked_div(groups.len() as u64).unwrap_or(0),
        );
        pool.put("managed_instance_group_urls", links);
    }
    Ok(())
}

fn fetch(cx: &Context, wanted: &[Manager]) -> Result<BTreeMap<String, BTreeMap<String, Value>>> {
    let (mut singles, mut lists) = (Vec::new(), Vec::new());
    for (collection, positions) in group_by(wanted, |(collection, _)| *collection) {
        let names: Vec<_> = positions.iter().map(|&index| wanted[index].1).collect();
        if names.len() > FEW {
            let request = Request::get(COMPUTE, collection)
                .query("filter", format!("name eq {}.*", common_prefix(&names)))
                .query(
                    "fields",
                    "items(name,targetSize,instanceGroup),nextPageToken",
                );
            lists.push(request);
        } else {
            let request =
                |name: &&str| Request::get(COMPUTE, format!("{collection}/{}", segment(name)));
            singles.extend(names.iter().map(request));
        }
    }

    let mut found = BTreeMap::<String, BTreeMap<_, _>>::new();
    let mut keep = |collection: &str, groups: Vec<Value>| {
        let named =
            (groups.into_iter()).filter_map(|group| Some((group.text("name")?.to_owned(), group)));
        found.entry(collection.into()).or_default().extend(named);
    };
    for (request, reply) in singles.iter().zip(cx.get_all(&singles)) {
        let (collection, _) = request.path.rsplit_once('/').unwrap_or_default();
        keep(collection, reply?.into_iter().collect());
    }
    for (request, reply) in lists
        .iter()
        .zip(cx.list_all(lists.clone(), "items", next_page))
    {
        keep(&request.path, reply?.unwrap_or_default());
    }
    Ok(found)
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
