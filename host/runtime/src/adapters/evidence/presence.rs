//! Whether the replies show that an object exists.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;
use trueup_core::Value;
use trueup_core::schema::{self, ChangeEffect, Field, Kind, ResourceSchema};

use super::mentions::Mentions;
use super::names::{Names, target_of};
use super::replies::{doubt, is_success, junk, refuse_empty_objects, refuse_junk};
use crate::adapters::AdapterError;
use crate::gateway::Exchange;

/// The members by which an object in a reply says which one it is.
const NAME_KEYS: [&str; 2] = ["id", "name"];

/// One call's replies, indexed for the objects that it was about.
pub(in crate::adapters) struct Presence<'a> {
    schema: &'a ResourceSchema,
    exchanges: &'a [Exchange],
    /// The successful reads, by the name that each one's path ends with.
    by_target: HashMap<String, Vec<&'a Exchange>>,
    junk: Vec<(&'a Exchange, &'static str)>,
    /// Of the objects that had no read of their own.
    listed: Mentions,
}

impl<'a> Presence<'a> {
    pub(in crate::adapters) fn of(
        schema: &'a ResourceSchema,
        ids: &[String],
        exchanges: &'a [Exchange],
    ) -> Self {
        let answered = || exchanges.iter().filter(|it| is_success(&it.response));
        let mut by_target = HashMap::<_, Vec<_>>::new();
        for exchange in answered() {
            let target = target_of(&exchange.request);
            by_target.entry(target).or_default().push(exchange);
        }
        let mut unread: Vec<_> = ids.iter().map(|id| Names::of(id)).collect();
        unread.retain(|names| !names.iter().any(|name| by_target.contains_key(name)));
        let mut listed = Mentions::of(unread.iter().flat_map(Names::iter));
        if !unread.is_empty() && schema.singleton.is_none() {
            answered().for_each(|exchange| listed.search(&exchange.response.body));
        }
        let junk = exchanges
            .iter()
            .filter_map(|exchange| Some((exchange, junk(&exchange.response)?)));
        Self {
            schema,
            exchanges,
            by_target,
            junk: junk.collect(),
            listed,
        }
    }

    /// Fails unless a reply carried the identity in `id`.
    pub(in crate::adapters) fn confirm(&self, id: &str) -> Result<(), AdapterError> {
        let names = Names::of(id);
        let mut junk = self.junk.iter();
        if let Some((exchange, why)) = junk.find(|(it, _)| names.are_in_path(&it.request)) {
            return Err(doubt(exchange, why));
        }
        let direct = names.iter().filter_map(|name| self.by_target.get(name));
        let mut fault = None;
        for exchange in direct.flatten() {
            match self.fault_in(&exchange.response.body, &names) {
                Some(why) => fault = Some(doubt(exchange, why)),
                None => return Ok(()),
            }
        }
        if let Some(fault) = fault {
            return Err(fault);
        }
        if names.iter().any(|name| self.listed.include(name)) {
            return Ok(());
        }
        self.confirm_unnamed(id, &names)
    }

    /// Fails if the value lacks a field that every such object has, and that would replace it.
    pub(in crate::adapters) fn confirm_whole(
        &self,
        id: &str,
        value: &Value,
    ) -> Result<(), AdapterError> {
        let is_essential = |field: &&Field| {
            field.presence == schema::Presence::Required
                && field.effect == ChangeEffect::Replaces
                && field.kind == Kind::String
                && !(field.write_only || field.on_demand || field.absent.is_some())
        };
        let mut essential = self.schema.fields.iter().filter(is_essential);
        let Some(lacking) = essential.find(|field| value.at(&field.name).is_none()) else {
            return Ok(());
        };
        let names = Names::of(id);
        let mut reads = self.exchanges.iter();
        let read = (reads.find(|it| names.are_in(&it.request))).or(self.exchanges.first());
        let why = format!("the reply does not give the `{}` of {id}", lacking.name);
        read.map_or(Ok(()), |read| Err(doubt(read, &why)))
    }

    /// No reply names a singleton, which is a part of its parent, or an id that the adapter made up.
    fn confirm_unnamed(&self, id: &str, names: &Names) -> Result<(), AdapterError> {
        let mut answered = self.exchanges.iter().filter(|it| is_success(&it.response));
        let Some(first) = answered.clone().next() else {
            let refused = self.exchanges.first();
            return refused.map_or(Ok(()), |it| Err(doubt(it, &format!("no reply shows {id}"))));
        };
        if self.schema.singleton.is_some() {
            return Ok(());
        }
        if let Some(asked) = answered.find(|it| names.are_in(&it.request)) {
            return Err(doubt(asked, &format!("the reply does not name {id}")));
        }
        refuse_junk(self.exchanges)?;
        refuse_empty_objects(std::slice::from_ref(first))
    }

    /// What keeps the reply to an object's own read from being that object.
    fn fault_in(&self, body: &str, names: &Names) -> Option<&'static str> {
        const ANOTHER: &str = "the reply is not the object that was asked for";
        if self.schema.singleton.is_some() {
            return None;
        }
        let members = members(body);
        if members.values().any(|value| is_name(value, names)) {
            let mut rest = members.iter().filter(|(_, value)| !is_name(value, names));
            let is_bare = rest.all(|(key, _)| NAME_KEYS.contains(&key.as_str()));
            return (is_bare && self.has_settings())
                .then_some("the reply has the object's name and nothing else");
        }
        let is_it = if NAME_KEYS.iter().any(|key| members.contains_key(*key)) {
            // This is some object, and a label that equals the name does not make it the right one.
            members.values().any(|part| {
                let part = self::members(part.get());
                (NAME_KEYS.iter().filter_map(|key| part.get(*key))).any(|it| is_name(it, names))
            })
        } else {
            let mut mentions = Mentions::of(names.iter());
            mentions.search(body);
            names.iter().any(|name| mentions.include(name))
        };
        (!is_it).then_some(ANOTHER)
    }

    /// Whether there is more to such an object than what identifies it.
    fn has_settings(&self) -> bool {
        self.schema.fields.iter().any(|field| {
            !NAME_KEYS.contains(&field.name.as_str())
                && !self.schema.identity.contains(&field.name)
                && field.effect != ChangeEffect::Local
                && !field.write_only
                && !field.on_demand
        })
    }
}

/// Empty for anything but a JSON object.
fn members(json: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(json).unwrap_or_default()
}

fn is_name(value: &RawValue, names: &Names) -> bool {
    let json = value.get();
    match json.starts_with('"') {
        true => serde_json::from_str::<String>(json).is_ok_and(|text| names.is(&text)),
        false => !json.starts_with(['{', '[']) && names.is(json),
    }
}
