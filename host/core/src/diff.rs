//! The three-way diff: declared last time, declared now, live. Read-back is the same diff, run again.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::collection::{keep_live_part, with_foreign_entries};
use crate::compare::{absent, clears_on_removal, holds, is_cleared};
use crate::declared::{effect_within, leaves};
use crate::omitted::{Left, is_vendors_pick};
use crate::schema::{
    ChangeEffect, Equality, Field, Fields, Kind, OnRemoval, Presence, ResourceSchema,
};
use crate::{Ignored, Remark, Step, Value, covers, futile, path, pool, secrecy, version};

/// How the note about a deleted line that asks for no write ends.
pub(crate) const RELEASED: &str = "is not in the files any more, and is left as it is";

/// One object at each stage.
#[derive(Clone, Copy, Debug)]
pub struct Stages<'a> {
    /// Declared at the last apply. `None` for an object that someone else manages.
    pub prior: Option<&'a Value>,
    /// Of the write-only fields that were last sent, by path.
    pub hashes: &'a BTreeMap<String, String>,
    pub desired: &'a Value,
    pub live: &'a Value,
    pub ignored: &'a Ignored,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: String,
    pub before: Option<Value>,
    /// The whole new value, with entries that are not ours. `None` clears the field.
    pub after: Option<Value>,
    pub effect: ChangeEffect,
    /// Follows from other changes and the live value rather than from a line in the files.
    pub implied: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub changes: Vec<FieldChange>,
    /// Differences that are left alone, and why. They quote no declared value but a version.
    pub notes: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// Changes that cannot be made.
    pub refusals: Vec<Remark>,
    /// Omitted fields that are not at their default, and are not written either.
    pub left: Vec<Left>,
}

impl Diff {
    pub fn replaces(&self) -> bool {
        self.changes
            .iter()
            .any(|change| change.effect == ChangeEffect::Replaces)
    }

    /// The changes as an adapter is given them.
    pub fn requests(&self) -> Vec<(String, Option<Value>)> {
        self.changes
            .iter()
            .map(|change| (change.path.clone(), change.after.clone()))
            .collect()
    }

    /// `live` with the changes made.
    pub fn applied_to(&self, fields: &Fields, live: &Value) -> Value {
        let mut planned = live.clone();
        for change in &self.changes {
            let cleared = || fields.at(&change.path).and_then(absent);
            planned.put(&change.path, change.after.clone().or_else(cleared));
        }
        planned
    }
}

/// What must change for the cloud to match the files.
///
/// A field that was never declared is the server's. One that was declared and is now gone is
/// cleared or released, as its schema says. Fields that declare embedded children are left to the
/// children's own diffs. [`omitted::diff`](crate::omitted::diff) adds what omissions ask for.
pub fn diff(schema: &ResourceSchema, stages: Stages<'_>) -> Diff {
    let as_written = SpelledOut {
        desired: stages.desired,
        clears: &[],
        releases_computed: false,
    };
    diff_spelled_out(schema, stages, as_written)
}

/// What the files ask for, once their omissions are counted in.
#[derive(Clone, Copy)]
pub(crate) struct SpelledOut<'a> {
    pub desired: &'a Value,
    /// The fields to clear whether or not they were ever declared, and what that does.
    pub clears: &'a [(String, ChangeEffect)],
    /// Whether deleting a computed field or block clears only the lists and maps in it.
    pub releases_computed: bool,
}

pub(crate) fn diff_spelled_out(
    schema: &ResourceSchema,
    stages: Stages<'_>,
    spelled_out: SpelledOut<'_>,
) -> Diff {
    let mut differ = Differ {
        stages,
        spelled_out,
        diff: Diff::default(),
    };
    let top = Place {
        prior: stages.prior,
        desired: Some(spelled_out.desired),
        live: Some(stages.live),
    };
    let outer = Outer {
        effect: ChangeEffect::InPlace,
        cleared: false,
        released: false,
        write_only: false,
    };
    for field in schema
        .fields
        .iter()
        .filter(|field| !crate::embedded::declares_children(schema, &field.name))
    {
        differ.field(field, "", top, outer);
    }
    let mut diff = differ.diff;
    diff.changes.extend(unfinished_work(&schema.fields, stages));
    if let Some(pool) = &schema.pool {
        pool::settle_count(&schema.fields, pool, stages, &mut diff);
    }
    diff.warnings.extend(futile::edits(schema, stages));
    diff
}

