//! From the vendor's JSON to fields, and canonical spelling.

use serde_json::{Map, Value};

use super::model::{Casing, Purpose, Shape, Spec, Switch};
use super::{Row, Table};
use crate::Json;

impl Table {
    /// The fields that the vendor's object holds, in canonical spelling. What it leaves out stays
    /// out, and the host reads that as the field's `absent` value.
    pub fn decode(&self, raw: &Value) -> Value {
        let mut value = Value::Object(decode_rows(&self.rows, raw, raw, self.casing));
        self.respell(&mut value);
        value
    }

    /// Puts fields into the rows' canonical spelling.
    pub fn respell(&self, value: &mut Value) {
        respell_rows(&self.rows, value);
    }
}

fn decode_rows(rows: &[Row], top: &Value, here: &Value, casing: Casing) -> Map<String, Value> {
    let mut fields = Map::new();
    for Row(spec) in rows {
        if !spec.is_mapped() || spec.unread {
            continue;
        }
        let place = spec.place(Purpose::Read, casing);
        let found = match place.strip_prefix('/') {
            Some(absolute) => top.at(absolute),
            None => here.at(place),
        };
        if found.is_null() && !spec.roams {
            continue;
        }
        let value = decode_row(spec, top, found, casing);
        if !value.is_null() {
            fields.insert(spec.name.to_owned(), value);
        }
    }
    fields
}

fn decode_row(spec: &Spec, top: &Value, found: &Value, casing: Casing) -> Value {
    let converted = (spec.codec.filter(|_| !found.is_null())).map(|codec| (codec.decode)(found));
    let found = converted.as_ref().unwrap_or(found);
    match &spec.shape {
        Shape::Block(rows) => {
            let is_on = spec.switch.map(|switch| match switch {
                Switch::When(is_on) => !found.is_null() && is_on(found),
                Switch::Key(key) => found.flag(key),
            });
            let fields = decode_rows(rows, top, found, casing);
            let is_present = is_on.unwrap_or(!found.is_null() || !fields.is_empty());
            is_present.then_some(fields).into()
        }
        Shape::Objects(rows) => (found.items("").iter())
            .map(|element| decode_rows(rows, element, element, casing))
            .collect(),
        _ => found.clone(),
    }
}

fn respell_rows(rows: &[Row], object: &mut Value) {
    for Row(spec) in rows {
        let is_plain = !matches!(spec.shape, Shape::Block(_) | Shape::Objects(_));
        if is_plain && spec.spelled.is_none() && spec.canonical.is_none() {
            continue;
        }
        let Some(value) = object.get_mut(spec.name).filter(|value| !value.is_null()) else {
            continue;
        };
        match (&spec.shape, &mut *value) {
            (Shape::Block(rows), value) => respell_rows(rows, value),
            (Shape::Objects(rows), Value::Array(elements)) => {
                (elements.iter_mut()).for_each(|element| respell_rows(rows, element));
            }
            _ => {}
        }
        if let Some(spell) = spec.spelled {
            respell_strings(value, spell);
        }
        if let Some(canonical) = spec.canonical {
            *value = canonical(value.take());
        }
    }
}

fn respell_strings(value: &mut Value, spell: fn(&str) -> String) {
    match value {
        Value::String(text) => *text = spell(text),
        Value::Array(items) => items.iter_mut().for_each(|one| respell_strings(one, spell)),
        Value::Object(map) => map.values_mut().for_each(|one| respell_strings(one, spell)),
        _ => {}
    }
}
