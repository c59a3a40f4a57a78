//! The places where one type's fields can be declared.

use trueup_core::schema::{Embedded, Embedding, Fields, Kind, Manifest, ResourceSchema};
use trueup_core::{ObjectAddr, Value, embedded};

use super::files::SUBJECT;
use super::samples::{is_updatable, is_version};

/// A type's own block, or its place inside a parent's. Cases are written in the type's own paths,
/// and the home says where those are in the block.
#[derive(Clone, Copy)]
pub(super) struct Home<'a> {
    /// The type of the block.
    pub type_name: &'a str,
    block: &'a ResourceSchema,
    /// The type whose fields these are.
    pub schema: &'a ResourceSchema,
    place: Place<'a>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Own,
    Inline(&'a Embedded),
    /// With the fields of its block.
    Single(&'a Embedded, &'a Fields),
    Implicit(&'a Embedding),
}

pub(super) fn homes(manifest: &Manifest) -> Vec<Home<'_>> {
    let mut homes = Vec::new();
    for (type_name, block) in &manifest.resources {
        let home = |schema, place| Home {
            type_name,
            block,
            schema,
            place,
        };
        homes.push(home(block, Place::Own));
        for embedded in &block.embedded {
            let Some(child) = manifest.resources.get(&embedded.child_type) else {
                continue;
            };
            homes.extend((embedded.implicit.iter()).map(|it| home(child, Place::Implicit(it))));
            let place = match embedded::single_block(block, &embedded.field) {
                Some(fields) => Place::Single(embedded, fields),
                None => Place::Inline(embedded),
            };
            homes.push(home(child, place));
        }
    }
    homes
}

fn sample_of(schema: &ResourceSchema) -> Value {
    Value::from_json(&schema.sample.clone().into()).unwrap_or_else(Value::empty_object)
}

impl Home<'_> {
    /// The block's type, and the field that holds its inline children. The implicit child has no
    /// name of its own, since any block of the parent's has one.
    pub(super) fn name(&self) -> Option<String> {
        match self.place {
            Place::Own => Some(self.type_name.to_owned()),
            Place::Inline(embedded) | Place::Single(embedded, _) => {
                Some(format!("{}.{}", self.type_name, embedded.field))
            }
            Place::Implicit(_) => None,
        }
    }

    /// `None` unless this is a pool that keeps its address when it gets another name.
    pub(super) fn pool_address(&self) -> Option<ObjectAddr> {
        self.schema.pool.as_ref()?;
        let child = match self.place {
            Place::Own => String::new(),
            Place::Single(embedded, _) => format!(".{}", embedded.field),
            Place::Inline(_) | Place::Implicit(_) => return None,
        };
        format!("{}.{SUBJECT}{child}", self.type_name).parse().ok()
    }

    /// A field's path in the block. `None` if it cannot be declared here.
    pub(super) fn path_in_block(&self, path: &str) -> Option<String> {
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        match self.place {
            Place::Own => {
                (!embedded::declares_children(self.block, first)).then(|| path.to_owned())
            }
            Place::Inline(embedded) => {
                self.inline_fields(embedded)?.at(path)?;
                Some(format!("{}.{path}", embedded.field))
            }
            Place::Single(embedded, fields) => fields
                .at(path)
                .map(|_| format!("{}.{path}", embedded.field)),
            Place::Implicit(implicit) => {
                let path = format!("{}{rest}", implicit.fields.get(first)?);
                self.block.fields.at(&path).map(|_| path)
            }
        }
    }

    fn inline_fields(&self, embedded: &Embedded) -> Option<&Fields> {
        let Kind::List { of, .. } = &self.block.fields.get(&embedded.field)?.kind else {
            return None;
        };
        let Kind::Object(fields) = of.as_ref() else {
            return None;
        };
        Some(fields)
    }

    /// The least that creates one here.
    pub(super) fn sample(&self) -> Value {
        let mut sample = sample_of(self.schema);
        match self.place {
            Place::Own => {}
            Place::Inline(embedded) => embedded.link.keys().for_each(|link| sample.put(link, None)),
            Place::Single(embedded, _) => {
                sample = (sample_of(self.block).at(&embedded.field).cloned()).unwrap_or(sample);
            }
            Place::Implicit(_) => sample = Value::empty_object(),
        }
        sample
    }

    /// The whole block that declares this value.
    pub(super) fn block(&self, value: &Value) -> Value {
        let mut block = sample_of(self.block);
        match self.place {
            Place::Own => return value.clone(),
            Place::Inline(embedded) => {
                let implicit = embedded.implicit.iter().flat_map(|it| it.fields.values());
                implicit.for_each(|field| block.put(field, None));
                block.put(&embedded.field, Some(Value::List(vec![value.clone()])));
            }
            Place::Single(embedded, fields) => {
                let mut members = value.as_object().cloned().unwrap_or_default();
                members.retain(|name, _| fields.get(name).is_some());
                block.put(&embedded.field, Some(Value::Object(members)));
            }
            Place::Implicit(implicit) => {
                for (own, parents) in &implicit.fields {
                    if let Some(value) = value.at(own) {
                        block.put(parents, Some(value.clone()));
                        if self.schema.fields.get(own).is_some_and(is_version) {
                            self.keep_pace(&mut block, value);
                        }
                    }
                }
            }
        }
        block
    }

    /// An implicit child starts at its parent's version and cannot pass it, so the two move together.
    fn keep_pace(&self, block: &mut Value, version: &Value) {
        let fields = self.block.fields.iter();
        for field in fields.filter(|field| is_version(field) && is_updatable(field)) {
            block.put(&field.name, Some(version.clone()));
        }
    }
}
