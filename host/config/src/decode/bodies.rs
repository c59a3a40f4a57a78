//! Arguments, nested blocks and `dynamic` blocks.

use trueup_core::schema::{Field, Fields, Kind, Presence};
use trueup_core::{Diagnostic, Location, Object, Value};
use trueup_lang::Type;

use super::decoder::Decoder;
use super::rules::Members;
use crate::eval::{Context, Outcome};
use crate::limits;
use crate::source::{Attribute, Body, Section};

/// The blocks that one written block stands for.
struct Blocks<'e, 'c> {
    /// `None` while their number is unknown.
    each: Option<Vec<Context<'e, 'c>>>,
    /// With every iterator unknown.
    any: Context<'e, 'c>,
    body: &'e Body,
    sensitive: bool,
}

impl<'a> Decoder<'a> {
    pub(super) fn body<'e>(
        &mut self,
        context: &Context<'e, '_>,
        body: &'e Body,
        fields: &'a Fields,
        header: &Location,
    ) -> Object {
        let mut members = Members::default();
        for attribute in &body.attributes {
            self.attribute(context, attribute, fields, &mut members);
        }
        let mut groups: Vec<(&Field, Vec<&Section>)> = Vec::new();
        for section in &body.sections {
            match self.field(fields, section.field_name()) {
                None => self.strange_section(context, section, fields),
                Some(field) => match groups
                    .iter_mut()
                    .find(|(known, _)| known.name == field.name)
                {
                    Some((_, sections)) => sections.push(section),
                    None => groups.push((field, vec![section])),
                },
            }
        }
        for (field, sections) in groups {
            self.member(field, &sections[0].location, &mut members, |decoder| {
                decoder.sections(context, field, &sections)
            });
        }
        self.finish(members, fields, header)
    }

    fn attribute<'l>(
        &mut self,
        context: &Context,
        attribute: &'l Attribute,
        fields: &'a Fields,
        members: &mut Members<'a, 'l>,
    ) {
        let value = context.eval(&attribute.value);
        // The simulator has settings of its own for a provider, such as for a missing key file.
        if self.is_trial
            && !self.subject.is_resource
            && (value.as_ref().ok()).is_none_or(trueup_lang::stand_in::is_in)
        {
            return;
        }
        let Some(field) = self.field(fields, &attribute.name) else {
            if !value.as_ref().is_ok_and(trueup_lang::Value::is_null) {
                let maybe = value.is_ok_and(|value| value.is_unknown());
                self.stranger(fields, &attribute.name, &attribute.location, maybe);
            }
            return;
        };
        self.member(field, &attribute.location, members, |decoder| match value {
            Ok(value) => decoder.field_value(field, &value, &attribute.value.location),
            Err(failure) => {
                decoder.problems.append(failure);
                Some(Value::Unknown)
            }
        });
    }

    fn strange_section<'e>(
        &mut self,
        context: &Context<'e, '_>,
        section: &'e Section,
        fields: &Fields,
    ) {
        let count = self
            .blocks(context, section)
            .map(|blocks| blocks.each.map(|each| each.len()));
        if !matches!(count, Ok(Some(0))) {
            self.stranger(
                fields,
                section.field_name(),
                &section.location,
                matches!(count, Ok(None)),
            );
        }
    }

    fn sections<'e>(
        &mut self,
        context: &Context<'e, '_>,
        field: &'a Field,
        sections: &[&'e Section],
    ) -> Option<Value> {
        let mut items = Vec::new();
        let mut is_known = true;
        for section in sections {
            let blocks = match self.blocks(context, section) {
                Ok(blocks) if blocks.each.as_ref().is_some_and(Vec::is_empty) => continue,
                Ok(blocks) => blocks,
                Err(failure) => {
                    self.problems.append(failure);
                    is_known = false;
                    continue;
                }
            };
            let Some(fields) = members_of(&field.kind) else {
                self.refuse(
                    &section.location,
                    "this is an argument, not a block",
                    Some(format!("write {} = …", field.name)),
                );
                return Some(Value::Unknown);
            };
            if blocks.sensitive {
                self.mark_sensitive();
            }
            match &blocks.each {
                Some(each) => items.extend(each.iter().map(|context| {
                    Value::Object(self.body(context, blocks.body, fields, &section.location))
                })),
                None => {
                    // Still decoded, so that a mistake in it is found before anything is written.
                    let reported = self.unsupported.len();
                    self.body(&blocks.any, blocks.body, fields, &section.location);
                    if self.subject.is_stand_in {
                        self.unsupported.truncate(reported);
                    }
                    is_known = false;
                }
            }
        }
        let location = &sections.last()?.location;
        match &field.kind {
            _ if !is_known => Some(Value::Unknown),
            Kind::Object(_) => self.at_most_one(items, location),
            _ if items.is_empty() && field.presence != Presence::Required => None,
            kind => {
                self.check_count(field, items.len(), location);
                Some(self.list(kind, items, location, self.sensitive.is_empty()))
            }
        }
    }

    fn blocks<'e, 'c>(
        &mut self,
        context: &Context<'e, 'c>,
        section: &'e Section,
    ) -> Outcome<Blocks<'e, 'c>> {
        let error = |message: String| Diagnostic::error(message).at(section.location.clone());
        if section.kind != "dynamic" {
            if !section.labels.is_empty() {
                return Err(error(format!("a `{}` block takes no label", section.kind)).into());
            }
            return Ok(Blocks {
                each: Some(vec![context.clone()]),
                any: context.clone(),
                body: &section.body,
                sensitive: false,
            });
        }
        self.problems.0.extend(
            section
                .body
                .strangers("`dynamic` blocks", &["for_each", "iterator", "content"]),
        );
        let (Some(expr), [content], [_]) = (
            section.body.get("for_each"),
            &section.body.sections[..],
            &section.labels[..],
        ) else {
            return Err(error(
                "a `dynamic` block needs a label, `for_each` and one `content` block".into(),
            )
            .into());
        };
        let collection = context.eval_collection(expr)?;
        let sensitive = collection.is_sensitive();
        let bind = |(key, value)| {
            let iterator = trueup_lang::Value::object([("key", key), ("value", value)]);
            context.binding(section.iterator(), iterator.sensitive_if(sensitive))
        };
        let each = match collection.entries() {
            _ if collection.has_unknown_length() => None,
            Some(entries) => {
                self.dynamic_blocks += entries.len();
                if self.dynamic_blocks > limits::DYNAMIC_BLOCKS {
                    return Err(error(format!(
                        "past the limit of {} dynamic blocks in one resource",
                        limits::DYNAMIC_BLOCKS
                    ))
                    .into());
                }
                Some(entries.into_iter().map(bind).collect())
            }
            None => {
                return Err(expr
                    .error(format!(
                        "`for_each` takes a list, set or map, but this is {}",
                        collection.describe()
                    ))
                    .into());
            }
        };
        let unknown = || trueup_lang::Value::unknown(Type::Any);
        let mut any = bind((unknown(), unknown()));
        any.speculative = true;
        Ok(Blocks {
            each,
            any,
            body: &content.body,
            sensitive,
        })
    }
}

fn members_of(kind: &Kind) -> Option<&Fields> {
    match kind {
        Kind::Object(fields) => Some(fields),
        Kind::List { of, .. } => match &**of {
            Kind::Object(fields) => Some(fields),
            _ => None,
        },
        _ => None,
    }
}
