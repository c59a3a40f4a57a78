use serde_json::{Map, Value};

/// Dotted paths into JSON. The empty path is the value itself.
///
/// ```
/// use trueup_adapter_sdk::{Json, json};
///
/// let mut body = json!({});
/// body.put("pool.name", "blue");
/// assert_eq!(body.text("pool.name"), Some("blue"));
/// assert!(body.at("pool.size.min").is_null());
/// ```
pub trait Json {
    /// `null` where there is nothing.
    fn at(&self, path: &str) -> &Value;
    /// Makes the objects on the way.
    fn put(&mut self, path: &str, value: impl Into<Value>);
    /// Removes a member, and returns it or `null`.
    fn pull(&mut self, path: &str) -> Value;

    /// A string that is not empty.
    fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str().filter(|text| !text.is_empty())
    }

    /// Whether it is `true`.
    fn flag(&self, path: &str) -> bool {
        self.at(path).as_bool() == Some(true)
    }

    /// An array's elements, or none.
    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        keys(path).fold(self, |value, key| &value[key])
    }

    fn put(&mut self, path: &str, value: impl Into<Value>) {
        *slot(self, path) = value.into();
    }

    fn pull(&mut self, path: &str) -> Value {
        let (parent, last) = path.rsplit_once('.').unwrap_or(("", path));
        keys(parent)
            .try_fold(self, |value, key| value.get_mut(key))
            .and_then(|parent| parent.as_object_mut()?.remove(last))
            .unwrap_or_default()
    }
}

fn keys(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|key| !key.is_empty())
}

fn slot<'a>(root: &'a mut Value, path: &str) -> &'a mut Value {
    keys(path).fold(root, |value, key| {
        if !value.is_object() {
            *value = empty_object();
        }
        &mut value[key]
    })
}

pub(crate) fn empty_object() -> Value {
    Value::Object(Map::new())
}

/// `place` within `base`. A leading `/` starts again from the top.
pub(crate) fn join(base: &str, place: &str) -> String {
    match place.strip_prefix('/') {
        Some(absolute) => absolute.to_owned(),
        None if base.is_empty() || place.is_empty() => [base, place].concat(),
        None => [base, ".", place].concat(),
    }
}

/// Whether `path` is `ancestor` or lies beneath it.
pub(crate) fn within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
