//! What the types' plan-time checks share.

use trueup_adapter_sdk::{Change, Document, Error, Json, Result, Value, Verdict};

/// A create or an update, as a check sees it.
pub(crate) struct Edit<'a> {
    change: &'a Change,
    pub desired: &'a Document,
    /// The fields as they are, or `null` for a create.
    pub live: &'a Value,
    /// The fields as they will be.
    pub planned: &'a Value,
}

impl<'a> Edit<'a> {
    pub(crate) fn of(change: &'a Change) -> Option<Self> {
        let (desired, live, planned) = match change {
            Change::Create(desired) => (desired, &Value::Null, &desired.value),
            Change::Update(update) => (&update.desired, &update.live.value, &update.planned),
            Change::Delete { .. } => return None,
        };
        Some(Self {
            change,
            desired,
            live,
            planned,
        })
    }

    pub(crate) fn is_create(&self) -> bool {
        self.live.is_null()
    }

    pub(crate) fn touches(&self, path: &str) -> bool {
        match self.change {
            Change::Update(update) => update.touches(path),
            _ => !self.desired.value.at(path).is_null(),
        }
    }

    /// The field's new value, if it changes and is known. What stays is never checked against a
    /// catalogue, which it may have left since.
    pub(crate) fn new_value(&self, path: &str) -> Option<&'a Value> {
        self.desired.known(path).filter(|_| self.touches(path))
    }

    pub(crate) fn new_text(&self, path: &str) -> Option<&'a str> {
        self.new_value(path)?.as_str()
    }

    /// Whether the files leave the field out, rather than wait for its value.
    pub(crate) fn lacks(&self, path: &str) -> bool {
        self.desired.is_known(path) && self.desired.value.at(path).is_null()
    }

    /// Warns of an update to any of these fields, which Scaleway stores and does not use meanwhile.
    pub(crate) fn warn_of_idle(&self, paths: &[&str], meanwhile: &str, verdict: &mut Verdict) {
        for path in paths {
            if !self.is_create() && self.new_value(path).is_some() {
                verdict.warn(path, format!("{path} has no effect while {meanwhile}"));
            }
        }
    }
}

/// Moves a complaint about the user's input into the verdict, so that checking goes on.
pub(crate) fn gather<T>(result: Result<T>, verdict: &mut Verdict) -> Result<Option<T>> {
    match result {
        Err(Error::Invalid(remark)) => {
            verdict.errors.push(remark);
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// Refuses each of `wanted` that is not among `offered`.
pub(crate) fn refuse_unoffered<'a>(
    path: &str,
    wanted: impl IntoIterator<Item = &'a str>,
    offered: &[&str],
    verdict: &mut Verdict,
) {
    let spell = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    for name in wanted {
        if !offered.iter().any(|known| spell(known) == spell(name)) {
            verdict.refuse(
                path,
                format!(
                    "Scaleway does not offer {name:?} for {path} here; it offers {}",
                    offered.join(", ")
                ),
            );
        }
    }
}

/// A string, a list's strings or a map's keys.
pub(crate) fn words(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(map) => map.keys().map(String::as_str).collect(),
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}
