//! The fault of a write that is accepted and not carried out.

use serde_json::Value;

/// Gives `field` (a key, or a dotted run of keys) its `old` value wherever it occurs in `new`.
pub(super) fn keep_old_value(field: &str, old: Option<&Value>, new: &mut Value) {
    restore(&format!(".{field}"), "", old.unwrap_or(&Value::Null), new);
}

fn restore(suffix: &str, path: &str, old: &Value, new: &mut Value) {
    match new {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                restore(suffix, path, &old[index], item);
            }
        }
        Value::Object(members) => {
            let mut keys: Vec<String> = members.keys().cloned().collect();
            let old_keys = old.as_object().into_iter().flat_map(|old| old.keys());
            keys.extend(old_keys.filter(|key| !members.contains_key(*key)).cloned());
            for key in keys {
                let path = format!("{path}.{key}");
                if path.ends_with(suffix) {
                    match old.get(&key) {
                        Some(value) => members.insert(key, value.clone()),
                        None => members.remove(&key),
                    };
                } else if let Some(member) = members.get_mut(&key) {
                    restore(suffix, &path, &old[&key], member);
                } else {
                    // The write removed a parent, which must come back if it held the field.
                    let mut parent = Value::Object(Default::default());
                    restore(suffix, &path, &old[&key], &mut parent);
                    if parent.as_object().is_some_and(|parent| !parent.is_empty()) {
                        members.insert(key, parent);
                    }
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_field_keeps_its_value_when_changed_added_or_cleared_with_its_parent() {
        let old = json!({"a": {"x": 1}, "b": {}, "c": {"x": 3, "y": 3}});
        let mut new = json!({"a": {"x": 9, "y": 9}, "b": {"x": 9}});
        keep_old_value("x", Some(&old), &mut new);
        assert_eq!(new, json!({"a": {"x": 1, "y": 9}, "b": {}, "c": {"x": 3}}));
    }

    #[test]
    fn a_dotted_field_spares_its_namesakes() {
        let mut new = json!({"a": {"x": 1}, "b": {"x": 2}});
        keep_old_value("a.x", None, &mut new);
        assert_eq!(new, json!({"a": {}, "b": {"x": 2}}));
    }
}
