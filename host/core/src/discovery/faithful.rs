//! Makes what is written of an object ask for nothing that the cloud lacks, whatever an adapter's
//! hints say. The judge is the diff that `plan` and `verify` use.

use std::collections::{BTreeMap, BTreeSet};

use super::essence::Subject;
use crate::compare::{absent, holds};
use crate::declared::{self, Occasion};
use crate::exposed::zero;
use crate::omitted::{self, Enforced};
use crate::schema::{Field, Fields, Kind, Presence};
use crate::{Ignored, Stages, Value, leftovers, overlaps, path};

/// A line that is added can give meaning to what is omitted beside it, once for each level of blocks.
const ROUNDS: usize = 8;

pub(super) struct Written {
    pub value: Value,
    /// The paths to list in `ignore_changes`.
    pub ignored: Vec<String>,
    /// What could not be expressed. They name fields and never values, which may be secret.
    pub remarks: Vec<String>,
}

pub(super) fn written(subject: Subject<'_>) -> Written {
    let fields = &subject.schema.fields;
    let mut draft = Draft {
        subject,
        value: subject.essence(),
        given_up: BTreeMap::new(),
    };
    for _ in 0..ROUNDS {
        let before = draft.value.clone();
        subject.complete(fields, "", &mut draft.value, subject.live);
        draft.drop_what_the_schema_refuses(fields, "");
        draft.close_differences();
        if draft.value == before {
            break;
        }
    }
    let mut remarks: Vec<_> = draft.given_up.into_values().collect();
    let unread = fields.iter().filter(|it| it.write_only);
    for field in unread.filter(|it| draft.value.at(&it.name).is_none()) {
        let name = &field.name;
        remarks.push(format!(
            "{name} is left out, because the vendor never returns it"
        ));
    }
    Written {
        ignored: subject.beyond_terraform(&draft.value),
        value: draft.value,
        remarks,
    }
}

struct Draft<'a> {
    subject: Subject<'a>,
    value: Value,
    /// The remark for each path that is not as in the cloud.
    given_up: BTreeMap<String, String>,
}

impl Draft<'_> {
    fn drop_what_the_schema_refuses(&mut self, fields: &Fields, prefix: &str) {
        let mut kept = BTreeSet::new();
        for field in fields.iter() {
            let path = path::child(prefix, &field.name);
            let Some(value) = self.value.at(&path) else {
                continue;
            };
            let rival = fields.iter().find(|other| {
                kept.contains(&other.name)
                    && (field.conflicts.contains(&other.name)
                        || other.conflicts.contains(&field.name))
            });
            match (&field.kind, rival) {
                (_, Some(rival)) => {
                    self.give_up(&path, &format!("it cannot be set with {}", rival.name));
                    continue;
                }
                (Kind::Object(members), None) => self.drop_what_the_schema_refuses(members, &path),
                (kind, None) if !is_accepted(field, kind, value) => {
                    self.give_up(&path, "the cloud has a value that trueup does not accept");
                }
                _ => {}
            }
            kept.insert(&field.name);
        }
    }

    fn close_differences(&mut self) {
        let Subject { schema, live, .. } = self.subject;
        let mut desired = self.value.known_part();
        declared::add_defaults(&schema.fields, &mut desired, Occasion::Update);
        let stages = Stages {
            prior: None,
            hashes: &BTreeMap::new(),
            desired: &desired,
            live,
            ignored: &Ignored::default(),
        };
        let diff = omitted::diff(schema, stages, &Enforced::default(), false);
        for left in diff.left {
            self.spell_out(&left.change.path, Some(left.in_cloud));
        }
        for (path, _) in leftovers(schema, &desired, live, stages.ignored) {
            if self.value.at(&path).is_none() {
                self.spell_out(&path, self.as_in_cloud(&path));
            }
        }
        for change in diff.changes {
            let is_count = (schema.pool.iter()).any(|pool| pool.count == change.path);
            match (self.value.at(&change.path), is_count) {
                (None, _) => self.spell_out(&change.path, self.as_in_cloud(&change.path)),
                (Some(_), true) => self.give_up(&change.path, "its zones differ in size"),
                (Some(_), false) => self.give_up(&change.path, "no value would match the cloud's"),
            }
        }
    }

    fn as_in_cloud(&self, path: &str) -> Option<Value> {
        let field = self.subject.schema.fields.at(path)?;
        match self.subject.live.at(path) {
            Some(live) => Some(self.subject.own_part(field, path, live)),
            None => absent(field).or_else(|| zero(&field.kind)),
        }
    }

    fn spell_out(&mut self, path: &str, value: Option<Value>) {
        if value.is_some() && !self.given_up.keys().any(|it| overlaps(it, path)) {
            self.value.put(path, value);
        }
    }

    /// A block cannot do without a required field, so it goes too.
    fn give_up(&mut self, path: &str, why: &str) {
        let fields = &self.subject.schema.fields;
        let outer = path.rmatch_indices('.').map(|(end, _)| &path[..end]);
        let is_optional =
            |path: &&str| (fields.at(path)).is_some_and(|it| it.presence != Presence::Required);
        let (place, remark) = match [path].into_iter().chain(outer).find(is_optional) {
            Some(optional) => {
                self.value.put(optional, None);
                (optional, format!("{optional} is left out, because {why}"))
            }
            None => (path, format!("{path} needs an edit, because {why}")),
        };
        self.given_up.insert(place.to_owned(), remark);
    }
}

/// Whether the files may hold this value.
fn is_accepted(field: &Field, kind: &Kind, value: &Value) -> bool {
    match (kind, value) {
        (_, Value::Unknown) => true,
        (Kind::Object(members), _) => members.iter().all(|member| {
            (value.at(&member.name)).is_none_or(|it| is_accepted(member, &member.kind, it))
        }),
        (Kind::List { of, .. }, Value::List(items)) => {
            items.iter().all(|it| is_accepted(field, of, it))
        }
        (Kind::Map(of), Value::Object(entries)) => {
            entries.values().all(|it| is_accepted(field, of, it))
        }
        _ => {
            let json = value.to_json();
            let scalar = Field {
                equality: field.equality,
                ..Field::default()
            };
            let mut allowed = field.allowed.iter().filter_map(Value::from_json);
            let is_listed =
                field.allowed.is_empty() || allowed.any(|it| holds(&scalar, &it, Some(value)));
            let is_in_range = json.as_f64().is_none_or(|number| {
                field.minimum.is_none_or(|least| number >= least as f64)
                    && field.maximum.is_none_or(|most| number <= most as f64)
            });
            field.unset.contains(&json) || (is_listed && is_in_range)
        }
    }
}