/// The outputs by which the vendor says that it has not carried out a write. The other fields may
/// show that write's values all the same, so nothing else would tell.
fn unfinished_work<'a>(
    fields: &'a Fields,
    stages: Stages<'a>,
) -> impl Iterator<Item = FieldChange> + 'a {
    fields.iter().filter_map(move |field| {
        let expected = Value::from_json(field.expected.as_ref()?)?;
        let live = stages.live.at(&field.name)?;
        (*live != expected && !stages.ignored.covers(&field.name)).then(|| FieldChange {
            path: field.name.clone(),
            before: Some(live.clone()),
            after: Some(expected),
            effect: ChangeEffect::InPlace,
            implied: true,
        })
    })
}

/// The same place in each stage.
#[derive(Clone, Copy)]
struct Place<'a> {
    prior: Option<&'a Value>,
    desired: Option<&'a Value>,
    live: Option<&'a Value>,
}

/// What a field inherits from the blocks around it.
#[derive(Clone, Copy)]
struct Outer {
    effect: ChangeEffect,
    cleared: bool,
    released: bool,
    write_only: bool,
}

struct Differ<'a> {
    stages: Stages<'a>,
    spelled_out: SpelledOut<'a>,
    diff: Diff,
}

fn remark(path: &str, message: impl std::fmt::Display) -> Remark {
    Remark {
        path: Some(path.to_owned()),
        message: format!("{path} {message}"),
    }
}

impl<'a> Differ<'a> {
    fn field(&mut self, field: &Field, prefix: &str, block: Place<'a>, outer: Outer) {
        let member = |block: Option<&'a Value>| block?.as_object()?.get(&field.name);
        let (prior, desired) = (member(block.prior), member(block.desired));
        let mut effect = effect_within(field, outer.effect);
        let mut clears = self.spelled_out.clears.iter();
        let clear = clears.find(|(clear, _)| covers(&path::child(prefix, &field.name), clear));
        let leads_to_clear = clear.is_some();
        if (prior.is_none() && desired.is_none() && !leads_to_clear)
            || field.presence == Presence::Output
            || effect == ChangeEffect::Local
            || (desired.is_none()
                && is_vendors_pick(field, self.stages.desired, Some(self.stages.live)))
        {
            return;
        }
        let path = path::child(prefix, &field.name);
        if self.stages.ignored.covers(&path) || futile::is_unused(field, self.stages) {
            return;
        }
        let place = Place {
            prior,
            desired,
            live: member(block.live).or_else(|| {
                // A record has only the mask of a secret, which would never equal the files.
                let is_masked = prior.and_then(Value::as_str) == Some(secrecy::MASK);
                let last_applied = match self.stages.prior {
                    Some(_) if !is_masked => prior,
                    _ => desired,
                };
                last_applied.filter(|value| field.unreported && value.is_known())
            }),
        };
        let write_only = outer.write_only || field.write_only;
        if let Some((_, of_clearing)) = clear.filter(|(clear, _)| *clear == path) {
            effect = *of_clearing;
        }
        let released = outer.released
            || (self.spelled_out.releases_computed
                && field.presence == Presence::Computed
                && desired.is_none()
                && !outer.cleared);
        let clears = leads_to_clear
            || (effect < ChangeEffect::Replaces
                && !write_only
                && (!released || matches!(field.kind, Kind::List { .. } | Kind::Map(_)))
                && (outer.cleared || clears_on_removal(field)));
        match &field.kind {
            Kind::Object(members)
                if desired != Some(&Value::Unknown)
                    && !(field.switch && desired.is_some() != place.live.is_some()) =>
            {
                let cleared =
                    outer.cleared || (desired.is_none() && field.on_removal == OnRemoval::Clear);
                if desired.is_some() || !field.switch {
                    members.iter().for_each(|member| {
                        self.field(
                            member,
                            &path,
                            place,
                            Outer {
                                effect,
                                cleared,
                                released,
                                write_only,
                            },
                        )
                    });
                }
            }
            _ if effect == ChangeEffect::CreateOnly => self.creation_only(&path, place),
            _ if write_only => self.write_only(path, place, effect),
            _ if desired.is_some() || clears => self.managed(field, path, place, effect),
            _ if is_cleared(field, place.live) => {}
            _ => self.diff.notes.push(remark(&path, RELEASED)),
        }
    }

