//! An omission that differs in the cloud and is not written.

use std::sync::Arc;

use crate::schema::Fields;
use crate::{FieldChange, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Left {
    /// What Terraform would do.
    pub change: FieldChange,
    /// What the files would have to say to match.
    pub in_cloud: Value,
    /// It is enforced, but only a new object can have it, and that takes the user's word.
    pub awaits_replacement: bool,
}

impl Left {
    /// Whether Terraform would keep it too, so that it is no difference from the files.
    pub(crate) fn is_kept_anyway(&self) -> bool {
        self.change.after.as_ref() == Some(&self.in_cloud)
    }

    /// What differs, and the line that would match it. A sensitive value is not quoted.
    pub fn warning(&self, fields: &Fields, is_sensitive: bool) -> String {
        let path = &self.change.path;
        let (place, name) = match path.rsplit_once('.') {
            Some((block, name)) => (format!(" in {block}"), name),
            None => (String::new(), path.as_str()),
        };
        let line = match &self.in_cloud {
            _ if is_sensitive => format!("`{name}` with the cloud's value"),
            value if !fields.at(path).is_some_and(|field| field.block) => {
                format!("`{name} = {}`", value.to_json())
            }
            blocks @ Value::List(_) => format!("the `{name}` blocks {blocks}"),
            block => format!("the block `{name} {block}`"),
        };
        let otherwise = if self.awaits_replacement {
            ", or ask for a new object with -replace"
        } else {
            ""
        };
        format!(
            "the cloud has a setting in {path} that the files leave out, and it is left as it is: \
             to match, write {line}{place}{otherwise}"
        )
    }
}

/// Where a successor's value has more than the files say, with what the files have there.
#[derive(Clone, Debug, Default)]
pub struct Inherited(Vec<(String, Option<Value>)>);

impl Inherited {
    pub(crate) fn new(desired: &Value, left: &[Left]) -> Self {
        let inherited = left.iter().filter(|left| !left.awaits_replacement);
        let places = inherited.map(|Left { change, .. }| {
            // Inheriting a field also writes the blocks around it.
            let mut blocks = (change.path.match_indices('.')).map(|(end, _)| &change.path[..end]);
            let path = blocks.find(|block| desired.at(block).is_none());
            let path = path.unwrap_or(&change.path);
            (path.to_owned(), desired.at(path).cloned())
        });
        Self(places.collect())
    }

    /// `value` as the files have it. Were the rest recorded as declared, the next plan would take
    /// it for deleted lines.
    pub(crate) fn taken_from(&self, value: &Arc<Value>) -> Arc<Value> {
        let mut value = value.clone();
        for (path, written) in &self.0 {
            Arc::make_mut(&mut value).put(path, written.clone());
        }
        value
    }
}

/// What to create a successor from: the files, and the predecessor's settings that they leave out
/// and that are not enforced.
pub fn inherit(desired: &Value, left: &[Left]) -> Value {
    let mut value = desired.clone();
    for left in left.iter().filter(|left| !left.awaits_replacement) {
        value.put(&left.change.path, Some(left.in_cloud.clone()));
    }
    value
}
