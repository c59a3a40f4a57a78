//! The updatable fields of a schema, and values to try them with.

use trueup_core::Value;
use trueup_core::schema::{ChangeEffect, Equality, Field, Fields, Kind, OnRemoval, Presence};

/// An updatable field.
pub(super) struct Leaf<'a> {
    pub path: String,
    pub field: &'a Field,
    /// The single blocks around it, outermost first, each with its path.
    pub within: Vec<(String, &'a Field)>,
}

pub(super) fn leaves(fields: &Fields) -> Vec<Leaf<'_>> {
    let mut found = Vec::new();
    collect(fields, &[], &mut found);
    found
}

fn collect<'a>(fields: &'a Fields, within: &[(String, &'a Field)], found: &mut Vec<Leaf<'a>>) {
    for field in fields.iter().filter(|field| is_updatable(field)) {
        let path = match within.last() {
            Some((block, _)) => format!("{block}.{}", field.name),
            None => field.name.clone(),
        };
        let mut stands_alone = true;
        if let Kind::Object(members) = &field.kind {
            collect(members, &[within, &[(path.clone(), field)]].concat(), found);
            stands_alone =
                !field.samples.is_empty() || (field.switch && !members.iter().any(is_updatable));
        }
        let leaf = Leaf {
            path,
            field,
            within: within.to_vec(),
        };
        if stands_alone && !leaf.is_left_to_its_block() {
            found.push(leaf);
        }
    }
}

pub(super) fn is_version(field: &Field) -> bool {
    matches!(field.equality, Equality::Version | Equality::VersionFloor)
}

pub(super) fn is_updatable(field: &Field) -> bool {
    field.presence != Presence::Output
        && matches!(
            field.effect,
            ChangeEffect::InPlace | ChangeEffect::RollsNodes
        )
}

/// The schema's own, or those that follow from the field's type. Empty if there are none.
pub(super) fn values(field: &Field) -> Vec<Value> {
    if !field.samples.is_empty() {
        return field.samples.iter().filter_map(Value::from_json).collect();
    }
    let allowed = field
        .allowed
        .iter()
        .filter(|value| !field.unset.contains(value));
    let allowed = allowed.filter_map(Value::from_json).take(2);
    match &field.kind {
        Kind::Bool if field.allowed.is_empty() => {
            let starts_on = field.default.as_ref().or(field.absent.as_ref()) == Some(&true.into());
            vec![Value::Bool(!starts_on), Value::Bool(starts_on)]
        }
        Kind::Object(_) => vec![Value::empty_object()],
        Kind::List { .. } => allowed.map(|value| Value::List(vec![value])).collect(),
        Kind::Map(_) => Vec::new(),
        _ => allowed.collect(),
    }
}

/// Gives each block that is written its required fields.
pub(super) fn complete(fields: &Fields, value: &mut Value) {
    let Value::Object(members) = value else {
        return;
    };
    for field in fields.iter() {
        if field.presence == Presence::Required
            && !members.contains_key(&field.name)
            && let Some(first) = values(field).into_iter().next()
        {
            members.insert(field.name.clone(), first);
        }
        if let (Kind::Object(inner), Some(block)) = (&field.kind, members.get_mut(&field.name)) {
            complete(inner, block);
        }
    }
}

impl Leaf<'_> {
    /// Whether it has no samples of its own, and those of a block around it set it.
    fn is_left_to_its_block(&self) -> bool {
        let sets_it = |(path, block): &(String, &Field)| {
            let inside = &self.path[path.len() + 1..];
            values(block)
                .iter()
                .any(|sample| sample.at(inside).is_some())
        };
        self.field.samples.is_empty() && self.within.iter().any(sets_it)
    }

    /// What its samples are only valid with, by path. `None` leaves a field out.
    pub(super) fn context(&self) -> Vec<(String, Option<Value>)> {
        let blocks = self
            .within
            .iter()
            .filter(|(_, block)| !block.samples.is_empty());
        let blocks = blocks.map(|(path, block)| (path.clone(), values(block).into_iter().next()));
        let fields = self
            .within
            .iter()
            .map(|(_, block)| *block)
            .chain([self.field]);
        let stated = fields.flat_map(|field| &field.sample_context);
        blocks
            .chain(stated.map(|(path, value)| (path.clone(), Value::from_json(value))))
            .collect()
    }

    /// Whether it can be set beside any other field, as labels and tags can. Such fields are
    /// declared in every case, to catch an update that wipes what it was not about.
    pub(super) fn is_bystander(&self) -> bool {
        let is_plain =
            |field: &Field| !field.switch && field.conflicts.is_empty() && field.allowed.is_empty();
        let holds_text = matches!(&self.field.kind, Kind::Map(of) | Kind::List { of, .. } if **of == Kind::String);
        let refers = self
            .field
            .samples
            .iter()
            .any(|sample| sample.to_string().contains("${"));
        let is_shallow = self.within.len() <= 1 || matches!(self.field.kind, Kind::Map(_));
        holds_text
            && is_shallow
            && !refers
            && self.field.on_removal == OnRemoval::Clear
            && self.context().is_empty()
            && is_plain(self.field)
            && self.within.iter().all(|(_, block)| is_plain(block))
    }
}
