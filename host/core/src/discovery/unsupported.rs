//! Settings that an object has in the cloud, and that its adapter has no field for.

use std::collections::BTreeSet;

use crate::schema::{Fields, Kind};
use crate::{Value, path};

/// The paths of the schema's `unsupported` names that the vendor's own object sets. A key there is
/// taken for a name if they differ only in case and punctuation.
pub(super) fn in_use(fields: &Fields, raw: &str) -> Vec<String> {
    let (mut keys, mut paths) = (BTreeSet::new(), Vec::new());
    if let Ok(raw) = serde_json::from_str(raw) {
        collect_set_keys(&raw, &mut keys);
    }
    collect_paths(fields, "", &keys, &mut paths);
    paths
}

/// Returns whether the value holds anything but zeros.
fn collect_set_keys(value: &Value, keys: &mut BTreeSet<String>) -> bool {
    let mut is_set = false;
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                if collect_set_keys(member, keys) {
                    keys.insert(letters(key));
                    is_set = true;
                }
            }
        }
        Value::List(items) => (items.iter()).for_each(|it| is_set |= collect_set_keys(it, keys)),
        scalar => is_set = !scalar.is_zero(),
    }
    is_set
}

fn collect_paths(fields: &Fields, prefix: &str, keys: &BTreeSet<String>, paths: &mut Vec<String>) {
    let used = (fields.unsupported.iter()).filter(|name| keys.contains(&letters(name)));
    paths.extend(used.map(|name| path::child(prefix, name)));
    for field in fields.iter() {
        if let Kind::Object(members) = &field.kind {
            collect_paths(members, &path::child(prefix, &field.name), keys, paths);
        }
    }
}

fn letters(name: &str) -> String {
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|it| it.to_ascii_lowercase()).collect()
}
