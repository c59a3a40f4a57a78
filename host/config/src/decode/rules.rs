//! The schema's rules beyond types: presence, conflicts, ranges and keys.

use std::collections::BTreeSet;

use trueup_core::schema::{ChangeEffect, Equality, Field, Fields, Identity, Kind, Presence};
use trueup_core::{Location, Object, Value, closest};

use super::decoder::Decoder;

/// The fields of one block that are set so far, each with its line.
#[derive(Default)]
pub(super) struct Members<'f, 'l>(Vec<(&'f Field, &'l Location, Value)>);

impl Members<'_, '_> {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0
            .iter()
            .find(|(field, ..)| field.name == name)
            .map(|(.., value)| value)
    }
}

impl<'a> Decoder<'a> {
    pub(super) fn member<'l>(
        &mut self,
        field: &'a Field,
        location: &'l Location,
        members: &mut Members<'a, 'l>,
        decode: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let Some(value) = self.within(field, decode) else {
            return;
        };
        if field.presence == Presence::Output {
            let problem = self.misuse(
                &field.name,
                location,
                "is set by the cloud, not in the files",
            );
            self.problems.push(problem.help("remove it"));
        } else if members.get(&field.name).is_some() {
            self.problems.push(self.misuse(
                &field.name,
                location,
                "is set twice, in two spellings",
            ));
        } else {
            members.0.push((field, location, value));
        }
    }

    pub(super) fn finish(
        &mut self,
        members: Members,
        fields: &Fields,
        header: &Location,
    ) -> Object {
        for field in fields
            .iter()
            .filter(|field| field.presence == Presence::Required)
        {
            let has_stand_in = field.setting.is_some() || field.default.is_some();
            if !has_stand_in && members.get(&field.name).is_none() {
                self.problems
                    .push(self.misuse(&field.name, header, "is required"));
            }
        }
        let is_set = |name: &str| {
            members
                .get(name)
                .is_some_and(|value| *value != Value::Unknown)
        };
        let mut reported = BTreeSet::new();
        for (field, location, _) in &members.0 {
            for other in field
                .conflicts
                .iter()
                .filter(|other| is_set(&field.name) && is_set(other))
            {
                if reported.insert((other.min(&field.name), other.max(&field.name))) {
                    let problem = self.misuse(
                        &field.name,
                        location,
                        &format!("cannot be set together with `{other}`"),
                    );
                    self.problems.push(problem.help("remove one of them"));
                }
            }
        }
        members
            .0
            .into_iter()
            .map(|(field, _, value)| (field.name.clone(), value))
            .collect()
    }

    pub(super) fn at_most_one(
        &mut self,
        mut blocks: Vec<Value>,
        location: &Location,
    ) -> Option<Value> {
        if blocks.len() > 1 {
            self.refuse(
                location,
                format_args!("only one block is allowed, but there are {}", blocks.len()),
                None,
            );
        }
        blocks.pop()
    }

    pub(super) fn check_count(&mut self, field: &Field, count: usize, location: &Location) {
        if let Some(most) = field.max_items.filter(|most| count > *most as usize) {
            let why = format_args!("it takes at most {most}, but there are {count}");
            self.refuse(location, why, None);
        }
    }

    pub(super) fn list(
        &mut self,
        kind: &Kind,
        items: Vec<Value>,
        location: &Location,
        may_show: bool,
    ) -> Value {
        if let Kind::List {
            identity: Identity::Keyed(names),
            ..
        } = kind
        {
            let mut seen = BTreeSet::new();
            for item in &items {
                let parts: Vec<_> = names
                    .iter()
                    .filter_map(|name| Some((name, item.at(name)?)))
                    .collect();
                if parts.is_empty() || parts.iter().any(|(_, value)| !value.is_known()) {
                    continue;
                }
                let key: Vec<_> = parts
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}"))
                    .collect();
                if let Some(key) = seen.replace(key.join(", ")) {
                    let key = if may_show {
                        key
                    } else {
                        format!("the same {}", names.join(" and "))
                    };
                    self.refuse(location, format_args!("two entries have {key}"), None);
                }
            }
        }
        Value::List(items)
    }

    /// `shown` is the same value, in a form that hides itself if it is sensitive.
    pub(super) fn check_scalar(
        &mut self,
        field: &Field,
        value: &Value,
        shown: &trueup_lang::Value,
        location: &Location,
    ) {
        if field.allowed.is_empty() && field.minimum.is_none() && field.maximum.is_none() {
            return;
        }
        let json = value.to_json();
        if field.unset.contains(&json) || field.wildcards.contains(&json) {
            return;
        }
        if let [only @ serde_json::Value::Bool(_)] = field.allowed.as_slice()
            && field.effect == ChangeEffect::Local
            && json != *only
        {
            return self.unsupported_value(field, only, location);
        }
        if !field.allowed.is_empty()
            && !field
                .allowed
                .iter()
                .any(|allowed| spells(field.equality, allowed, &json))
        {
            let choices = || field.allowed.iter().filter_map(serde_json::Value::as_str);
            let typed = value.as_str().filter(|_| !shown.is_sensitive());
            let meant = typed.and_then(|typed| {
                choices()
                    .find(|choice| choice.eq_ignore_ascii_case(typed))
                    .or_else(|| closest(typed, choices()))
            });
            let all: Vec<_> = field.allowed.iter().map(ToString::to_string).collect();
            let help = meant.map(|meant| format!("did you mean {meant:?}?"));
            self.refuse(
                location,
                format_args!("{shown} is not one of {}", all.join(", ")),
                help,
            );
        }
        let Some(number) = json.as_f64() else { return };
        if let Some(minimum) = field.minimum.filter(|minimum| number < *minimum as f64) {
            self.refuse(
                location,
                format_args!("it must be at least {minimum}, but is {shown}"),
                None,
            );
        }
        if let Some(maximum) = field.maximum.filter(|maximum| number > *maximum as f64) {
            self.refuse(
                location,
                format_args!("it must be at most {maximum}, but is {shown}"),
                None,
            );
        }
    }
}

fn spells(equality: Equality, allowed: &serde_json::Value, given: &serde_json::Value) -> bool {
    match (equality, allowed.as_str(), given.as_str()) {
        (Equality::IgnoreCase, Some(allowed), Some(given)) => allowed.eq_ignore_ascii_case(given),
        (Equality::Slug, Some(allowed), Some(given)) => allowed
            .replace('-', "_")
            .eq_ignore_ascii_case(&given.replace('-', "_")),
        _ => allowed == given,
    }
}
