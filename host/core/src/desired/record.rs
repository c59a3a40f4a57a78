//! What the state remembers of an object, with its secrets masked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Desired, triggers};
use crate::declared::{self, Leaf};
use crate::omitted::{self, Enforced, is_vendors_pick};
use crate::state::Record;
use crate::{Observed, Stages, Value, embedded, overlaps, secrecy};

/// In place of a hash while a write may or may not have arrived. No value matches it.
const IN_DOUBT: &str = "in doubt";

/// The record of an object that matches the files. It keeps `prior`'s hashes; with no prior, the
/// write-only fields are taken to be as the files say.
pub fn record_of(desired: &Desired, live: &Observed, prior: Option<&Record>) -> Record {
    let mut record = blank_record(desired, &live.id);
    record.parent.clone_from(&live.parent);
    let sensitive = desired.sensitive_with(prior, &live.value);
    record.value = secrecy::masked_reading(&desired.kind.schema, &live.value, &sensitive);
    match prior {
        Some(prior) => {
            record.hashes.clone_from(&prior.hashes);
            record.triggers = triggers::hashes(desired, Some(prior));
            record.deposed.clone_from(&prior.deposed);
            record.enforced = enforced(desired, live, prior);
            record.secrets_left = secrets_left(desired, live, prior);
            remember_ignored_entries(desired, prior, &mut record);
        }
        None => note_sent(desired, &mut record, |_| true),
    }
    record
}

/// Only the record says which entries of a shared collection are ours. One whose line is deleted
/// while the field is ignored stays in the cloud, and so has to stay on record.
fn remember_ignored_entries(desired: &Desired, prior: &Record, record: &mut Record) {
    if desired.ignored.paths.is_empty() && !desired.ignored.all {
        return;
    }
    let leaves = declared::leaves(&desired.kind.schema.fields, &prior.declared).into_iter();
    for Leaf { path, value, .. } in
        leaves.filter(|it| it.field.shared && desired.ignored.covers(&it.path))
    {
        let now = record.declared.at(&path).unwrap_or(value);
        let both = declared::declared_meanwhile(value, now);
        Arc::make_mut(&mut record.declared).put(&path, Some(both));
    }
}

fn enforced(desired: &Desired, live: &Observed, prior: &Record) -> Enforced {
    let (schema, files) = (
        &desired.kind.schema,
        desired.inherited.taken_from(&desired.value),
    );
    let edited = |it: &Enforced| it.after_edit(schema, Some(&prior.declared), &files);
    if !prior.enforced.needs_baseline(schema) {
        return edited(&prior.enforced);
    }
    let stages = Stages {
        prior: None,
        hashes: &BTreeMap::new(),
        desired: &files,
        live: &live.value,
        ignored: &desired.ignored,
    };
    let left = omitted::baseline(schema, stages, desired.is_implicit());
    edited(&prior.enforced.with_baseline(schema, &left))
}

/// The secrets whose lines are deleted and that stay in the cloud.
fn secrets_left(desired: &Desired, live: &Observed, prior: &Record) -> Vec<String> {
    let mut paths = secrecy::sensitive_in_record(&desired.kind.schema.fields, prior);
    paths.retain(|path| desired.value.at(path).is_none());
    if !paths.is_empty() {
        let left = desired.diff(Some(prior), &live.value).left;
        paths.retain(|path| left.iter().any(|it| overlaps(&it.change.path, path)));
    }
    paths
}

/// The record of an object that trueup creates, before it has been read.
pub fn new_record(desired: &Desired, id: &str) -> Record {
    let mut record = Record {
        enforced: Enforced::for_new_object(&desired.kind.schema),
        ..blank_record(desired, id)
    };
    // The vendor turns such a switch on although these files ask for it to be off. As a block that
    // was declared and deleted it is turned off again, even by a run that resumes the create.
    for field in desired.kind.schema.fields.iter() {
        if field.switch
            && !field.computed_unless.is_empty()
            && desired.value.at(&field.name).is_none()
            && !is_vendors_pick(field, &desired.value, None)
        {
            Arc::make_mut(&mut record.declared).put(&field.name, Some(Value::empty_object()));
        }
    }
    record
}

/// The record of an object that has not been read yet.
pub fn blank_record(desired: &Desired, id: &str) -> Record {
    let (kind, schema) = (&desired.kind, &desired.kind.schema);
    let files = desired.inherited.taken_from(&desired.value);
    let mut declared = secrecy::masked_declaration(&schema.fields, &files, &desired.sensitive);
    if !schema.embedded.is_empty()
        && let Value::Object(members) = Arc::make_mut(&mut declared)
    {
        // A child's fields are in its own record. Without a child, these show the next edit.
        members.retain(|name, _| {
            !embedded::declares_children(schema, name)
                || embedded::describes_absent_child(schema, &desired.value, name)
        });
    }
    if !declared.is_known() {
        declared = Arc::new(declared.known_part());
    }
    Record {
        type_name: kind.name.clone(),
        schema_version: schema.version,
        provider: kind.provider.clone(),
        endpoint: kind.endpoint.clone(),
        id: id.to_owned(),
        parent: None,
        declared,
        hashes: BTreeMap::new(),
        triggers: triggers::hashes(desired, None),
        enforced: Enforced::default(),
        secrets_left: Vec::new(),
        value: Arc::new(Value::empty_object()),
        dependencies: desired.shared.dependencies.clone(),
        seconds_to_delete: desired.time_to_delete.map(|it| it.as_secs().max(1)),
        unfinished: false,
        brought: Vec::new(),
        deposed: Vec::new(),
    }
}

/// Hashes the write-only fields for which `was_sent` is true.
pub fn note_sent(desired: &Desired, record: &mut Record, was_sent: impl Fn(&str) -> bool) {
    for leaf in write_only(desired).filter(|leaf| was_sent(&leaf.path)) {
        // Each field has a salt of its own, so that equal secrets do not show as equal.
        let place = Value::String(format!("{} {}", desired.address, leaf.path));
        let salt = secrecy::digest(&desired.shared.salt, &place);
        let hash = secrecy::salted_hash(&salt[..32], leaf.value);
        record.hashes.insert(leaf.path, hash);
    }
}

/// No read can tell whether a write-only field arrived, so until the vendor has answered, neither
/// the old value nor the new one counts as being there.
pub fn doubt_sent(desired: &Desired, record: &mut Record, is_sent: impl Fn(&str) -> bool) {
    for leaf in write_only(desired).filter(|leaf| is_sent(&leaf.path)) {
        record.hashes.insert(leaf.path, IN_DOUBT.to_owned());
    }
}

fn write_only(desired: &Desired) -> impl Iterator<Item = Leaf<'_>> {
    let fields = &desired.kind.schema.fields;
    let is_write_only = |path: &str| {
        let outer = path.match_indices('.').map(|(end, _)| &path[..end]);
        (outer.chain([path])).any(|outer| fields.at(outer).is_some_and(|field| field.write_only))
    };
    let leaves = declared::leaves(fields, &desired.value).into_iter();
    leaves.filter(move |leaf| is_write_only(&leaf.path) && leaf.value.is_known())
}
