//! Asks for pools' instance groups together with the pools, which saves a plan a round trip.
//!
//! Only a pool's own reply says which groups are its own. So this is a guess at where they are: a
//! group that it finds is used if the pool names it, and any other is fetched afterwards.

use trueup_adapter_sdk::{Context, Json, ReadOptions, Request, Response, Result, group_by};

use super::groups::{Groups, by_name, list_named};
use crate::ids::{ClusterId, Location};

/// With more objects than this, the round trip no longer matters and the lists may have pages.
const MOST_OBJECTS: usize = 200;
/// GKE cuts a long cluster name short in its groups' names, but never to less than this.
const KEPT_LETTERS: usize = 14;

/// The replies to `requests`, and the groups found meanwhile. `homes` has the cluster of each
/// object whose size is wanted.
pub(crate) fn fetch_with_groups(
    cx: &Context,
    requests: &[Request],
    homes: &[ClusterId],
    options: &ReadOptions,
) -> (Vec<Result<Response>>, Groups) {
    // A write is made from a raw read. Its size must not be from before the pool was seen at rest.
    let lists = match options.raw || homes.len() > MOST_OBJECTS {
        true => Vec::new(),
        false => likely_lists(homes),
    };
    let mut replies = cx.fetch_all(&[requests, &lists].concat());
    let pages = replies.split_off(requests.len());
    let groups = lists.into_iter().zip(pages).filter_map(|(list, page)| {
        let page = page.ok().filter(Response::is_success)?.json().ok()?;
        Some((list.path, by_name(page.items("items").iter().cloned())))
    });
    (replies, groups.collect())
}

fn likely_lists(homes: &[ClusterId]) -> Vec<Request> {
    let mut places = Vec::new();
    for home in homes {
        let kept: String = home.name.chars().take(KEPT_LETTERS).collect();
        for zone in likely_zones(home.location) {
            let project = home.location.project;
            let collection = format!("projects/{project}/zones/{zone}/instanceGroupManagers");
            places.push((collection, format!("gke-{kept}")));
        }
    }
    let in_zones = group_by(&places, |(collection, _)| collection.clone());
    let list = |(collection, positions): (String, Vec<usize>)| {
        let names: Vec<_> = positions.iter().map(|&at| places[at].1.as_str()).collect();
        list_named(&collection, &names)
    };
    in_zones.into_iter().map(list).collect()
}

fn likely_zones(location: Location) -> Vec<String> {
    if location.is_zone() {
        return vec![location.name.to_owned()];
    }
    let letters = match location.name {
        "europe-west1" | "us-east1" => "bcd",
        "us-central1" => "abcf",
        _ => "abc",
    };
    let zone = |letter| format!("{}-{letter}", location.name);
    letters.chars().map(zone).collect()
}
