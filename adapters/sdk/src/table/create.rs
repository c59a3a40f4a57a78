//! From declared fields to the body that creates an object.

use serde_json::Value;
use trueup_contract::ChangeEffect;

use super::model::{Casing, Mapping, Purpose, Shape, Spec, Switch, literal};
use super::{Row, Table, Target};
use crate::json::{empty_object, join};
use crate::{Call, FieldChange, Health, Json, Object, Result, Update};

/// What a create request holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Creation {
    /// The vendor's object, without any envelope.
    pub body: Value,
    /// The declared fields that are in the body or [`in_path`](Row::in_path).
    pub delivers: Vec<String>,
    /// The declared fields that must wait until [`after_create`](Row::after_create).
    pub later: Vec<FieldChange>,
}

impl Table {
    /// Encodes exactly what is declared: an explicit zero is sent, and nothing is invented.
    pub fn create(&self, desired: &Value) -> Creation {
        let mut encoder = Encoder::new(Purpose::Create, self.casing);
        encoder.rows(&self.rows, desired, "", "", false);
        encoder.creation
    }

    /// The calls that follow a create, for the plan to show. Write `{id}` in the target's path
    /// for what is not known yet.
    pub fn preview(
        &self,
        desired: &Value,
        later: &[FieldChange],
        to: &Target,
    ) -> Result<Vec<Call>> {
        let mut value = desired.clone();
        for change in later {
            value.pull(&change.path);
        }
        let live = Object {
            id: "{id}".into(),
            parent: None,
            value,
            health: Health::Ready,
            raw: Value::Null,
        };
        self.update(&Update::new(live, later.to_vec()), to)
    }
}

struct Encoder {
    purpose: Purpose,
    casing: Casing,
    creation: Creation,
}

impl Encoder {
    fn new(purpose: Purpose, casing: Casing) -> Self {
        let creation = Creation {
            body: empty_object(),
            delivers: Vec::new(),
            later: Vec::new(),
        };
        Self {
            purpose,
            casing,
            creation,
        }
    }

    /// Returns whether everything that is declared in `object` was delivered.
    fn rows(&mut self, rows: &[Row], object: &Value, path: &str, at: &str, nested: bool) -> bool {
        let mut complete = true;
        for Row(spec) in rows {
            let value = &object[spec.name];
            let is_filler = nested && spec.always && spec.is_sent();
            let is_ours = !spec.output && spec.effect != ChangeEffect::Local;
            if is_ours && (is_filler || !value.is_null()) {
                let at = join(at, spec.place(self.purpose, self.casing));
                complete &= self.row(spec, value, join(path, spec.name), &at);
            }
        }
        complete
    }

    fn row(&mut self, spec: &Spec, value: &Value, path: String, at: &str) -> bool {
        let is_declared = !value.is_null();
        if is_declared && spec.after_create.is_some_and(|is_late| is_late(value)) {
            let change = FieldChange::set(&path, value.clone());
            self.creation.later.push(change);
            return false;
        }
        match (spec.mapping, &spec.shape) {
            (Mapping::ByHand, _) => return false,
            (Mapping::Path, _) => {}
            (Mapping::Body, Shape::Block(rows)) => {
                let before = self.creation.delivers.len();
                open_block(spec, &mut self.creation.body, at);
                if !self.rows(rows, value, &path, at, true) {
                    return false;
                }
                self.creation.delivers.truncate(before);
            }
            (Mapping::Body, _) => {
                let encoded = match is_declared {
                    true => encode(spec, value, self.purpose, self.casing),
                    false => cleared(spec),
                };
                if !encoded.is_null() {
                    self.creation.body.put(at, encoded);
                }
            }
        }
        self.creation.delivers.extend(is_declared.then_some(path));
        true
    }
}

/// Makes sure that a block's object is in the body, and turns it on if it is a switch.
pub(super) fn open_block(spec: &Spec, body: &mut Value, at: &str) {
    if body.at(at).is_null() {
        body.put(at, empty_object());
    }
    if let Some(Switch::Key(key)) = spec.switch {
        body.put(&join(at, key), true);
    }
}

/// The vendor's spelling of a scalar or a whole collection.
pub(super) fn encode(spec: &Spec, value: &Value, purpose: Purpose, casing: Casing) -> Value {
    let shaped = match &spec.shape {
        Shape::Objects(rows) => (value.items("").iter())
            .map(|element| {
                let mut encoder = Encoder::new(purpose, casing);
                encoder.rows(rows, element, "", "", true);
                encoder.creation.body
            })
            .collect(),
        _ => value.clone(),
    };
    convert(spec, shaped)
}

/// What the vendor takes for "no value".
pub(super) fn cleared(spec: &Spec) -> Value {
    if let Some(json) = spec.cleared_as {
        return literal(json);
    }
    let zero = || match spec.shape {
        Shape::String => "".into(),
        Shape::Bool => false.into(),
        Shape::Number => 0.into(),
        Shape::List | Shape::Objects(_) => Value::Array(Vec::new()),
        Shape::Map | Shape::Block(_) => empty_object(),
    };
    convert(spec, spec.absent.clone().unwrap_or_else(zero))
}

fn convert(spec: &Spec, value: Value) -> Value {
    match spec.codec {
        Some(codec) => (codec.encode)(&value),
        None => value,
    }
}
