//! A case's resources as a `.tf.json` file.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use trueup_core::Value;
use trueup_core::schema::Manifest;

/// The name of the resource under test. Those that it refers to are called `sample`.
pub(super) const SUBJECT: &str = "subject";

/// The types that these blocks refer to, directly or through those types' samples.
pub(super) fn needs<'a>(
    manifest: &'a Manifest,
    blocks: impl Iterator<Item = &'a Value>,
) -> BTreeSet<&'a str> {
    let mut texts: Vec<_> = blocks.map(|block| block.to_json().to_string()).collect();
    let mut needed = BTreeSet::new();
    while let Some(text) = texts.pop() {
        for (name, schema) in &manifest.resources {
            if text.contains(&format!("${{{name}.")) && needed.insert(name.as_str()) {
                texts.push(json!(schema.sample).to_string());
            }
        }
    }
    needed
}

pub(super) fn render(
    manifest: &Manifest,
    needed: &BTreeSet<&str>,
    subject: Option<(&str, &Value)>,
) -> String {
    let mut file = json!({ "resource": {} });
    for name in needed {
        file["resource"][name]["sample"] = json!(manifest.resources[*name].sample);
    }
    if let Some((type_name, block)) = subject {
        file["resource"][type_name][SUBJECT] = block.to_json();
        // Fields that cost a request are only read when something refers to them.
        let fields = manifest.resources[type_name].fields.iter();
        let on_demand = fields.filter(|field| field.on_demand && !field.sensitive);
        let references =
            on_demand.map(|field| format!("${{{type_name}.{SUBJECT}.{}}}", field.name));
        file["output"]["on_demand"] =
            json!({ "value": references.collect::<Json>(), "sensitive": true });
    }
    needed.iter().fold(format!("{file:#}\n"), |text, name| {
        text.replace(&format!("${{{name}."), &format!("${{{name}.sample."))
    })
}
