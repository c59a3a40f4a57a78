//! What a create or an update is to lead to, for `check`.

use trueup_adapter_sdk::{Change, Document, Json, Value};

pub(crate) struct Outlook<'a> {
    change: &'a Change,
    pub declared: &'a Document,
    /// All of its fields, where the files leave some to the cloud. An unknown one is `null`.
    pub value: &'a Value,
}

impl<'a> Outlook<'a> {
    pub(crate) fn of(change: &'a Change) -> Option<Self> {
        let declared = match change {
            Change::Create(desired) => desired,
            Change::Update(update) => &update.desired,
            Change::Delete { .. } => return None,
        };
        Some(Self {
            change,
            declared,
            value: change.outcome()?,
        })
    }

    /// Whether any of these is written, and all of them are known. A rule about them then applies.
    pub(crate) fn decides(&self, paths: &[&str]) -> bool {
        let is_written = |path: &&str| match self.change {
            Change::Update(update) => update.touches(path),
            _ => true,
        };
        paths.iter().any(is_written) && paths.iter().all(|path| self.declared.is_known(path))
    }

    /// The field's text, if this change writes it.
    pub(crate) fn new_text(&self, path: &str) -> Option<&'a str> {
        self.value.text(path).filter(|_| self.decides(&[path]))
    }
}
