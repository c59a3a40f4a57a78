//! The functions that start a [`Row`]. Each takes the field's name and a sentence for the
//! reference pages.

use trueup_contract::{Fields, Identity, Kind};

use super::Row;
use super::model::{Purpose, Shape, Spec};
use super::schema::new_field;

type Text = &'static str;

pub fn string(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::String)
}

pub fn boolean(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::Bool).with(|field| field.kind = Kind::Bool)
}

pub fn integer(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::Number).with(|field| field.kind = Kind::Integer)
}

pub fn number(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::Number).with(|field| field.kind = Kind::Number)
}

/// Strings whose order matters.
pub fn string_list(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::List).with(|field| field.kind = list(Kind::String, Identity::Ordered))
}

/// Strings whose order and repeats mean nothing.
pub fn string_set(name: Text, doc: Text) -> Row {
    string_list(name, doc).unordered()
}

pub fn string_map(name: Text, doc: Text) -> Row {
    start(name, doc, Shape::Map).with(|field| field.kind = Kind::Map(Box::new(Kind::String)))
}

/// A block that is written at most once.
pub fn block(name: Text, doc: Text, rows: impl Into<Vec<Row>>) -> Row {
    single(name, doc, rows.into())
}

/// Repeated blocks, in order unless [`keyed`](Row::keyed) or [`unordered`](Row::unordered).
pub fn blocks(name: Text, doc: Text, rows: impl Into<Vec<Row>>) -> Row {
    repeated(name, doc, rows.into(), true)
}

/// Like [`blocks`], but written as an attribute: a list of objects.
pub fn objects(name: Text, doc: Text, rows: impl Into<Vec<Row>>) -> Row {
    repeated(name, doc, rows.into(), false)
}

fn single(name: Text, doc: Text, rows: Vec<Row>) -> Row {
    let roams = rows.iter().any(|Row(spec)| {
        spec.roams || spec.places[Purpose::Read as usize].is_some_and(|at| at.starts_with('/'))
    });
    let mut row = start(name, doc, Shape::Block(rows));
    row.0.roams = roams;
    row.with(|field| field.block = true)
}

fn repeated(name: Text, doc: Text, rows: Vec<Row>, block: bool) -> Row {
    start(name, doc, Shape::Objects(rows)).with(|field| {
        field.kind = list(Kind::Object(Fields::default()), Identity::Ordered);
        field.block = block;
    })
}

fn list(of: Kind, identity: Identity) -> Kind {
    let of = Box::new(of);
    Kind::List { of, identity }
}

fn start(name: Text, doc: Text, shape: Shape) -> Row {
    Row(Box::new(Spec {
        name,
        shape,
        field: new_field(name, doc),
        ..Spec::default()
    }))
}
