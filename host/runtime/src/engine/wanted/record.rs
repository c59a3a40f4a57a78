//! What the state remembers of an object, with its secrets masked.

use std::collections::BTreeMap;
use std::sync::Arc;

use trueup_core::state::Record;
use trueup_core::{Observed, Value, declared, embedded, secrecy};

use super::Wanted;

impl Wanted {
    /// Everything that must be masked when this object is shown.
    pub(in crate::engine) fn sensitive_with(
        &self,
        prior: Option<&Record>,
        live: &Value,
    ) -> Vec<String> {
        let fields = &self.kind.schema.fields;
        let mut all = secrecy::sensitive_paths(fields, live);
        all.extend(
            prior
                .into_iter()
                .flat_map(|prior| secrecy::sensitive_paths(fields, &prior.declared)),
        );
        all.extend(self.sensitive.iter().cloned());
        all.sort();
        all.dedup();
        all
    }

    /// The record of an object that matches the files. It keeps `prior`'s hashes; with no prior, the
    /// write-only fields are taken to be as the files say.
    pub(in crate::engine) fn record(&self, live: &Observed, prior: Option<&Record>) -> Record {
        let mut record = self.blank_record(&live.id);
        record.parent.clone_from(&live.parent);
        record.value = secrecy::masked_reading(
            &self.kind.schema,
            &live.value,
            &self.sensitive_with(prior, &live.value),
        );
        match prior {
            Some(prior) => {
                record.hashes = prior.hashes.clone();
                record.deposed.clone_from(&prior.deposed);
            }
            None => self.note_as_sent(&mut record, |_| true),
        }
        record
    }

    /// The record of an object that has not been read yet.
    pub(in crate::engine) fn blank_record(&self, id: &str) -> Record {
        let schema = &self.kind.schema;
        let mut declared =
            secrecy::masked_declaration(&schema.fields, &self.desired, &self.sensitive);
        if !schema.embedded.is_empty()
            && let Value::Object(members) = Arc::make_mut(&mut declared)
        {
            members.retain(|name, _| !embedded::declares_children(schema, name));
        }
        Record {
            type_name: self.kind.name.clone(),
            schema_version: schema.version,
            provider: self.kind.provider_name.clone(),
            id: id.to_owned(),
            parent: None,
            declared: if declared.is_known() {
                declared
            } else {
                Arc::new(declared.known_part())
            },
            hashes: BTreeMap::new(),
            value: Arc::new(Value::empty_object()),
            dependencies: self.shared.dependencies.clone(),
            unfinished: false,
            deposed: Vec::new(),
        }
    }

    /// Hashes the write-only fields for which `was_sent` is true.
    pub(in crate::engine) fn note_as_sent(
        &self,
        record: &mut Record,
        was_sent: impl Fn(&str) -> bool,
    ) {
        let fields = &self.kind.schema.fields;
        let is_write_only = |path: &str| {
            path.match_indices('.')
                .map(|(end, _)| &path[..end])
                .chain([path])
                .any(|outer| fields.at(outer).is_some_and(|field| field.write_only))
        };
        for leaf in declared::leaves(fields, &self.desired) {
            if is_write_only(&leaf.path) && leaf.value.is_known() && was_sent(&leaf.path) {
                record.hashes.insert(
                    leaf.path,
                    secrecy::salted_hash(&uuid::Uuid::new_v4().simple().to_string(), leaf.value),
                );
            }
        }
    }
}
