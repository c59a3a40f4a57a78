use std::cell::OnceCell;

use serde_json::Value;
use trueup_contract::{ChangeEffect, Field, Omitted, OnRemoval};

use super::{Codec, Via};

/// The fields of one resource or data source type.
pub struct Table {
    pub(super) rows: Vec<Row>,
    pub(super) casing: Casing,
    pub(super) unsupported: &'static [&'static str],
    pub(super) omitted: Omitted,
}

impl Table {
    /// For a vendor whose JSON keys are the fields' own names.
    pub fn snake_case(rows: impl Into<Vec<Row>>) -> Self {
        Self::new(rows.into(), Casing::Snake)
    }

    /// For a vendor that spells `node_count` as `nodeCount`.
    pub fn camel_case(rows: impl Into<Vec<Row>>) -> Self {
        Self::new(rows.into(), Casing::Camel)
    }

    fn new(rows: Vec<Row>, casing: Casing) -> Self {
        Self {
            rows,
            casing,
            unsupported: &[],
            omitted: Omitted::Unmanaged,
        }
    }

    /// Names that the vendor's Terraform provider takes and this adapter does not.
    pub fn unsupported(mut self, names: &'static [&'static str]) -> Self {
        self.unsupported = names;
        self
    }

    /// Gives [`Row::omitted_is_default`] to every optional row, at any depth, that is compared and
    /// not [`computed`](Row::computed). That is what leaving an attribute out means to Terraform.
    /// [`Row::omitted_is_unmanaged`] makes an exception.
    pub fn omitted_is_default(mut self) -> Self {
        self.omitted = Omitted::Default;
        self
    }
}

#[derive(Clone, Copy)]
pub(super) enum Casing {
    Snake,
    Camel,
}

/// All that there is to say about one field: how it compares, where it goes, and how it is updated. The
/// functions in [`row`](crate::row) start one.
///
/// A *place* is a dotted path within the enclosing block's place; by default, the field's name.
/// `""` is the block's own place, and a leading `/` starts from the top of the object, or of the
/// element in a list of objects.
#[must_use]
pub struct Row(pub(super) Box<Spec>);

#[derive(Default)]
pub(super) struct Spec {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    /// What only the manifest needs. Outside `describe` it is not built.
    pub(super) field: Option<Box<Field>>,
    pub(super) unsupported: &'static [&'static str],
    pub(super) effect: ChangeEffect,
    pub(super) removal: Option<OnRemoval>,
    pub(super) omitted: Option<Omitted>,
    pub(super) output: bool,
    pub(super) absent: Option<Value>,

    pub(super) camel_name: OnceCell<String>,
    pub(super) places: [Option<&'static str>; 3],
    pub(super) mapping: Mapping,
    /// Whether a field beneath it has a place outside its own.
    pub(super) roams: bool,
    pub(super) unread: bool,
    pub(super) codec: Option<Codec>,
    pub(super) spelled: Option<fn(&str) -> String>,
    pub(super) canonical: Option<fn(Value) -> Value>,
    pub(super) switch: Option<Switch>,

    pub(super) via: Option<&'static Via>,
    pub(super) whole: bool,
    pub(super) always: bool,
    pub(super) after_create: Option<fn(&Value) -> bool>,
    pub(super) cleared_as: Option<&'static str>,
}

#[derive(Default)]
pub(super) enum Shape {
    #[default]
    String,
    Bool,
    Number,
    List,
    Map,
    Block(Vec<Row>),
    Objects(Vec<Row>),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Mapping {
    #[default]
    Body,
    /// The create request carries it, but not in its body.
    Path,
    ByHand,
}

#[derive(Clone, Copy)]
pub(super) enum Switch {
    /// On while the vendor's object passes this test.
    When(fn(&Value) -> bool),
    /// On while this key of the vendor's object is true.
    Key(&'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Read,
    Create,
    Update,
}

impl Spec {
    pub(super) fn place(&self, purpose: Purpose, casing: Casing) -> &str {
        match (self.places[purpose as usize], casing) {
            (Some(place), _) => place,
            (None, Casing::Camel) if self.name.contains('_') => {
                self.camel_name.get_or_init(|| camel_case(self.name))
            }
            (None, _) => self.name,
        }
    }

    /// Whether it has a place in the vendor's JSON.
    pub(super) fn is_mapped(&self) -> bool {
        self.mapping == Mapping::Body && self.effect != ChangeEffect::Local
    }

    pub(super) fn is_sent(&self) -> bool {
        self.is_mapped() && !self.output
    }
}

fn camel_case(name: &str) -> String {
    let mut camel = String::with_capacity(name.len());
    let mut capital = false;
    for letter in name.chars() {
        match letter {
            '_' => {}
            _ if capital => camel.push(letter.to_ascii_uppercase()),
            _ => camel.push(letter),
        }
        capital = letter == '_';
    }
    camel
}

/// JSON that an adapter's author wrote in a table.
pub(super) fn literal(text: &str) -> Value {
    serde_json::from_str(text)
        .unwrap_or_else(|error| panic!("bad JSON in a table: {text}: {error}"))
}