    fn creation_only(&mut self, path: &str, place: Place<'_>) {
        let comparable = |value: &Value| value.is_known() && value.as_str() != Some(secrecy::MASK);
        if let (Some(prior), Some(desired)) = (place.prior, place.desired)
            && comparable(prior)
            && comparable(desired)
            && prior != desired
        {
            self.diff.notes.push(remark(
                path,
                "is only used at creation, so changing it does nothing",
            ));
        }
    }

    fn write_only(&mut self, path: String, place: Place<'_>, effect: ChangeEffect) {
        let (Some(desired), Some(_)) = (place.desired, self.stages.prior) else {
            return;
        };
        let sent = match self.stages.hashes.get(&path) {
            Some(hash) => desired.is_known() && secrecy::hash_matches(hash, desired),
            None => desired.is_zero(),
        };
        if !sent {
            self.diff.changes.push(FieldChange {
                path,
                before: None,
                after: Some(desired.clone()),
                effect,
                implied: false,
            });
        }
    }

    /// A field that is declared, or was and now has to be cleared.
    fn managed(&mut self, field: &Field, path: String, place: Place<'_>, effect: ChangeEffect) {
        if place
            .desired
            .is_some_and(|desired| holds(field, desired, place.live))
        {
            return;
        }
        let mut wanted = with_foreign_entries(field, place.desired, place.prior, place.live);
        if let Some(wanted) = &mut wanted {
            self.stages
                .ignored
                .parts_of(&path)
                .for_each(|steps| keep_live_part(wanted, place.live, steps));
        }
        self.note_entries_kept(&path, place, wanted.as_ref());
        let after = wanted.filter(|wanted| place.desired.is_some() || !wanted.is_zero());
        let satisfied = match &after {
            Some(after) => holds(field, after, place.live),
            None => is_cleared(field, place.live),
        };
        if satisfied
            || (field.equality == Equality::Version && self.live_version_is_ahead(&path, place))
        {
            return;
        }
        if field.fixed && after.as_ref().is_some_and(Value::is_known) {
            let refusal = remark(&path, "cannot be changed once the object exists");
            return self.diff.refusals.push(refusal);
        }
        let emptied = after
            .as_ref()
            .is_none_or(|after| after.is_zero() && !field.switch);
        if emptied && let Some(warning) = &field.opens_access {
            self.diff.warnings.push(Remark {
                path: Some(path.clone()),
                message: format!("{path}: {warning}"),
            });
        }
        let effect = match (&field.kind, &after) {
            (Kind::Object(members), Some(after)) => effect.max(block_effect(members, after)),
            _ => effect,
        };
        self.diff.changes.push(FieldChange {
            path,
            before: place.live.cloned(),
            after,
            effect,
            implied: false,
        });
    }

    /// A deleted entry stays if its key is one that the vendor would put back.
    fn note_entries_kept(&mut self, path: &str, place: Place<'_>, wanted: Option<&Value>) {
        let [prior, desired, wanted] =
            [place.prior, place.desired, wanted].map(|it| it.and_then(Value::as_object));
        let is_ignored = |key: &String| {
            let mut parts = self.stages.ignored.parts_of(path);
            parts.any(|steps| matches!(steps, [Step::Field(it) | Step::Key(it)] if it == key))
        };
        for key in prior.into_iter().flat_map(|it| it.keys()) {
            if [desired, wanted].map(|it| it.is_some_and(|it| it.contains_key(key)))
                == [false, true]
                && !is_ignored(key)
            {
                let message = format_args!(
                    "keeps {key:?}, which is not in the files any more, because the vendor sets it too"
                );
                self.diff.notes.push(remark(path, message));
            }
        }
    }

