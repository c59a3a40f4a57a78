//! Objects whose files leave their project or region to the provider. That default may come from one
//! person's environment, so it must not move an object, or part one from what it lives in.

use super::Desired;
use crate::omitted::Left;
use crate::schema::{ChangeEffect, Field};
use crate::{FieldChange, Value, holds};

/// A field in which an object is not where the provider's default would put it.
pub struct Elsewhere<'a> {
    pub field: &'a Field,
    pub held: &'a Value,
    pub default: &'a Value,
}

impl Desired {
    /// The fields that place it and that the files leave out, each with the provider's default.
    pub(crate) fn placed_by_default(&self) -> impl Iterator<Item = (&Field, &Value)> {
        let fields = self.kind.schema.fields.iter();
        let omitted = fields
            .filter(|it| it.effect == ChangeEffect::Replaces && self.value.at(&it.name).is_none());
        // Without a setting of its own, the field follows from the parent's id if that is given.
        let defaulted = omitted.filter(|it| it.setting.is_some() || !self.has_parents_id());
        defaulted.filter_map(|field| Some((field, self.kind.placing_default(field)?)))
    }

    /// The declared values that say which object this is, apart from its own name.
    pub(crate) fn whereabouts(&self) -> impl Iterator<Item = &Value> {
        let schema = &self.kind.schema;
        let is_name = |path: &String| schema.naming.iter().any(|it| it.field == *path);
        let paths = schema.identity.iter().filter(move |path| !is_name(path));
        paths.filter_map(|path| self.value.at(path))
    }

    /// Whether it names its parent by a path, and not by a bare name. A name is known before the
    /// parent exists, so an unknown value is taken for an id.
    fn has_parents_id(&self) -> bool {
        let is_id = |it: &Value| !it.is_known() || it.as_str().is_some_and(|it| it.contains('/'));
        self.kind.schema.parent.is_some() && self.whereabouts().any(is_id)
    }

    /// `object` is the value of one that exists.
    pub fn elsewhere<'a>(&'a self, object: &'a Value) -> impl Iterator<Item = Elsewhere<'a>> {
        self.placed_by_default().filter_map(|(field, default)| {
            let held = object.at(&field.name)?;
            (!holds(field, default, Some(held))).then_some(Elsewhere {
                field,
                held,
                default,
            })
        })
    }
}

impl Elsewhere<'_> {
    /// For a successor that stays where its predecessor is.
    pub(crate) fn inherited(self) -> Left {
        Left {
            change: FieldChange {
                path: self.field.name.clone(),
                before: Some(self.held.clone()),
                after: Some(self.default.clone()),
                effect: ChangeEffect::Replaces,
                implied: false,
            },
            in_cloud: self.held.clone(),
            awaits_replacement: false,
        }
    }

    /// For one that does not.
    pub(crate) fn warning(self) -> String {
        let (name, held, default) = (&self.field.name, self.held, self.default);
        format!(
            "its {name} is {held}, and the new object gets the provider's default, {default}; \
             set {name} in its block to choose"
        )
    }
}
