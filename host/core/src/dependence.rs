//! Which instances of a block an object stands on.
//!
//! The files and the state name only the blocks that an object depends on. Taking that for all of
//! their instances would let a `-target` on one environment reach into another.

use std::collections::BTreeSet;

use crate::{InstanceAddr, InstanceKey, ObjectAddr, Value};

/// An object, as far as it shows what it stands on and can be stood on.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub address: &'a ObjectAddr,
    pub type_name: &'a str,
    /// `None` if it is yet to be made.
    pub id: Option<&'a str>,
    /// The type and id of the object that it lives in.
    pub parent: Option<(&'a str, &'a str)>,
    pub declared: &'a Value,
}

/// Whether two instances are in the same instance of every module that they are both in.
pub fn share_modules(left: &InstanceAddr, right: &InstanceAddr) -> bool {
    let steps = left.module.iter().zip(&right.module);
    (steps.take_while(|(left, right)| left.name == right.name))
        .all(|(left, right)| left.key == right.key || left.key.is_none() || right.key.is_none())
}

/// Those of `block`, all the instances of one block that `object` depends on, that it stands on.
/// Where nothing tells them apart, that is all of them.
pub fn grounds<'a>(object: &Member<'_>, block: &[Member<'a>]) -> Vec<Member<'a>> {
    let instance = &object.address.instance;
    let mut near = block.to_vec();
    near.retain(|it| it.address.child.is_none() && share_modules(instance, &it.address.instance));
    if near.len() < 2 {
        return near;
    }
    let mut texts = BTreeSet::new();
    collect_texts(object.declared, &mut texts);
    let is_parent =
        |it: &Member<'_>| object.parent.is_some() && object.parent == Some(it.type_name).zip(it.id);
    let is_mentioned = |it: &Member<'_>| it.id.is_some_and(|id| texts.contains(last_segment(id)));
    let shares_key = |it: &Member<'_>| {
        names(instance).any(|key| names(&it.address.instance).any(|it| it == key))
    };
    let signs: [&dyn Fn(&Member<'_>) -> bool; 3] = [&is_parent, &is_mentioned, &shares_key];
    let picked = |sign: &dyn Fn(&Member<'_>) -> bool| {
        let picked: Vec<_> = near.iter().filter(|it| sign(it)).copied().collect();
        Some(picked).filter(|picked| !picked.is_empty())
    };
    signs.into_iter().find_map(picked).unwrap_or(near)
}

/// The same, for widening a `destroy`. Taking in too little there fails at the vendor, and too much
/// cannot be undone, so even a shared `count` index narrows it.
pub fn likeliest_grounds<'a>(object: &Member<'_>, block: &[Member<'a>]) -> Vec<Member<'a>> {
    let found = grounds(object, block);
    let shares_index =
        |it: &&Member<'_>| keys(&it.address.instance).eq(keys(&object.address.instance));
    let narrowed: Vec<_> = found.iter().filter(shares_index).copied().collect();
    if narrowed.is_empty() || found.len() < block.len() {
        found
    } else {
        narrowed
    }
}

fn keys(instance: &InstanceAddr) -> impl Iterator<Item = &InstanceKey> {
    instance
        .module
        .iter()
        .map(|step| &step.key)
        .chain([&instance.key])
        .flatten()
}

/// Its `for_each` keys. A `count` index is shared by chance too often to be a sign.
fn names(instance: &InstanceAddr) -> impl Iterator<Item = &InstanceKey> {
    keys(instance).filter(|key| matches!(key, InstanceKey::Name(_)))
}

/// An id is written with or without its region or project in front.
fn last_segment(text: &str) -> &str {
    text.rsplit('/').next().unwrap_or(text)
}

fn collect_texts<'v>(value: &'v Value, found: &mut BTreeSet<&'v str>) {
    match value {
        Value::String(text) => drop(found.insert(last_segment(text))),
        Value::List(items) => items.iter().for_each(|item| collect_texts(item, found)),
        Value::Object(members) => members.values().for_each(|it| collect_texts(it, found)),
        _ => {}
    }
}