    /// Vendors upgrade unasked, which is no reason to write. Only lowering the file is refused.
    fn live_version_is_ahead(&mut self, path: &str, place: Place<'_>) -> bool {
        let text =
            |value: Option<&'_ Value>| value.and_then(Value::as_str).unwrap_or_default().to_owned();
        let (prior, desired, live) = (text(place.prior), text(place.desired), text(place.live));
        if version::compare(&desired, &live) != Some(Ordering::Less) {
            return false;
        }
        if version::compare(&desired, &prior) == Some(Ordering::Less) {
            self.diff.refusals.push(remark(
                path,
                format_args!("cannot be lowered from {live} to {desired}: there is no downgrade"),
            ));
        } else {
            self.diff.notes.push(remark(
                path,
                format_args!("is {live} in the cloud, ahead of {desired} in the files"),
            ));
        }
        true
    }
}

/// The effect of setting a whole block. An unknown one is not taken to replace: if it turns out to,
/// apply stops rather than exceed the approval.
fn block_effect(members: &Fields, block: &Value) -> ChangeEffect {
    fn may_roll(members: &Fields) -> bool {
        members.iter().any(|member| {
            member.effect == ChangeEffect::RollsNodes
                || matches!(&member.kind, Kind::Object(inner) if may_roll(inner))
        })
    }
    match block {
        Value::Unknown if may_roll(members) => ChangeEffect::RollsNodes,
        _ => leaves(members, block)
            .iter()
            .filter(|leaf| !leaf.value.is_zero())
            .map(|leaf| leaf.effect)
            .fold(ChangeEffect::InPlace, Ord::max),
    }
}

/// Edits to local fields, such as a guard against deletion. They take no call, and count only once
/// an apply has recorded them.
pub fn local_changes(fields: &Fields, prior: &Value, desired: &Value) -> Vec<FieldChange> {
    let local = leaves(fields, desired)
        .into_iter()
        .filter(|leaf| leaf.effect == ChangeEffect::Local && leaf.value.is_known());
    local
        .filter_map(|leaf| {
            let before = prior
                .at(&leaf.path)
                .cloned()
                .or_else(|| Value::from_json(leaf.field.default.as_ref()?));
            let is_same = before
                .as_ref()
                .map_or(leaf.value.is_zero(), |before| before == leaf.value);
            (!is_same).then(|| FieldChange {
                path: leaf.path,
                before,
                after: Some(leaf.value.clone()),
                effect: ChangeEffect::Local,
                implied: false,
            })
        })
        .collect()
}

/// Fields that are set in the cloud and absent from the files, and that removal would have cleared.
/// A single value that the vendor picks for an unset field is not one.
pub fn leftovers(
    schema: &ResourceSchema,
    desired: &Value,
    live: &Value,
    ignored: &Ignored,
) -> Vec<(String, Value)> {
    let no_hashes = BTreeMap::new();
    let mut shared_removed = live.clone();
    for leaf in leaves(&schema.fields, live)
        .iter()
        .filter(|leaf| leaf.field.shared)
    {
        shared_removed.put(&leaf.path, None);
    }
    // Had the files declared all that is live, these are the clears that a plan would show.
    let stages = Stages {
        prior: Some(&shared_removed),
        hashes: &no_hashes,
        desired,
        live,
        ignored,
    };
    let is_computed_scalar = |field: &Field| {
        field.presence == Presence::Computed
            && !matches!(field.kind, Kind::List { .. } | Kind::Map(_))
    };
    let changes = diff(schema, stages).changes.into_iter();
    changes
        .filter(|change| !change.implied && desired.at(&change.path).is_none())
        .filter(|change| {
            !schema
                .fields
                .at(&change.path)
                .is_some_and(is_computed_scalar)
        })
        .filter_map(|change| Some((change.path, change.before?)))
        .collect()
}
