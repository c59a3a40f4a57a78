//! Kinds of row that both resources use.

use trueup_adapter_sdk::manifest::Equality;
use trueup_adapter_sdk::row::{boolean, string, string_map, string_set};
use trueup_adapter_sdk::{Method, Row, Value, Via};

type Text = &'static str;

/// The PUT of a whole object, which starts from all that was just read.
pub(crate) static PUT: Via = Via::new("put", Method::Put, "").carrying(&[("", "")]);

/// Modules write `""` for a value that they leave out.
pub(crate) fn text(name: Text, doc: Text) -> Row {
    string(name, doc).unset_if("")
}

/// A resource id, or another name whose case Azure does not keep.
pub(crate) fn caseless(name: Text, doc: Text) -> Row {
    text(name, doc).equality(Equality::IgnoreCase)
}

pub(crate) fn resource_ids(name: Text, doc: Text) -> Row {
    string_set(name, doc)
        .equality(Equality::IgnoreCase)
        .clears()
}

pub(crate) fn choice(name: Text, doc: Text, values: &[&str]) -> Row {
    text(name, doc).one_of(values)
}

/// One that is the first of these values unless the files or a reply say otherwise.
pub(crate) fn usually_first(name: Text, doc: Text, values: &[&str]) -> Row {
    choice(name, doc, values)
        .default(values[0])
        .absent(values[0])
}

pub(crate) fn usually_on(name: Text, doc: Text) -> Row {
    boolean(name, doc).default(true).absent(true)
}

/// A field that cannot be changed back, and so has only one sample.
pub(crate) fn once(row: Row, sample: impl Into<Value>) -> Row {
    row.one_way()
        .with(|field| field.samples = vec![sample.into()])
}

pub(crate) fn output(name: Text, doc: Text) -> Row {
    string(name, doc).output()
}

pub(crate) fn tags() -> Row {
    string_map("tags", "Azure tags.")
        .clears()
        .json_samples(r#"{"team": "web", "cost": "shop"}"#, r#"{"team": "data"}"#)
}

/// `West Europe` is `westeurope`.
pub(crate) fn region(location: &str) -> String {
    location.to_lowercase().replace(' ', "")
}

/// A time in UTC, as replies spell it.
pub(crate) fn instant(time: &str) -> String {
    let parsed = time.parse::<jiff::Timestamp>();
    parsed.map_or_else(|_| time.to_owned(), |time| time.to_string())
}
