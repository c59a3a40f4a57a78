//! What somebody chose of a live object: its value without outputs, defaults and the vendor's part.

use std::collections::BTreeMap;

use crate::collection::{entry_key, matches_pattern};
use crate::compare::{absent, holds, is_cleared};
use crate::exposed::zero;
use crate::schema::{ChangeEffect, Discovery, Field, Fields, Kind, Presence, ResourceSchema};
use crate::{Ignored, Object, Stages, Value, embedded, futile, path, pool};

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub schema: &'a ResourceSchema,
    pub hints: &'a Discovery,
    pub live: &'a Value,
    pub parent: Option<&'a Value>,
}

impl Subject<'_> {
    /// Required fields that say nothing are not in it yet; see [`complete`](Self::complete).
    pub(super) fn essence(self) -> Value {
        let mut value = self.block(&self.schema.fields, "", self.live);
        for field in self.schema.fields.iter() {
            // Children have blocks of their own. What only served to create one stays, since a
            // provider may replace the parent over it.
            if embedded::declares_children(self.schema, &field.name)
                && field.effect != ChangeEffect::CreateOnly
            {
                value.put(&field.name, None);
            }
        }
        if let Some(shape) = &self.schema.pool {
            let count = self.live.at(&shape.count).cloned();
            let is_ours = !pool::autoscaler_is_on(shape, self.live);
            value.put(&shape.count, count.filter(|_| is_ours));
        }
        for path in self.hints.references.keys() {
            value.put(path, self.live.at(path).cloned());
        }
        value
    }

    pub(super) fn block(self, fields: &Fields, prefix: &str, live: &Value) -> Value {
        let members = fields.iter().filter_map(|field| {
            let path = path::child(prefix, &field.name);
            let value = self.member(field, &path, live.at(&field.name))?;
            Some((field.name.clone(), value))
        });
        Value::Object(members.collect::<Object>())
    }

    fn member(self, field: &Field, path: &str, live: Option<&Value>) -> Option<Value> {
        if !is_readable(field) || self.is_derived(field, path) {
            return None;
        }
        if let Kind::Object(members) = &field.kind {
            let block = self.block(members, path, live?);
            return (field.switch || !block.is_zero()).then_some(block);
        }
        // Many vendors leave `false` and `[]` out of a reply, and these may be a choice.
        let unsaid = || match field.kind {
            _ if field.on_demand || field.unreported => None,
            Kind::Bool | Kind::List { .. } => absent(field).or_else(|| zero(&field.kind)),
            _ => absent(field),
        };
        let live = live.cloned().or_else(unsaid)?;
        if self.is_expected(field, path, &live) || self.is_inherited(field, path, &live) {
            return None;
        }
        let own = self.own_part(field, path, &live);
        (live.is_zero() || !own.is_zero()).then_some(own)
    }

    fn is_derived(self, field: &Field, path: &str) -> bool {
        let names = |paths: &[String]| paths.iter().any(|it| it == path);
        let under = |switches: &BTreeMap<String, Vec<String>>, position: bool| {
            let is_on = |switch: &str| self.live.at(switch) == Some(&Value::Bool(true));
            (switches.iter()).any(|(switch, paths)| names(paths) && is_on(switch) == position)
        };
        // A field that is never written, such as another spelling of this one, settles nothing.
        let is_declared = |other: &String| {
            !self.hints.derived.contains(other)
                && self.live.at(other).is_some_and(|it| !it.is_zero())
        };
        let stages = Stages {
            prior: None,
            hashes: &BTreeMap::new(),
            desired: self.live,
            live: self.live,
            ignored: &Ignored::default(),
        };
        names(&self.hints.derived)
            || under(&self.hints.derived_if, true)
            || under(&self.hints.derived_unless, false)
            || field.computed_if.iter().any(is_declared)
            || futile::is_unused(field, stages)
    }

    /// Whether it is what the field gets when nobody sets it.
    fn is_expected(self, field: &Field, path: &str, live: &Value) -> bool {
        let usual = self.hints.usual.get(path).into_iter().flatten();
        let given: Vec<_> = (usual.chain(&field.default).filter_map(Value::from_json)).collect();
        let is_it = |given: &Value| match given.as_str().zip(live.as_str()) {
            Some((pattern, text)) if matches_pattern(pattern, text) => true,
            _ => holds(field, given, Some(live)),
        };
        let is_zero_for_unset = field.unset.contains(&live.to_json()) || live.as_str() == Some("");
        is_zero_for_unset
            || given.iter().any(is_it)
            || (given.is_empty() && is_cleared(field, Some(live)))
    }

    fn is_inherited(self, field: &Field, path: &str, live: &Value) -> bool {
        let sources = self.hints.inherited.get(path).into_iter().flatten();
        let mut values = sources.filter_map(|source| self.parent?.at(source));
        values.any(|value| {
            let alone = Value::List(vec![value.clone()]);
            holds(field, value, Some(live)) || (live.as_list().is_some() && alone == *live)
        })
    }

    /// A value as the files would declare it, be it a default or not.
    pub(super) fn own_part(self, field: &Field, path: &str, live: &Value) -> Value {
        let added = self.hints.added_entries.get(path).into_iter().flatten();
        let patterns: Vec<_> = added.chain(&field.vendor_entries).collect();
        let is_own = |key: &str| !patterns.iter().any(|it| matches_pattern(it, key));
        let mut own = live.clone();
        match &mut own {
            Value::List(items) => items.retain(|it| entry_key(field, it).is_none_or(is_own)),
            Value::Object(entries) => entries.retain(|key, _| is_own(key)),
            _ => {}
        }
        // A Terraform provider compares such a collection whole, and would replace the object over
        // an entry that the files lack.
        if self.is_stated(path) || (field.effect == ChangeEffect::Replaces && !own.is_zero()) {
            own = live.clone();
        }
        match (&field.kind, &own) {
            (Kind::Object(members), _) => self.block(members, path, &own),
            (Kind::List { of, .. }, Value::List(items)) => match &**of {
                Kind::Object(members) => {
                    let entries = items.iter().map(|item| self.block(members, path, item));
                    Value::List(entries.collect())
                }
                _ => own,
            },
            _ => own,
        }
    }

    fn is_stated(self, path: &str) -> bool {
        self.hints.stated.iter().any(|it| it == path)
    }

    /// The paths in which a Terraform provider would plan a change whatever is written: those that
    /// it does not import, and those whose default it would put in place of the cloud's nothing.
    pub(super) fn beyond_terraform(self, written: &Value) -> Vec<String> {
        let is_unsayable = |path: &&String| {
            let outer = path.rsplit_once('.').map(|(outer, _)| outer);
            (self.schema.fields.at(path)).is_some_and(|it| it.default.is_some())
                && outer.is_none_or(|outer| written.at(outer).is_some())
                && written.at(path).is_none()
        };
        let unimported = self.hints.unimported.iter();
        (unimported.filter(|path| written.at(path).is_some()))
            .chain(self.hints.stated.iter().filter(is_unsayable))
            .cloned()
            .collect()
    }

    /// Adds the required and the stated fields that the blocks in `value` lack. A required one that
    /// the vendor never returns is unknown.
    pub(super) fn complete(self, fields: &Fields, prefix: &str, value: &mut Value, live: &Value) {
        let nothing = Value::empty_object();
        for field in fields.iter() {
            let (path, live) = (path::child(prefix, &field.name), live.at(&field.name));
            if field.presence == Presence::Required && value.at(&field.name).is_none() {
                let given = || Value::from_json(field.default.as_ref()?);
                let filling = match &field.kind {
                    Kind::Object(_) => Some(Value::empty_object()),
                    _ if !is_readable(field) => given().or(Some(Value::Unknown)),
                    kind => (live.map(|live| self.own_part(field, &path, live)))
                        .or_else(|| absent(field).or_else(|| zero(kind))),
                };
                value.put(&field.name, filling);
            } else if self.is_stated(&path) && value.at(&field.name).is_none() {
                let live = live.filter(|live| field.block || !live.is_zero());
                value.put(&field.name, live.map(|it| self.own_part(field, &path, it)));
            }
            let Value::Object(written) = value else {
                return;
            };
            match (&field.kind, written.get_mut(&field.name)) {
                (Kind::Object(members), Some(block)) => {
                    self.complete(members, &path, block, live.unwrap_or(&nothing));
                }
                (Kind::List { of, .. }, Some(Value::List(entries))) => {
                    let Kind::Object(members) = &**of else {
                        continue;
                    };
                    let partners = live.and_then(Value::as_list).unwrap_or_default();
                    for entry in entries {
                        let is_source = |it: &&Value| self.block(members, &path, it) == *entry;
                        let partner = partners.iter().find(is_source).unwrap_or(&nothing);
                        self.complete(members, &path, entry, partner);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Whether the files can set it and a read tells its value.
fn is_readable(field: &Field) -> bool {
    field.presence != Presence::Output && field.effect != ChangeEffect::Local && !field.write_only
}
