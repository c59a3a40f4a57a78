//! Which of an object's omissions apply may write.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::entries::{is_partner, members_of};
use super::left::Left;
use super::meaning::{default_of, digest_of_meanings, gives_omissions_a_meaning};
use crate::schema::{Field, Kind, Omitted, ResourceSchema};
use crate::{Value, covers, embedded, path};

/// Part of the state's format. The default enforces nothing, which suits an object that was imported
/// or adopted, one that is Terraform's, and a record of the first release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Enforced {
    /// trueup is creating the object, and has yet to see what differs in it from the start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unseen: bool,
    /// trueup created the object, so every omission is enforced but for those in `except`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    all: bool,
    /// A digest of what the schema's omissions meant when `except` was taken. An adapter that adds
    /// to them, or changes a default, must not find that enforced on the day of its upgrade.
    #[serde(skip_serializing_if = "String::is_empty")]
    meanings: String,
    /// What differed from the start: inherited from a predecessor, or the vendor's doing. Enforcing
    /// the latter would replace the object in every apply.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    except: BTreeSet<String>,
    /// The fields and blocks that were in the files and were deleted.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    deleted: BTreeSet<String>,
}

impl Enforced {
    /// For an object that is about to be created. It enforces nothing until it has been read, unless
    /// it is a singleton, whose create overwrites what was there.
    pub fn for_new_object(schema: &ResourceSchema) -> Self {
        if schema.singleton.is_some() {
            return Self::created(schema, &[]);
        }
        Self {
            unseen: gives_omissions_a_meaning(&schema.fields),
            ..Self::default()
        }
    }

    /// Whether trueup created the object, and has yet to see what differs in it under this schema.
    pub(crate) fn needs_baseline(&self, schema: &ResourceSchema) -> bool {
        self.unseen || (self.all && self.meanings != digest_of_meanings(&schema.fields))
    }

    /// Once that has been seen. Deleted lines still count.
    pub(crate) fn with_baseline(&self, schema: &ResourceSchema, left: &[Left]) -> Self {
        Self {
            deleted: self.deleted.clone(),
            ..Self::created(schema, left)
        }
    }

    /// For an object whose creation has just been seen through, with the omissions that differ in it.
    pub fn created(schema: &ResourceSchema, left: &[Left]) -> Self {
        if !gives_omissions_a_meaning(&schema.fields) {
            return Self::default();
        }
        Self {
            all: true,
            meanings: digest_of_meanings(&schema.fields),
            except: left.iter().map(|left| left.change.path.clone()).collect(),
            ..Self::default()
        }
    }

    /// With the lines that `prior` declared and `desired` does not.
    pub fn after_edit(
        &self,
        schema: &ResourceSchema,
        prior: Option<&Value>,
        desired: &Value,
    ) -> Self {
        let mut enforced = self.clone();
        if let Some(prior) = prior {
            let own = (schema.fields.iter())
                .filter(|field| !embedded::declares_children(schema, &field.name));
            let mut deleted = Vec::new();
            own.for_each(|field| deleted_lines(field, "", prior, desired, &mut deleted));
            for path in deleted {
                enforced.except.retain(|kept| !covers(&path, kept));
                if !enforced.covers(schema, &path) {
                    enforced.deleted.insert(path);
                }
            }
        }
        enforced
    }

    pub fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn covers(&self, schema: &ResourceSchema, path: &str) -> bool {
        let has = |paths: &BTreeSet<String>| paths.iter().any(|outer| covers(outer, path));
        has(&self.deleted) || (self.all && !has(&self.except) && !self.needs_baseline(schema))
    }
}

/// `prior` and `desired` are the block at `block`, which the field is in.
fn deleted_lines(
    field: &Field,
    block: &str,
    prior: &Value,
    desired: &Value,
    found: &mut Vec<String>,
) {
    let Some(was) = prior.at(&field.name) else {
        return;
    };
    let path = || path::child(block, &field.name);
    match (&field.kind, desired.at(&field.name)) {
        (_, None) => {
            // A record holds the defaults that were filled in, as if the files had them.
            let may_be_filled_in = default_of(field).as_ref() == Some(was);
            if field.omitted == Omitted::Default && !may_be_filled_in {
                found.push(path());
            }
        }
        (_, Some(now)) if now == was => {}
        (Kind::Object(members), Some(now @ Value::Object(_))) => {
            let path = path();
            (members.iter()).for_each(|member| deleted_lines(member, &path, was, now, found));
        }
        (_, Some(Value::List(entries))) if let Some(members) = members_of(field) => {
            let path = path();
            let mut inside = Vec::new();
            for entry in entries {
                let earlier = was.as_list().unwrap_or_default().iter();
                for was in earlier.filter(|was| is_partner(field, members, entry, was)) {
                    (members.iter())
                        .for_each(|member| deleted_lines(member, &path, was, entry, &mut inside));
                }
            }
            found.extend((!inside.is_empty()).then_some(path));
        }
        _ => {}
    }
}
